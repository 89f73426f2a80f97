//! `diagnose` on a cluster with 500 CRDs, beside `curl` fetching the same lists in parallel.
//! Run it with `cargo xtask bench kinds`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

mod program;
mod timing;

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testbed::{Bed, Controllers, Write, eventually, minimal_crd};

use timing::{RUNS, measure};

const KINDS: usize = 500;
/// Most kinds of a real cluster have no objects.
const KINDS_IN_USE: usize = 100;
const OBJECTS_OF_A_KIND: usize = 20;
const ROUNDS: usize = 7;
const MAX_RATIO: f64 = 1.5;

fn main() -> Result<()> {
    let bed = Bed::start(Controllers::Absent)?;
    let write = |collection: String, object, status| Write { collection, object, status, dependents: Vec::new() };
    let group = |kind: usize| format!("operator{}.example", kind / 10);
    let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    bed.create_all(
        (0..KINDS)
            .map(|kind| write(definitions.into(), minimal_crd(&group(kind), "v1", &format!("Kind{kind}"), true), None)),
    )?;
    eventually(|| bed.kubectl(&["get", "--raw", &format!("/apis/{}/v1/kind{}s", group(KINDS - 1), KINDS - 1)]))?;
    bed.create_all((0..KINDS_IN_USE * OBJECTS_OF_A_KIND).map(|number| {
        let kind = number / OBJECTS_OF_A_KIND;
        let object = json!({"apiVersion": format!("{}/v1", group(kind)), "kind": format!("Kind{kind}"),
            "metadata": {"name": format!("object-{number}")}, "spec": {"size": "10Gi", "secretName": "login", "replicas": 3}});
        let ready = json!({"type": "Ready", "status": if number == 0 { "False" } else { "True" }, "reason": "Reconciled"});
        let status = json!({"observedGeneration": 1, "conditions": [ready, {"type": "Degraded", "status": "False"}]});
        write(format!("/apis/{}/v1/namespaces/default/kind{kind}s", group(kind)), object, Some(status))
    }))?;

    let mut refloat = Command::new(program::path());
    refloat.args(["diagnose", "-o", "json", "--grace", "0"]).env("KUBECONFIG", bed.kubeconfig());
    let report: Value = serde_json::from_slice(&refloat.output()?.stdout)?;
    let is_right =
        report["causes"].as_array().map(Vec::len) == Some(1) && report["causes"][0]["object"]["name"] == "object-0";
    ensure!(is_right && report["gaps"] == json!([]), "the report is wrong: {report:#}");

    let server = bed.kubectl(&["config", "view", "--minify", "-o=jsonpath={.clusters[0].cluster.server}"])?;
    let lists: Vec<String> =
        bed.requests_by("refloat")?.into_iter().filter(|(verb, _)| verb == "list").map(|(_, uri)| uri).collect();
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--fail", "--insecure", "--noproxy", "*", "--compressed", "--user-agent", "baseline"]);
    curl.args(["--parallel", "--parallel-max", "8", "--oauth2-bearer", &bed.token_of("admin")?]);
    curl.args(lists.iter().map(|uri| format!("{}{uri}", server.trim())));
    ensure!(curl.output()?.status.success(), "curl could not fetch the lists");

    // A run is shorter than the server's own swings in speed, so the two take turns.
    let mut rounds = (0..ROUNDS).map(|_| Ok((measure(&refloat)?, measure(&curl)?))).collect::<Result<Vec<_>>>()?;
    let ratio = |(ours, baseline): &((f64, f64), (f64, f64))| ours.0 / baseline.0;
    rounds.sort_by(|one, other| ratio(one).total_cmp(&ratio(other)));
    let (ours, baseline) = rounds[ROUNDS / 2];
    println!("{KINDS} CRDs, {} lists; the middle one of {ROUNDS} rounds of {RUNS} runs each", lists.len());
    println!("the ratios range from {:.2} to {:.2}", ratio(&rounds[0]), ratio(&rounds[ROUNDS - 1]));
    for (name, (seconds, megabytes)) in [("refloat diagnose", ours), ("curl --parallel", baseline)] {
        println!("{name:18} {seconds:6.2} s {megabytes:5.0} MB");
    }
    println!("refloat takes {:.2} times as long", ours.0 / baseline.0);
    ensure!(ours.0 / baseline.0 <= MAX_RATIO, "a target is missed");
    Ok(())
}
