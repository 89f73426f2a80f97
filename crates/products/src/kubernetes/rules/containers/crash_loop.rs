use analysis::logs::Class;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::{between, mentions};

use crate::kubernetes::calls;
use crate::kubernetes::corrections::{WrongField, for_program};
use crate::kubernetes::kinds::{JOB, POD};
use crate::kubernetes::logs::{Logged, clues, start_error, without_runtime};
use crate::kubernetes::messages::{Denial, missing_config};
use crate::kubernetes::mounts::Mount;
use crate::kubernetes::probes::Probe;
use crate::kubernetes::recovery::recover;
use crate::kubernetes::revisions::{Change, with_change};
use crate::kubernetes::views::{Container, Pod};

pub(super) const RULE: Rule = Rule {
    id: "crash-loop",
    title: "A container keeps exiting",
    detects: "A container in `CrashLoopBackOff`, one that is caught running between two restarts, or one that the \
              runtime cannot start. The report says whether its command, a hook, a probe or the program itself is at \
              fault, quotes the log, and names what changed in its revision. If it fails to reach a Service that is \
              down, that is the cause instead.",
    why: "Restarting does not help: the kubelet already does that.",
    repair: "Change what the report names, or go back to the revision that worked.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

const CANNOT_START: [&str; 3] = ["CreateContainerError", "CreateContainerConfigError", "RunContainerError"];

/// Why a container does not stay up.
struct Reason<'a> {
    /// The end of a sentence about the container.
    what: String,
    cure: String,
    /// Whether the pod's own spec or image is at fault, whatever else is down.
    is_certain: bool,
    event: Option<&'a Object>,
    field: Option<WrongField>,
}

impl Reason<'_> {
    fn certain(what: String, cure: &str) -> Self {
        Reason { what, cure: cure.into(), is_certain: true, event: None, field: None }
    }
}

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (pod, now) = (Pod(object), cx.facts.captured_at);
    let in_job = pod.main_owner_reference().is_some_and(|owner| owner.str("kind") == JOB.name);
    let keeps_exiting = |container: &Container<'a>| {
        (container.is_crashing() || container.is_restarting(now)) && !(in_job && container.has_succeeded())
    };
    let has_ended_pod =
        |container: &Container<'a>| pod.phase() == "Failed" && container.is_down() && !pod.has("status.reason");
    let container =
        pod.containers().find(|one| keeps_exiting(one) || has_ended_pod(one)).or(pod.waiting_for(&CANNOT_START))?;
    if missing_config(cx, object).is_some() {
        return None;
    }
    let workload = cx.workload_of(object);
    let before_program = start_failure(pod, container).or_else(|| hook_failure(cx, pod, container));
    let logged = (container.has_run() || container.is_crashing()).then(|| Logged::of(cx, pod, container));
    let reason = before_program.or_else(|| {
        let logged = logged.as_ref()?;
        Some(probe_kill(cx, pod, container, logged).unwrap_or_else(|| own_exit(cx, pod, container, logged)))
    })?;

    let noun = if container.is_init && !container.is_sidecar() { "init container" } else { "container" };
    let clue = clues(cx, pod).into_iter().next().filter(|_| logged.as_ref().is_none_or(|logged| !logged.has_lines()));
    let finding = Finding::on(workload, format!("{noun} {} of {} {}", container.name(), workload.title(), reason.what))
        .when(!reason.is_certain && !calls::awaited(cx, object).is_empty(), Finding::unless_waiting)
        .when(
            container.restarts() < super::PERSISTENT_RESTARTS,
            if reason.is_certain { Finding::stuck } else { Finding::may_settle },
        )
        // A pod that is ready now has been seen only for a moment, and may have got over it.
        .when(pod.is_ready() && !reason.is_certain, Finding::may_settle)
        .with(&logged, |finding, logged| logged.quote_with_sources(cx, finding))
        .log(object, clue)
        .with(mount_behind(pod, container, logged.as_ref()), |finding, (field, value)| {
            finding.evidence(object, field, value)
        })
        .with(reason.event, |finding, event| finding.event(object, event))
        .evidence(object, container.field("restartCount"), container.restarts().to_string());
    let finding = for_program(cx, object, reason.field.map(|field| field.edit(cx, object, container)), finding);
    let previous = ["-c", container.name(), "--previous", "--tail=50"];
    Some(
        with_change(cx, object, finding)
            .change(reason.cure)
            .when(keeps_exiting(&container) && !reason.is_certain, |finding| {
                finding.run("For more, read the log of its last run", cx.command("logs", pod.id(), &previous))
            })
            .automate(recover(cx, workload, true).filter(|_| !pod.is_ready())),
    )
}

