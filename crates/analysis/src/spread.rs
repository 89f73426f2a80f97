//! Makes one cause of a fault that several spokes have, and compares those spokes with the ones that do not have it.

use std::collections::{BTreeMap, BTreeSet};

use api::Severity;
use api::report::{Cause, Difference};
use objects::text::stable_hash;
use objects::{Object, ObjectRef};

use crate::{Extension, Snapshot};

/// What stands for a cluster's own name, in texts that are compared between clusters.
const ANY_CLUSTER: &str = "<cluster>";

/// Tells what may set a cluster apart, such as its version, by what each fact is about. It is given the object at
/// fault, or its like on a healthy cluster. A fact that is not known is left out.
pub struct Traits(pub fn(&Snapshot, &Object) -> Vec<(String, String)>);
impl Extension for Traits {}

/// A cause, with the name of the cluster on which it was found and the key of its fault.
pub(crate) struct Found<'a> {
    pub(crate) cluster: &'a str,
    pub(crate) key: String,
    pub(crate) cause: Cause,
}

/// What the causes of one fault share: whether they are silenced, and their rule, key and wording.
type Likeness = (bool, &'static str, String, String);

/// The id that a spoke's fault gets if other spokes have it too.
pub(crate) fn common_id(rule: &str, key: &str, cluster: &str) -> String {
    stable_hash([rule, anonymous(key, cluster).as_str(), ANY_CLUSTER])
}

pub(crate) fn merge(found: Vec<Found<'_>>, spokes: &BTreeMap<&str, &Snapshot>) -> Vec<Cause> {
    let serious = found.iter().filter(|found| found.cause.severity > Severity::Info);
    let troubled: BTreeSet<ObjectRef> = serious.flat_map(|found| found.cause.objects()).cloned().collect();
    let (mut causes, mut groups) = (Vec::new(), BTreeMap::<Likeness, Vec<(String, Cause)>>::new());
    for Found { cluster, key, cause } in found {
        if cluster.is_empty() {
            causes.push(cause);
            continue;
        }
        let group = groups
            .entry((cause.silenced.is_some(), cause.rule, anonymous(&key, cluster), wording(&cause, cluster)))
            .or_default();
        // What one cluster tells apart stays apart.
        match group.iter().any(|(name, _)| name == cluster) {
            true => causes.extend(Cause::across("", vec![(cluster.into(), cause)])),
            false => group.push((cluster.into(), cause)),
        }
    }
    let mut taken = BTreeSet::new();
    for ((_, rule, key, wording), members) in groups {
        // The wording may change while the fault lasts, so it is part of the id only where it has to be.
        let is_first = members.len() < 2 || taken.insert((rule, key.clone()));
        let id = stable_hash([rule, key.as_str(), ANY_CLUSTER].into_iter().chain((!is_first).then_some(&*wording)));
        causes.extend(Cause::across(&id, members).map(|cause| compared(cause, spokes, &troubled)));
    }
    causes
}

/// The text without the cluster's name, which the names of generated apps and of their folders often hold.
fn anonymous(text: &str, cluster: &str) -> String {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(cluster).filter(|_| !cluster.is_empty()) {
        result += before;
        let is_within_word = result.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
        result += if is_within_word { cluster } else { ANY_CLUSTER };
        rest = after;
    }
    result + rest
}

/// The summary without what differs between two clusters that have the same fault: counts, ages, and the names of the
/// pods and nodes that show it.
fn wording(cause: &Cause, cluster: &str) -> String {
    let witnesses = cause.blocks.iter().chain(cause.evidence.iter().map(|evidence| &evidence.object));
    let names: BTreeSet<&str> =
        witnesses.map(|id| id.name.as_str()).filter(|name| cause.object.name != *name).collect();
    let varies = |word: &str| {
        let is_amount = word.starts_with(|first: char| first.is_ascii_digit())
            && word.chars().all(|character| character.is_ascii_digit() || "smhd".contains(character));
        is_amount || names.contains(word)
    };
    let words = cause.summary.split_whitespace().map(|word| word.trim_matches(['(', ')', ',', ';', ':', '.']));
    // A noun that follows a count is in the singular or the plural.
    let lasting = words.filter(|word| !varies(word)).map(|word| anonymous(word, cluster).trim_end_matches('s').into());
    lasting.collect::<Vec<String>>().join(" ")
}

/// Adds the spokes on which the cause's object is well, and what sets the others apart from them.
fn compared(mut cause: Cause, spokes: &BTreeMap<&str, &Snapshot>, troubled: &BTreeSet<ObjectRef>) -> Cause {
    let Some(spread) = &mut cause.fleet else { return cause };
    let Some(first) = spread.affected.first().cloned() else { return cause };
    let (mut affected, mut healthy) = (Vec::new(), Vec::new());
    for (&name, &snapshot) in spokes {
        let Some(object) = like(&first.object, &first.cluster, snapshot, name) else { continue };
        let traits = || {
            let all = snapshot.registry.extensions().flat_map(|Traits(find)| find(snapshot, object));
            all.map(|(what, value)| (what, anonymous(&value, name))).collect::<BTreeMap<_, _>>()
        };
        if spread.affected.iter().any(|one| one.cluster == name) {
            affected.push(traits());
        } else if !troubled.contains(&crate::snapshot::seen_from_hub(name, object.id())) {
            healthy.push(traits());
            spread.healthy.push(name.into());
        }
    }
    spread.differences = differences(&affected, &healthy);
    cause
}

/// The object of a spoke that has the place of `object`, which was found at fault on the spoke `origin`.
fn like<'a>(object: &ObjectRef, origin: &str, spoke: &'a Snapshot, name: &str) -> Option<&'a Object> {
    if !object.cluster.is_empty() {
        return spoke.get(object.as_kind(), &object.namespace, &object.name);
    }
    let wanted = anonymous(&object.name, origin);
    spoke.guests().find(|guest| guest.kind() == object.as_kind() && anonymous(guest.name(), name) == wanted)
}

/// The facts in which no affected cluster is like a healthy one. One side must agree within itself, since a fact in
/// which all clusters differ explains nothing.
fn differences(affected: &[BTreeMap<String, String>], healthy: &[BTreeMap<String, String>]) -> Vec<Difference> {
    let difference = |what: &String| {
        let values = |side: &[BTreeMap<String, String>]| -> Option<BTreeSet<String>> {
            side.iter().map(|traits| traits.get(what).cloned()).collect()
        };
        let (bad, good) = (values(affected)?, values(healthy)?);
        let agrees = |values: &BTreeSet<String>, clusters: usize| values.len() == 1 && clusters > 1;
        let is_telling = agrees(&bad, affected.len()) || agrees(&good, healthy.len()) || bad.len() + good.len() == 2;
        (!good.is_empty() && is_telling && bad.is_disjoint(&good)).then(|| Difference {
            what: what.clone(),
            affected: bad.into_iter().collect(),
            healthy: good.into_iter().collect(),
        })
    };
    affected.first().into_iter().flat_map(BTreeMap::keys).filter_map(difference).collect()
}
