//! `check` on a library of kustomizations, beside bare `kustomize build` of the same folders.
//! Run it with `cargo xtask bench check`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

mod program;

use std::path::Path;
use std::process::{Command, Output};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::Value;

const RUNS: usize = 3;
const MAX_COLD_RATIO: f64 = 1.25;
const MIN_WARM_SPEEDUP: f64 = 10.0;

fn main() -> Result<()> {
    let Some(library) = testbed::shared().map(|shared| shared.join("corpus/gitops-catalog")) else {
        println!("skipped: REFLOAT_SHARED is not set");
        return Ok(());
    };
    let cache = tempfile::tempdir()?;
    let report: Value = serde_json::from_slice(&check(&library, cache.path())?.stdout)?;
    // Bare kustomize would fetch a remote base, so what `check` leaves as a gap is left out of the baseline.
    let is_gap = |root: &&str| report["gaps"].as_array().into_iter().flatten().any(|gap| gap["what"] == *root);
    let roots = report["roots"].as_array().context("check names no roots")?.iter().filter_map(Value::as_str);
    let is_missing = |root: &&str| {
        let mut causes = report["causes"].as_array().into_iter().flatten();
        causes.any(|cause| cause["rule"] == "path-missing" && cause["owner"]["path"] == *root)
    };
    let folders: Vec<_> =
        roots.filter(|root| !is_gap(root) && !is_missing(root)).map(|root| library.join(root)).collect();
    // With no PATH for git, nothing can be fetched in any case.
    let kustomize = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join("kustomize"))
        .find(|program| program.is_file())
        .context("kustomize is not on PATH")?;
    let build = |folder: &_| Command::new(&kustomize).arg("build").arg(folder).env("PATH", "").output().map(drop);

    let in_turn = median(|| Ok(folders.iter().try_for_each(build)?))?;
    let parallel = median(|| Ok(folders.par_iter().try_for_each(build)?))?;
    let cold = median(|| check(&library, tempfile::tempdir()?.path()).map(drop))?;
    let warm = median(|| check(&library, cache.path()).map(drop))?;
    println!("{} folders, {} objects; median of {RUNS} runs", folders.len(), report["objects"]);
    let rows = [
        ("kustomize, in turn", in_turn),
        ("kustomize, on all cores", parallel),
        ("check, cold", cold),
        ("check, warm", warm),
    ];
    rows.iter().for_each(|(name, seconds)| println!("{name:24} {seconds:6.2} s"));
    println!(
        "cold takes {:.2} times as long as all cores; warm is {:.1} times as fast as in turn",
        cold / parallel,
        in_turn / warm
    );
    ensure!(cold <= MAX_COLD_RATIO * parallel && warm * MIN_WARM_SPEEDUP <= in_turn, "a target is missed");
    Ok(())
}

fn check(library: &Path, cache: &Path) -> Result<Output> {
    let mut command = Command::new(program::path());
    let output = command.args(["check", "-o", "json"]).arg(library).env("XDG_CACHE_HOME", cache).output()?;
    ensure!(output.status.code().is_some_and(|code| code < 2), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(output)
}

fn median(work: impl Fn() -> Result<()>) -> Result<f64> {
    let timed = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    let mut times = (0..RUNS).map(timed).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[RUNS / 2])
}
