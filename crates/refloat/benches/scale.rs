//! `diagnose` on a real API server with 10,000 pods and 1,000 Applications, beside `kubectl get` of the same kinds
//! and their bare transfer, on loopback and over a slow link. Run it with `cargo xtask bench scale`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

mod fleet;
mod program;
mod timing;

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use testbed::Bed;

use fleet::{APPS, BROKEN_EVERY, REPLICAS};
use timing::{RUNS, measure};

const LISTS: [&str; 5] = [
    "api/v1/pods",
    "apis/apps/v1/replicasets",
    "apis/apps/v1/deployments",
    "apis/argoproj.io/v1alpha1/applications",
    "api/v1/namespaces",
];
const MAX_MB: f64 = 100.0;
const MIN_SPEEDUP: f64 = 4.0;
const MAX_SHARE_OF_MEMORY: f64 = 0.1;
const MAX_RATIO_TO_TRANSFER: f64 = 1.5;
const LINK_MEGABITS: u32 = 100;

fn main() -> Result<()> {
    let bed = fleet::start()?;
    let mut refloat = Command::new(program::path());
    refloat.args(["diagnose", "-o", "json"]).env("KUBECONFIG", bed.kubeconfig());
    let report: Value = serde_json::from_slice(&refloat.output()?.stdout)?;
    ensure!(
        report["causes"].as_array().map(Vec::len) == Some(APPS / BROKEN_EVERY),
        "the diagnosis is wrong: {report:#}"
    );
    let requests = bed.requests_by("refloat")?.len();

    let mut kubectl = bed.client("kubectl")?;
    kubectl.args(["get", "pods,replicasets,deployments,applications,namespaces", "-A", "-o", "json"]);
    let server = bed.kubectl(&["config", "view", "--minify", "-o=jsonpath={.clusters[0].cluster.server}"])?;
    let (ours, theirs, bare) = (measure(&refloat)?, measure(&kubectl)?, measure(&curl(&bed, server.trim())?)?);
    println!(
        "{} pods, {APPS} Applications, {requests} requests; median time and highest peak of {RUNS} runs",
        APPS * REPLICAS
    );
    for (name, (seconds, megabytes)) in [("refloat diagnose", ours), ("kubectl get -o json", theirs), ("curl", bare)] {
        println!("{name:20} {seconds:6.2} s {megabytes:7.0} MB");
    }
    let (speedup, share, ratio) = (theirs.0 / ours.0, ours.1 / theirs.1, ours.0 / bare.0);
    println!("{speedup:.1} times as fast as kubectl, in {share:.3} of its memory; {ratio:.2} times the bare transfer");
    let compact = measure(compact(&mut curl(&bed, server.trim())?))?.0;
    println!("curl, not indented   {compact:6.2} s; refloat takes {:.2} times as long", ours.0 / compact);
    let is_less = asks_for_less(&bed, refloat)?;
    let is_small = ours.1 < MAX_MB && share <= MAX_SHARE_OF_MEMORY;
    ensure!(is_small && is_less && speedup >= MIN_SPEEDUP && ratio <= MAX_RATIO_TO_TRANSFER, "a target is missed");
    Ok(())
}

/// On loopback bytes are free, so this goes through a link on which they are not.
fn asks_for_less(bed: &Bed, mut refloat: Command) -> Result<bool> {
    let link = bed.link(LINK_MEGABITS)?;
    let through = |name: &str, command: &Command| {
        let (seconds, megabytes) = (measure(command)?.0, link.take_count() as f64 / 1e6 / RUNS as f64);
        println!("{name:20} {seconds:6.2} s {megabytes:7.1} MB received, at {LINK_MEGABITS} Mbit/s");
        anyhow::Ok((seconds, megabytes))
    };
    let ours = through("refloat diagnose", refloat.env("KUBECONFIG", &link.kubeconfig))?;
    let bare = through("curl, not indented", compact(&mut curl(bed, &link.url)?))?;
    through("and --compressed", compact(&mut curl(bed, &link.url)?).arg("--compressed"))?;
    println!("{:.2} times the bare transfer's time, and {:.3} of its bytes", ours.0 / bare.0, ours.1 / bare.1);
    Ok(ours.0 < bare.0 && ours.1 < bare.1)
}

/// The server indents its answers for a client that calls itself curl.
fn compact(curl: &mut Command) -> &mut Command {
    curl.args(["--user-agent", "baseline"])
}

/// Each list in one request, one after another.
fn curl(bed: &Bed, server: &str) -> Result<Command> {
    let mut curl = Command::new("curl");
    curl.args([
        "--silent",
        "--fail",
        "--fail-early",
        "--insecure",
        "--noproxy",
        "*",
        "--oauth2-bearer",
        &bed.token_of("admin")?,
    ]);
    curl.args(LISTS.map(|list| format!("{server}/{list}")));
    Ok(curl)
}
