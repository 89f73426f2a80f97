use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Origin};
use objects::Object;
use scripts::{Account, Names, Rbac, Refusal, Request, judge};

use crate::argocd::ownership::managing_app;
use crate::argocd::sync::ahead_of;
use crate::kubernetes::{Denial, JOB, Job, POD, RBAC, clues, patch};

pub(super) const RULE: Rule = Rule {
    id: "hook-forbidden",
    title: "A hook lacks a right that it needs",
    detects: "A hook, or another Job of an app, that has not succeeded and whose log ends with an RBAC refusal.",
    why: "Scripts that poll with `oc get` take Forbidden for \"not there yet\" and wait for ever.",
    repair: "Add the rule to the role of the Job's ServiceAccount, then restart the sync.",
    subjects: Subjects::Unready(&[JOB, POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let job = Some(cx.workload_of(object)).filter(|job| job.kind() == JOB)?;
    let app = managing_app(cx, job)?;
    let pod = *Job(job).pods(cx).first()?;
    let name = job.text("spec.template.spec.serviceAccountName").unwrap_or("default");
    let user = format!("system:serviceaccount:{}:{name}", job.namespace());
    let logged = clues(cx, pod).into_iter().find_map(|clue| Some((clue, Denial::parse(clue)?)));
    let refusal =
        logged.is_none().then(|| by_its_script(cx, job, Account { namespace: job.namespace(), name })).flatten();
    let denial = logged.map(|(_, denial)| denial).or(refusal.as_ref().map(|refusal| Denial {
        user: &user,
        verb: &refusal.verb,
        resource: &refusal.resource,
        group: &refusal.group,
        namespace: refusal.namespace.as_deref(),
    }))?;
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
            // The hook's rights may still arrive in a later wave.
            .when(Job(job).failure().is_none(), Finding::may_settle)
            .with(logged, |finding, (clue, _)| finding.evidence(pod.0, "log", clue))
            .when(logged.is_none(), |finding| {
                finding.evidence(
                    job,
                    "script",
                    format!("it has to {}, and no role of {account} allows that", denial.action()),
                )
            })
            .change(format!("give {account} {role} with the rule {}", denial.rule()))
            .patch(patch::grant(cx, denial, &ahead_of(job)))
            .redeploy(app.0),
    )
}

/// Finds the refusal from the hook's script and its roles. A retry loop that hides its errors leaves nothing in the
/// log.
fn by_its_script(cx: &Context<'_>, job: &Object, account: Account<'_>) -> Option<Refusal> {
    let requests: Vec<Request> = serde_json::from_value(serde_json::to_value(job.at("refloat.requests")).ok()?).ok()?;
    let is_read = |kind| if cx.facts.origin == Origin::Live { cx.knows(kind, "") } else { cx.is_complete(kind, "") };
    if RBAC.map(is_read).contains(&false) {
        return None;
    }
    let rbac = Rbac {
        objects: RBAC.into_iter().flat_map(|kind| cx.all(kind)).map(|object| (object.namespace(), &**object)).collect(),
    };
    let mut names = Names::new(cx.registry.resources_for_scripts());
    cx.facts.resources.iter().for_each(|resource| names.define(resource.clone()));
    requests.iter().find_map(|request| judge(request, &names, &rbac, account).err())
}
