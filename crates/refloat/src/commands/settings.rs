//! Which settings a command obeys.

use std::path::{Path, PathBuf};

use engine::{Loaded, Lookup, PackFile, PackSet, Settings, SettingsError, Unheeded};

use crate::args::versions::Overlay;
use crate::args::{Cli, Command, Pack};

pub(super) fn load(cli: &Cli) -> Result<Settings, SettingsError> {
    let (repository, roots) = repository(&cli.command);
    let changes_cluster = changes_cluster(&cli.command);
    let lookup = Lookup { named: cli.config.as_deref(), repository, roots, changes_cluster };
    let Loaded { mut settings, unheeded } = lookup.load()?;
    settings.layers.state_namespace = state_namespace(&cli.command).unwrap_or(settings.layers.state_namespace);
    let is_service = matches!(cli.command, Command::Serve(_));
    for one in &unheeded {
        let Unheeded { file, key, is_for_service } = one;
        if (changes_cluster && (is_service || !is_for_service)) || (repository.is_some() && one.is_for_rendering()) {
            tracing::warn!("{key} in {} is ignored; to obey it, name the file with --config", file.display());
        }
    }
    Ok(settings)
}

/// The state namespace that a flag or the environment names. A command that changes things sets it for itself.
fn state_namespace(command: &Command) -> Option<String> {
    match command {
        Command::Diagnose { reporting, .. } => reporting.state_namespace.clone(),
        Command::Silence(silence) => silence.state_namespace.clone(),
        Command::Mcp(serving) => serving.routing.state_namespace.clone(),
        Command::Serve(serve) => serve.serving.routing.state_namespace.clone(),
        _ => std::env::var("REFLOAT_STATE_NAMESPACE").ok(),
    }
}

/// Puts the packs in force. Those that are tested are not mixed with those of the settings.
pub(super) fn load_packs(cli: &Cli, settings: &Settings) -> Result<&'static PackSet, SettingsError> {
    let (tested, configured) = match &cli.command {
        Command::Pack(Pack::Test { files }) => (&files[..], &[][..]),
        _ => (&[][..], &settings.packs[..]),
    };
    let named = tested.iter().chain(&cli.packs).map(|path| PackFile::named(path));
    engine::load_packs(&named.chain(configured.iter().cloned()).collect::<Vec<_>>())
}

/// A rule may come from a pack that is not in force here, so an unknown one is no error.
pub(super) fn warn_of_idle_silences(settings: &Settings) {
    for rule in settings.layers.silences.iter().filter_map(|silence| silence.rule.as_deref()) {
        if let Err(error) = engine::explain(rule) {
            tracing::warn!("a silence in the settings covers nothing: {error}");
        }
    }
}

/// The repository that the command is given, and the roots that are named in it.
fn repository(command: &Command) -> (Option<&Path>, &[PathBuf]) {
    let (folder, tree) = match command {
        Command::Check(check) => (Some(&check.folder), &check.tree),
        Command::Diagnose { sources, .. } | Command::Fix { sources, .. } => (sources.repo.as_ref(), &sources.tree),
        Command::Overlay(Overlay::New(new)) => (Some(&new.repo), &new.tree),
        Command::History(history) => (history.sources.repo.as_ref(), &history.sources.tree),
        Command::Pin(pin) => (Some(&pin.repo), &pin.tree),
        Command::Up(up) => (Some(&up.folder), &up.tree),
        Command::Upgrade(upgrade) => (upgrade.sources.repo.as_ref(), &upgrade.sources.tree),
        Command::Rollback(rollback) => (Some(&rollback.repo), &rollback.tree),
        _ => return (None, &[]),
    };
    (folder.map(PathBuf::as_path), &tree.roots)
}

fn changes_cluster(command: &Command) -> bool {
    match command {
        Command::Mcp(serving) => serving.allow.is_some(),
        Command::Serve(serve) => !serve.serving.input.demo && serve.serving.input.from.is_empty(),
        Command::Fix { committing, .. } => committing.branch.is_none(),
        Command::Up(_)
        | Command::Down(_)
        | Command::Upgrade(_)
        | Command::Rollback(_)
        | Command::Sync { .. }
        | Command::Pause { .. }
        | Command::Resume { .. } => true,
        _ => false,
    }
}
