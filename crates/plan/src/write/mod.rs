//! From a step and the object as it is now to the one request that carries it out.
//!
//! This is asked again after every conflict and every reply that was lost, and for each step of a journal. So each
//! action must recognise that it has been done. It works on whole objects, since a snapshot's are cut down.

mod apply;
mod argocd;
mod flux;
pub mod pause;

use api::change::{Action, Step, Write};
use objects::ObjectRef;
use products::argocd::App;
use products::flux::is_applier;
use serde_json::{Value, json};

use crate::reasons::{Awaited, Refusal, Skip, Stale};
pub use argocd::MARK;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Write(Write),
    /// Another program, such as `helm`, has to carry the step out.
    RunProgram,
    /// Nothing is left to write. The reason, if any, is worth telling the user.
    Done(Option<Skip>),
    /// Someone else's sync is doing the job, or has just done it.
    Followed,
    /// Something is in the way that ends by itself.
    Later(Awaited),
    /// Another object has taken the name.
    Replaced,
    /// The step's precondition no longer holds.
    Stale(Stale),
}

impl Decision {
    /// Its name in the debug log, which must not hold the body of a write.
    pub fn name(&self) -> &'static str {
        match self {
            Decision::Write(_) => "write",
            Decision::RunProgram => "run-program",
            Decision::Done(_) => "done",
            Decision::Followed => "followed",
            Decision::Later(_) => "later",
            Decision::Replaced => "replaced",
            Decision::Stale(_) => "stale",
        }
    }
}

const DONE: Decision = Decision::Done(None);

/// `source` is the ReplicaSet that a rollback names.
pub fn decide(step: &Step, live: Option<&Value>, source: Option<&Value>, user: &str) -> Decision {
    let Some(live) = live else {
        return match &step.action {
            Action::Delete { .. } | Action::RemoveFinalizer { .. } | Action::DisableCleaning => DONE,
            Action::Recreate { manifest: Some(manifest) } => Decision::Write(Write::Create(named(manifest, step))),
            Action::Remove { .. } | Action::StopCascade | Action::Suspend { .. } => DONE,
            Action::Apply { manifest } => apply::decide(&step.object, manifest, None),
            _ => Decision::Stale(Stale::Gone(step.object.clone())),
        };
    };
    if step.uid.as_deref().is_some_and(|uid| live["metadata"]["uid"] != uid) {
        return Decision::Replaced;
    }
    let stale = |why: fn(ObjectRef) -> Stale| Decision::Stale(why(step.object.clone()));
    let is_terminating = !live["metadata"]["deletionTimestamp"].is_null();
    let set = |patch| Decision::Write(guarded(live, patch));
    let (spec, annotations) = (&live["spec"], &live["metadata"]["annotations"]);
    match &step.action {
        Action::Await { .. } | Action::Pause { .. } | Action::Resume { .. } => DONE,
        Action::Refresh { hard } => argocd::refresh(live, *hard),
        Action::Terminate { started } => argocd::terminate(live, *started),
        Action::Sync { .. } if is_terminating => stale(Stale::Terminating),
        Action::Sync { .. } => argocd::sync(step, live, user),

        Action::Apply { manifest } => apply::decide(&step.object, manifest, Some(live)),
        Action::Suspend { suspend } if (spec["suspend"] == true) == *suspend => DONE,
        Action::Suspend { suspend } => set(json!({"spec": {"suspend": suspend}})),
        Action::Retain => match products::kubernetes::loss::policy_field(step.object.as_kind()) {
            Some(field) if spec[field] == "Retain" => DONE,
            Some(field) => set(json!({"spec": {field: "Retain"}})),
            None => stale(Stale::NoStore),
        },
        Action::StopCascade if is_applier(step.object.as_kind()) => {
            if spec["suspend"] == true {
                DONE
            } else {
                stale(Stale::Changed)
            }
        }
        Action::StopCascade => {
            let all = items(&live["metadata"]["finalizers"]);
            let is_other = |name: &&Value| !name.as_str().is_some_and(|name| name.starts_with(App::CASCADE));
            let others: Vec<_> = all.iter().filter(is_other).collect();
            if others.len() == all.len() { DONE } else { set(json!({"metadata": {"finalizers": others}})) }
        }

        Action::RemoveFinalizer { .. } | Action::Delete { .. } | Action::Remove { .. } if step.uid.is_none() => {
            stale(Stale::NoUid)
        }
        Action::RemoveFinalizer { finalizer } => {
            let all = items(&live["metadata"]["finalizers"]);
            let others: Vec<_> = all.iter().filter(|name| *name != finalizer).collect();
            if others.len() == all.len() { DONE } else { set(json!({"metadata": {"finalizers": others}})) }
        }
        Action::Delete { force: false } | Action::Remove { .. } if is_terminating => DONE,
        Action::Remove { orphan } => {
            Decision::Write(removal(live, false, if *orphan { "Orphan" } else { "Background" }))
        }
        Action::Delete { force: true } if live["metadata"]["deletionGracePeriodSeconds"] == 0 => DONE,
        Action::Delete { .. }
            if live["kind"] == "InstallPlan" && live["status"]["phase"] != "Failed" && spec["approved"] == true =>
        {
            stale(Stale::Approved)
        }
        Action::Delete { force } => Decision::Write(deletion(live, *force)),
        Action::Recreate { .. } if is_terminating => Decision::Later(Awaited::OldObject(step.object.clone())),
        Action::Recreate { .. } => DONE,

        Action::Repoint { to } => {
            let field = if live["kind"] == "Subscription" { "channel" } else { "image" };
            if spec[field] == *to { DONE } else { set(json!({"spec": {field: to}})) }
        }
        Action::RestoreApproval { approval, starting_csv } => {
            let is_done = spec["installPlanApproval"] == json!(approval) && spec["startingCSV"] == json!(starting_csv);
            if is_done {
                DONE
            } else {
                set(json!({"spec": {"installPlanApproval": approval, "startingCSV": starting_csv}}))
            }
        }

        Action::Approve { .. } | Action::ApproveUpgrade { .. } if spec["approved"] == true => DONE,
        Action::Approve { csvs } | Action::ApproveUpgrade { csvs }
            if spec["clusterServiceVersionNames"] != json!(csvs) =>
        {
            stale(Stale::OtherOperators)
        }
        Action::Approve { .. } | Action::ApproveUpgrade { .. } if live["status"]["phase"] != "RequiresApproval" => {
            stale(Stale::NotAwaitingApproval)
        }
        Action::Approve { .. } | Action::ApproveUpgrade { .. } => set(json!({"spec": {"approved": true}})),

        Action::Uncordon if spec["unschedulable"] != true => DONE,
        Action::Uncordon => set(json!({"spec": {"unschedulable": null}})),
        Action::DisableCleaning if spec["automatedCleaningMode"] == "disabled" => DONE,
        Action::DisableCleaning => set(json!({"spec": {"automatedCleaningMode": "disabled"}})),
        Action::ScaleUp if spec["replicas"] != 0 => DONE,
        Action::ScaleUp => set(json!({"spec": {"replicas": 1}})),

        Action::Restart { .. } | Action::RollBack { .. } if spec["paused"] == true => stale(Stale::RolloutsPaused),
        Action::Restart { at } => {
            const KEY: &str = "kubectl.kubernetes.io/restartedAt";
            let is_done = spec["template"]["metadata"]["annotations"][KEY] == json!(at);
            if is_done { DONE } else { set(json!({"spec": {"template": {"metadata": {"annotations": {KEY: at}}}}})) }
        }
        Action::RollBack { from, .. } => match source.and_then(|set| template_of(set, live)) {
            None => stale(Stale::RevisionGone),
            Some(template) if template == spec["template"] => DONE,
            Some(_) if annotations["deployment.kubernetes.io/revision"] != *from || is_unobserved(live) => {
                stale(Stale::Changed)
            }
            Some(template) => Decision::Write(Write::JsonPatch(json!([
                {"op": "replace", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]},
                {"op": "replace", "path": "/spec/template", "value": template}]))),
        },
        Action::HelmRollback { status, .. } if live["metadata"]["labels"]["status"] != *status => {
            Decision::Stale(Stale::ReleaseMoved)
        }
        Action::HelmRollback { .. } => Decision::RunProgram,
        Action::Reconcile { at } => flux::request(step, live, *at, None),
        Action::Reset { at } => flux::request(step, live, *at, Some(flux::RESET_AT)),
        Action::ForceRelease { at } => flux::request(step, live, *at, Some(flux::FORCE_AT)),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_unobserved(live: &Value) -> bool {
    live["metadata"]["generation"] != live["status"]["observedGeneration"]
}

/// A merge patch that the server refuses if the object has changed since it was read.
fn guarded(live: &Value, mut patch: Value) -> Write {
    for field in ["uid", "resourceVersion"] {
        patch["metadata"][field] = live["metadata"][field].clone();
    }
    Write::MergePatch(patch)
}

/// Deletes the very object that was read, with its dependents. By default the server would keep a Job's pods.
pub fn deletion(live: &Value, force: bool) -> Write {
    removal(live, force, "Background")
}

fn removal(live: &Value, force: bool, propagation: &str) -> Write {
    let metadata = &live["metadata"];
    Write::Delete(json!({"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": propagation,
        "gracePeriodSeconds": force.then_some(0),
        "preconditions": {"uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"]}}))
}

