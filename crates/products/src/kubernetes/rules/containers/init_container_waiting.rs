use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::kinds::POD;
use crate::kubernetes::logs::Logged;
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "init-container-waiting",
    title: "An init container does not end",
    detects: "A pod whose init container still runs after the grace period. If it waits for a Service that is down, \
              that is the cause instead.",
    why: "The pod's other containers do not start, and nothing times an init container out.",
    repair: "Supply what it waits for. If it is meant to keep running, give it `restartPolicy: Always`.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    let container =
        pod.containers().find(|container| container.is_init && !container.is_sidecar() && container.is_running())?;
    let (workload, logged) = (cx.workload_of(object), Logged::of(cx, pod, container));
    let why = logged.fault().map(|fault| format!(": {fault}")).unwrap_or_default();
    let summary = format!(
        "init container {} of {} does not end, so the pod does not start{why}",
        container.name(),
        workload.title()
    );
    let finding = Finding::on(workload, summary).unless_waiting().may_settle().symptom().evidence(
        object,
        container.field("state"),
        "running",
    );
    Some(
        with_change(cx, object, logged.quote_with_sources(cx, finding))
            .change(
                logged.cure().unwrap_or(
                    "supply what it waits for, or give it restartPolicy: Always if it is meant to keep running",
                ),
            )
            .run("For more, read its log", cx.command("logs", pod.id(), &["-c", container.name(), "--tail=50"])),
    )
}
