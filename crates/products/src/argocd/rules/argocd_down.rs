use std::time::Duration;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::time::parse_duration;
use serde_json::json;

use crate::argocd::app::App;
use crate::argocd::kinds::APPLICATION;
use crate::argocd::waits::{component, needed_parts, own_parts};
use crate::kubernetes::{CONFIG_MAP, patch, scale_up};

pub(super) const RULE: Rule = Rule {
    id: "argocd-down",
    title: "Argo CD itself is not running",
    detects: "The application controller, or a repo server or Redis that an app's error names, is scaled to zero. \
              As a warning: no app of an instance has been reconciled for an hour. If one of those parts has a \
              failing pod, that pod's fault is the cause instead, and it blocks the apps.",
    why: "Without its controller an app's status is frozen: it can show Synced and Healthy while nothing \
          syncs, heals or deletes.",
    repair: "Scale the part up again. Under OpenShift GitOps the operator sets replicas from the `ArgoCD` object.",
    subjects: Subjects::Every(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let stopped = needed_parts(app).find_map(|part| {
        let mut workloads = component(cx, app, part).peekable();
        let first = workloads.peek().copied()?;
        workloads.all(|workload| workload.int("spec.replicas") == Some(0)).then_some(first)
    });
    let Some(workload) = stopped else { return stale(cx, app) };
    Some(
        Finding::on(workload, format!("Argo CD is down: {} is scaled to zero", workload.title()))
            .field(workload, "spec.replicas")
            .change("set its replicas to 1 or more")
            .patch([patch::set(cx, workload.id(), json!({"spec": {"replicas": 1}}))])
            .automate(
                scale_up(workload, "no app moves without it")
                    .map(|step| step.only_if("Argo CD was not stopped on purpose")),
            ),
    )
}

fn stale<'a>(cx: &Context<'a>, app: App<'a>) -> Option<Finding<'a>> {
    let interval = cx
        .get(CONFIG_MAP, app.control_plane(), "argocd-cm")
        .map(|settings| settings.get("data").get("timeout.reconciliation"));
    let interval = interval.and_then(|interval| parse_duration(interval.as_str()).ok());
    // An interval of zero turns polling off.
    let limit = interval
        .map_or(Some(Duration::ZERO), |interval| (!interval.is_zero()).then(|| interval.saturating_mul(3)))?
        .max(Duration::from_secs(3600));
    let is_stale = |app: App<'_>| cx.age(app.time("status.reconciledAt")).is_none_or(|age| age > limit);
    cx.age(app.time("status.reconciledAt"))
        .filter(|_| is_stale(app) && !app.is_skipped() && own_parts(cx, app).is_empty())?;
    // The check is the same for all apps of an instance, so only the first of them makes it.
    let mut peers = cx.all(APPLICATION).map(App).filter(|other| !other.is_guest()).filter(|other| {
        other.control_plane() == app.control_plane() && other.has("status.reconciledAt") && !other.is_skipped()
    });
    if peers.next()?.id() != app.id() || !peers.all(is_stale) {
        return None;
    }
    let controller = component(cx, app, "application-controller").next();
    Some(
        Finding::on(
            controller.unwrap_or(app.0),
            format!("Argo CD in {} has reconciled no app for over an hour", app.control_plane()),
        )
        .warning()
        .side_note()
        .one_per(format!("stale/{}", app.control_plane()))
        .field(app.0, "status.reconciledAt")
        .run("Look at the application controller and its log", cx.client(&["get", "pods", "-n", app.control_plane()])),
    )
}
