//! Routine commands: `cargo xtask test`, `test-sweep`, `lint`, `docs` and `bench`.
#![expect(clippy::print_stderr, reason = "it talks to the developer who runs it")]

mod tools;

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask test [CARGO TEST ARGUMENTS] | test-sweep [PYTEST ARGUMENTS] | lint | docs | bench [scale] [check] [service]";
const BENCHMARKS: [&str; 3] = ["scale", "check", "service"];
/// For all that is not Rust.
const LINTERS: &str = r#"set -ex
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
    let program = std::env::var_os("CARGO").unwrap_or("cargo".into());
    let real = std::env::var_os("REFLOAT_REAL_BIN")
        .filter(|folder| !folder.is_empty() && arguments.first().is_some_and(|task| task == "test"));
    let mut cargo = match real {
        Some(folder) => without_network(&program, &folder)?,
        None => Command::new(program),
    };
    cargo.current_dir(root()).env("AWS_EC2_METADATA_DISABLED", "true");
    // Tests run in their crate's folder, where a relative path would mean something else.
    if let Some(shared) = std::env::var_os("REFLOAT_SHARED").filter(|path| !path.is_empty()) {
        cargo.env("REFLOAT_SHARED", std::path::absolute(shared)?);
    }
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", rest)) => {
            // The tests mostly wait for controllers.
            let threads = (std::thread::available_parallelism().map_or(1, usize::from) + 1).min(MAX_TEST_THREADS);
            cargo.args(["test", "--locked", "--no-fail-fast"]).args(rest).env("PATH", tools::path()?);
            if std::env::var_os("RUST_TEST_THREADS").is_none() {
                cargo.env("RUST_TEST_THREADS", threads.to_string());
            }
        }
        Some(("test-sweep", rest)) => return test_sweep(rest),
        Some(("lint", [])) => {
            let status =
                Command::new("sh").args(["-c", LINTERS]).current_dir(root()).env("PATH", tools::path()?).status()?;
            ensure!(status.success(), "a linter failed");
            return Ok(());
        }
        Some(("docs", [])) => {
            _ = cargo.args(["test", "--locked", "--test", "cli", "generated::"]).env("REFLOAT_UPDATE", "1")
        }
        Some(("bench", names)) => {
            let names = if names.is_empty() { &BENCHMARKS.map(String::from) } else { names };
            cargo.args(["bench", "--locked"]).args(names.iter().flat_map(|name| ["--bench", name]));
            cargo.env("PATH", tools::path()?);
        }
        _ => bail!(USAGE),
    }
    let has_passed = cargo.status()?.success();
    if arguments == ["test"] {
        test_sweep(&[])?;
    }
    ensure!(has_passed, "cargo failed");
    Ok(())
}

/// These are in Python, as moto is. They find `refloat` and `refloat-sweep` beside this program.
fn test_sweep(arguments: &[String]) -> Result<()> {
    // The first builds `refloat` with the features that the other tests have already built it with.
    for build in ["test --locked --no-run --test cli", "build --locked --package refloat-sweep"] {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        ensure!(cargo.args(build.split(' ')).current_dir(root()).status()?.success(), "cargo failed");
    }
    let mut pytest = Command::new("python");
    pytest.args([
        "-m",
        "pytest",
        "-p",
        "no:cacheprovider",
        "--numprocesses=2",
        "--dist=worksteal",
        "crates/sweep/tests",
    ]);
    pytest.env("PATH", tools::path()?).env("REFLOAT", std::env::current_exe()?.with_file_name("refloat"));
    ensure!(pytest.args(arguments).current_dir(root()).status()?.success(), "pytest failed");
    Ok(())
}

/// The real Argo CD and OLM open ports on every interface, so they get a network namespace with only loopback.
fn without_network(cargo: &OsStr, real_programs: &OsStr) -> Result<Command> {
    ensure!(Command::new(cargo).args(["fetch", "--locked"]).current_dir(root()).status()?.success(), "cargo failed");
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]).arg(cargo);
    command.env("REFLOAT_REAL_BIN", std::path::absolute(real_programs)?);
    Ok(command)
}

fn root() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}
