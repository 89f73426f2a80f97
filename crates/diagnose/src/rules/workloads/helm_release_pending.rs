use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "helm-release-pending",
    title: "A Helm release was left pending",
    detects: "A release whose newest revision is `pending-install`, `pending-upgrade` or `pending-rollback`. Only \
              the labels of Helm's Secrets are read.",
    why: "That status is a lock with no expiry: every later upgrade fails with `another operation is in \
          progress`.",
    repair: "Once sure that no Helm is running, roll back, or delete that one revision's Secret.",
    subjects: Every(&[SECRET]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, record: &'a Object) -> Option<Finding<'a>> {
    let pending = HelmRevision::of(record).filter(|revision| revision.status.starts_with("pending-"))?;
    let HelmRevision { release, status, number: from, .. } = pending;
    if HelmRevision::newest(cx, record.namespace(), release)?.number > from {
        return None;
    }
    let last_good = pending.last_good(cx);
    let finding = Finding::on(record, format!("Helm release {release} is locked in {status} at revision {from}"))
        .settling()
        .since(record.created())
        .evidence(record, "metadata.labels.status", status)
        .by(Route::Through(Method::Helm), Risk::Disruptive)
        .say("Make sure that no helm command or pipeline is still working on it");
    // A first install has nothing older, and rolling back to itself finishes it.
    let to = last_good.or((status == "pending-install").then_some(from));
    let unlock = to.map(|to| {
        let action = Action::HelmRollback { release: release.into(), status: status.into(), from, to };
        Step::new(record, action, "that lifts the lock").only_if("no helm command or pipeline is still working on it")
    });
    let finding = finding.automate(unlock);
    let context =
        cx.facts.context.as_deref().map(|name| format!(" --kube-context {}", shell_quote(name))).unwrap_or_default();
    Some(match last_good {
        Some(revision) => finding.run(
            "Return to the last good revision",
            format!(
                "helm rollback {} {revision} -n {}{context}",
                shell_quote(release),
                shell_quote(record.namespace())
            ),
        ),
        None => finding.run("Delete the pending record, then install again", cx.command("delete", record.id(), &[])),
    })
}
