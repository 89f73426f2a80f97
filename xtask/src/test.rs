//! The tests in Rust, and those of `sweep`, which are in Python because moto is.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::side_job::SideJob;
use crate::{cargo, command, root, succeed, target, with_tools};

/// Each test on a real control plane takes about 1 GB.
const MAX_TESTS_AT_ONCE: usize = 6;

/// Runs every test. The tests in Rust mostly wait for controllers, so `sweep` is built and tested meanwhile.
pub(crate) fn all(mut cargo_test: Command, mut build_sweep: Command) -> Result<()> {
    let mut rust_tests = cargo_test.stdout(Stdio::piped()).spawn().context("cannot run cargo")?;
    let mut results = BufReader::new(rust_tests.stdout.take().context("cargo has no standard output")?);
    // Cargo locks its folder while it compiles. The first output of a test shows that the folder is free again.
    if results.fill_buf()?.is_empty() {
        rust_tests.wait()?;
        bail!("the tests do not compile");
    }
    let sweep_tests = SideJob::start("the build and the tests of sweep", move |log| {
        log.run(&mut build_sweep)?;
        log.run(&mut pytest(&[])?)
    })?;
    std::io::copy(&mut results, &mut std::io::stdout())?;
    let rust_status = rust_tests.wait()?;
    // Both run to their end, so that one failure does not hide another.
    let sweep_outcome = sweep_tests.finish();
    ensure!(rust_status.success(), "tests in Rust failed");
    sweep_outcome
}

pub(crate) fn rust(arguments: &[String]) -> Result<()> {
    succeed(&mut cargo_test(arguments)?)
}

pub(crate) fn sweep(arguments: &[String]) -> Result<()> {
    // To name the program and not its package keeps the features that the other tests have built it with.
    succeed(cargo().args(["build", "--locked", "--bin=refloat"]))?;
    succeed(&mut build_sweep())?;
    succeed(&mut pytest(arguments)?)
}

pub(crate) fn build_sweep() -> Command {
    let mut cargo = cargo();
    cargo.args(["build", "--locked", "--package=refloat-sweep"]);
    if std::env::var_os("RUSTC_WRAPPER").is_none() && compiler_takes_hint() {
        cargo.env("RUSTC_WRAPPER", root().join(".ci/sdk-rustc"));
    }
    cargo
}

/// The hint that `.ci/sdk-rustc` gives is unstable, so a later compiler may not know it.
fn compiler_takes_hint() -> bool {
    let mut rustc = command(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    let trial = rustc.args(["-Zhint-mostly-unused", "--print=sysroot"]).env("RUSTC_BOOTSTRAP", "1").output();
    trial.is_ok_and(|output| output.status.success())
}

pub(crate) fn cargo_test(arguments: &[String]) -> Result<Command> {
    let mut cargo = match std::env::var_os("REFLOAT_REAL_BIN").filter(|folder| !folder.is_empty()) {
        Some(folder) => cargo_without_network(folder.as_ref())?,
        None => cargo(),
    };
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        cargo.env("RUST_TEST_THREADS", cores_plus(2).to_string());
    }
    with_tools(cargo.args(["test", "--locked", "--no-fail-fast"]).args(arguments))?;
    Ok(cargo)
}

fn pytest(arguments: &[String]) -> Result<Command> {
    let mut python = command("python");
    python.args("-m pytest -p no:cacheprovider --dist=worksteal crates/sweep/tests".split(' '));
    python.arg(format!("--numprocesses={}", cores_plus(1))).args(arguments);
    with_tools(python.env("REFLOAT", target()?.join("debug/refloat")))?;
    Ok(python)
}

/// How many tests run at once: more than there are cores, since a test spends much of its time waiting.
fn cores_plus(extra: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (cores + extra).min(MAX_TESTS_AT_ONCE)
}

/// The real Argo CD and OLM open ports on every interface, so they get a network namespace with only loopback.
fn cargo_without_network(real_programs: &Path) -> Result<Command> {
    succeed(cargo().args(["fetch", "--locked"]))?;
    let mut unshare = command("unshare");
    // A real node cannot run in a user namespace, so there is one only where the network's namespace needs it.
    if !command("unshare").args(["--net", "true"]).output().is_ok_and(|trial| trial.status.success()) {
        unshare.arg("--map-root-user");
    }
    unshare.args(["--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    unshare.arg(cargo().get_program()).env("REFLOAT_REAL_BIN", std::path::absolute(real_programs)?);
    Ok(unshare)
}
