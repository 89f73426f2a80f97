use std::time::Duration;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::kinds::POD;
use crate::kubernetes::logs::Logged;
use crate::kubernetes::probes::Probe;
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::{Container, Pod};

pub(super) const RULE: Rule = Rule {
    id: "probe-restarts",
    title: "A probe has lately restarted a container that runs now",
    detects: "A ready pod whose container got through its liveness or startup probe within the last ten minutes, after \
              three or more restarts by that probe. It is a warning.",
    why: "It came up by luck, and the next start may not.",
    repair: "Give the program more time, with a startup probe or a longer delay.",
    subjects: Subjects::Every(&[POD]),
    check: Check::One(check),
};

const LATELY: Duration = Duration::from_secs(600);

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    let was_restarted = |container: &Container<'a>| {
        container.restarts() >= super::PERSISTENT_RESTARTS
            && container.may_be_restarting()
            && !container.is_restarting(cx.facts.captured_at)
            && cx.age(container.started()).is_some_and(|age| age < LATELY)
    };
    let container = pod.containers().find(was_restarted).filter(|_| pod.is_ready() && !pod.is_terminating())?;
    let probe = Probe::killing(cx, pod, container)?;
    let logged = Logged::of(cx, pod, container);
    // A program that waited for something else, and now has it, is in order.
    let flaw = probe.flaw(&logged).filter(|_| logged.class().is_none())?;
    let workload = cx.workload_of(object);
    let summary = format!(
        "container {} of {} runs now, after {} restarts by its {} probe, which {}",
        container.name(),
        workload.title(),
        container.restarts(),
        probe.purpose.name(),
        flaw.what
    );
    let finding = Finding::on(workload, summary)
        .warning()
        .side_note()
        .with(flaw.field, |finding, field| finding.correct(field.edit(cx, object, container)))
        .with(probe.failure, |finding, event| finding.event(object, event));
    Some(with_change(cx, object, finding).change(flaw.cure))
}