fn start_failure<'a>(pod: Pod<'a>, container: Container<'a>) -> Option<Reason<'a>> {
    let waiting = Some(container.waiting_message()).filter(|_| CANNOT_START.contains(&container.waiting_reason()));
    let message = waiting.map(without_runtime).or(start_error(pod, container))?;
    let program = between(message, "exec: \"", "\"").or(between(message, "exec: \\\"", "\\\"")).or(between(
        message,
        "executable file `",
        "`",
    ));
    let (what, cure) = match program {
        Some(program) if mentions(message, &["no such file", "not found"]) => (
            format!("cannot start: its command {program} is not found in the image"),
            "correct its command, or its image",
        ),
        Some(program) if mentions(message, &["permission denied"]) => (
            format!("cannot start: its command {program} is not executable (permission denied)"),
            "make the file executable, in the image or with the volume's defaultMode, or start it through a shell",
        ),
        _ if message.contains("runAsNonRoot") => (
            format!("cannot be created: {}", message.split(" (pod:").next().unwrap_or(message)),
            "set a numeric runAsUser other than 0 in its securityContext",
        ),
        _ if mentions(message, &["not a directory", "error mounting", "subpath"]) => {
            (format!("cannot be created: {message}"), "correct the mountPath or subPath of its volume")
        }
        _ => (format!("cannot be created: {message}"), "correct what the runtime refuses"),
    };
    // The runtime also fails for passing reasons, such as a timeout.
    let is_certain = program.is_some() || message.contains("runAsNonRoot");
    Some(Reason { is_certain, ..Reason::certain(what, cure) })
}

fn hook_failure<'a>(cx: &Context<'a>, pod: Pod<'a>, container: Container<'a>) -> Option<Reason<'a>> {
    let event = pod.events_of(cx, container).into_iter().find(|event| event.str("reason") == "FailedPostStartHook")?;
    // The hook also fails when the program has exited under it.
    let was_stopped = matches!(container.last_exit().int("exitCode"), None | Some(0 | 137 | 143));
    was_stopped.then(|| Reason {
        event: Some(event),
        ..Reason::certain("is killed because its postStart hook fails".into(), "correct or remove its postStart hook")
    })
}

fn probe_kill<'a>(cx: &Context<'a>, pod: Pod<'a>, container: Container<'a>, logged: &Logged<'a>) -> Option<Reason<'a>> {
    let probe = Probe::killing(cx, pod, container)?;
    let killed = format!("keeps being restarted by its {} probe", probe.purpose.name());
    let mut field = None;
    let (what, cure, is_certain) = match (probe.flaw(logged), logged.fault().zip(logged.cure())) {
        (Some(flaw), fault) if flaw.is_certain || fault.is_none() => {
            field = flaw.field;
            (format!("{killed}, which {}", flaw.what), flaw.cure, flaw.is_certain)
        }
        (_, Some((fault, cure))) => (format!("{killed}, while {fault}"), cure.into(), false),
        _ => (format!("{killed}: {}", probe.complaint()), "correct the probe, or what makes it fail".into(), false),
    };
    Some(Reason { what, cure, is_certain, event: probe.failure, field })
}

