//! What each owner offers for a workload that does not come up.

use analysis::{Context, Extension, ownership};
use api::change::{Action, Step};
use api::layers::Fallback;
use api::ownership::{Method, Owner};
use objects::Object;

use super::kinds::{CLAIM, DAEMON_SET, DEPLOYMENT, POD, STATEFUL_SET};
use super::loss::Loss;
use super::revisions::REVISION;

/// What a product offers for a workload that it owns.
pub(crate) struct Recovery {
    pub(crate) method: Method,
    pub(crate) step: for<'a> fn(&Context<'a>, &'a Object, Owner) -> Option<Step>,
}
impl Extension for Recovery {}

/// The step that may bring a failing workload back. `restart_helps` is true if the fault may lie in the running pods,
/// and not only in their template.
pub(crate) fn recover<'a>(cx: &Context<'a>, workload: &'a Object, restart_helps: bool) -> Option<Step> {
    if !matches!(workload.kind(), DEPLOYMENT | STATEFUL_SET | DAEMON_SET) {
        return None;
    }
    // A restart could lose data here. New pods would not start, and only the old ones keep a deleted claim from going.
    let protects_claim =
        |pod: &'a Object| Loss::at_a_glance(cx, pod).objects().any(|one| one.kind() == CLAIM && one.is_terminating());
    let has_deleted_claims = cx.within(CLAIM, workload.namespace()).any(Object::is_terminating);
    let mut pods = cx.within(POD, workload.namespace()).filter(|pod| cx.workload_of(pod).id() == workload.id());
    if workload.flag("spec.paused") || (has_deleted_claims && pods.any(protects_claim)) {
        return None;
    }
    let owner = ownership::of(cx, workload).owner;

    let directly = |reason| {
        roll_back(cx, workload)
            .or_else(|| restart_helps.then(|| Step::new(workload, Action::Restart { at: None }, reason)))
    };
    match owner.method {
        Method::Manual => directly("nothing manages it, and new pods may start cleanly"),
        Method::Unknown if cx.facts.layers.fallback == Fallback::Manual => {
            let step = directly("new pods may start cleanly")?;
            let also = step.only_if.as_ref().map(|condition| format!(", and {condition}")).unwrap_or_default();
            Some(step.only_if(format!("nothing else manages it{also}")))
        }
        method => {
            (cx.registry.extensions::<Recovery>().find(|recovery| recovery.method == method)?.step)(cx, workload, owner)
        }
    }
}

/// The step that rolls a Deployment back. It is offered only if the rollout never finished, since otherwise the
/// revision is not what broke it.
fn roll_back<'a>(cx: &Context<'a>, deployment: &'a Object) -> Option<Step> {
    deployment.condition("Progressing").filter(|progress| progress.reason() != "NewReplicaSetAvailable")?;
    let number = |object: &Object| object.annotation(REVISION)?.parse::<u64>().ok();
    let present = number(deployment)?;
    let older = cx.dependents(deployment).iter().filter_map(|set| Some((number(set).filter(|n| *n < present)?, *set)));
    let (revision, set) = older.max_by_key(|(revision, set)| (set.count("status.readyReplicas") > 0, *revision))?;
    let reason = match set.count("status.readyReplicas") {
        0 => "the rollout never finished, and this revision came before it",
        _ => "the rollout never finished, and this revision still has ready pods",
    };
    let action =
        Action::RollBack { from: present.to_string(), to: revision.to_string(), replica_set: set.name().into() };
    Some(Step::new(deployment, action, reason).only_if("the older revision still suits its data and its peers"))
}

pub(crate) fn scale_up(workload: &Object, reason: &str) -> Option<Step> {
    (workload.int("spec.replicas") == Some(0)).then(|| Step::new(workload, Action::ScaleUp, reason))
}
