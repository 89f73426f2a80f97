use crate::rules::prelude::*;
use model::clues::Denial;

pub(super) const RULE: Rule = Rule {
    id: "hook-forbidden",
    title: "A hook lacks a right that it needs",
    detects: "A hook, or another Job of an app, that has not succeeded and whose log ends with an RBAC refusal.",
    why: "Scripts that poll with `oc get` take Forbidden for \"not there yet\" and wait for ever.",
    repair: "Add the rule to the role of the Job's ServiceAccount, then restart the sync.",
    subjects: Unready(&[JOB, POD]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let job = Some(workload_of(cx, object)).filter(|job| job.kind() == JOB)?;
    let app = managing_app(cx, job)?;
    let pod = *Job(job).pods(cx).first()?;
    let (clue, denial) = pod.clues(cx).into_iter().find_map(|clue| Some((clue, Denial::parse(clue)?)))?;
    let account = denial
        .service_account()
        .map_or(denial.user.to_owned(), |(namespace, name)| format!("ServiceAccount {namespace}/{name}"));
    let role = denial.namespace.map_or("a ClusterRole".to_owned(), |namespace| format!("a Role in {namespace}"));
    let noun = if super::running_hook(cx, job).is_some() || job.annotation("argocd.argoproj.io/hook").is_some() {
        "hook Job"
    } else {
        "Job"
    };
    Some(
        Finding::on(job, format!("{noun} {} may not {}", job.name(), denial.action()))
            // Its rights may be a wave behind it.
            .when(Job(job).failure().is_none(), Finding::settling)
            .evidence(pod.0, "log", clue)
            .change(format!("give {account} {role} with the rule {}", denial.rule()))
            .patch(patch::grant(cx, denial, &patch::ahead_of(job)))
            .resync(app),
    )
}