fn own_exit<'a>(cx: &Context<'a>, pod: Pod<'a>, container: Container<'a>, logged: &Logged<'a>) -> Reason<'a> {
    let code = container.last_exit().int("exitCode");
    let verb = if pod.phase() == "Failed" { "has exited" } else { "keeps exiting" };
    let exits = code.map_or(verb.to_owned(), |code| format!("{verb} with exit code {code}"));
    let clue = clues(cx, pod).into_iter().next();
    let denial = clue.and_then(Denial::parse);
    let changed = Change::behind(cx, pod.0).filter(|change| change.old_one_works()).and_then(Change::describe);
    let (why, cure): (String, String) = match (denial, logged.fault().zip(logged.cure()), changed) {
        (Some(denial), ..) => {
            (format!(": it may not {}", denial.action()), format!("give its ServiceAccount the rule {}", denial.rule()))
        }
        (_, Some((fault, cure)), _) => {
            let (setting, own_cure) = setting_behind(pod, container, logged).unzip();
            (format!(": {fault}{}", setting.unwrap_or_default()), own_cure.unwrap_or(cure).into())
        }
        _ if let Some(clue) = clue => (format!(": {clue}"), "correct what its log names".into()),
        (.., Some(changed)) => (
            format!("; its revision differs from the working one in {changed}"),
            "take that change back, or correct it".into(),
        ),
        _ if code == Some(0) => (
            ": its program ends without an error, where it has to keep running".into(),
            "make its command stay in the foreground, or run it as a Job".into(),
        ),
        _ if logged.trouble.is_some() => (", after an error in its log".into(), "correct what its log names".into()),
        _ => (meaning_of(code).into(), "correct the image, command or configuration that makes it fail".into()),
    };
    use Class::{BadSetting, PrivilegedPort, ReadOnlyFile, ServiceLink, WrongArchitecture};
    let is_certain =
        matches!(logged.class(), Some(BadSetting | ServiceLink | PrivilegedPort | ReadOnlyFile | WrongArchitecture));
    Reason { what: format!("{exits}{why}"), cure, is_certain, event: None, field: None }
}

/// The part of the pod's spec that accounts for a file which it cannot use, with the cure.
fn setting_behind(pod: Pod<'_>, container: Container<'_>, logged: &Logged<'_>) -> Option<(String, &'static str)> {
    let context = |field: &str| {
        container.spec.get("securityContext").text(field).or(pod.0.at("spec.securityContext").text(field))
    };
    match logged.class()? {
        Class::ReadOnlyFile if context("readOnlyRootFilesystem") == Some("true") => Some((
            ", and has readOnlyRootFilesystem set".into(),
            "mount an emptyDir where it writes, or turn off readOnlyRootFilesystem",
        )),
        Class::ForbiddenFile => {
            let group = context("fsGroup").map_or("no fsGroup".into(), |group| format!("fsGroup {group}"));
            Some((format!(", as runAsUser {} with {group}", context("runAsUser")?), logged.cure()?))
        }
        _ => None,
    }
}

/// The mount on which the file lies that the container cannot start or use, as a field and its value.
fn mount_behind<'a>(pod: Pod<'a>, container: Container<'a>, logged: Option<&Logged<'a>>) -> Option<(String, String)> {
    use Class::{ForbiddenFile, FullDisk, MissingFile, ReadOnlyFile};
    let (text, is_missing) = match start_error(pod, container) {
        Some(error) => (error, error.contains("no such file")),
        None => {
            let class = logged?
                .class()
                .filter(|class| matches!(class, MissingFile | ReadOnlyFile | ForbiddenFile | FullDisk))?;
            (logged?.lines().first()?.as_str(), class == MissingFile)
        }
    };
    Mount::under(pod, container, text).map(|mount| (mount.field(), mount.describe(is_missing)))
}

fn meaning_of(exit_code: Option<i64>) -> &'static str {
    match exit_code {
        Some(126) => ", which a shell gives for a command that is not executable",
        Some(127) => ", which a shell gives for a command that is not found",
        Some(132) => ", by SIGILL: its program needs another kind of processor",
        Some(134) => ", by SIGABRT",
        Some(137) => ", by SIGKILL",
        Some(139) => ", by a segmentation fault (SIGSEGV)",
        Some(143) => ", by SIGTERM",
        _ => "",
    }
}
