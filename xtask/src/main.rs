//! Routine commands, which `docs/development.md` describes.
#![expect(clippy::print_stderr, reason = "it talks to the developer who runs it")]

mod ci;
mod debian;
mod dist;
mod fuzz;
mod lint;
mod schemas;
mod side_job;
mod test;
mod tools;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK, where TASK is one of
    test [CARGO TEST ARGUMENTS]
    test-sweep [PYTEST ARGUMENTS]
    lint
    ci
    docs
    schemas
    dist
    bench [apps] [check] [contexts] [dumps] [kinds] [scale] [service] [spokes]
    fuzz SECONDS [READER...]";
const BENCHMARKS: [&str; 8] = ["apps", "check", "contexts", "dumps", "kinds", "scale", "service", "spokes"];

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", [])) => test::all(test::cargo_test(&[])?, test::build_sweep()),
        Some(("test", rest)) => test::rust(rest),
        Some(("test-sweep", rest)) => test::sweep(rest),
        Some(("lint", [])) => succeed(&mut lint::all_but_rust()?),
        Some(("ci", [])) => ci::run(),
        Some(("docs", [])) => {
            succeed(cargo().args(["test", "--locked", "--test", "cli", "generated::"]).env("REFLOAT_UPDATE", "1"))
        }
        Some(("schemas", [])) => schemas::update(),
        Some(("dist", [])) => dist::build(),
        Some(("fuzz", [seconds, readers @ ..])) => fuzz::run(seconds, readers),
        Some(("bench", names)) => {
            let names = if names.is_empty() { &BENCHMARKS.map(String::from) } else { names };
            let mut bench = cargo();
            bench.args(["bench", "--locked", "--no-fail-fast", "--package=refloat"]);
            succeed(with_tools(bench.args(names.iter().flat_map(|name| ["--bench", name])))?)
        }
        _ => bail!(USAGE),
    }
}

fn cargo() -> Command {
    command(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// A command in the root of the checkout, without the variables in which Cargo describes xtask's own package.
/// The build script of ring watches those, so a build that inherited them would compile ring and all above it again.
fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command.current_dir(root());
    command
}

/// Gives a command the test programs, which are installed if need be, and the third-party data.
fn with_tools(command: &mut Command) -> Result<&mut Command> {
    // Tests run in their crate's folder, where a relative path would mean something else.
    if let Some(shared) = std::env::var_os("REFLOAT_SHARED").filter(|path| !path.is_empty()) {
        command.env("REFLOAT_SHARED", std::path::absolute(shared)?);
    }
    Ok(command.env("AWS_EC2_METADATA_DISABLED", "true").env("PATH", tools::path()?))
}

fn succeed(command: &mut Command) -> Result<()> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    ensure!(command.status().with_context(|| format!("cannot run {name}"))?.success(), "{name} failed");
    Ok(())
}

fn root() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

/// Cargo's folder for what it builds, wherever that has been put.
fn target() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.ancestors().nth(2).context("xtask is not in a target folder")?.into())
}
