//! `diagnose --fleet` on a hub with 50 spokes of 1,000 pods, each 100 ms away, beside the bare parallel transfer of the
//! same lists. Run it with `cargo xtask bench spokes`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod fleet;
mod program;
mod timing;

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::{Bed, Controllers, Fault, Write};

use timing::{RUNS, measure};

const SPOKES: usize = 50;
const PODS: usize = 1000;
const WORKLOADS: usize = PODS / fleet::REPLICAS;
const LATENCY: Duration = Duration::from_millis(100);
const MAX_RATIO_TO_TRANSFER: f64 = 1.5;

fn main() -> Result<()> {
    let (hub, spoke) = (Bed::start(Controllers::Absent)?, spoke()?);
    hub.install_crds()?;
    let asked = Arc::new(Mutex::new(BTreeSet::new()));
    let far = |number: usize| {
        let asked = asked.clone();
        spoke.proxy(move |_, uri| {
            asked.lock().unwrap_or_else(PoisonError::into_inner).extend((number == 0).then(|| uri.to_owned()));
            Fault::Delay(LATENCY)
        })
    };
    let (near, proxies) = (hub.proxy(|_, _| Fault::Delay(LATENCY))?, (0..SPOKES).map(far).collect::<Result<Vec<_>>>()?);
    hub.create_all(proxies.iter().enumerate().map(|(number, proxy)| application(number, &proxy.url)))?;

    let named = proxies.iter().enumerate().map(|(number, proxy)| (format!("c{number:02}"), &proxy.url));
    let named: Vec<_> = named.chain([("home".to_owned(), &near.url)]).collect();
    let clusters = named.iter().map(|(name, url)| json!({"name": name, "cluster": {"server": url}}));
    let contexts = named.iter().map(|(name, _)| json!({"name": name, "context": {"cluster": name}}));
    let whole =
        json!({"current-context": "home", "clusters": Vec::from_iter(clusters), "contexts": Vec::from_iter(contexts)});
    let kubeconfig = hub.folder().join("fleet");
    std::fs::write(&kubeconfig, whole.to_string())?;

    let mut refloat = Command::new(program::path());
    refloat.args(["diagnose", "--fleet", "-o", "json", "--request-timeout=5m"]).env("KUBECONFIG", &kubeconfig);
    let report: Value = serde_json::from_slice(&refloat.output()?.stdout)?;
    let count = |list: &Value| list.as_array().map_or(0, Vec::len);
    let is_right = count(&report["causes"]) == 1 && count(&report["causes"][0]["fleet"]["affected"]) == SPOKES;
    ensure!(is_right, "the report is wrong: {report:#}");

    let lists = whole_lists(&asked.lock().unwrap_or_else(PoisonError::into_inner));
    let mut bare = Command::new("sh");
    let curl = "curl --silent --compressed --fail --globoff --noproxy '*' --user-agent baseline --parallel --parallel-immediate --parallel-max 8";
    let mut script = format!("{curl} {}/apis/argoproj.io/v1alpha1/applications & all=$!\n", near.url);
    for proxy in &proxies {
        let urls: Vec<_> = lists.iter().map(|list| format!("'{}{list}'", proxy.url)).collect();
        script += &format!("{curl} {} & all=\"$all $!\"\n", urls.join(" "));
    }
    let file = hub.folder().join("transfer.sh");
    std::fs::write(&file, script + "for one in $all; do wait $one || exit 3; done\n")?;
    bare.arg(file);

    let (ours, baseline) = (measure(&refloat)?, measure(&bare).context("the bare transfer failed")?);
    println!("{SPOKES} spokes of {PODS} pods, {} lists of each, {LATENCY:?} for each request", lists.len());
    println!("median time and highest peak of {RUNS} runs");
    println!("refloat diagnose --fleet {:6.2} s {:5.0} MB", ours.0, ours.1);
    println!("curl, all at once        {:6.2} s", baseline.0);
    println!("{:.2} times the bare transfer", ours.0 / baseline.0);
    ensure!(ours.0 / baseline.0 <= MAX_RATIO_TO_TRANSFER, "a target is missed");
    Ok(())
}

/// One API server stands behind all the spokes. Its first workload is in a crash loop.
fn spoke() -> Result<Bed> {
    let bed = Bed::start(Controllers::Absent)?;
    let named = |collection: String, name: String| Write {
        collection,
        object: json!({"metadata": {"name": name}}),
        status: None,
        dependents: Vec::new(),
    };
    let teams = || (0..WORKLOADS.min(fleet::NAMESPACES)).map(|index| format!("team-{index}"));
    bed.create_all(teams().map(|team| named("/api/v1/namespaces".into(), team)))?;
    bed.create_all(teams().map(|team| named(format!("/api/v1/namespaces/{team}/serviceaccounts"), "default".into())))?;
    bed.create_all((0..WORKLOADS).flat_map(fleet::app).filter(|write| !write.collection.contains("argoproj.io")))?;
    Ok(bed)
}

/// The app that deploys all workloads of one spoke.
fn application(number: usize, server: &str) -> Write {
    let row = |index: usize| {
        let (namespace, name) = (format!("team-{}", index % fleet::NAMESPACES), format!("service-{index}"));
        json!({"group": "apps", "version": "v1", "kind": "Deployment", "namespace": namespace, "name": name, "status": "Synced"})
    };
    let object = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": format!("services-c{number:02}")},
        "spec": {"project": "default", "destination": {"server": server}, "source": {"repoURL": "https://git.example/services.git", "path": "all"}},
        "status": {"sync": {"status": "Synced"}, "health": {"status": "Degraded"}, "resources": Vec::from_iter((0..WORKLOADS).map(row))}});
    let collection = "/apis/argoproj.io/v1alpha1/namespaces/default/applications".into();
    Write { collection, object, status: None, dependents: Vec::new() }
}

/// The lists among the requests that refloat has sent to one spoke, each as one request without pages.
fn whole_lists(uris: &BTreeSet<String>) -> BTreeSet<String> {
    let whole = |uri: &String| {
        let (path, query) = uri.split_once('?').filter(|(path, _)| !path.ends_with("/log"))?;
        let selectors: Vec<_> = query.split('&').filter(|part| part.contains("Selector=")).collect();
        Some(format!("{path}?{}", selectors.join("&")))
    };
    uris.iter().filter_map(whole).collect()
}
