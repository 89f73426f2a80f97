//! What the service answers, besides reports. The JSON form is a promise: fields may be added, never changed.

use jiff::Timestamp;
use objects::ObjectRef;
use schemars::JsonSchema;
use serde::Serialize;

use crate::incident::{Incident, Proposal, Workflow};
use crate::report::Report;
use crate::series::Anomaly;
use crate::status::{Item, Status};
use crate::{Gap, Severity};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Health {
    pub state: Condition,
    /// The OpenShift release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub errors: usize,
    pub warnings: usize,
    /// The causes that are known and accepted. `diagnose` lists them.
    pub silenced: usize,
    pub nodes: Tally,
    pub pools: Tally,
    pub platform: Tally,
    pub operators: Tally,
    pub applications: Tally,
    /// The errors and warnings, the worst first.
    pub causes: Vec<Headline>,
    pub gaps: Vec<Gap>,
}

/// `unknown` if no error was found, but the cluster cannot be read, or not all of it by the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    Healthy,
    Degraded,
    Failing,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Tally {
    pub ready: usize,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Headline {
    pub id: String,
    pub rule: &'static str,
    pub severity: Severity,
    pub summary: String,
    pub object: ObjectRef,
    /// How many objects it holds up.
    pub blocks: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Application {
    pub object: ObjectRef,
    pub project: String,
    pub sync: String,
    pub health: String,
    pub auto_sync: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paused_by: Vec<String>,
    pub destination: String,
    /// Each as `URL, path or chart, revision`.
    pub sources: Vec<String>,
    pub revisions: Vec<String>,
    /// The phase and message of the last sync.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The causes that hold it.
    pub causes: Vec<Headline>,
    /// Those with trouble first.
    pub resources: Vec<AppResource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct AppResource {
    pub object: ObjectRef,
    pub sync: String,
    pub wave: i64,
    /// Why it is not ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Pods {
    /// Those with trouble first.
    pub pods: Vec<Pod>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub ready: bool,
    pub state: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// Known only of a pod that is not ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restarts: Option<i64>,
    /// Like `restarts`, this is known only of a pod that is not ready.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub containers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Log {
    /// The newest last, with known forms of secrets masked.
    pub lines: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Nodes {
    /// Those with trouble first.
    pub nodes: Vec<Item>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Pools {
    pub pools: Vec<Pool>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pool {
    #[serde(flatten)]
    pub item: Item,
    pub paused: bool,
    pub machines: i64,
    pub updated: i64,
    pub degraded: i64,
    /// The rendered MachineConfig that it is to reach.
    pub configuration: String,
    pub updating_nodes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Incidents {
    /// The open ones first, and of those the newest.
    pub incidents: Vec<Incident>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Workflows {
    /// The newest first.
    pub workflows: Vec<Workflow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Ticket {
    /// Its lines.
    pub markdown: Vec<String>,
}

/// What became of one delivery of Alertmanager.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Received {
    pub alerts: usize,
}

/// One metric of one node or workload.
#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    pub object: ObjectRef,
    pub metric: &'static str,
    pub unit: &'static str,
    /// Few enough to draw.
    pub points: Vec<(Timestamp, f64)>,
    pub anomalies: Vec<Anomaly>,
}

/// All that the page shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overview {
    /// The cluster or dump.
    pub title: String,
    /// Why it is out of date.
    pub trouble: Option<String>,
    pub status: Status,
    pub report: Report,
    pub plans: Vec<Proposal>,
    /// `None` where nothing keeps any.
    pub incidents: Option<Vec<Incident>>,
    pub plots: Vec<Plot>,
}
