//! All that CI checks, arranged so that nothing is compiled twice, and no core is idle while another waits for a
//! download or one large crate.

use std::process::{Command, Stdio};

use anyhow::Result;

use crate::side_job::SideJob;
use crate::{cargo, lint, root, succeed, test};

/// The fuzzer's program is linted only with this. It changes the features of `cc`, so every step must have it.
const WITH_FUZZER: &str = "--features=refloat-fuzz/libfuzzer";

pub(crate) fn run() -> Result<()> {
    // The linters need the test programs, so this job also installs those while the compiler works.
    let linters = SideJob::start("the linters", |log| log.run(&mut lint::all_but_rust()?))?;
    let checked = check_rust();
    linters.finish().and(checked)?;
    test::all(through_clippy(test::cargo_test(&[WITH_FUZZER.into()])?), through_clippy(test::build_sweep()))
}

fn check_rust() -> Result<()> {
    succeed(cargo().args(["fmt", "--all", "--check"]))?;
    succeed(through_clippy(cargo()).args(["build", "--locked", "--all-targets", WITH_FUZZER]))?;
    // As in the README, with no program named.
    succeed(through_clippy(cargo()).args(["run", "--locked", WITH_FUZZER, "--", "explain"]).stdout(Stdio::null()))?;
    // xtask is not a default member.
    succeed(cargo().args(["clippy", "--locked", "--package=xtask", "--all-targets", "--", "--deny=warnings"]))
}

/// `cargo clippy` would check every dependency, which takes minutes, and the tests would then compile them all over
/// again. So our own crates are compiled only once, by way of clippy.
fn through_clippy(mut cargo: Command) -> Command {
    cargo.env("RUSTC_WORKSPACE_WRAPPER", root().join(".ci/clippy-rustc"));
    cargo
}
