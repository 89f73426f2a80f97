//! Taking and giving up a hold, one move at a time. The record always knows of a change before the object does, so
//! a run may stop between any two moves.

use api::change::{Action, Hold, Holder, Step, Write};
use jiff::Timestamp;
use products::argocd::has_auto_sync;
use products::flux::is_applier;
use serde_json::{Value, json};

use super::{guarded, items};
use crate::reasons::{Refusal, Skip, Stale};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    Store(Hold),
    Forget,
    Write(Write),
    Done,
    /// The pause lasts, since these holders still need it.
    Kept(Vec<Holder>),
    Stale(Stale),
}

#[derive(Clone, Copy, Debug)]
pub struct State<'a> {
    pub live: Option<&'a Value>,
    pub hold: Option<&'a Hold>,
    /// Whether the server has just dropped `enabled: false`, as the CRDs before Argo CD 3.1 do.
    pub flag_was_dropped: bool,
    pub user: &'a str,
    pub now: Timestamp,
}

pub fn next(step: &Step, state: State<'_>) -> Move {
    let own = |holder: &Holder| Holder {
        by: if holder.by.is_empty() { state.user.into() } else { holder.by.clone() },
        ..holder.clone()
    };
    match &step.action {
        Action::Pause { holder, generated } => take(step, own(holder), generated.as_deref(), state),
        Action::Resume { holder, everyone, .. } => give_up(&own(holder), *everyone, state),
        _ => Move::Done,
    }
}

/// Whether the object is as a pause step leaves it.
pub fn is_in_force(step: &Step, live: &Value) -> bool {
    match &step.action {
        Action::Pause { generated: Some(app), .. } => {
            items(&live["spec"]["ignoreApplicationDifferences"]).contains(&exemption(app))
        }
        _ if is_applier(step.object.as_kind()) => live["spec"]["suspend"] == true,
        _ => !has_auto_sync(live),
    }
}

/// The name of the record that a pause or a resume works on.
pub fn record_name(step: &Step) -> Option<String> {
    let (Action::Pause { generated, .. } | Action::Resume { generated, .. }) = &step.action else { return None };
    Some(Hold::name_of(&step.object, generated.as_deref()))
}

/// Whether the server has dropped the field that a pause has just written. `stored` is its answer.
pub fn has_dropped_flag(stored: &Value) -> bool {
    has_auto_sync(stored)
}

/// The note for a resume that has written nothing, if that is because someone changed the app meanwhile.
pub fn note_on_unchanged(step: &Step, live: Option<&Value>) -> Option<Skip> {
    let is_on_app = matches!(step.action, Action::Resume { generated: None, .. }) && !is_applier(step.object.as_kind());
    (is_on_app && !has_auto_sync(live?)).then(|| Skip::ChangedWhilePaused(step.object.clone()))
}

/// Why a resume falls short: others hold the same pause of the very app that was to be resumed.
pub fn shortfall(step: &Step, remaining: &[Holder], own_hold_ended: bool) -> Option<Refusal> {
    let Action::Resume { holder, .. } = &step.action else { return None };
    let same = remaining.iter().filter(|other| other.app == holder.app);
    let holders: Vec<_> = same.map(|other| other.by.clone()).collect();
    let object = step.object.clone();
    (holder.height == 0 && !holders.is_empty()).then_some(Refusal::PausedByOthers { object, holders, own_hold_ended })
}

/// The note for a resume after which an app stays paused for the sake of other apps.
pub fn note_on_kept(step: &Step, remaining: &[Holder]) -> Option<Skip> {
    let Action::Resume { holder, generated: None, .. } = &step.action else { return None };
    let others = remaining.iter().filter(|other| other.app != holder.app);
    let apps: Vec<_> = others.map(|other| other.app.name.to_string()).collect();
    (!apps.is_empty()).then(|| Skip::StaysPausedFor { object: step.object.clone(), apps })
}

/// The entry by which a set leaves an app's sync policy alone. A pointer to `automated` itself would not do: the set
/// would find an empty `syncPolicy` on one side only.
fn exemption(app: &str) -> Value {
    json!({"name": app, "jsonPointers": ["/spec/syncPolicy"]})
}

