//! Chooses the few lines of a log that a person would, and says what they are about.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use objects::mask::{mask, mask_private_keys};
use objects::text::{mentions, pattern};
use objects::time::elapsed;
use serde::{Deserialize, Serialize};

use super::TAIL_LINES;
use super::addresses::{self, Address, Listener};
use super::class::{Class, Protocol};
use super::line::{self, Level, Line, Role};

/// How many messages may lie between an error and the end of a run that it explains. A fatal one may lie anywhere.
const MAX_MESSAGES_AFTER: usize = 25;
/// How many other messages may lie between two lines about one failure.
const MAX_GAP: usize = 3;
/// How many of a log's errors are looked at, counted from its end.
const MAX_ERRORS: usize = 60;
/// An error recurs once it has been seen this often.
const MIN_REPEATS: usize = 3;
const MAX_FRAMES: usize = 40;
const MAX_ADDRESSES: usize = 4;
const MAX_LISTENERS: usize = 8;

/// Words by which a line shows that its program carries on without what has failed.
const OPTIONAL: [&str; 19] = [
    "collector failed",
    "handshake error from",
    "optional",
    "continuing",
    "falling back",
    "fallback",
    "ignoring",
    "ignored",
    "skipping",
    "telemetry",
    "otel",
    "otlp",
    "jaeger",
    "zipkin",
    "tracing",
    "traces",
    "spans",
    "statsd",
    "metrics",
];

/// Words by which a line shows that it is only a result of the program's ending.
const SHUTTING_DOWN: [&str; 5] =
    ["shutdown in progress", "shutdown hook", "de-register", "deregister", "destroy method"];

const CLIENT_WORDS: [&str; 10] =
    ["returned", "respon", "replied", "upstream", "call", "connect", "://", "is forbidden", "request to", "database"];

/// This is stored in snapshot files: fields may be added, never changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Digest {
    /// The failure with which the log ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<Trouble>,
    /// The gravest failure that comes again and again, up to the end of the log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recurring: Option<Trouble>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub listeners: BTreeSet<Listener>,
    /// The last line, masked, for a log that shows no failure.
    #[serde(skip)]
    pub last_line: Option<String>,
}

/// A failure that a log tells of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Trouble {
    pub class: Option<Class>,
    pub level: Level,
    pub has_stack_trace: bool,
    /// Whether it is about a request that the program made, and not one that it turned down.
    pub is_from_client: bool,
    /// What the program could not reach, or was turned away by.
    pub addresses: Vec<Address>,
    pub protocol: Option<Protocol>,
    /// How often it was seen, and when first and last.
    pub count: usize,
    pub first_seen: Option<Timestamp>,
    pub last_seen: Option<Timestamp>,
    /// The lines that tell of it, masked. They are never stored.
    #[serde(skip)]
    pub lines: Vec<String>,
}

impl Trouble {
    /// Whether a recurring failure was last seen lately enough to be still going on.
    pub fn lasts_until(&self, now: Option<Timestamp>) -> bool {
        const MIN_PAUSE: Duration = Duration::from_secs(120);
        let (Some(first), Some(last), Some(now)) = (self.first_seen, self.last_seen, now) else { return true };
        let interval = elapsed(first, last) / u32::try_from(self.count).unwrap_or(u32::MAX).max(1);
        elapsed(last, now) <= MIN_PAUSE.max(interval.saturating_mul(3))
    }
}

/// A line that tells of a failure, with its place among the messages of the log.
#[derive(Clone, Copy)]
struct Complaint<'l> {
    line: &'l Line<'l>,
    place: usize,
    class: Option<Class>,
}

impl Complaint<'_> {
    /// The class, unless it says no more than that something else is at fault.
    fn plain_class(self) -> Option<Class> {
        self.class.filter(|&class| class != Class::UnavailablePeer)
    }

    /// The line without its secrets. Of a URL with a stray `@`, a program takes the end of the password for the host.
    fn masked(self) -> String {
        let line = mask(&self.line.text);
        match self.class {
            Some(Class::StrayAtSign) => pattern!(r#"[^\s"'@]+@"#).replace_all(&line, "…@").into_owned(),
            _ => line.into_owned(),
        }
    }

    fn is_exception(self) -> bool {
        matches!(self.line.role, Role::Exception | Role::Cause)
    }

    fn is_farewell(self) -> bool {
        let endings = pattern!(r"(?-u)\b(?:died|exit (?:code|status)|exited|exit normally|(?:check|see) the logs?)\b");
        let is_plain = self.class.is_none() && self.line.level < Level::Fatal && !self.is_exception();
        is_plain && endings.is_match(&self.line.lower_case)
    }

    fn is_optional(self) -> bool {
        mentions(&self.line.lower_case, &OPTIONAL)
    }
}

