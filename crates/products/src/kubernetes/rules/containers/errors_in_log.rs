use analysis::logs::Class;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Severity;
use objects::Object;

use crate::kubernetes::corrections::for_program;
use crate::kubernetes::kinds::POD;
use crate::kubernetes::logs::Logged;
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "errors-in-log",
    title: "A ready pod keeps logging an error",
    detects: "With `-n` or `--app`, a ready pod whose log repeats an error up to now. A plain fault such as refused \
              credentials is an error. A refused connection or a recurring exception is a warning, and any other error \
              is `info`. Errors about tracing, metrics or something optional are passed over.",
    why: "Probes seldom try what a program depends on, so a pod can be ready and fail each request.",
    repair: "Correct what the log names.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (logged, None) = Some(object).filter(|pod| Pod(pod).is_ready()).and_then(|pod| Logged::explaining(cx, pod))?
    else {
        return None;
    };
    let workload = cx.workload_of(object);
    let severity = cx.unready(object)?.impact;
    // A line that raises no alarm is often about a client's mistake, and so its class would mislead.
    let is_plain = severity > Severity::Info;
    let what = match logged.fault().filter(|_| is_plain) {
        Some(fault) => format!("keeps logging that {fault}"),
        None if logged.trouble.as_ref()?.has_stack_trace => "keeps logging an exception".into(),
        None => "keeps logging an error".into(),
    };
    let finding =
        Finding::on(workload, format!("container {} of {} is ready, but {what}", logged.container, workload.title()))
            .severity(severity)
            .when(!cx.is_asked_about(object), Finding::only_if_blocking)
            .unless_waiting()
            .when(logged.class().is_none_or(Class::is_about_reaching), Finding::symptom)
            .evidence(logged.pod.0, "errors", format!("{} at the end of its log", logged.trouble.as_ref()?.count));
    let finding = for_program(cx, logged.pod.0, None, finding);
    Some(
        with_change(cx, object, logged.quote_with_sources(cx, finding))
            .change(logged.cure().filter(|_| is_plain).unwrap_or("correct what its log names"))
            .run("For more, read its log", cx.command("logs", logged.pod.id(), &["-c", logged.container, "--tail=50"])),
    )
}
