use std::collections::HashMap;

use objects::schema::holds_unfilled;
use objects::text::{has_word, is_slip, mentions};
use objects::{Value, selector};

use crate::kubernetes::kinds::SERVICE;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout, Unseen, may_be_same};

pub(super) const RULE: CheckRule = CheckRule {
    id: "selector-unmatched",
    title: "A selector matches nothing",
    detects: "A Service, disruption budget, network policy or monitor whose selector matches nothing in the tree, while \
              its app has something that it evidently means. It is an error for a Service, unless an operator or a \
              chart that was not rendered may make the pods.",
    why: "The Service has no endpoints, and the others have no effect.",
    repair: "Make the selector and the labels agree.",
    rests_on: RestsOn::Object,
    check,
};

/// The labels that controllers put on pods, and that no template has.
const ADDED_LATER: &str = "apps.kubernetes.io/pod-index batch.kubernetes.io/job-name controller-revision-hash deployment \
    deploymentconfig job-name pod-template-hash rollouts-pod-template-hash statefulset.kubernetes.io/pod-name";
/// A program may give its own pod a label with one of these words, to mark a leader.
const SET_BY_PROGRAMS: [&str; 7] = ["role", "leader", "active", "master", "primary", "status", "ready"];

/// What an object selects.
struct Selection<'a> {
    user: Item<'a>,
    pointer: &'static str,
    /// A `LabelSelector`.
    wanted: Value,
    namespaces: Vec<&'a str>,
    is_of_services: bool,
}

/// Something that can be selected, and its labels.
type Labelled<'a> = (Item<'a>, &'a Value);

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let pods = Vec::from_iter(rollout.applied().filter_map(|item| Some((item, item.pod_template()?.0))));
    let services = Vec::from_iter(rollout.all(SERVICE).map(|item| (item, item.manifest.at("metadata.labels"))));
    let mut by_place = HashMap::<_, Vec<Labelled<'_>>>::new();
    for one in pods.iter().chain(&services) {
        by_place.entry((one.0.place.0, one.0.manifest.namespace(), one.0.kind() == SERVICE)).or_default().push(*one);
    }
    let unseen = rollout.unseen();
    let judge = |selection: Selection<'_>| {
        let Selection { user, wanted, namespaces, is_of_services, .. } = &selection;
        let is_match =
            |(_, labels): &Labelled<'_>| selector::matches(wanted, labels) || holds_unfilled_label(wanted, labels);
        let beside = by_place.get(&(user.place.0, user.namespace(), *is_of_services));
        if beside.is_some_and(|all| all.iter().any(is_match)) {
            return None;
        }
        let is_in_reach = |(item, _): &Labelled<'_>| namespaces.iter().any(|name| may_be_same(name, item.namespace()));
        let in_reach =
            Vec::from_iter(if *is_of_services { &services } else { &pods }.iter().copied().filter(is_in_reach));
        if in_reach.iter().any(is_match) { None } else { unmatched(rollout, &unseen, &selection, &in_reach) }
    };
    rollout.applied().filter_map(selection).filter_map(judge).collect()
}

fn holds_unfilled_label(wanted: &Value, labels: &Value) -> bool {
    wanted.get("matchLabels").as_map().iter().any(|(key, _)| holds_unfilled(labels.get(key)))
}

fn selection(user: Item<'_>) -> Option<Selection<'_>> {
    let spec = user.manifest.get("spec");
    let (pointer, whole) = match (user.kind().group, user.kind().name) {
        ("", "Service") if spec.str("type") != "ExternalName" => {
            ("/spec/selector", Value::map(vec![("matchLabels".into(), spec.get("selector").clone())]))
        }
        ("policy", "PodDisruptionBudget") | ("monitoring.coreos.com", "ServiceMonitor" | "PodMonitor") => {
            ("/spec/selector", spec.get("selector").clone())
        }
        ("networking.k8s.io", "NetworkPolicy") => ("/spec/podSelector", spec.get("podSelector").clone()),
        _ => return None,
    };
    let pairs = whole.get("matchLabels").as_map().iter();
    let pairs = Vec::from_iter(pairs.filter(|(key, value)| !has_word(ADDED_LATER, key) && !value.is_null()).cloned());
    if pairs.is_empty() || holds_unfilled(&whole) || pairs.iter().any(|(_, value)| matches!(value, Value::Map(_))) {
        return None;
    }
    let mut namespaces = Vec::from_iter(spec.strings("namespaceSelector.matchNames"));
    if namespaces.is_empty() {
        namespaces.push(if spec.flag("namespaceSelector.any") { "" } else { user.manifest.namespace() });
    }
    let mut wanted = whole;
    wanted.set("matchLabels", Value::map(pairs));
    Some(Selection { user, pointer, wanted, namespaces, is_of_services: user.kind().name == "ServiceMonitor" })
}

fn unmatched(
    rollout: &Rollout<'_>,
    unseen: &Unseen<'_>,
    selection: &Selection<'_>,
    in_reach: &[Labelled<'_>],
) -> Option<CheckFinding> {
    let (user, pairs) = (selection.user, selection.wanted.get("matchLabels").as_map());
    let is_evident = |(item, labels): &Labelled<'_>| {
        item.name() == user.name() || pairs.iter().any(|(key, value)| is_slip(value.as_str(), labels.get(key).as_str()))
    };
    let likeness = |one: &Labelled<'_>| {
        let shared = pairs.iter().filter(|(key, value)| one.1.get(key) == value).count();
        (is_evident(one), shared, user.name().starts_with(one.0.name()))
    };
    let own = Vec::from_iter(in_reach.iter().copied().filter(|(item, _)| item.place.0 == user.place.0));
    let meant = own.iter().max_by_key(|one| likeness(one))?;
    let is_all_seen = selection.namespaces.iter().all(|name| unseen.is_nothing(rollout, user, name));
    let (is_evident, shared, is_prefix) = likeness(meant);
    let is_likely = is_evident || shared > 0 || is_prefix || own.len() == 1;
    if !is_evident && (!is_all_seen || (!is_likely && (rollout.is_library || user.kind() != SERVICE))) {
        return None;
    }
    let differing = Vec::from_iter(pairs.iter().filter(|(key, value)| meant.1.get(key).as_str() != value.as_str()));
    let is_set_later = differing.iter().all(|(key, _)| mentions(key, &SET_BY_PROGRAMS) && meant.1.get(key).is_null());
    if is_set_later {
        return None;
    }
    let has = match differing.first().map(|(key, _)| (key, meant.1.get(key))).filter(|_| is_likely) {
        Some((key, Value::Null)) => format!("; {} lacks the label {key}", meant.0.title()),
        Some((key, value)) => format!("; {} has {key}={value}", meant.0.title()),
        None => String::new(),
    };
    let what = if selection.is_of_services { "Service" } else { "pod" };
    let summary = format!(
        "{} selects {}, which matches no {what}{has}",
        user.title(),
        selector::describe_selector(&selection.wanted)
    );
    let is_sure = is_all_seen && (is_evident || (is_prefix && own.len() == 1 && !rollout.is_library));
    let finding = CheckFinding::at(user, selection.pointer, summary, "make the selector and the labels agree");
    Some(finding.error_if(user.kind() == SERVICE && is_sure && !rollout.lacks_values(user)))
}
