//! `diagnose` over 20 contexts, of which the first never answers, beside one run for each.
//! Run it with `cargo xtask bench contexts`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

mod program;
mod timing;

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testbed::{Bed, Controllers, Fault};

use timing::{RUNS, measure};

const CONTEXTS: usize = 20;
/// A cluster in another region.
const LATENCY: Duration = Duration::from_millis(50);
const MIN_SPEEDUP: f64 = 2.0;

fn main() -> Result<()> {
    let bed = Bed::start(Controllers::Absent)?;
    bed.install_crds()?;
    bed.apply("{apiVersion: v1, kind: Node, metadata: {name: n1}, spec: {unschedulable: true}}")?;
    let (dead, far) = (bed.proxy(|_, _| Fault::Stall)?, bed.proxy(|_, _| Fault::Delay(LATENCY))?);
    let names: Vec<_> = (0..CONTEXTS).map(|number| format!("c{number:02}")).collect();
    let context =
        |name: &String| json!({"name": name, "context": {"cluster": if *name == names[0] { "dead" } else { "far" }}});
    let clusters =
        [("dead", &dead), ("far", &far)].map(|(name, proxy)| json!({"name": name, "cluster": {"server": proxy.url}}));
    let kubeconfig = bed.folder().join("fleet");
    std::fs::write(
        &kubeconfig,
        json!({"clusters": clusters, "contexts": Vec::from_iter(names.iter().map(context))}).to_string(),
    )?;

    let (mut together, mut in_turn) = (Command::new(program::path()), Command::new("sh"));
    together.args(["diagnose", "-o", "json"]).args(names.iter().map(|name| format!("--context={name}")));
    in_turn
        .args(["-c", r#"for name; do "$0" diagnose -o json --context "$name"; done"#, &program::path()])
        .args(&names);
    for command in [&mut together, &mut in_turn] {
        command.env("KUBECONFIG", &kubeconfig).env("REFLOAT_REQUEST_TIMEOUT", "2s");
    }
    let report: Value = serde_json::from_slice(&together.output()?.stdout)?;
    let count = |list: &str| report[list].as_array().map_or(0, Vec::len);
    let is_right = (count("causes"), count("gaps")) == (CONTEXTS - 1, 1) && report["gaps"][0]["context"] == names[0];
    ensure!(is_right, "the report is wrong: {report:#}");

    let (ours, baseline) = (measure(&together)?, measure(&in_turn)?);
    println!("{CONTEXTS} contexts, {LATENCY:?} for each request; median time and highest peak of {RUNS} runs");
    for (name, (seconds, megabytes)) in [("one run", ours), ("one after another", baseline)] {
        println!("{name:18} {seconds:6.2} s {megabytes:5.0} MB");
    }
    println!("one run is {:.1} times as fast", baseline.0 / ours.0);
    ensure!(baseline.0 / ours.0 >= MIN_SPEEDUP, "a target is missed");
    Ok(())
}
