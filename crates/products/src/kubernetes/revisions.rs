//! What changed between a pod's revision and the one before it.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::{Context, Finding};
use objects::text::enumerate_up_to;
use objects::{Object, Value, fingerprint};

use super::kinds::{CONTROLLER_REVISION, DAEMON_SET, REPLICA_SET, STATEFUL_SET};

pub(crate) const REVISION: &str = "deployment.kubernetes.io/revision";
/// A change that is older than this explains a fault only if the revision before it still works.
const RECENT: Duration = Duration::from_secs(24 * 3600);
const MAX_NAMED: usize = 6;

/// A pod's revision and the one before it. Each is a ReplicaSet or a ControllerRevision.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub(crate) old: &'a Object,
    pub(crate) new: &'a Object,
}

pub(crate) fn number(revision: &Object) -> Option<i64> {
    revision.annotation(REVISION).and_then(|number| number.parse().ok()).or(revision.int("revision"))
}

/// A pod's workload, and its revision.
fn revision_of<'a>(cx: &Context<'a>, pod: &'a Object) -> Option<(&'a Object, &'a Object)> {
    let parent = cx.parent(pod)?;
    match parent.kind() {
        REPLICA_SET => Some((cx.parent(parent)?, parent)),
        STATEFUL_SET | DAEMON_SET => {
            let hash = pod.label("controller-revision-hash")?;
            cx.want_if_served(CONTROLLER_REVISION, pod.namespace());
            let name = if parent.kind() == DAEMON_SET { format!("{}-{hash}", parent.name()) } else { hash.into() };
            Some((parent, cx.get(CONTROLLER_REVISION, pod.namespace(), &name)?))
        }
        _ => None,
    }
}

impl<'a> Change<'a> {
    /// The change from the pod's revision to the ControllerRevision of this name.
    pub(crate) fn awaiting(cx: &Context<'a>, pod: &'a Object, name: &str) -> Option<Self> {
        Some(Change { old: revision_of(cx, pod)?.1, new: cx.get(CONTROLLER_REVISION, pod.namespace(), name)? })
    }

    /// The change that brought the pod's revision, if it is recent enough to be evidence.
    pub(crate) fn behind(cx: &Context<'a>, pod: &'a Object) -> Option<Self> {
        let (owner, new) = revision_of(cx, pod)?;
        Change::leading_to(cx, owner, new)
    }

    /// A Deployment's latest change, if it is recent enough to be evidence.
    pub(crate) fn latest(cx: &Context<'a>, deployment: &'a Object) -> Option<Self> {
        Change::leading_to(cx, deployment, cx.dependents(deployment).iter().max_by_key(|set| number(set))?)
    }

    fn leading_to(cx: &Context<'a>, owner: &'a Object, new: &'a Object) -> Option<Self> {
        let earlier =
            cx.dependents(owner).iter().filter(|other| other.kind() == new.kind() && number(other) < number(new));
        let old = earlier.max_by_key(|other| (other.count("status.readyReplicas") > 0, number(other)))?;
        let change = Change { old, new };
        let is_recent = cx.age(new.created()).is_none_or(|age| age < RECENT);
        (old.has("refloat.template") && new.has("refloat.template") && (is_recent || change.old_one_works()))
            .then_some(change)
    }

    pub(crate) fn old_one_works(self) -> bool {
        self.old.count("status.readyReplicas") > 0
    }

    /// The differences as a list for a sentence, unless there are none.
    pub(crate) fn describe(self) -> Option<String> {
        let (old, new) = (self.old.at("refloat.template"), self.new.at("refloat.template"));
        let mut found = Vec::new();
        let names = keys(old.get("containers"), new.get("containers"));
        for &name in &names {
            let (old, new) = (old.get("containers").get(name), new.get("containers").get(name));
            if old.is_null() || new.is_null() {
                found.push(format!("container {name} ({})", if old.is_null() { "added" } else { "removed" }));
                continue;
            }
            let suffix = if names.len() > 1 { format!(" of {name}") } else { String::new() };
            found.extend(self.differences(old.get("variables"), new.get("variables"), "variable ", &suffix));
            found.extend(self.differences(old.get("parts"), new.get("parts"), "", &suffix));
        }
        found.extend(self.differences(old.get("pod"), new.get("pod"), "", ""));
        (!found.is_empty()).then(|| enumerate_up_to(MAX_NAMED, found))
    }

    fn differences(self, old: &Value, new: &Value, noun: &str, suffix: &str) -> Vec<String> {
        let describe = |key: &str| {
            let (name, old, new) = (format!("{noun}{key}"), old.get(key), new.get(key));
            let how = match (address_at(self.old, &name), address_at(self.new, &name)) {
                _ if old.is_null() => " (added)".into(),
                _ if new.is_null() => " (removed)".into(),
                (Some(old), Some(new)) if old != new => format!(" ({old} → {new})"),
                _ if fingerprint::is_one(new) => String::new(),
                _ => format!(" ({old} → {new})"),
            };
            format!("{name}{suffix}{how}")
        };
        keys(old, new).into_iter().filter(|key| old.get(key) != new.get(key)).map(describe).collect()
    }
}

fn keys<'v>(one: &'v Value, other: &'v Value) -> BTreeSet<&'v str> {
    one.as_map().iter().chain(other.as_map()).map(|(key, _)| key.as_str()).collect()
}

/// The address that a revision has at a place such as `variable DB_ADDR`.
fn address_at(revision: &Object, place: &str) -> Option<String> {
    let call = revision.list("refloat.inputs.calls").iter().find(|call| call.str("place") == place)?;
    Some(call.text("port").map_or(call.str("host").into(), |port| format!("{}:{port}", call.str("host"))))
}

/// Adds to a finding about a pod what changed in the pod's revision.
pub(crate) fn with_change<'a>(cx: &Context<'a>, pod: &'a Object, finding: Finding<'a>) -> Finding<'a> {
    let Some((change, what)) = Change::behind(cx, pod).and_then(|change| Some((change, change.describe()?))) else {
        return finding;
    };
    let revision = number(change.old).map_or("the revision before".into(), |number| format!("revision {number}"));
    let state = if change.old_one_works() { ", which still works" } else { "" };
    finding.evidence(cx.workload_of(pod), "changed", format!("since {revision}{state}: {what}"))
}
