use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "claim-in-use",
    title: "A deleted claim is still named by a pod",
    detects: "A Terminating claim that a scheduled pod, even a finished one, still names. The pod is the cause.",
    why: "`kubernetes.io/pvc-protection` stays as long as that pod exists. Stripping it pulls the volume from \
          under the pod.",
    repair: "Delete the pod, not the finalizer.",
    subjects: Terminating(&[CLAIM]),
    check: Many(check),
};

fn check<'a>(cx: &Context<'a>, claim: &'a Object) -> Vec<Finding<'a>> {
    let users = waits::deletion::users_of_claim(cx, claim).into_iter().filter(|pod| !pod.is_terminating());
    let held = |pod: &'a Object| {
        let is_finished = Pod(pod).is_finished();
        let delete =
            Step::new(pod, Action::DELETE, format!("it has finished, and keeps claim {} from going", claim.name()));
        let delete = delete.losing(format!("the pod's log, and the last hold on claim {} and its data", claim.name()));
        Finding::on(
            pod,
            format!(
                "claim {} stays Terminating while {}pod {} names it",
                claim.name(),
                if is_finished { "finished " } else { "" },
                pod.name()
            ),
        )
        .settling()
        .one_per(claim.id().path())
        .field(claim, "metadata.finalizers")
        .field(pod, "status.phase")
        .automate(is_finished.then_some(delete))
        .by(Route::Direct, Risk::Destructive)
        .run("Delete the pod; the claim then goes, and with it perhaps its data", cx.command("delete", pod.id(), &[]))
    };
    users.map(held).collect()
}
