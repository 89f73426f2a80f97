use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use objects::{Condition, Object};

use crate::kubernetes::calls;
use crate::kubernetes::kinds::JOB;
use crate::kubernetes::logs::{Logged, clues, start_error};
use crate::kubernetes::messages::Denial;
use crate::kubernetes::views::{Job, Pod, is_hook};

pub(super) const RULE: Rule = Rule {
    id: "job-failed",
    title: "A Job failed",
    detects: "A Job with `Failed=True`, unless its CronJob has run to an end since. Also one that is still retrying \
              after three failed pods. A failed hook is reported here, blocking its app. If it failed to reach a \
              Service that is down, that is the cause instead.",
    why: "A failed Job is never retried, and it fails the sync that waits for it.",
    repair: "Read its log, repair the cause, and run it again.",
    subjects: Subjects::Unready(&[JOB]),
    check: Check::One(check),
};

/// After this many failed pods, a further retry is not expected to succeed.
const PERSISTENT_FAILURES: i64 = 3;

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (job, failures) = (Job(object), object.count("status.failed"));
    let pod = job.last_failed_pod(cx).or(job.pods(cx).first().copied());
    let failure = job.failure();
    if failure.is_none() && (failures < PERSISTENT_FAILURES || !is_retrying_in_vain(cx, job)) {
        return None;
    }
    let (logged, container) = Logged::explaining(cx, object).unzip();
    let container = container.flatten();
    let clue = pod.and_then(|pod| clues(cx, pod).into_iter().next());
    let deadline = object
        .text("spec.activeDeadlineSeconds")
        .filter(|_| failure.is_some_and(|one| one.reason() == "DeadlineExceeded"));
    let (why, cure) = match (container, logged.as_ref().and_then(|logged| logged.fault().zip(logged.cure()))) {
        _ if let Some(seconds) = deadline => (
            format!("it ran longer than its activeDeadlineSeconds of {seconds} (DeadlineExceeded)"),
            "raise that deadline, or repair what slows it",
        ),
        (Some(container), _) if container.last_exit().str("reason") == "OOMKilled" => {
            let limit = container.spec.text("resources.limits.memory").unwrap_or("none");
            (format!("container {} runs out of memory (limit {limit})", container.name()), "raise its memory limit")
        }
        (Some(container), _) if let Some(error) = pod.and_then(|pod| start_error(pod, container)) => {
            (format!("container {} cannot start: {error}", container.name()), "correct its command, or its image")
        }
        (_, Some((fault, cure))) if clue.is_none_or(|clue| Denial::parse(clue).is_none()) => (fault, cure),
        _ if clue.is_none() && logged.as_ref().is_some_and(|logged| logged.trouble.is_some()) => {
            ("its last pod ended after an error in its log".into(), "correct what its log names")
        }
        _ => (
            clue.or(failure.map(Condition::explanation)).unwrap_or("each pod exits with an error").into(),
            "repair what makes it fail",
        ),
    };
    let hook = if is_hook(object) { "hook " } else { "" };
    let state = if failure.is_some() { "failed".into() } else { format!("has failed {failures} times") };
    let has_lines = logged.as_ref().is_some_and(Logged::has_lines);
    Some(
        Finding::on(cx.workload_of(object), format!("{hook}{} {state}: {why}", object.title()))
            .when(!calls::awaited(cx, object).is_empty(), Finding::unless_waiting)
            .when(failure.is_none(), |finding| finding.may_settle().field(object, "status.failed"))
            .with(failure, |finding, failure| finding.condition(object, failure))
            .with(pod.zip(container), |finding, (pod, container)| {
                let exit = container.last_exit();
                let value = format!("{}, exit code {}", exit.str("reason"), exit.str("exitCode"));
                finding.evidence(pod.0, container.field("state.terminated"), value)
            })
            .with(&logged, |finding, logged| logged.quote_with_sources(cx, finding))
            .with(pod.filter(|_| !has_lines), |finding, pod| finding.log(pod.0, clue))
            .risk(Risk::Disruptive)
            .change(format!("{cure}, and have it run again"))
            .with(pod, |finding, pod| {
                finding.run("For more, read its log", cx.command("logs", pod.id(), &["--all-containers", "--tail=50"]))
            }),
    )
}

/// Whether no pod of a running Job has succeeded, and none has yet run for much longer than the last one that failed.
fn is_retrying_in_vain<'a>(cx: &Context<'a>, job: Job<'a>) -> bool {
    let failed_run = job.last_failed_pod(cx).and_then(|pod| pod.containers().find(|one| one.is_down())?.last_run());
    let has_outlived = |pod: &Pod<'a>| {
        pod.is_ready() && cx.age(pod.created()).zip(failed_run).is_none_or(|(age, run)| age > run * 2 + cx.grace)
    };
    job.count("status.succeeded") == 0 && !job.flag("spec.suspend") && !job.pods(cx).iter().any(has_outlived)
}
