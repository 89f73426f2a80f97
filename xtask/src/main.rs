//! Routine commands, which `docs/development.md` describes.
#![expect(clippy::print_stderr, reason = "it talks to the developer who runs it")]

mod dist;
mod fuzz;
mod test;
mod tools;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask test [CARGO TEST ARGUMENTS] | test-sweep [PYTEST ARGUMENTS] | lint | docs | \
                     dist
                 | bench [apps] [check] [contexts] [dumps] [scale] [service] | fuzz SECONDS [READER...]";
const BENCHMARKS: [&str; 6] = ["apps", "check", "contexts", "dumps", "scale", "service"];
/// For the dependencies, and all that is not Rust.
const LINTERS: &str = r#"set -ex
    cargo-deny --locked check licenses bans sources
    clients=crates/testbed/clients
    ruff check --no-cache --line-length 120 crates
    ruff format --no-cache --line-length 120 --check crates
    mypy --strict --cache-dir target/mypy $clients
    mypy --ignore-missing-imports --cache-dir target/mypy crates/sweep/tests
    biome lint --error-on-warnings crates/serve/src crates/output/src $clients
    check_types() { tsc --noEmit --allowJs --checkJs --target es2022 --moduleDetection force "$@"; }
    check_types --strict --module es2022 crates/serve/src/http/page.js
    modules=$(dirname "$(command -v tsc)")/../lib/node_modules
    check_types --strict false --module nodenext --skipLibCheck --typeRoots "$modules/@types,$modules" --types node $clients/browser.cjs
    helm lint --strict deploy"#;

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
        // Both run, so that one failure does not hide another.
        Some(("test", [])) => test::rust(&[]).and(test::sweep(&[])),
        Some(("test", rest)) => test::rust(rest),
        Some(("test-sweep", rest)) => test::sweep(rest),
        Some(("lint", [])) => {
            succeed(Command::new("sh").args(["-c", LINTERS]).current_dir(root()).env("PATH", tools::path()?))
        }
        Some(("docs", [])) => {
            succeed(cargo().args(["test", "--locked", "--test", "cli", "generated::"]).env("REFLOAT_UPDATE", "1"))
        }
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
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}

/// With the real programs and the third-party data at hand.
fn with_tools(command: &mut Command) -> Result<&mut Command> {
    // Tests run in their crate's folder, where a relative path would mean something else.
    if let Some(shared) = std::env::var_os("REFLOAT_SHARED").filter(|path| !path.is_empty()) {
        command.env("REFLOAT_SHARED", std::path::absolute(shared)?);
    }
    Ok(command.current_dir(root()).env("AWS_EC2_METADATA_DISABLED", "true").env("PATH", tools::path()?))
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
