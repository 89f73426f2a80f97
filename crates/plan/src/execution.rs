//! What the executor has to know about particular actions. It asks here, so that it names no product itself.

use analysis::Inventory;
use api::Risk;
use api::change::{Action, Step, Task, Until};
use objects::{ObjectRef, Resource};
use products::argocd::{APPLICATION, App};
use products::flux::is_applier;
use products::kubernetes::{CLAIM, CRD, JOB, Job, NAMESPACE, POD, REPLICA_SET};
use serde_json::Value;

use crate::reasons::Refusal;

/// A task's steps in three parts: the waits before its first write, all from there to its last write, and the waits
/// after that. Only the middle part runs under the task's locks.
pub fn phases(task: &Task) -> (&[Step], &[Step], &[Step]) {
    let first = task.steps.iter().position(|step| step.action.writes()).unwrap_or_default();
    let end = task.steps.iter().rposition(|step| step.action.writes()).map_or(0, |last| last + 1);
    (&task.steps[..first], &task.steps[first..end], &task.steps[end..])
}

/// Whether the step's effect is waited for only after the locks are released. A sync takes as long as the rollout, and
/// Argo CD itself lets no other start meanwhile. The same holds for an attempt of Flux to apply something.
pub fn outlasts_lock(step: &Step) -> bool {
    matches!(step.action, Action::Sync { .. }) || (step.action.asks_flux() && is_applier(step.object.as_kind()))
}

/// Whether the step only has a controller look again, so that a task which wrote nothing else has changed nothing.
pub fn only_prompts(step: &Step) -> bool {
    step.action == Action::Refresh { hard: false }
}

/// Whether later steps can run although this one has not taken effect. After a refresh that got no answer, a sync
/// leaves it to Argo CD to resolve the commit.
pub fn is_optional(step: &Step) -> bool {
    matches!(step.action, Action::Refresh { .. })
}

/// Whether the step takes something away, so that it is done if another object has come to bear the name.
pub fn is_removal(step: &Step) -> bool {
    matches!(step.action, Action::Delete { .. } | Action::Remove { .. } | Action::RemoveFinalizer { .. })
}

/// Whether the step waits for one particular object to go. An old view of the cluster can prove that.
pub fn awaits_removal(step: &Step) -> bool {
    step.action == Action::Await { until: Until::Gone } && step.uid.is_some()
}

/// Whether a step that deletes nothing still overwrites something that is worth a backup.
pub fn overwrites(step: &Step) -> bool {
    step.risk == Risk::Destructive || matches!(step.action, Action::RollBack { .. })
}

pub fn may_delete(step: &Step) -> bool {
    products::kubernetes::loss::may_delete(&step.action)
}

/// Whether the step's object can gain contents without a change to itself, as a Namespace and a CRD can.
pub fn has_open_contents(step: &Step) -> bool {
    matches!(step.object.as_kind(), NAMESPACE | CRD)
}

/// An object's place in a backup, which `kubectl create` applies in order. A Namespace or a CRD must come before what
/// is in it, and a claim must be back before its workload makes an empty one.
pub fn place_in_backup(object: &Value) -> usize {
    let first = [NAMESPACE, CRD, CLAIM];
    first.iter().position(|kind| object["kind"] == kind.name).unwrap_or(first.len())
}

/// Whether another program than refloat carries the step out.
pub fn needs_program(step: &Step) -> bool {
    matches!(step.action, Action::HelmRollback { .. })
}

/// The second object that [`crate::write::decide`] needs for this step.
pub fn source_of(step: &Step) -> Option<ObjectRef> {
    let Action::RollBack { replica_set, .. } = &step.action else { return None };
    Some(ObjectRef::new(REPLICA_SET, &step.object.namespace, replica_set))
}

/// The resource to which the step's requests go. A manifest is applied in the API version that it is written in.
pub fn resource_for(step: &Step, served: Resource) -> Resource {
    match &step.action {
        Action::Apply { manifest } => served.in_version_of(manifest.open()),
        _ => served,
    }
}

/// Whether a journal has to keep the step's object, since the step creates it again after it was deleted.
pub fn needs_manifest(step: &Step) -> bool {
    matches!(step.action, Action::Recreate { .. })
}

/// Puts into such a step what it takes to create `live` again.
pub fn keep_manifest(step: &mut Step, live: &Value) -> Result<(), Refusal> {
    if let Action::Recreate { manifest } = &mut step.action {
        *manifest = Some(crate::write::manifest(live)?);
    }
    Ok(())
}

/// The object whose controller may take over the step's object before the step runs. With a newer commit, auto-sync
/// starts again as soon as the old sync has ended, and the hook is then that sync's.
pub fn rival_of<'s>(step: &Step, later: &'s [Step]) -> Option<&'s ObjectRef> {
    let is_on_hook = match &step.action {
        Action::RemoveFinalizer { finalizer } => finalizer == App::HOOK_FINALIZER,
        Action::Delete { .. } => matches!(step.object.as_kind(), JOB | POD),
        _ => false,
    };
    let sync = later.iter().find(|step| matches!(step.action, Action::Sync { .. }))?;
    is_on_hook.then_some(&sync.object)
}

/// Whether the object that [`rival_of`] named has taken over, so that the step is left out.
pub fn has_taken_over(rival: &Value) -> bool {
    !rival["operation"].is_null()
}

/// The pods whose logs show what the step has set off: the hooks of a sync. `written` is the app's version after the
/// step's write.
pub fn logged_pods(inventory: &Inventory<'_>, step: &Step, written: Option<i64>) -> Vec<ObjectRef> {
    let app = inventory.get(APPLICATION, &step.object.namespace, &step.object.name).map(App);
    let Some(app) = app.filter(|app| app.int("metadata.resourceVersion") >= written) else { return Vec::new() };
    let mut pods = Vec::new();
    for row in app.results().filter(|row| row.is_hook() && matches!(row.kind(), JOB | POD)) {
        match app.live(inventory, row).found() {
            Some(pod) if pod.kind() == POD => pods.push(pod),
            Some(job) => pods.extend(Job(job).pods(inventory).iter().map(|pod| pod.0)),
            None => {}
        }
    }
    pods.retain(|pod| pod.created() >= app.operation_started());
    pods.into_iter().map(|pod| pod.id().clone()).collect()
}
