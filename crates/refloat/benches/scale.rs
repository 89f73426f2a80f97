//! `diagnose` on a real API server with 10,000 pods and 1,000 Applications, beside `kubectl get` of the same kinds.
//! Run it with `cargo xtask bench`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

mod fleet;

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use testbed::Bed;

use fleet::{APPS, BROKEN_EVERY, REPLICAS};

const RUNS: usize = 3;
const MEMORY_LIMIT_MB: f64 = 100.0;

fn main() -> Result<()> {
    let bed = fleet::start()?;
    let refloat = [env!("CARGO_BIN_EXE_refloat"), "diagnose", "-o", "json"];
    let output = Command::new(refloat[0]).args(&refloat[1..]).env("KUBECONFIG", bed.kubeconfig()).output()?;
    let report: Value = serde_json::from_slice(&output.stdout)?;
    ensure!(
        report["causes"].as_array().map(Vec::len) == Some(APPS / BROKEN_EVERY),
        "the diagnosis is wrong: {report:#}"
    );
    let requests = bed.requests_by("refloat")?.len();

    let ours = measure(&bed, &refloat)?;
    let theirs =
        measure(&bed, &["kubectl", "get", "pods,replicasets,deployments,applications,namespaces", "-A", "-o", "json"])?;
    println!(
        "{} pods, {APPS} Applications, {requests} requests; median time and highest peak of {RUNS} runs",
        APPS * REPLICAS
    );
    for (name, (seconds, megabytes)) in [("refloat diagnose", ours), ("kubectl get -o json", theirs)] {
        println!("{name:20} {seconds:6.2} s {megabytes:7.0} MB");
    }
    println!("refloat is {:.1} times as fast, in {:.3} of the memory", theirs.0 / ours.0, ours.1 / theirs.1);
    ensure!(ours.1 < MEMORY_LIMIT_MB, "refloat took more than {MEMORY_LIMIT_MB} MB");
    Ok(())
}

/// Seconds, and peak resident megabytes as GNU time reports them.
fn measure(bed: &Bed, command: &[&str]) -> Result<(f64, f64)> {
    let (mut times, mut peak) = (Vec::new(), 0.0_f64);
    for _ in 0..RUNS {
        let mut timed = Command::new("time");
        timed.args(["--format", "%M"]).args(command).env("KUBECONFIG", bed.kubeconfig()).env("HOME", bed.folder());
        let start = Instant::now();
        let output = timed.stdout(Stdio::null()).output().context("GNU time is needed")?;
        times.push(start.elapsed().as_secs_f64());
        let kibibytes: f64 =
            String::from_utf8(output.stderr)?.lines().last().context("time printed nothing")?.parse()?;
        peak = peak.max(kibibytes * 1024.0 / 1e6);
    }
    times.sort_by(f64::total_cmp);
    Ok((times[RUNS / 2], peak))
}
