//! What tells one plain Kubernetes cluster from another.

use analysis::Snapshot;
use analysis::provenance::Identifies;
use analysis::reduction::{Derived, DerivedFor};
use api::ClusterInfo;
use objects::{Object, Value};

use super::kinds::{NAMESPACE, NODE};

pub(super) const MACHINE: Derived = Derived { name: "machine", subjects: DerivedFor::Kind(NODE), value: machine };
pub(super) const IDENTITY: Identifies = Identifies { rank: 1, identify };

fn machine(node: &Object) -> Value {
    let provider = node.str("spec.providerID").split_once("://").map_or("", |(provider, _)| provider);
    Value::record([("kubelet", node.at("status.nodeInfo.kubeletVersion").clone()), ("provider", provider.into())])
}

fn identify(snapshot: &Snapshot) -> Option<ClusterInfo> {
    let numbers =
        |version: &&str| Vec::from_iter(version.split(['v', '.', '-', '+']).map(|part| part.parse::<u32>().ok()));
    let version = snapshot.all(NODE).filter_map(|node| node.text("refloat.machine.kubelet")).max_by_key(numbers);
    let id = snapshot.get(NAMESPACE, "", "kube-system").and_then(|namespace| namespace.text("metadata.uid"));
    Some(ClusterInfo {
        id: id.map(String::from),
        distribution: version.map(|_| "Kubernetes"),
        version: version.map(String::from),
        platform: snapshot.all(NODE).find_map(|node| node.text("refloat.machine.provider")).map(String::from),
        captured_at: None,
    })
}
