//! Faults of pods that really run. One node serves all of `real_node/faults.yaml`, each in a namespace of its own.

mod fault;
mod manifests;
mod stand_in;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use testbed::{Bed, RealNode, Rest, enclosed, eventually};

use crate::run::{on, refloat};
pub(crate) use fault::Fault;

/// The limit only ends a test that has failed. The kubelet's pauses between restarts alone add up to a minute.
const PATIENCE_IN_SECONDS: u64 = 300;

#[test]
fn each_fault_is_named_and_the_stand_in_matches_the_kubelet() -> Result<()> {
    enclosed(|enclosure| {
        let faults = fault::read()?;
        let node = RealNode::start(enclosure)?;
        if setting("REFLOAT_FAULTS").or(setting("REFLOAT_ONLY")).is_some() {
            return diagnose_all(&node.bed, &faults);
        }
        stand_in::prepare(&node.bed)?;
        diagnose_all(&node.bed, &faults)?;
        stand_in::compare(&node.bed)
    })
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A fault that refloat has not yet got right.
struct Open<'a> {
    namespace: &'a str,
    fault: &'a Fault,
    /// What is left of `Fault::then`.
    steps: &'a [String],
    why: String,
}

fn diagnose_all(bed: &Bed, faults: &BTreeMap<String, Fault>) -> Result<()> {
    let recordings = setting("REFLOAT_RECORD").map_or(bed.folder().join("recordings"), PathBuf::from);
    let patience = setting("REFLOAT_PATIENCE").map_or(Ok(PATIENCE_IN_SECONDS), |seconds| seconds.parse())?;
    std::fs::create_dir_all(&recordings)?;
    let mut cases = json!(faults);
    faults.keys().for_each(|namespace| cases[namespace]["args"] = json!(["-n", namespace, "--grace", "0s"]));
    std::fs::write(recordings.join("cases.json"), format!("{cases:#}\n"))?;
    let (rest, mut open) = (bed.rest()?, Vec::new());
    for (namespace, fault) in faults {
        create(&rest, namespace, fault).with_context(|| format!("in {namespace}"))?;
        open.push(Open { namespace, fault, steps: &fault.then, why: String::new() });
    }

    let start = Instant::now();
    while !open.is_empty() && start.elapsed().as_secs() < patience {
        // Without a pause, the diagnoses would take the processor from the node.
        std::thread::sleep(Duration::from_secs(2));
        open.retain_mut(|one| one.attempt(bed, &recordings).map_err(|error| one.why = format!("{error:#}")).is_err());
    }
    let mut report = String::new();
    for Open { namespace, why, .. } in open {
        record(bed, namespace, &recordings)?;
        report += &format!("\n{namespace}: {why}\n{}", bed.kubectl(&["get", "pods", "-n", namespace])?);
    }
    ensure!(report.is_empty(), "these were never right:\n{report}");
    Ok(())
}

fn add_namespace(rest: &Rest, namespace: &str) -> Result<()> {
    rest.apply(&manifests::expand(&format!("Namespace {namespace}"), json!({}), "")?)?;
    // A pod that came before these two would leave Events that are not part of its fault.
    for title in ["ServiceAccount default", "ConfigMap kube-root-ca.crt"] {
        let id = manifests::expand(title, json!({}), namespace)?;
        eventually(|| rest.get(&id)?.with_context(|| format!("there is no {title}")))?;
    }
    Ok(())
}

fn create(rest: &Rest, namespace: &str, fault: &Fault) -> Result<()> {
    add_namespace(rest, namespace)?;
    manifests::expand_all(&fault.given, namespace)?.iter().try_for_each(|manifest| rest.apply(manifest).map(drop))
}

fn record(bed: &Bed, namespace: &str, recordings: &Path) -> Result<PathBuf> {
    let folder = recordings.join(namespace);
    if folder.join("timestamp").exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    bed.must_gather(namespace, &folder)?;
    Ok(folder)
}

impl Open<'_> {
    fn attempt(&mut self, bed: &Bed, recordings: &Path) -> Result<()> {
        while let Some((step, later)) = self.steps.split_first() {
            // A wait that is not over must not hold up the other faults. It is tried again in the next round.
            let limit = if step.starts_with("wait ") { "--timeout=0" } else { "" };
            let script = format!("kubectl --namespace={} {step} {limit}", self.namespace);
            let mut shell = bed.client("sh")?;
            let output =
                shell.env("PATH", std::env::var_os("PATH").unwrap_or_default()).args(["-c", &script]).output()?;
            ensure!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
            self.steps = later;
        }
        let diagnose = ["diagnose", "-n", self.namespace, "--grace", "0s", "-o", "json"];
        self.fault.judge(&on(bed, &diagnose)).context("live")?;
        let folder = record(bed, self.namespace, recordings)?;
        if !self.fault.only_live {
            let from = format!("--from={}", folder.display());
            self.fault.judge(&refloat(&[&diagnose[..], &[&from]].concat())).context("in the must-gather")?;
        }
        Ok(())
    }
}