fn template_of(set: &Value, deployment: &Value) -> Option<Value> {
    items(&set["metadata"]["ownerReferences"]).iter().find(|owner| owner["uid"] == deployment["metadata"]["uid"])?;
    let mut template = set["spec"]["template"].clone();
    template.pointer_mut("/metadata/labels")?.as_object_mut()?.remove("pod-template-hash");
    Some(template)
}

/// What a journal keeps of an object that is to be made again.
pub fn manifest(live: &Value) -> Result<Value, Refusal> {
    if items(&live["spec"]["config"]["env"]).iter().any(|variable| !variable["value"].is_null()) {
        return Err(Refusal::SecretsInJournal);
    }
    let metadata = &live["metadata"];
    let mut annotations = metadata["annotations"].as_object().cloned().unwrap_or_default();
    annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    // OLM would look for that old plan, and resolve nothing in the namespace if it has gone.
    annotations.remove("olm.generated-by");
    Ok(json!({"apiVersion": live["apiVersion"], "spec": live["spec"],
        "metadata": {"labels": metadata["labels"], "annotations": annotations, "ownerReferences": metadata["ownerReferences"]}}))
}

/// Whatever a journal's manifest calls itself, it becomes the object that the step shows.
fn named(manifest: &Value, step: &Step) -> Value {
    let (metadata, id) = (&manifest["metadata"], &step.object);
    json!({"apiVersion": manifest["apiVersion"], "kind": id.kind, "spec": manifest["spec"],
        "metadata": {"name": id.name, "namespace": id.namespace, "labels": metadata["labels"],
            "annotations": metadata["annotations"], "ownerReferences": metadata["ownerReferences"]}})
}
