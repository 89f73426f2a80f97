//! What `diagnose` answers. The JSON form is a promise: fields may be added, never changed or removed.

mod coverage;
mod spread;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use objects::ObjectRef;
use objects::time::elapsed;

pub use crate::Location;
use crate::history::{Change, Comparison};
use crate::ownership::{Owner, Route};
use crate::readiness::Readiness;
use crate::{Gap, Risk, Severity, change};
pub use coverage::{Coverage, ProposedSettings, Unchecked};
pub use spread::{Affected, Difference, Spread};

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Absent if several contexts were diagnosed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<crate::ClusterInfo>,
    pub causes: Vec<Cause>,
    pub gaps: Vec<Gap>,
    /// How many of the objects in scope have a state to judge and are neither a cause nor held by one.
    pub fine: usize,
    pub unjudged: Unjudged,
    /// The verdict on an update of the cluster, if one was asked about. The causes are then what stands in its way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade: Option<Readiness>,
    /// How many causes were left out because the baseline lists them.
    #[serde(skip_serializing_if = "is_zero")]
    pub ignored: usize,
    /// With `--compare`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// The time that ages count from. In JSON it is that of `cluster`.
    #[serde(skip)]
    pub now: Option<Timestamp>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// What a report says nothing about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unjudged {
    /// The custom resources that have no status to judge.
    pub objects: usize,
    /// How many kinds those are of.
    pub kinds: usize,
    /// The kinds that the cluster has and that could not be read. The gaps name them.
    pub unread_kinds: usize,
}

impl std::ops::AddAssign for Unjudged {
    fn add_assign(&mut self, other: Unjudged) {
        self.objects += other.objects;
        self.kinds += other.kinds;
        self.unread_kinds += other.unread_kinds;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    /// Stable across runs.
    pub id: String,
    pub rule: &'static str,
    pub severity: Severity,
    pub summary: String,
    /// The thing to act on.
    pub object: ObjectRef,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The kubeconfig context, when several were diagnosed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The spokes that have the fault, if it was found on one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fleet: Option<Spread>,
    /// When the oldest symptom began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// A workload fault that holds up no Application, operator, node or deletion.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// Whether it is `info` only because it is younger than the grace period.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub within_grace: bool,
    /// Whether nothing may repair it unasked, because it is younger than the grace period, or holds up a rollout only
    /// by way of a call.
    #[serde(skip)]
    pub on_request: bool,
    /// Whether it tells only what is wrong, and not why.
    #[serde(skip)]
    pub is_symptom: bool,
    /// Whether the fault is of a sort that may clear without anyone's help, however old it is.
    #[serde(skip)]
    pub transient: bool,
    /// Set if the fault is known and accepted. It then fails no command, and is repaired only on request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silenced: Option<crate::silence::Silence>,
    pub evidence: Vec<Evidence>,
    /// The changes that may have led to it, the newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<Change>,
    pub blocks: Vec<ObjectRef>,
    /// The most telling path of waits, from the top down to `object`.
    pub chain: Vec<Link>,
    pub owner: Owner,
    pub remedy: Remedy,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub object: ObjectRef,
    pub field: String,
    pub value: String,
    /// The file of the must-gather that it is from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

impl Evidence {
    /// The field of a line from a container's log.
    pub const LOG: &str = "log";

    /// Whether it is from a container's log, which takes a right of its own to read.
    pub fn is_from_log(&self) -> bool {
        self.field == Evidence::LOG
    }

    pub fn is_from_event(&self) -> bool {
        self.field.starts_with("event")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    pub object: ObjectRef,
    pub state: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Remedy {
    pub route: Route,
    pub risk: Risk,
    /// For a person.
    #[schemars(with = "Vec<String>")]
    pub steps: Vec<Step>,
    /// What to merge into, or add to, the manifests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
    /// What `fix` would do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub plan: Vec<change::Step>,
    /// The syncs that follow it, of the apps that gave up while the fault lasted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub afterwards: Vec<change::Step>,
    /// The command that runs the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Why there is no plan, where a fault of this kind usually has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// The command that commits a repair to Git.
    #[serde(rename = "commitCommand", skip_serializing_if = "Option::is_none")]
    pub commit_command: Option<String>,
    /// The edits that it would make, besides the patches.
    #[serde(skip)]
    pub corrections: Vec<crate::correction::Correction>,
    #[serde(skip)]
    pub deployer: Option<Box<crate::correction::Deployer>>,
}

/// A manifest for Git: a whole new one, or only the fields to set in one that exists. A sync option is added to those
/// that it has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Patch {
    pub object: ObjectRef,
    pub new: bool,
    pub manifest: serde_json::Value,
}

/// One thing to do. In JSON it is one string, with the command in backquotes at its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub text: String,
    pub command: Option<String>,
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.command {
            Some(command) => serializer.collect_str(&format_args!("{}: `{command}`", self.text)),
            None => serializer.serialize_str(&self.text),
        }
    }
}

impl Cause {
    /// The objects that the cause blocks, followed by its own.
    pub fn objects(&self) -> impl Iterator<Item = &ObjectRef> {
        self.blocks.iter().chain([&self.object])
    }

