use analysis::packs::Described;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::change::{Action, Step};
use api::ownership::Route;
use objects::Object;

use crate::kubernetes::deletion::{Finalizers, controllers};
use crate::kubernetes::kinds::{DEPLOYMENT, POD, lasting_workloads};
use crate::kubernetes::managers::is_part_of_tool;
use crate::kubernetes::retention::{RetainVolumes, after_retaining};
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "finalizer-stuck",
    title: "A finalizer is not being removed",
    detects: "A deleted object that is held by the finalizer of an operator, a cloud or a storage driver. Objects of \
              one kind and namespace with one finalizer are one cause. The controller is the operator that owns the \
              kind, or else a workload named after the finalizer's domain; if that is failing, its fault is the cause \
              instead.",
    why: "Deleting a namespace or an operator takes the controller down together with the objects that it had to \
          finalize. The object, its namespace and its CRD then stay for ever.",
    repair: "Bring the controller back and let it finish. Stripping the finalizer skips its clean-up, so what it made \
             elsewhere is left behind. `fix` strips it only when this cause is named, unless nothing runs that could \
             be its controller. It never strips that of a Machine, whose instance would keep running.",
    subjects: Subjects::Terminating(&[]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let finalizer = super::foreign_finalizer(cx, object)?;
    if cx.registry.extensions::<Finalizers>().any(|known| (known.removes_instance)(object, finalizer)) {
        return Some(instance_not_removed(cx, object, finalizer));
    }
    let controllers = controllers(cx, object, finalizer);
    let described = Described::of(object).finalizer(finalizer);
    let purpose =
        described.map(|known| format!(", with which its controller {}", known.str("does"))).unwrap_or_default();
    let controller = controllers.iter().copied().find(|controller| controller.int("spec.replicas") != Some(0));
    // The controllers of a cloud or a storage driver have no name that could be guessed, and may run outside the
    // cluster.
    let domain = finalizer.split('/').next().unwrap_or_default();
    let is_infrastructure =
        domain == "external-attacher" || (domain.ends_with(".kubernetes.io") && !domain.starts_with("batch."));
    let is_unseen = controllers.is_empty() && !is_infrastructure && cx.is_complete(DEPLOYMENT, "");
    // The Job controller's finalizer only counts a pod, and stands for no clean-up.
    let is_deserted = is_unseen && (domain.starts_with("batch.") || !may_have_controller(cx, object));
    let reinstall = "If its controller can be installed again, do that and let it clean up".to_owned();
    let (why, first) = match (controller, controllers.first()) {
        (Some(running), _) => (
            format!("{} has not removed it", running.title()),
            format!("Read the log of {running} to see why its clean-up fails"),
        ),
        (_, Some(stopped)) => {
            (format!("{} is scaled to zero", stopped.title()), format!("Scale {stopped} up, and let it clean up"))
        }
        _ if is_infrastructure => (
            "the cloud's or the storage driver's controller has not removed it".into(),
            "Read the object's events and that controller's log to see why its clean-up fails".into(),
        ),
        _ if is_deserted => ("no controller for it is in sight".into(), reinstall),
        _ if is_unseen => (
            "its controller could not be told by its name".into(),
            "Find its controller and read that log; if it was uninstalled, install it again and let it clean up".into(),
        ),
        _ => ("its controller could not be looked for".into(), reinstall),
    };
    let finding =
        Finding::on(object, format!("{} is held by finalizer {finalizer}{purpose}, and {why}", object.title()))
            .unless_waiting()
            .may_settle()
            .one_per(format!("{}/{}/{finalizer}", object.kind(), object.namespace()))
            .field(object, "metadata.finalizers")
            .field(object, "metadata.deletionTimestamp");
    if described.is_some_and(|known| known.flag("keep")) {
        let caution = "Leave the finalizer: without it, what it guards is lost or left behind with nothing to track it";
        return Some(finding.by(Route::Person, Risk::Destructive).say(first).say(caution));
    }
    let strip = Step::new(object, Action::RemoveFinalizer { finalizer: finalizer.into() }, &why)
        .losing("the clean-up that the finalizer stands for, inside the cluster or outside it");
    let strip = if is_deserted { strip } else { strip.only_if("its controller cannot be made to clean up") };
    Some(
        finding
            .automate(after_retaining(cx, object, strip))
            .by(if is_deserted { Route::Direct } else { Route::Person }, Risk::Destructive)
            .say(first)
            .retain_volumes(cx, object)
            .run(
                "Otherwise strip the finalizer; whatever it was to clean up is left behind",
                cx.remove_finalizer(object, finalizer),
            ),
    )
}

/// Whether anything may still act on the finalizer. A controller can have any name, so every workload counts but
/// refloat's own and those of a deployment tool. One that runs outside the cluster shows in what it has written since
/// the deletion.
fn may_have_controller<'a>(cx: &Context<'a>, object: &'a Object) -> bool {
    let is_other_tool =
        |workload: &Object| is_part_of_tool(workload) || workload.label("app.kubernetes.io/name") == Some("refloat");
    let workloads = lasting_workloads().flat_map(|kind| cx.all(kind));
    let pods = cx.all(POD).filter(|pod| !Pod(pod).is_finished()).map(|pod| cx.workload_of(pod));
    let has_written = object.conditions().any(|condition| condition.since() >= object.deleted());
    has_written
        || !cx.is_complete(POD, "")
        || workloads.chain(pods).any(|workload| !workload.is_terminating() && !is_other_tool(workload))
}

/// The finding for a machine that is still being removed. A cloud takes minutes to stop an instance, and a bare-metal
/// host is cleaned first.
fn instance_not_removed<'a>(cx: &Context<'a>, object: &'a Object, finalizer: &str) -> Finding<'a> {
    let last_sign = object.conditions().map(|condition| condition.since()).chain([object.deleted()]).max().flatten();
    Finding::on(object, format!("{} is held by finalizer {finalizer} until its instance is removed", object.title()))
        .unless_waiting()
        .when(cx.is_recent(last_sign), Finding::advancing)
        .field(object, "metadata.finalizers")
        .field(object, "metadata.deletionTimestamp")
        .by(Route::Person, Risk::Safe)
        .say(
            "Read its controller's log, and look at the instance in the cloud's console. Leave the finalizer: without \
             it the instance keeps running, and nothing tracks it",
        )
}
