//! What may set one cluster of a fleet apart from the others.

use std::collections::BTreeSet;

use analysis::Snapshot;
use objects::Object;

use super::kinds::{NODE, STORAGE_CLASS};

const NODE_LABELS: [(&str, &str); 2] =
    [("the nodes' architecture", "kubernetes.io/arch"), ("the region", "topology.kubernetes.io/region")];

pub(super) fn traits(cluster: &Snapshot, object: &Object) -> Vec<(String, String)> {
    let mut traits = Vec::new();
    let mut add = |what: &str, values: BTreeSet<&str>| {
        traits.extend((!values.is_empty()).then(|| (what.to_owned(), Vec::from_iter(values).join(", "))));
    };
    for container in object.list("spec.template.spec.containers") {
        add(
            &format!("the image of container {}", container.str("name")),
            container.text("image").into_iter().collect(),
        );
    }
    let nodes = || cluster.all(NODE);
    add("the Kubernetes version", nodes().filter_map(|node| node.text("status.nodeInfo.kubeletVersion")).collect());
    for (what, label) in NODE_LABELS {
        add(what, nodes().filter_map(|node| node.label(label)).collect());
    }
    // The labels that the workload selects its nodes by may be what the affected clusters lack.
    for (label, value) in object.at("spec.template.spec.nodeSelector").as_map() {
        let has_it = nodes().any(|node| node.label(label) == Some(value.as_str()));
        let answer = cluster.has_any(NODE).then_some(if has_it { "some" } else { "none" });
        add(&format!("nodes with {label}={}", value.as_str()), answer.into_iter().collect());
    }
    if cluster.is_complete_everywhere(STORAGE_CLASS) {
        let or_none = |names: BTreeSet<_>| if names.is_empty() { BTreeSet::from(["none"]) } else { names };
        let is_default =
            |class: &&Object| class.annotation("storageclass.kubernetes.io/is-default-class") == Some("true");
        add("the storage classes", or_none(cluster.all(STORAGE_CLASS).map(Object::name).collect()));
        add(
            "the default storage class",
            or_none(cluster.all(STORAGE_CLASS).filter(is_default).map(Object::name).collect()),
        );
    }
    traits
}