    /// The evidence without what `changed` tells as well.
    pub fn own_evidence(&self) -> impl Iterator<Item = &Evidence> {
        self.evidence.iter().filter(|item| {
            let is_same = |change: &Change| change.object == item.object && !change.differences.is_empty();
            item.field != "changed" || !self.changed.iter().any(is_same)
        })
    }

    pub fn involves(&self, object: &ObjectRef) -> bool {
        self.objects().any(|own| own == object)
    }

    /// Whether the cause is repaired only if a user names it or approves its plan.
    pub fn needs_request(&self) -> bool {
        self.severity == Severity::Info || self.background || self.on_request || self.silenced.is_some()
    }

    /// Whether the cause is only a pause or journal of refloat's. A running command sees its own, and must not wait for
    /// them.
    pub fn is_own_record(&self) -> bool {
        matches!(self.rule, "pause-held" | "journal-unfinished")
    }
}

impl Report {
    /// How many causes have this severity and are not silenced.
    pub fn count(&self, severity: Severity) -> usize {
        self.causes.iter().filter(|cause| cause.severity == severity && cause.silenced.is_none()).count()
    }

    pub fn silenced(&self) -> usize {
        self.causes.iter().filter(|cause| cause.silenced.is_some()).count()
    }

    /// The worst causes come first, and of those the one that holds up the most. A cause that began lately, or that
    /// names what to change, counts as if it held up several times as much.
    pub fn sort(&mut self) {
        let now = self.now;
        self.causes.sort_by_cached_key(|cause| {
            let freshness = match cause.since.zip(now).map(|(since, now)| elapsed(since, now).as_secs() / 3600) {
                Some(0) => 4,
                Some(1..24) => 2,
                _ => 1,
            };
            let reach = (cause.blocks.len() + 1) * freshness * if cause.is_symptom { 1 } else { 4 };
            let weight =
                std::cmp::Reverse((cause.silenced.is_none(), cause.severity, !cause.background, reach, cause.since));
            (weight, cause.context.clone(), cause.object.clone(), cause.id.clone())
        });
        self.gaps.sort();
        self.gaps.dedup();
    }
}

/// What `check` answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    pub causes: Vec<Cause>,
    pub gaps: Vec<Gap>,
    pub roots: Vec<String>,
    /// Whether there was no Application, so that each root was taken for an app.
    pub is_library: bool,
    pub apps: usize,
    pub objects: usize,
    /// Absent where only a root was checked, as before a rollout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// The ids of the causes that are true only of a fresh install.
    pub fresh_install: Vec<String>,
    /// The ids of the causes that are true only of a teardown.
    pub teardown: Vec<String>,
    /// The calls of `oc` and `kubectl` whose rights could be judged, and those whose rights could not.
    pub calls_judged: usize,
    pub calls_unknown: usize,
    /// The kinds whose objects were held against no schema, each as `Kind.group`.
    #[serde(skip_serializing_if = "std::collections::BTreeSet::is_empty")]
    pub kinds_without_schema: std::collections::BTreeSet<String>,
    /// How often a CEL rule of a CRD could not be run.
    pub cel_rules_not_run: usize,
    /// By a comment, the settings or the baseline.
    pub ignored: usize,
    /// The ids of the causes that `--fix` can repair.
    pub fixable: Vec<String>,
    /// What the working tree changes, if it was compared with a base. `causes` then has only the new findings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub push: Option<crate::push::Push>,
    /// What it has changed, or in a dry run would.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

/// A rule's page, as `explain` prints it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RulePage {
    pub id: &'static str,
    pub layer: &'static str,
    pub title: &'static str,
    pub detects: &'static str,
    pub why: &'static str,
    pub repair: &'static str,
    /// What `check` reports under the same id.
    #[serde(rename = "inRepository", skip_serializing_if = "Option::is_none")]
    pub in_repository: Option<&'static str>,
}