impl Digest {
    pub fn of(log: &str) -> Digest {
        let log = mask_private_keys(log);
        let mut tail: Vec<&str> = log.lines().rev().take(TAIL_LINES).collect();
        tail.reverse();
        let lines = line::parse_all(&tail);
        let messages: Vec<&Line<'_>> = lines.iter().filter(|line| line.role != Role::Frame).collect();
        let complaints = complaints(&messages);
        let is_mostly_traces = lines.len() >= TAIL_LINES / 4 && messages.len() * 4 <= lines.len();

        // A client library often shows only in the frames of a trace.
        let with_protocol = |mut trouble: Trouble| {
            if trouble.has_stack_trace && trouble.class.is_some_and(Class::names_a_peer) {
                let frames = lines.iter().rev().filter(|line| line.role == Role::Frame).take(MAX_FRAMES);
                trouble.protocol =
                    trouble.protocol.or_else(|| frames.into_iter().find_map(|line| Protocol::of(&line.lower_case)));
            }
            trouble
        };
        let ending = ending(&complaints, &messages).map(with_protocol);
        let calm = messages.iter().filter(|line| line.level == Level::Info);
        let listeners = calm.filter_map(|line| addresses::listener(&line.lower_case));
        Digest {
            last_line: messages.last().filter(|_| ending.is_none()).map(|line| mask(&line.text).into_owned()),
            ending,
            recurring: recurring(&complaints, &messages, if is_mostly_traces { 1 } else { MIN_REPEATS })
                .map(with_protocol),
            listeners: listeners.take(MAX_LISTENERS).collect(),
        }
    }
}

/// The last lines that tell of a failure, in their order.
fn complaints<'l>(messages: &[&'l Line<'l>]) -> Vec<Complaint<'l>> {
    let says_it_waits = |line: &Line<'_>| mentions(&line.lower_case, &["waiting for", "retrying", "not ready"]);
    let candidates = messages.iter().enumerate().filter(|(_, line)| {
        (line.level > Level::Info || says_it_waits(line)) && !mentions(&line.lower_case, &SHUTTING_DOWN)
    });
    let classified = candidates.map(|(place, &line)| Complaint { line, place, class: Class::of(&line.lower_case) });
    // A warning is noise unless it names a fault.
    let telling = classified.rev().filter(|one| one.line.level >= Level::Error || one.class.is_some());
    let mut complaints: Vec<Complaint<'l>> = telling.take(MAX_ERRORS).collect();
    // A launcher that only says that its program has ended would hide what that program said before.
    let substantial = complaints.iter().find(|one| !one.is_farewell() && one.line.level >= Level::Error).copied();
    if let Some(reason) = substantial.filter(|one| messages.len() - one.place <= MAX_MESSAGES_AFTER) {
        complaints.retain(|one| one.place <= reason.place || !one.is_farewell());
    }
    complaints.reverse();
    complaints
}

/// Whether a program has got over its trouble, going by a later line.
fn has_recovered(later: &[&Line<'_>]) -> bool {
    let signs = pattern!(
        r"(?-u)\b(?:(?:re)?connected|recovered|restored|established|listening|is ready|is up|succeeded|started)\b"
    );
    later.iter().any(|line| line.level == Level::Info && signs.is_match(&line.lower_case))
}

fn ending(complaints: &[Complaint<'_>], messages: &[&Line<'_>]) -> Option<Trouble> {
    let is_relevant = |one: &Complaint<'_>| {
        let later = messages.get(one.place + 1..).unwrap_or_default();
        let is_near_end = later.len() <= MAX_MESSAGES_AFTER || one.class == Some(Class::BadSetting);
        let is_survived = has_recovered(later) || (one.is_optional() && one.line.level < Level::Error);
        one.line.level == Level::Fatal || (is_near_end && !is_survived)
    };
    // Shutting down brings errors of its own, so the gravest line marks the end of the failure, and not the last.
    let gravity =
        |one: &Complaint<'_>| (one.line.level.min(Level::Error), one.is_exception() || one.line.level == Level::Fatal);
    let (last, _) =
        complaints.iter().enumerate().filter(|(_, one)| is_relevant(one)).max_by_key(|(_, one)| gravity(one))?;
    Some(describe(burst(complaints, last)))
}

/// The complaints that stand together with the one at this index.
fn burst<'c, 'l>(complaints: &'c [Complaint<'l>], index: usize) -> &'c [Complaint<'l>] {
    const MAX_LINES: usize = 12;
    const MAX_PAUSE: Duration = Duration::from_secs(15);
    let follows = |at: &usize| match complaints.get(at - 1..=*at) {
        Some([earlier, later]) => {
            let pause = earlier.line.time.zip(later.line.time).map(|(earlier, later)| elapsed(earlier, later));
            let is_soon = later.line.role == Role::Cause || pause.is_none_or(|pause| pause <= MAX_PAUSE);
            later.place - earlier.place <= MAX_GAP + 1 && is_soon
        }
        _ => false,
    };
    let before = (1..=index).rev().take_while(follows).take(MAX_LINES).count();
    let after = (index + 1..complaints.len()).take_while(follows).take(MAX_GAP).count();
    complaints.get(index - before..=index + after).unwrap_or_default()
}

