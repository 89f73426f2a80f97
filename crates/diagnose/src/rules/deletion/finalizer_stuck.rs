use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "finalizer-stuck",
    title: "A finalizer is not being removed",
    detects: "A deleted object that is held by a finalizer of neither Kubernetes nor Argo CD. Objects of one kind \
              and namespace with one finalizer are one cause. The controller is the operator that owns the kind, \
              or else a workload named after the finalizer's domain; if that is failing, its fault is the cause \
              instead.",
    why: "Deleting a namespace or an operator takes the controller down together with the objects that it had \
          to finalize. The object, its namespace and its CRD then stay for ever.",
    repair: "Bring the controller back and let it finish. Stripping the finalizer skips its clean-up, so what it \
             made elsewhere is left behind.",
    subjects: Terminating(&[]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    // The bare-metal rules know more about a host that its operator is working on.
    let is_busy_host = |name: &str| name == "baremetalhost.metal3.io" && object.has("status.provisioning.state");
    // Once a pod has finished, no kubelet is holding it, whoever's finalizer that is.
    let is_foreign =
        |name: &str| !waits::deletion::is_well_known(name) || (name.starts_with("batch.") && Pod(object).is_finished());
    let finalizer = object.finalizers().find(|name| is_foreign(name) && !is_busy_host(name))?;
    let controllers = waits::deletion::controllers(cx, object, finalizer);
    let controller = controllers.iter().copied().find(|controller| controller.int("spec.replicas") != Some(0));
    let why = match controller {
        Some(controller) => format!("{} has not removed it", controller.title()),
        None if cx.is_complete(DEPLOYMENT, "") => "no controller for it is in sight".to_owned(),
        None => "its controller could not be looked for".to_owned(),
    };
    let strip = Step::new(object, Action::RemoveFinalizer { finalizer: finalizer.into() }, &why)
        .losing("the clean-up that the finalizer stands for, inside the cluster or outside it");
    let is_deserted = controllers.is_empty() && cx.is_complete(DEPLOYMENT, "");
    Some(
        Finding::on(object, format!("{} is held by finalizer {finalizer}, and {why}", object.title()))
            .residual()
            .settling()
            .one_per(format!("{}/{}/{finalizer}", object.kind(), object.namespace()))
            .field(object, "metadata.finalizers")
            .field(object, "metadata.deletionTimestamp")
            .automate([if is_deserted { strip } else { strip.only_if("its controller cannot be made to clean up") }])
            .by(if controller.is_some() { Route::Person } else { Route::Direct }, Risk::Destructive)
            .say(controller.map_or(
                "If its controller can be installed again, do that and let it clean up".to_owned(),
                |controller| format!("Read the log of {controller} to see why its clean-up fails"),
            ))
            .run(
                "Otherwise strip the finalizer; whatever it was to clean up is left behind",
                cx.remove_finalizer(object, finalizer),
            ),
    )
}
