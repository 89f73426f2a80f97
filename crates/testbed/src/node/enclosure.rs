//! Runs a test a second time, in namespaces and cgroups of its own, where a node can do the machine no harm.

use std::fs;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::cgroups::{self, Cgroup};
use super::{ADDRESS, NAME};
use crate::process::{WATCHDOG, program};

const INSIDE: &str = "REFLOAT_TESTBED_ENCLOSED";

/// Proof that this process is in an enclosure.
pub struct Enclosure(());

/// Whether this process is the test that [`enclosed`] has started again.
pub(crate) fn is_enclosed() -> bool {
    std::env::var_os(INSIDE).is_some() && std::os::unix::process::parent_id() == 1
}

/// Runs `body` with a network, mounts, processes and cgroups of its own, all of which end with it. Where the machine
/// does not allow that, it says so and succeeds.
///
/// A process cannot enter all of those once it has threads. So this starts the test program again, for the calling
/// test alone, and must be all that the test does.
pub fn enclosed(body: impl FnOnce(&Enclosure) -> Result<()>) -> Result<()> {
    if is_enclosed() {
        return body(&Enclosure(()));
    }
    let thread = std::thread::current();
    let test = thread.name().context("this is not the thread of a test")?;
    match permission() {
        Ok(cgroups) => run_again(test, &cgroups),
        // The test harness captures `eprintln!` but not a direct write, and the skip must be seen.
        Err(why) => Ok(writeln!(std::io::stderr(), "skipped: {test} needs a real node, but {why:#}")?),
    }
}

/// The cgroups to make, or the reason why this machine allows no node.
fn permission() -> Result<Vec<Cgroup>> {
    let status = fs::read_to_string("/proc/self/status").context("this is not Linux")?;
    let user = status.lines().find_map(|line| line.strip_prefix("Uid:")?.split_whitespace().nth(1));
    ensure!(user == Some("0"), "the tests do not run as root");
    let users = fs::read_to_string("/proc/self/uid_map").unwrap_or_default();
    let is_whole = users.is_empty() || users.split_whitespace().eq(["0", "0", "4294967295"]);
    ensure!(is_whole, "the tests are root only within a user namespace");
    let mut trial = Command::new(program("unshare").ok().context("unshare is not on PATH")?);
    let trial = trial.args("--cgroup --net --mount --uts --ipc --pid --fork --mount-proc true".split(' ')).output()?;
    ensure!(trial.status.success(), "namespaces are refused: {}", String::from_utf8_lossy(&trial.stderr).trim());
    cgroups::plan()
}

fn run_again(test: &str, cgroups: &[Cgroup]) -> Result<()> {
    let lines = cgroups.iter().map(|cgroup| format!("{} {}", cgroup.mount_point.display(), cgroup.folder.display()));
    let mut output = tempfile::tempfile()?;
    let mut child = Command::new("/bin/sh")
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/node/enclose.sh"))
        .arg("outside")
        .arg(std::env::current_exe()?)
        .args(["--exact", test, "--nocapture", "--color=never"])
        .envs([(INSIDE, "1"), ("WATCHDOG", WATCHDOG), ("NODE_NAME", NAME), ("NODE_ADDRESS", ADDRESS)])
        .env("CGROUPS", Vec::from_iter(lines).join("\n"))
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?)
        // Ctrl-C must reach the test, and not the shells that clean up after it.
        .process_group(0)
        .spawn()?;
    // `wait` would close the watchdog's pipe.
    let _pipe = child.stdin.take();
    let status = child.wait()?;

    let mut printed = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut printed)?;
    let printed = String::from_utf8_lossy(&printed);
    ensure!(status.success() && printed.contains("ok. 1 passed"), "in the enclosure:\n{printed}");
    #[expect(clippy::print_stdout, reason = "the harness shows it with `--nocapture`, as it would for any test")]
    printed.lines().filter(|line| !line.starts_with("test result")).for_each(|line| println!("{line}"));
    let left = Vec::from_iter(cgroups.iter().map(|cgroup| &cgroup.folder).filter(|folder| folder.exists()));
    ensure!(left.is_empty(), "cgroups are left behind: {left:?}");
    Ok(())
}
