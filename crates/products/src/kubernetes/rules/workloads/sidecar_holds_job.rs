use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::{enumerate, mentions};

use crate::kubernetes::kinds::{JOB, POD};
use crate::kubernetes::views::{Container, Pod};

pub(super) const RULE: Rule = Rule {
    id: "sidecar-holds-job",
    title: "A sidecar keeps a finished Job running",
    detects: "A Job's pod in which a container has succeeded, while another still runs after the grace period. \
              Unless that has the name of a sidecar it may still be at work, and it is a warning.",
    why: "A Job ends only when all of its containers have, and a proxy or a log shipper never does.",
    repair: "Make the sidecar an init container with `restartPolicy: Always`, which is stopped when the work is done.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

const SIDECARS: [&str; 9] = ["proxy", "sidecar", "agent", "envoy", "log", "fluent", "exporter", "collector", "vault"];

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    cx.parent(object).filter(|owner| owner.kind() == JOB)?;
    let (running, ended): (Vec<Container<'a>>, Vec<Container<'a>>) =
        Pod(object).containers().filter(|container| !container.is_init).partition(|container| container.is_running());
    if running.is_empty() || ended.is_empty() || !ended.iter().all(|container| container.has_succeeded()) {
        return None;
    }
    let workload = cx.workload_of(object);
    let [done, left] =
        [&ended, &running].map(|containers| enumerate(containers.iter().map(|container| container.name())));
    Some(
        Finding::on(
            workload,
            format!(
                "{} does not end: container {done} has succeeded, but the sidecar {left} keeps running",
                workload.title()
            ),
        )
        .may_settle()
        .when(!mentions(&left, &SIDECARS), Finding::warning)
        .with(running, |finding, container| finding.evidence(object, container.field("state"), "running"))
        .change(format!(
            "make {left} an init container with restartPolicy: Always, or have it exit when the work is done"
        )),
    )
}
