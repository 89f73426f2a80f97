//! The arguments of the operations. Clients are shown the comments on the fields.

use std::time::Duration;

use api::incident::State;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::bad_request::BadRequest;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Diagnose {
    /// Only what concerns this namespace. Its workloads' faults then count as errors.
    pub(super) namespace: Option<String>,
    /// Only what concerns this Application and its children, as NAME or NAMESPACE/NAME.
    pub(super) app: Option<String>,
    /// Only the cause with this id. The answer then has room for more of its details.
    pub(super) cause: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Upgrade {
    /// The version of OpenShift or Kubernetes to update to, such as 4.18.3.
    pub(super) version: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Owned {
    /// KIND/NAME, such as deployment/web.
    pub(super) object: String,
    /// Its namespace, if it has one.
    pub(super) namespace: Option<String>,
    /// The spoke, if it is on one: the `cluster` of an object in a diagnosis.
    pub(super) cluster: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct History {
    /// Only what concerns this object, as KIND/NAME.
    pub(super) object: Option<String>,
    /// That object's namespace. Without an object, only what concerns this namespace.
    pub(super) namespace: Option<String>,
    /// How far back to look. The default is 24h, and 0 shows all that is on record.
    pub(super) since: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Earlier {
    /// The file or folder of the earlier snapshot.
    pub(super) path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Application {
    /// The Application's name.
    pub(super) name: String,
    /// The Application's namespace, if several Applications have that name.
    pub(super) namespace: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Pods {
    /// Only in this namespace.
    pub(super) namespace: Option<String>,
    /// Only on this node.
    pub(super) node: Option<String>,
    /// Only those that are not ready.
    pub(super) unready: Option<bool>,
    /// List those of this spoke: the `cluster` of an object in a diagnosis.
    pub(super) cluster: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Logs {
    /// The pod's namespace.
    pub(super) namespace: String,
    /// The pod's name.
    pub(super) pod: String,
    /// The container's name. The default is the one that crashes, or the only one.
    pub(super) container: Option<String>,
    /// Read the log of the container's run before its last restart.
    pub(super) previous: Option<bool>,
    /// How many lines to read from the end: 100 by default, and at most 2000.
    pub(super) lines: Option<usize>,
    /// The spoke, if it is on one: the `cluster` of an object in a diagnosis.
    pub(super) cluster: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Repository {
    /// The checkout's folder.
    pub(super) path: String,
    /// Where the app tree starts, relative to `path`. The default is all roots that are found.
    pub(super) root: Option<String>,
    /// A branch, tag or commit to compare the working tree with.
    pub(super) base: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Commit {
    /// The checkout's folder.
    pub(super) path: String,
    /// The id of a cause whose remedy has a `commitCommand`.
    pub(super) cause: String,
    /// The namespace with which the cause was diagnosed, if any.
    pub(super) namespace: Option<String>,
    /// The value for a field that has no one right value. Ask the person for it.
    pub(super) value: Option<String>,
    /// Take back all that changed in the failing object, even if the fault cannot be tied to one change.
    pub(super) set_back: Option<bool>,
    /// The root that deploys the cluster, relative to `path`, if several declare the app.
    pub(super) root: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Anomalies {
    /// A node, workload or pod, as KIND/NAME. The default is the nodes, and the objects of open incidents.
    pub(super) object: Option<String>,
    /// That object's namespace.
    pub(super) namespace: Option<String>,
    /// A PromQL query, instead of an object.
    pub(super) query: Option<String>,
    /// How far back to look. The default is 24h.
    pub(super) range: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Forecast {
    /// A PromQL query. The default is all disks, volumes and memory limits.
    pub(super) query: Option<String>,
    /// The limit that the query's value must not reach.
    pub(super) limit: Option<f64>,
    /// How far back to look. The default is 168h.
    pub(super) range: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Incidents {
    /// Only the open or the resolved ones.
    pub(super) state: Option<State>,
    /// Only the incident with this name, in full: chain, evidence, alerts, anomalies, plan, workflows and timeline.
    pub(super) name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Report {
    /// What is wrong, in a sentence or two.
    pub(super) summary: String,
    /// The object that it is about, as KIND/NAME.
    pub(super) object: Option<String>,
    /// That object's namespace.
    pub(super) namespace: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Plan {
    /// The id of a cause, from a diagnosis or an incident.
    pub(super) cause: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Apply {
    /// The id of a plan, from plan_remediation.
    pub(super) plan: String,
    /// How many seconds to wait for the workflow to end: 20 by default, and at most 50.
    pub(super) wait: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Workflow {
    /// The workflow's id.
    pub(super) id: String,
    /// How many seconds to wait for the workflow to end: none by default, and at most 50.
    pub(super) wait: Option<u64>,
}

/// Limits a wait, since clients give up after a minute.
pub(super) fn max_wait(seconds: u64) -> Duration {
    Duration::from_secs(seconds.min(50))
}

pub(super) fn range(text: Option<&str>) -> Result<Option<Duration>, BadRequest> {
    text.map(objects::time::parse_duration).transpose().map_err(BadRequest::Range)
}

pub(super) fn object<'a>(name: &'a Option<String>, namespace: &'a Option<String>) -> Option<(&'a str, &'a str)> {
    name.as_deref().map(|name| (name, namespace.as_deref().unwrap_or_default()))
}
