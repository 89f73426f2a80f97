//! Weighs the signs in a status into one health.

use std::time::Duration;

use api::Severity;
use jiff::Timestamp;
use objects::Object;
use objects::time::elapsed;

use super::columns;
use crate::conventions::signs::{self, Reach, Sign};
use crate::conventions::words::Tone;
use crate::inventory::Inventory;
use crate::state::{Health, State};

/// How long an operator may say that it is at work. A cloud's database takes about that long to make.
const PATIENCE: Duration = Duration::from_secs(30 * 60);

/// Pairs of a count of what is ready, and the field that says how many are wanted.
const COUNTS: [(&str, &str); 4] = [
    ("status.readyReplicas", "status.replicas"),
    ("status.availableReplicas", "status.replicas"),
    ("status.readyInstances", "status.instances"),
    ("status.availableInstances", "status.instances"),
];

/// Judges an object by the habits that most controllers share.
pub fn by_convention(inventory: &Inventory<'_>, object: &Object) -> Health {
    let signs = signs::of(object);
    let health = match deciding(&signs) {
        Some(sign) if sign.tone != Tone::Good => of_sign(inventory, object, sign),
        Some(sign) if sign.reach < Reach::Aspect => Health::ready(),
        good => by_counts(inventory, object)
            .or_else(|| columns::amiss(inventory, object).map(|sign| of_sign(inventory, object, &sign)))
            .unwrap_or_else(|| if good.is_some() { Health::ready() } else { Health::unknown() }),
    };
    if health.is_unready || health.state == State::Suspended || !object.is_unobserved() {
        return health;
    }
    // Without a status subresource, each write of the status is a new generation, so the status is always one behind.
    let changed = object.time("refloat.writes.spec").filter(|_| object.has("refloat.writes.manager"));
    match changed {
        Some(_) => on_its_way(inventory, "latest change not observed", changed, None),
        None => Health::progressing(Severity::Info, "latest change not observed", None),
    }
}

/// The sign that speaks for the object.
fn deciding<'s, 'a>(signs: &'s [Sign<'a>]) -> Option<&'s Sign<'a>> {
    let gravest = |applies: &dyn Fn(&Sign<'a>) -> bool| {
        signs.iter().filter(|sign| applies(sign)).min_by_key(|sign| (sign.tone, sign.reach))
    };
    let leading = signs.iter().filter(|sign| sign.reach < Reach::Aspect).min_by_key(|sign| (sign.reach, sign.tone));
    let is_pause = |sign: &Sign<'a>| sign.reach < Reach::Aspect || (sign.is_condition() && !sign.label.contains('='));
    let pause = gravest(&|sign| sign.tone == Tone::Off && is_pause(sign));
    let Some(leading) = leading else { return pause.or_else(|| deciding_among_details(signs)) };
    let objection = match leading.tone {
        // A phase often stays at `Running` whatever happens, so any failed condition counts against it.
        Tone::Good => gravest(&|sign| {
            sign.is_emphatic || (leading.reach == Reach::State && sign.is_condition() && sign.tone == Tone::Bad)
        }),
        Tone::Busy => gravest(&|sign| sign.tone == Tone::Bad && sign.reach <= Reach::Aspect),
        _ => None,
    };
    pause.or(objection).or(Some(leading))
}

/// The sign that speaks for an object whose status sums nothing up.
fn deciding_among_details<'s, 'a>(signs: &'s [Sign<'a>]) -> Option<&'s Sign<'a>> {
    let counts = |sign: &&Sign<'a>| match sign.tone {
        Tone::Off => false,
        Tone::Busy => sign.reach == Reach::Aspect,
        _ => true,
    };
    let gravest = signs.iter().filter(counts).min_by_key(|sign| (sign.tone, sign.reach))?;
    // What has finished well has no ready parts any more.
    let end = signs
        .iter()
        .find(|sign| sign.is_condition() && ["Finished", "Complete", "Completed"].contains(&sign.label.as_str()));
    if let Some(end) = end.filter(|end| end.tone == Tone::Good && gravest.tone != Tone::Bad) {
        return Some(end);
    }
    // The parts of what is suspended are missing or down, and nobody complains of that.
    let suspension = signs.iter().find(|sign| ["suspended", "paused"].contains(&sign.label.to_lowercase().as_str()));
    Some(suspension.filter(|_| gravest.tone != Tone::Good && gravest.message.is_empty()).unwrap_or(gravest))
}

fn of_sign(inventory: &Inventory<'_>, object: &Object, sign: &Sign<'_>) -> Health {
    let since = sign.since.or(object.time("refloat.writes.status"));
    match sign.tone {
        Tone::Good => Health::ready(),
        Tone::Off if !sign.reason.is_empty() && sign.label.contains('=') => Health::held(sign.reason, since),
        Tone::Off => switched_off(object, &sign.label),
        Tone::Busy => on_its_way(inventory, &sign.label, since.or(object.created()), None),
        // By the convention of kstatus, a stalled controller has given up.
        Tone::Bad if object.when("Stalled").is_some() => Health::failed(Severity::Error, &sign.label, since),
        // A fault far down in a status may be of no weight, and is too little to keep a rollout waiting for ever.
        Tone::Bad | Tone::Lacking => {
            Health { holds_rollout: sign.reach != Reach::Part, ..Health::failed(Severity::Warning, &sign.label, since) }
        }
    }
}

/// The health of an object that is switched off on purpose. Unless it is ready all the same, it holds up whatever needs
/// it.
pub(crate) fn switched_off(object: &Object, reason: &str) -> Health {
    let leading = signs::of(object).into_iter().filter(|sign| sign.reach < Reach::Aspect).min_by_key(|sign| sign.reach);
    match leading {
        Some(sign) if sign.tone == Tone::Good => Health::suspended(reason),
        other => Health::held(reason, other.and_then(|sign| sign.since)),
    }
}

/// The health of an object whose operator says that it is at work. That is no alarm until it has lasted too long.
pub(crate) fn on_its_way(
    inventory: &Inventory<'_>,
    reason: &str,
    since: Option<Timestamp>,
    patience: Option<Duration>,
) -> Health {
    let age = since.zip(inventory.now()).map(|(since, now)| elapsed(since, now));
    let is_overdue = age.is_some_and(|age| age > patience.unwrap_or(PATIENCE));
    let impact = if is_overdue { Severity::Warning } else { Severity::Info };
    Health { holds_rollout: true, ..Health::progressing(impact, reason, since) }
}

fn by_counts(inventory: &Inventory<'_>, object: &Object) -> Option<Health> {
    let (ready, wanted) = COUNTS.iter().find_map(|(ready, wanted)| {
        Some((object.int(ready)?, object.int("refloat.spec.replicas").or(object.int(wanted))?))
    })?;
    let since = object.time("refloat.writes.status").or(object.created());
    let health = on_its_way(inventory, &format!("{ready} of {wanted} ready"), since, None);
    Some(if ready < wanted { health } else { Health::ready() })
}