/// The trouble that the lines of one failure tell of.
fn describe(burst: &[Complaint<'_>]) -> Trouble {
    let newest_first = || burst.iter().rev().copied();
    let last_exception = newest_first().find(|one| one.is_exception());
    let headline = last_exception.or_else(|| burst.iter().copied().max_by_key(|one| one.line.level));
    // A line of lesser weight explains the headline only if that does not speak for itself.
    let is_vague = headline.is_some_and(|one| one.class == Some(Class::UnavailablePeer));
    let may_explain = |one: &Complaint<'_>| {
        one.plain_class().is_some() && !one.is_optional() && (is_vague || one.line.level >= Level::Error)
    };
    let reason = headline.filter(|one| one.plain_class().is_some()).or_else(|| newest_first().find(may_explain));
    let class = reason.or(headline).and_then(|one| one.class);

    // The line before the headline often says what the program was about to do.
    let differs =
        |one: &Complaint<'_>| [headline, reason].iter().flatten().all(|chosen| chosen.line.text != one.line.text);
    let is_context = |one: &Complaint<'_>| one.line.level >= Level::Error && differs(one) && !one.is_optional();
    let context = newest_first().find(is_context);
    let mut chosen: Vec<Complaint<'_>> = [reason, headline, context].into_iter().flatten().collect();
    chosen.dedup_by_key(|one| one.place);
    let lines: Vec<String> = chosen.iter().map(|one| one.masked()).collect();

    let names_a_peer = class.is_some_and(Class::names_a_peer);
    let mut addresses: Vec<Address> = Vec::new();
    for address in
        lines.iter().filter(|_| names_a_peer).flat_map(|line| addresses::unreached(&line.to_ascii_lowercase()))
    {
        if addresses.len() < MAX_ADDRESSES && addresses.iter().all(|known| known.host != address.host) {
            addresses.push(address);
        }
    }
    let protocol = newest_first().filter(|_| names_a_peer).find_map(|one| Protocol::of(&one.line.lower_case));
    let is_from_client = protocol.is_some()
        || last_exception.is_some()
        || chosen.iter().any(|one| mentions(&one.line.lower_case, &CLIENT_WORDS));
    Trouble {
        class,
        is_from_client,
        level: burst.iter().map(|one| one.line.level).max().unwrap_or_default(),
        has_stack_trace: last_exception.is_some(),
        addresses,
        protocol,
        count: 1,
        first_seen: None,
        last_seen: headline.and_then(|one| one.line.time),
        lines,
    }
}

fn recurring(complaints: &[Complaint<'_>], messages: &[&Line<'_>], min_repeats: usize) -> Option<Trouble> {
    // An exception belongs to the message above it, which is the line that says whether the failure matters.
    let mut relevant: Vec<Complaint<'_>> = Vec::new();
    let mut is_optional = false;
    for (index, &one) in complaints.iter().enumerate() {
        let continues = one.is_exception()
            && index > 0
            && complaints.get(index - 1).is_some_and(|above| above.place + 1 == one.place);
        is_optional = one.is_optional() || (continues && is_optional);
        relevant.extend((!is_optional).then_some(one));
    }
    let group_of = |one: &Complaint<'_>| (one.class, one.is_exception());
    let mut groups: Vec<(Option<Class>, bool)> = Vec::new();
    for group in relevant.iter().map(group_of) {
        groups.extend((!groups.contains(&group)).then_some(group));
    }
    let trouble_of = |group: (Option<Class>, bool)| {
        let members: Vec<Complaint<'_>> = relevant.iter().copied().filter(|one| group_of(one) == group).collect();
        let (first, last) = (members.first()?, members.last()?);
        let later = messages.get(last.place + 1..).unwrap_or_default();
        let usual_gap = (last.place - first.place) / members.len();
        let goes_on = later.len() <= 3 * usual_gap + MAX_MESSAGES_AFTER && !has_recovered(later);
        if members.len() < min_repeats || !goes_on {
            return None;
        }
        let above = relevant.iter().copied().filter(|one| last.is_exception() && one.place < last.place).rev().take(2);
        let mut failure: Vec<Complaint<'_>> = above.take_while(|one| last.place - one.place <= 2).collect();
        failure.reverse();
        failure.push(*last);
        Some(Trouble {
            count: members.len(),
            first_seen: first.line.time,
            last_seen: last.line.time,
            ..describe(&failure)
        })
    };
    let weight = |trouble: &Trouble| {
        let is_plain = trouble.class.is_some_and(|class| class != Class::UnavailablePeer);
        (is_plain, trouble.level.min(Level::Error), trouble.has_stack_trace, trouble.count)
    };
    groups.into_iter().filter_map(trouble_of).max_by_key(weight)
}
