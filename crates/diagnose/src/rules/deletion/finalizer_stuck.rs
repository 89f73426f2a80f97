use crate::rules::prelude::*;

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
             elsewhere is left behind.",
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
    // Their controllers go by no name that could be guessed, and may run outside the cluster.
    let domain = finalizer.split('/').next().unwrap_or_default();
    let is_infrastructure =
        domain == "external-attacher" || (domain.ends_with(".kubernetes.io") && !domain.starts_with("batch."));
    let is_deserted = controllers.is_empty() && !is_infrastructure && cx.is_complete(DEPLOYMENT, "");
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
        _ => ("its controller could not be looked for".into(), reinstall),
    };
    let strip = Step::new(object, Action::RemoveFinalizer { finalizer: finalizer.into() }, &why)
        .losing("the clean-up that the finalizer stands for, inside the cluster or outside it");
    Some(
        Finding::on(object, format!("{} is held by finalizer {finalizer}, and {why}", object.title()))
            .residual()
            .settling()
            .one_per(format!("{}/{}/{finalizer}", object.kind(), object.namespace()))
            .field(object, "metadata.finalizers")
            .field(object, "metadata.deletionTimestamp")
            .automate([if is_deserted { strip } else { strip.only_if("its controller cannot be made to clean up") }])
            .by(
                if controller.is_some() || is_infrastructure { Route::Person } else { Route::Direct },
                Risk::Destructive,
            )
            .say(first)
            .run(
                "Otherwise strip the finalizer; whatever it was to clean up is left behind",
                cx.remove_finalizer(object, finalizer),
            ),
    )
}
