//! Routine commands: `cargo xtask test`, `docs` and `bench`.
#![expect(clippy::print_stderr, reason = "it talks to the developer who runs it")]

mod tools;

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask test [CARGO TEST ARGUMENTS] | docs | bench";
/// Each test on a real control plane takes about 600 MB.
const MAX_TEST_THREADS: usize = 4;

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
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root()).env("AWS_EC2_METADATA_DISABLED", "true");
    // Tests run in their crate's folder, where a relative path would mean something else.
    if let Some(shared) = std::env::var_os("REFLOAT_SHARED").filter(|path| !path.is_empty()) {
        cargo.env("REFLOAT_SHARED", std::path::absolute(shared)?);
    }
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", rest)) => {
            let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_TEST_THREADS);
            cargo.args(["test", "--locked", "--no-fail-fast"]).args(rest).env("PATH", tools::path()?);
            if std::env::var_os("RUST_TEST_THREADS").is_none() {
                cargo.env("RUST_TEST_THREADS", threads.to_string());
            }
        }
        Some(("docs", [])) => {
            _ = cargo.args(["test", "--locked", "--test", "cli", "generated::"]).env("REFLOAT_UPDATE", "1")
        }
        Some(("bench", [])) => _ = cargo.args(["bench", "--locked", "--bench", "scale"]).env("PATH", tools::path()?),
        _ => bail!(USAGE),
    }
    ensure!(cargo.status()?.success(), "cargo failed");
    Ok(())
}

fn root() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}
