//! What the API server refuses in workloads, in their claims, and in what scales them.

use objects::schema::holds_unfilled;
use objects::{Value, selector};

use super::{Refusals, count_set};
use crate::kubernetes::kinds::{CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, REPLICA_SET, STATEFUL_SET};
use crate::kubernetes::rollout::{Item, values_at};

/// A Job's name is a label of its pods, and a CronJob adds eleven characters to its own for that.
const MAX_NAME_OF_JOB: usize = 63;
const MAX_NAME_OF_CRON_JOB: usize = 52;

pub(super) fn workload(item: Item<'_>, found: &mut Refusals) {
    let Some((pointer, pod)) = item.pod() else { return };
    let policy = pod.str("restartPolicy");
    match item.kind() {
        DEPLOYMENT | STATEFUL_SET | DAEMON_SET | REPLICA_SET => {
            if matches!(policy, "Never" | "OnFailure") {
                let why = format!("has the restartPolicy {policy}, and may only have Always");
                found.conflict(format!("{pointer}/restartPolicy"), why, "remove it");
            }
            selection(&item, found);
            strategy(&item, found);
        }
        JOB | CRON_JOB => {
            if matches!(policy, "" | "Always") {
                found.lack(pointer, "needs a restartPolicy of Never or OnFailure", "set one");
            }
            let most = if item.kind() == JOB { MAX_NAME_OF_JOB } else { MAX_NAME_OF_CRON_JOB };
            if item.str("metadata.name").len() > most && !holds_unfilled(item.at("metadata.name")) {
                found.conflict("/metadata/name", format!("has a name of over {most} characters"), "shorten it");
            }
        }
        _ => {}
    }
    for (pointer, spec) in values_at(&item.body, "", "spec/volumeClaimTemplates/*/spec") {
        claim(spec, &pointer, found);
    }
}

fn selection(workload: &Value, found: &mut Refusals) {
    let (wanted, labels) = (workload.at("spec.selector"), workload.at("spec.template.metadata.labels"));
    let is_empty = wanted.get("matchLabels").as_map().is_empty() && wanted.list("matchExpressions").is_empty();
    let is_malformed = wanted.as_map().iter().any(|(key, _)| !key.starts_with("match"));
    if wanted.is_null() || is_malformed || holds_unfilled(wanted) {
        return;
    }
    if is_empty || !selector::matches(wanted, labels) {
        let why = "has no selector that matches its pods' labels";
        let is_other = |key: &str, value: &Value| !labels.get(key).is_null() && labels.get(key) != value;
        match wanted.get("matchLabels").as_map().iter().any(|(key, value)| is_other(key, value))
            && !holds_unfilled(labels)
        {
            true => found.conflict("/spec/selector", why, "make both agree"),
            false => found.lack("/spec/selector", why, "make both agree"),
        }
    }
}

fn strategy(workload: &Value, found: &mut Refusals) {
    let strategy = workload.at("spec.strategy");
    if strategy.str("type") == "Recreate" && strategy.has("rollingUpdate") {
        let why = "has settings for a rolling update, and the strategy Recreate";
        found.conflict("/spec/strategy/rollingUpdate", why, "remove rollingUpdate");
    }
    let is_zero = |field| matches!(strategy.get("rollingUpdate").str(field), "0" | "0%");
    if is_zero("maxSurge") && is_zero("maxUnavailable") {
        found.conflict("/spec/strategy/rollingUpdate", "may neither add a pod nor lose one", "raise one of the two");
    }
}

pub(super) fn claim(spec: &Value, pointer: &str, found: &mut Refusals) {
    if spec.is_null() {
        return;
    }
    if spec.list("accessModes").is_empty() && spec.str("accessModes").is_empty() {
        found.lack(pointer, "has a claim without accessModes", "add one, such as ReadWriteOnce");
    }
    match spec.str("resources.requests.storage") {
        "" => found.lack(pointer, "has a claim without resources.requests.storage", "give its size"),
        size if size.ends_with('m') => {
            let why = format!("asks for {size} of storage, where m means a thousandth of a byte");
            found.doubt(format!("{pointer}/resources/requests/storage"), why, "write Mi");
        }
        _ => {}
    }
}

pub(super) fn autoscaler(object: &Value, found: &mut Refusals) {
    let spec = object.get("spec");
    if let Some((least, most)) =
        spec.int("minReplicas").zip(spec.int("maxReplicas")).filter(|(least, most)| least > most)
    {
        let why = format!("has a minReplicas of {least}, above its maxReplicas of {most}");
        found.conflict("/spec/minReplicas", why, "change one of them");
    }
    let target = spec.get("scaleTargetRef");
    if matches!(target.str("kind"), "Deployment" | "StatefulSet")
        && target.text("apiVersion").is_some_and(|version| !version.contains('/'))
    {
        let why = "names its target without the API group";
        found.doubt("/spec/scaleTargetRef/apiVersion", why, "set its apiVersion to apps/v1");
    }
    for (pointer, metric) in values_at(spec, "/spec", "metrics/*") {
        let source = metric.as_map().iter().find(|(key, _)| key.eq_ignore_ascii_case(metric.str("type")));
        match source.map(|(_, source)| source.get("target")) {
            None if metric.as_map().len() == 1 => found.conflict(pointer, "has a metric without its source", "add it"),
            Some(target) if target.as_map().len() == 1 && target.has("type") => {
                found.conflict(pointer, "has a metric whose target has no value", "add it");
            }
            _ => {}
        }
    }
}

pub(super) fn budget(object: &Value, found: &mut Refusals) {
    let spec = object.get("spec");
    // An empty selector selects every pod, but an absent one selects none.
    if spec.get("selector").is_null() {
        found.doubt("/spec", "has no spec.selector, and so protects no pod", "give it the labels of its pods");
    }
    if count_set(spec, &["minAvailable", "maxUnavailable"]) > 1 {
        found.conflict("/spec/maxUnavailable", "has both minAvailable and maxUnavailable", "keep one of them");
    }
}
