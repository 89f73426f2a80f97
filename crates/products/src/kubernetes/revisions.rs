//! What changed between a pod's revision and the one before it.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::{Context, Finding};
use api::history::{Difference, How};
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
        let describe = |one: Difference| {
            let suffix = one.container.map(|name| format!(" of {name}")).unwrap_or_default();
            let how = match (one.how, one.from.zip(one.to)) {
                (How::Added, _) => " (added)".into(),
                (How::Removed, _) => " (removed)".into(),
                (How::Changed, Some((old, new))) => format!(" ({old} → {new})"),
                (How::Changed, None) => String::new(),
            };
            format!("{}{suffix}{how}", one.field)
        };
        let found = self.differences();
        (!found.is_empty()).then(|| enumerate_up_to(MAX_NAMED, found.into_iter().map(describe)))
    }

    /// The variables and fields in which the two pod templates differ.
    pub(crate) fn differences(self) -> Vec<Difference> {
        let (old, new) = (self.old.at("refloat.template"), self.new.at("refloat.template"));
        if old.is_null() || new.is_null() {
            return Vec::new();
        }
        let mut found = Vec::new();
        let names = keys(old.get("containers"), new.get("containers"));
        for &name in &names {
            let (old, new) = (old.get("containers").get(name), new.get("containers").get(name));
            let place = ["containers", name];
            if old.is_null() || new.is_null() {
                let whole = Difference::new(format!("container {name}"), How::of(!old.is_null(), !new.is_null()));
                found.push(Difference { path: path(&place, &["name"]), ..whole });
                continue;
            }
            let container = (names.len() > 1).then(|| name.to_owned());
            let own = ["variables", "parts"].map(|group| self.within(group, old.get(group), new.get(group), &place));
            found.extend(own.into_iter().flatten().map(|one| Difference { container: container.clone(), ..one }));
        }
        found.extend(self.within("pod", old.get("pod"), new.get("pod"), &[]));
        found
    }

    /// The differences in one group of a template's summary. `place` leads from the pod's spec to its holder.
    fn within(self, group: &str, old: &Value, new: &Value, place: &[&str]) -> Vec<Difference> {
        let difference = |key: &str| {
            let (field, path) = match (group, key.split_once(' ')) {
                ("variables", _) => (format!("variable {key}"), path(place, &["env", key, "value"])),
                (_, Some((resource, bound))) => {
                    (key.into(), path(place, &["resources", &format!("{bound}s"), resource]))
                }
                _ => (key.into(), path(place, &[key])),
            };
            let (old, new) = (old.get(key), new.get(key));
            let shown = |value: &Value| (!value.is_null() && !fingerprint::is_one(value)).then(|| value.to_string());
            let (from, to) = match (address_at(self.old, &field), address_at(self.new, &field)) {
                (Some(from), Some(to)) if from != to && !old.is_null() && !new.is_null() => (Some(from), Some(to)),
                _ => (shown(old), shown(new)),
            };
            Difference { from, to, path, ..Difference::new(field, How::of(!old.is_null(), !new.is_null())) }
        };
        keys(old, new).into_iter().filter(|key| old.get(key) != new.get(key)).map(difference).collect()
    }
}

/// The path in a workload's manifest to a field of its pod template.
fn path(place: &[&str], field: &[&str]) -> Vec<String> {
    ["spec", "template", "spec"].iter().chain(place).chain(field).map(|&key| key.into()).collect()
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
