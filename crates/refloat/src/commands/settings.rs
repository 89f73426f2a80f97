//! Which settings file a command obeys.

use std::path::Path;

use engine::{Config, Settings};

use crate::args::versions::Overlay;
use crate::args::{Cli, Command};

pub(super) fn load(cli: &Cli) -> Result<Settings, String> {
    let load = |file: Option<&Path>| Config::load(file).map_err(|error| error.to_string());
    let (repository, changes_cluster) = match &cli.command {
        Command::Check(check) => (Some(&check.folder), false),
        Command::Diagnose { sources, .. } => (sources.repo.as_ref(), false),
        Command::Overlay(Overlay::New(new)) => (Some(&new.repo), false),
        Command::Pin(pin) => (Some(&pin.repo), false),
        Command::Fix { sources, .. } => (sources.repo.as_ref(), true),
        Command::Up(up) => (Some(&up.folder), true),
        Command::Upgrade(upgrade) => (upgrade.sources.repo.as_ref(), true),
        Command::Rollback(rollback) => (Some(&rollback.repo), true),
        _ => (None, false),
    };
    // What is said about a repository is kept in it.
    let Some(own) = repository.and_then(|folder| Config::file_in(folder)).filter(|_| cli.config.is_none()) else {
        return load(cli.config.as_deref());
    };
    let settings = load(Some(&own))?;
    // To choose in silence could drop a protection that the other file gives.
    match Config::file_in(Path::new(".")) {
        Some(here) if changes_cluster && load(Some(&here))? != settings => {
            Err(format!("{} and {} differ; name the one to obey with --config", here.display(), own.display()))
        }
        _ => Ok(settings),
    }
}
