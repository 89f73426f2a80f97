//! One line of a log: its time, its level, and its part in a stack trace.

use std::borrow::Cow;

use jiff::Timestamp;
use objects::text::{mentions, pattern};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Longer lines are cut off. Whatever a program has to say about a fault comes well before.
const MAX_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[default]
    Info,
    Warning,
    Error,
    Fatal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Message,
    /// The line names an exception or a panic.
    Exception,
    /// The line names the exception that caused the one above it.
    Cause,
    /// A line of a stack trace that only tells where the program was, or an empty line.
    Frame,
}

#[derive(Debug)]
pub(super) struct Line<'t> {
    pub(super) time: Option<Timestamp>,
    /// What a person would read. Of a structured line, that is the message and the error.
    pub(super) text: Cow<'t, str>,
    pub(super) lower_case: String,
    pub(super) level: Level,
    pub(super) role: Role,
}

pub(super) fn parse_all<'t>(raw_lines: &[&'t str]) -> Vec<Line<'t>> {
    let mut lines: Vec<Line<'t>> = raw_lines.iter().map(|raw| parse(raw)).collect();
    let (mut is_under_frame, mut is_under_heading) = (false, false);
    for line in &mut lines {
        // Python prints a line of source under each frame, which may look like anything.
        if is_under_frame && line.role == Role::Message {
            (line.role, line.level) = (Role::Frame, Level::Info);
        }
        // Rust prints the message of a panic, and the cause of an error, on a line of its own.
        if is_under_heading && line.role != Role::Frame {
            (line.role, line.level) = (Role::Cause, Level::Error);
        }
        is_under_frame = line.text.starts_with("File \"");
        is_under_heading = line.text == "Caused by:" || (line.text.contains("panicked at") && line.text.ends_with(':'));
        if line.text == "Caused by:" {
            (line.role, line.level) = (Role::Frame, Level::Info);
        }
    }
    lines
}

fn parse(raw: &str) -> Line<'_> {
    // The kubelet puts the time in front of each line, if it is asked to.
    let stamped = raw.split_once(' ').or(Some((raw, ""))).filter(|(first, _)| first.len() >= 20);
    let (time, rest) = match stamped.and_then(|(first, rest)| Some((first.parse().ok()?, rest))) {
        Some((time, rest)) => (Some(time), rest),
        None => (None, raw),
    };
    let (text, level) = match structured(rest.trim()) {
        Some((text, level)) => (Cow::Owned(text), level),
        None => (without_colours(cut_off(rest.trim())), None),
    };
    let (role, lower_case) = (role_of(&text), text.to_ascii_lowercase());
    let level = match role {
        Role::Frame => Level::Info,
        Role::Exception | Role::Cause => level.or_else(|| stated_level(&text)).unwrap_or(Level::Error),
        Role::Message => level.or_else(|| stated_level(&text)).unwrap_or_else(|| guessed_level(&lower_case)),
    };
    Line { time, text, lower_case, level, role }
}

fn cut_off(text: &str) -> &str {
    text.get(..text.floor_char_boundary(MAX_BYTES)).unwrap_or(text)
}

fn without_colours(text: &str) -> Cow<'_, str> {
    if text.contains('\x1b') { pattern!(r"\x1b\[[0-9;]*m").replace_all(text, "") } else { text.into() }
}

/// The message and error of a line of JSON, and its level.
fn structured(line: &str) -> Option<(String, Option<Level>)> {
    let record: Value = Some(line).filter(|line| line.starts_with('{')).and_then(|line| line.parse().ok())?;
    let first = |places: &[&str]| places.iter().find_map(|place| record.pointer(place)?.as_str());
    let message = first(&["/msg", "/message", "/event", "/Message", "/@m", "/log"]);
    let error = first(&["/error", "/err", "/error/message", "/err/message", "/error.message", "/attr/error", "/cause"]);
    let trace = first(&["/exception", "/stack_trace", "/exc_info", "/Exception", "/@x", "/error/stack_trace"]);
    let innermost = trace.and_then(|trace| {
        trace.lines().map(str::trim).rfind(|line| matches!(role_of(line), Role::Exception | Role::Cause))
    });
    let parts: Vec<&str> = [message, error, innermost].into_iter().flatten().filter(|part| !part.is_empty()).collect();
    let named = first(&["/level", "/severity", "/lvl", "/levelname", "/log.level", "/LogLevel", "/@l", "/s"]);
    // pino and bunyan count their levels in tens.
    let counted = record.get("level").and_then(Value::as_u64).map(|level| match level {
        60.. => Level::Fatal,
        50.. => Level::Error,
        40.. => Level::Warning,
        _ => Level::Info,
    });
    // A program that says it listens often gives the address in a field of its own.
    let address =
        first(&["/addr", "/address"]).map(String::from).or(record.get("port").map(|port| format!("port {port}")));
    let parts: Vec<&str> = parts.iter().copied().chain(address.as_deref().filter(|_| !parts.is_empty())).collect();
    let text = if parts.is_empty() { line.to_owned() } else { parts.join(": ") };
    Some((cut_off(&text).to_owned(), named.map(level_named).or(counted)))
}