fn set_automated(app: &Value, automated: &Value) -> Move {
    Move::Write(guarded(app, json!({"spec": {"syncPolicy": {"automated": automated}}})))
}

fn set_suspend(applier: &Value, suspend: &Value) -> Move {
    Move::Write(guarded(applier, json!({"spec": {"suspend": suspend}})))
}

fn take(step: &Step, holder: Holder, generated: Option<&str>, state: State<'_>) -> Move {
    let Some(live) = state.live else { return Move::Stale(Stale::Gone(step.object.clone())) };
    let uid = live["metadata"]["uid"].as_str().map(String::from);
    if step.uid.is_some() && step.uid != uid {
        return Move::Stale(Stale::Replaced(step.object.clone()));
    }
    let (is_active, is_of_flux) = (!is_in_force(step, live), is_applier(step.object.as_kind()));
    let setting = match generated {
        Some(_) => &live["spec"]["ignoreApplicationDifferences"],
        None if is_of_flux => &live["spec"]["suspend"],
        None => &live["spec"]["syncPolicy"]["automated"],
    };
    let Some(hold) = state.hold.filter(|hold| hold.uid == uid) else {
        let (object, generated, original) = (step.object.clone(), generated.map(String::from), setting.clone());
        let hold = Hold { object, uid, generated, original, removed: false, since: state.now, holders: vec![holder] };
        // What someone else has turned off is not refloat's to turn on again.
        return if is_active { Move::Store(hold) } else { Move::Done };
    };
    match generated {
        _ if !hold.holders.iter().any(|other| other.is(&holder)) => {
            Move::Store(Hold { holders: hold.holders.iter().cloned().chain([holder]).collect(), ..hold.clone() })
        }
        _ if !is_active => Move::Done,
        _ if hold.original != *setting => Move::Store(Hold { original: setting.clone(), ..hold.clone() }),
        Some(app) => {
            let all: Vec<_> = items(setting).iter().cloned().chain([exemption(app)]).collect();
            Move::Write(guarded(live, json!({"spec": {"ignoreApplicationDifferences": all}})))
        }
        None if is_of_flux => set_suspend(live, &json!(true)),
        None if hold.removed => set_automated(live, &Value::Null),
        None if state.flag_was_dropped => Move::Store(Hold { removed: true, ..hold.clone() }),
        None => set_automated(live, &json!({"enabled": false})),
    }
}

fn give_up(holder: &Holder, everyone: bool, state: State<'_>) -> Move {
    let Some(hold) = state.hold else { return Move::Done };
    let stays = |other: &&Holder| !(other.is(holder) || (everyone && other.app == holder.app));
    let others: Vec<Holder> = hold.holders.iter().filter(stays).cloned().collect();
    match others.len() {
        0 => {}
        count if count == hold.holders.len() => return Move::Kept(others),
        _ => return Move::Store(Hold { holders: others, ..hold.clone() }),
    }
    let Some(live) = state.live.filter(|live| live["metadata"]["uid"].as_str() == hold.uid.as_deref()) else {
        return Move::Forget;
    };
    let automated = &live["spec"]["syncPolicy"]["automated"];
    match &hold.generated {
        Some(app) => {
            let all = items(&live["spec"]["ignoreApplicationDifferences"]);
            let rest: Vec<_> = all.iter().filter(|entry| **entry != exemption(app)).collect();
            let restored = if rest.is_empty() && hold.original != json!([]) { Value::Null } else { json!(rest) };
            let write = guarded(live, json!({"spec": {"ignoreApplicationDifferences": restored}}));
            if rest.len() == all.len() { Move::Forget } else { Move::Write(write) }
        }
        None if is_applier(hold.object.as_kind()) && live["spec"]["suspend"] == true && hold.original != true => {
            set_suspend(live, &hold.original)
        }
        // Only the field that was changed is put back, and only if it is still as the pause left it.
        None if hold.removed && automated.is_null() && hold.original.is_object() => set_automated(live, &hold.original),
        None if !hold.removed && automated["enabled"] == false && hold.original["enabled"] != false => {
            set_automated(live, &json!({"enabled": hold.original["enabled"]}))
        }
        None => Move::Forget,
    }
}
