//! What tells one OpenShift cluster from another.

use analysis::Snapshot;
use analysis::provenance::Identifies;
use analysis::reduction::{Derived, DerivedFor};
use api::ClusterInfo;
use objects::{Object, Value};

use super::kinds::{CLUSTER_VERSION, INFRASTRUCTURE};

pub(super) const PLATFORM: Derived =
    Derived { name: "infrastructure", subjects: DerivedFor::Kind(INFRASTRUCTURE), value: infrastructure };
pub(super) const IDENTITY: Identifies = Identifies { rank: 0, identify };

/// The name is kept so that `snapshot --anonymize` can find it in the names of Machines.
fn infrastructure(object: &Object) -> Value {
    if object.has("refloat.infrastructure") {
        return Value::Null;
    }
    let platform = object.text("status.platformStatus.type").unwrap_or(object.str("status.platform"));
    Value::record([("platform", platform.into()), ("name", object.str("status.infrastructureName").into())])
}

fn identify(snapshot: &Snapshot) -> Option<ClusterInfo> {
    let cluster = snapshot.all(CLUSTER_VERSION).next()?;
    // During an update, the cluster still has the last version that it reached.
    let reached = cluster.list("status.history").iter().find(|entry| entry.str("state") == "Completed");
    let version = reached.and_then(|entry| entry.text("version")).or(cluster.text("status.desired.version"));
    let platform = snapshot.all(INFRASTRUCTURE).find_map(|one| one.text("refloat.infrastructure.platform"));
    Some(ClusterInfo {
        id: cluster.text("spec.clusterID").map(String::from),
        distribution: Some("OpenShift"),
        version: version.map(String::from),
        platform: platform.map(String::from),
        captured_at: None,
    })
}