fn level_named(name: &str) -> Level {
    match name.to_ascii_lowercase().as_str() {
        "f" | "ftl" | "fatal" | "panic" | "crit" | "critical" | "emerg" | "alert" => Level::Fatal,
        "e" | "err" | "error" | "severe" | "fail" => Level::Error,
        "w" | "wrn" | "warn" | "warning" => Level::Warning,
        _ => Level::Info,
    }
}

/// The level that the start of a line states, in one of the forms that logging libraries use.
fn stated_level(text: &str) -> Option<Level> {
    const HEAD_BYTES: usize = 100;
    let forms = pattern!(concat!(
        r"(?-u)^([IWEF])[0-9]{4} ",
        r#"|\b(?:level|lvl|severity)="?([A-Za-z]+)"#,
        r"|\b(TRACE|DEBUG|DBG|INFO|INF|NOTICE|LOG|WARN|WARNING|WRN|ERROR|ERR|SEVERE|FATAL|FTL|CRITICAL|PANIC)\b",
        r"|[\[\t]((?i:trace|debug|info|notice|note|warn|warning|error|crit|alert|emerg|fatal))[\]\t]",
        r"|(?:^|# )((?i:debug|info|warn|warning|fail|crit|fatal|panic))(?::| error)",
    ));
    let found = forms.captures(text.get(..text.floor_char_boundary(HEAD_BYTES))?)?;
    found.iter().skip(1).flatten().next().map(|name| level_named(name.as_str()))
}

/// The level of a line in lower case that states none, as the messages of shells and small tools do not.
fn guessed_level(line: &str) -> Level {
    let complaints = pattern!(concat!(
        r"(?-u)\b(?:errors?|exception|fail(?:s|ed|ure)?|cannot|can't|could not|couldn't|unable|denied|refused|invalid|",
        r"not found|no such|missing|must be|unknown|unrecognized|timed out|timeout|required|not set|bad|illegal|",
        r"unauthorized|forbidden|nxdomain|unavailable|unreachable|in use|not permitted|not defined|does not exist|",
        r"read-only|readonly|too many|no space|expired|giving up|aborting|segmentation fault|wrongpass|noauth|",
        r"no route|not reachable|no response|unsupported|mismatch|out of memory|exceeded|rejected)\b",
    ));
    let denials = pattern!(concat!(
        r"(?-u)\b(?:0|no|without) (?:errors?|fail)|\b(?:err(?:ors?)?|fail[a-z]*)(?: count)?[:= ]+(?:0|<?nil|null|none|false)\b",
        r"|timeout[:= ]+[0-9]|[a-z]-error\b|\berror-[a-z]",
    ));
    match () {
        // A line of an access log quotes whatever a client has asked for.
        () if line.contains(" http/1.1\" ") || line.contains(" http/1.0\" ") || line.contains(" http/2.0\" ") => {
            Level::Info
        }
        () if mentions(line, &["warning:", "deprecat"]) => Level::Warning,
        () if complaints.is_match(&denials.replace_all(line, "")) => Level::Error,
        () => Level::Info,
    }
}

fn role_of(text: &str) -> Role {
    let frames = pattern!(concat!(
        r#"(?-u)^(?:$|at [!-~]+[ (]|at [!-~]+$|File "|\.\.\. [0-9]+ (?:more|common)|--- End of|Traceback \(most|"#,
        r"During handling of|The above exception|goroutine [0-9]+ |created by |/[!-~]+\.go:[0-9]+|[~^ ]+$|[{}\]],?$|",
        r"[a-z][!-~]*\.[!-~]+\([ -~]*\)$|Node\.js v|#[0-9]+ [/{\[]|throw |raise |Emitted 'error' event|exit status [0-9]+$|node:[a-z/_]+:[0-9]+$|",
        r"(?:errno|code|syscall|address|port|hostname|path): [!-~]+$|\*+$)",
    ));
    let exceptions = pattern!(concat!(
        r#"(?-u)^(?:panic: |thread '[ -~]+panicked|Exception in thread "|Unhandled exception\. |"#,
        r"[A-Za-z0-9_.$]*(?:Error|Exception|\.gaierror|\.error|\.errors\.[A-Za-z]+)(?: [\[(][0-9A-Za-z_]+[\])])?(?::|$))",
    ));
    match () {
        () if frames.is_match(text) => Role::Frame,
        () if ["Caused by:", "---> ", "[cause]: "].iter().any(|start| text.starts_with(start)) => Role::Cause,
        () if exceptions.is_match(text) => Role::Exception,
        () => Role::Message,
    }
}
