use std::time::Duration;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::text::{counted, enumerate, mentions};
use objects::time::elapsed;
use objects::{Object, quantity};

use crate::kubernetes::corrections;
use crate::kubernetes::kinds::POD;
use crate::kubernetes::pod_network::sandbox_failure;
use crate::kubernetes::recovery::recover;
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::{Container, Pod};

pub(super) const RULE: Rule = Rule {
    id: "out-of-memory",
    title: "A container is killed for want of memory",
    detects: "A container that last ended with `OOMKilled`, and is not ready or keeps restarting. Also a pod whose \
              limit is too small even to start it.",
    why: "It restarts and is killed again. An operator with a small limit often does this only on a large \
          cluster.",
    repair: "Raise the memory limit. For an operator, do that in its Subscription's `spec.config.resources`.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

/// The longest that the kubelet takes to report a kill. A pod that turned unready later than this had been ready in
/// between.
const LAG: Duration = Duration::from_secs(60);

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    let unready_since = pod.when_not("Ready").and_then(|ready| ready.since());
    let has_recovered = |container: &Container<'_>| {
        let times = container.last_exit().time("finishedAt").zip(unready_since);
        container.is_running() && times.is_some_and(|(killed, unready)| elapsed(killed, unready) > LAG)
    };
    let is_ailing = |container: &Container<'_>| {
        container.is_restarting(cx.facts.captured_at) || (!container.status.flag("ready") && !has_recovered(container))
    };
    let killed =
        pod.containers().find(|container| container.last_exit().str("reason") == "OOMKilled" && is_ailing(container));
    let Some(container) = killed else { return too_small_to_start(cx, pod) };
    let workload = cx.workload_of(object);
    let limit = container
        .spec
        .text("resources.limits.memory")
        .map_or("no limit, so the node ran out".to_owned(), |limit| format!("limit {limit}"));
    Some(with_change(
        cx,
        object,
        Finding::on(
            workload,
            format!("container {} of {} runs out of memory ({limit})", container.name(), workload.title()),
        )
        .when(container.restarts() < super::PERSISTENT_RESTARTS || pod.is_ready(), Finding::may_settle)
        .evidence(
            object,
            container.field("lastState"),
            format!("OOMKilled, {}", counted(container.restarts().try_into().unwrap_or(0), "restart")),
        )
        .correct(corrections::memory(cx, object, container))
        .automate(recover(cx, workload, false).filter(|_| !pod.is_ready()))
        .change(format!(
            "give container {} a higher memory {}",
            container.name(),
            if container.spec.has("resources.limits.memory") { "limit" } else { "request" }
        )),
    ))
}

/// The runtime's own process counts against the limit, and is killed before the program runs.
fn too_small_to_start<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Option<Finding<'a>> {
    let is_about_memory = |message: &&str| {
        mentions(
            message,
            &["oom-killed", "memory limit too low", "minimum memory limit", "too low; should be at least"],
        )
    };
    let start_errors = pod.0.at("refloat.endings").as_map().iter().map(|(_, ending)| ending.str("startError"));
    let waiting = pod.containers().map(Container::waiting_message);
    let message = start_errors
        .chain(waiting)
        .chain(sandbox_failure(cx, pod).map(|event| event.str("message")))
        .find(is_about_memory)?;
    let limits =
        enumerate(pod.list("spec.containers").iter().filter_map(|container| container.text("resources.limits.memory")));
    let workload = cx.workload_of(pod.0);
    let summary =
        format!("{} runs out of memory before it starts: its memory limit {limits} is too low", workload.title());
    let amount = |container: &Container<'_>| quantity::parse(container.spec.str("resources.limits.memory"));
    let limited = pod.containers().filter_map(|container| Some((amount(&container)?, container)));
    let smallest = limited.min_by(|(one, _), (other, _)| one.total_cmp(other));
    let finding = Finding::on(workload, summary)
        .stuck()
        .with(smallest, |finding, (_, container)| finding.correct(corrections::memory(cx, pod.0, container)))
        .evidence(pod.0, "runtime", message)
        .change("raise its memory limit, and check its unit");
    Some(with_change(cx, pod.0, finding))
}
