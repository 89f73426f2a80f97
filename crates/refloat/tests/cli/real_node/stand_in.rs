//! Holds the stand-in for the kubelet, on which the other tests rest, to the real kubelet: both get the same pods.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::{Value, json};
use testbed::stand_ins::{items, text};
use testbed::{Bed, IMAGE, RealNode, Rest, eventually, stand_in_log};

use super::{add_namespace, manifests};

const REAL: &str = "kubelet-real";
/// The name of both a namespace and a node.
const STAND_IN: &str = "kubelet-stand-in";
/// A pod's name and restart policy, the tag that tells the stand-in how it fares, and what makes a real one fare so.
/// With these names, the stand-in's logs have several lines.
const PODS: [(&str, &str, &str, &str); 5] = [
    ("leaky-running", "Always", "1", "sleep 1d"),
    ("leaky-crashing", "Always", "fails", "exit 1"),
    ("leaky-unpulled", "Always", "missing", ""),
    ("leaky-succeeded", "Never", "1", "exit 0"),
    ("leaky-failed", "Never", "fails", "exit 1"),
];
const QUERIES: [&str; 11] = [
    "container=app",
    "container=app&previous=true",
    "container=app&previous=true&tailLines=1",
    "container=app&tailLines=0",
    "container=app&tailLines=3",
    "container=app&tailLines=99",
    "container=app&limitBytes=30",
    "container=app&tailLines=3&limitBytes=30",
    "container=app&timestamps=true&tailLines=2&limitBytes=75",
    "container=init",
    "container=absent",
];
/// The fields of a status that the stand-in does not write.
const LEFT_OUT: [&str; 7] = ["hostIP", "hostIPs", "observedGeneration", "podIP", "podIPs", "resources", "volumeMounts"];
/// The fields whose values differ from one pod to the next.
const VARYING: [&str; 4] = ["containerID", "image", "imageID", "restartCount"];

/// Starts the real pods, which need a while to settle.
pub(super) fn prepare(bed: &Bed) -> Result<()> {
    create_pods(&bed.rest()?, REAL)
}

/// This adds a node, so it must come after the faults.
pub(super) fn compare(bed: &Bed) -> Result<()> {
    let (rest, _kubelet) = (bed.rest()?, bed.run_kubelet(STAND_IN)?);
    create_pods(&rest, STAND_IN)?;
    let mut round = 0;
    for (name, ..) in PODS {
        eventually(|| {
            // The real kubelet reports a back-off only when it next looks at the pod, which any change makes it do.
            round += 1;
            rest.patch(&id(REAL, name), json!({"metadata": {"annotations": {"round": round.to_string()}}}))?;
            for (real, stand_in) in observe(&rest, REAL, name)?.iter().zip(&observe(&rest, STAND_IN, name)?) {
                ensure!(real == stand_in, "{name} differs:\n    real: {real}\nstand-in: {stand_in}");
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn id(namespace: &str, name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace}})
}

fn create_pods(rest: &Rest, namespace: &str) -> Result<()> {
    add_namespace(rest, namespace)?;
    for (name, policy, tag, last_command) in PODS {
        let node = if namespace == REAL { RealNode::NAME } else { STAND_IN };
        let image = match namespace == REAL && tag != "missing" {
            true => IMAGE.to_owned(),
            false => format!("registry.example/busybox:{tag}"),
        };
        let (print, env) = (r#"printf %s "$LOG""#, json!([{"name": "LOG", "value": stand_in_log(name)}]));
        let pod = json!({"nodeName": node, "restartPolicy": policy, "initContainers": [{"script": print, "env": env}],
            "containers": [{"image": image, "script": format!("{print}; {last_command}"), "env": env}]});
        rest.apply(&manifests::expand(&format!("Pod {name}"), json!({"pod": pod}), namespace)?)?;
    }
    Ok(())
}

/// A pod's status, its warnings and each answer about its log, with a mark in place of whatever must differ.
fn observe(rest: &Rest, namespace: &str, name: &str) -> Result<Vec<String>> {
    let pod = rest.get(&id(namespace, name))?.context("the pod is gone")?;
    let mut events = rest.list("v1", "Event", namespace)?;
    events.retain(|event| event["involvedObject"]["name"] == name && event["type"] == "Warning");
    // On a busy machine, the real kubelet may fail to mount the account's token at its first try.
    events.retain(|event| event["reason"] != "FailedMount");
    let describe = |event: &Value| {
        let parts =
            [&event["source"]["component"], &event["involvedObject"]["fieldPath"], &event["reason"], &event["message"]];
        parts.map(text).join(" ")
    };
    let mut seen =
        vec![comparable(&pod["status"]).to_string(), format!("{:?}", BTreeSet::from_iter(events.iter().map(describe)))];
    for query in QUERIES {
        seen.push(format!("{query}: {:?}", rest.log(&pod, query)?));
    }
    let own = format!("{namespace}|{}", text(&pod["metadata"]["uid"]));
    let varying = Regex::new(&format!(r"{own}|back-off [0-9ms]+|[0-9]{{4}}-[0-9-]+T[0-9:.]+Z"))?;
    Ok(seen.iter().map(|one| varying.replace_all(one, "*").into()).collect())
}

fn comparable(status: &Value) -> Value {
    let Some(fields) = status.as_object() else {
        return if status.is_array() { items(status).iter().map(comparable).collect() } else { status.clone() };
    };
    let kept = fields.iter().filter(|(name, _)| !LEFT_OUT.contains(&name.as_str()));
    let value_of = |name: &str, value: &Value| match VARYING.contains(&name) {
        true => json!(if *value == "" || *value == 0 { "none" } else { "some" }),
        false => comparable(value),
    };
    kept.map(|(name, value)| (name.clone(), value_of(name, value))).collect()
}
