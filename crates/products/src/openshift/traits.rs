//! What may set one OpenShift cluster of a fleet apart from the others.

use analysis::Snapshot;
use objects::Object;

use super::kinds::CLUSTER_VERSION;

pub(super) fn traits(cluster: &Snapshot, _: &Object) -> Vec<(String, String)> {
    let version = cluster.all(CLUSTER_VERSION).find_map(|version| version.text("status.desired.version"));
    Vec::from_iter(version.map(|version| ("the OpenShift version".into(), version.into())))
}
