//! What a rule says about one object. The graph decides whether it is a cause, and how severe.

use api::change::Step;
use api::correction::{Correction, Edit};
use api::ownership::Route;
use api::report::{Evidence, Patch};
use api::{Risk, Severity};
use jiff::Timestamp;
use objects::text::brief;
use objects::{Condition, Object};

use crate::health::State;
use crate::{Context, ownership};

pub(crate) const MAX_EVIDENCE_CHARACTERS: usize = 480;
const MAX_SUMMARY_CHARACTERS: usize = 320;

/// How a finding counts against whatever else its object waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// The finding explains the object's state, and counts no matter what else the object waits for.
    Proven,
    /// The finding counts only if the object waits for nothing that is unready.
    UnlessWaiting,
    /// The finding always counts, but does not explain the object's state.
    SideNote,
}

/// What becomes of a fault if nobody acts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outlook {
    /// The fault will not clear with time.
    Permanent,
    /// The fault will not clear with time either, but it may have been made a moment ago. Within the grace period it is
    /// reported in full, and repaired only on request.
    Stuck,
    /// The object may still be on its way, so the fault is `info` within the grace period.
    MaySettle,
    /// The object does slow work and is seen to advance, so the fault is `info` however long that has taken.
    Advancing,
}

#[derive(Clone, Debug)]
pub(crate) enum Advice<'a> {
    Do {
        text: String,
        command: Option<String>,
    },
    /// A change to what is declared for an object. Its owner decides where that is made.
    Change {
        object: &'a Object,
        what: String,
    },
    /// Have the object, which deploys others, apply them again.
    Redeploy(&'a Object),
}

#[derive(Clone, Debug)]
pub struct Finding<'a> {
    /// The thing to act on, which need not be the object that the rule looked at.
    pub object: &'a Object,
    /// The id to report in place of that of the rule, which only carries the findings of a pack.
    pub(crate) id: Option<&'static str>,
    pub(crate) summary: String,
    pub(crate) severity: Severity,
    pub weight: Weight,
    pub(crate) outlook: Outlook,
    pub(crate) since: Option<Timestamp>,
    /// Findings of one rule with the same key become one cause. By default the key is the object.
    pub(crate) key: Option<String>,
    /// The words before and after a list of objects, which sum up the cause if several findings merge into it.
    pub(crate) shared_summary: Option<(String, String)>,
    pub(crate) is_symptom: bool,
    pub(crate) only_if_blocking: bool,
    pub(crate) is_error_if_blocking: bool,
    pub(crate) evidence: Vec<Evidence>,
    pub(crate) advice: Vec<Advice<'a>>,
    pub patches: Vec<Patch>,
    pub(crate) corrections: Vec<Correction>,
    /// What `fix` does, if the owners allow it.
    pub(crate) plan: Vec<Step>,
    pub(crate) route: Option<Route>,
    pub(crate) risk: Risk,
}

impl<'a> Finding<'a> {
    /// A proven error that will not clear by itself.
    pub fn on(object: &'a Object, summary: impl AsRef<str>) -> Self {
        Finding {
            object,
            id: None,
            summary: brief(summary.as_ref(), MAX_SUMMARY_CHARACTERS),
            severity: Severity::Error,
            weight: Weight::Proven,
            outlook: Outlook::Permanent,
            since: None,
            key: None,
            shared_summary: None,
            is_symptom: false,
            only_if_blocking: false,
            is_error_if_blocking: false,
            evidence: Vec::new(),
            advice: Vec::new(),
            patches: Vec::new(),
            corrections: Vec::new(),
            plan: Vec::new(),
            route: None,
            risk: Risk::Safe,
        }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Finding { severity, ..self }
    }

    pub fn reported_as(self, id: &'static str) -> Self {
        Finding { id: Some(id), ..self }
    }

    pub fn warning(self) -> Self {
        self.severity(Severity::Warning)
    }

    /// The finding counts only if its object waits for nothing that is unready. Otherwise that is the cause.
    pub fn unless_waiting(self) -> Self {
        Finding { weight: Weight::UnlessWaiting, ..self }
    }

    /// The finding always counts, but does not explain why its object is unready.
    pub fn side_note(self) -> Self {
        Finding { weight: Weight::SideNote, ..self }
    }

    /// The fault may clear by itself, so it is `info` during the grace period.
    pub fn may_settle(self) -> Self {
        Finding { outlook: Outlook::MaySettle, ..self }
    }

    /// The fault is known not to clear by itself, so it has no grace period. Nothing repairs it unasked until that
    /// would have run out.
    pub fn stuck(self) -> Self {
        Finding { outlook: Outlook::Stuck, ..self }
    }

    /// Like [`Finding::stuck`], for a fault that another object would cure by arriving. While whatever deploys the
    /// finding's object is still at work, the fault has the grace period.
    pub fn stuck_unless_deploying(self, cx: &Context<'a>) -> Self {
        let deployer = ownership::of(cx, self.object).owner.object.and_then(|deployer| cx.object(&deployer));
        let state =
            deployer.and_then(|deployer| cx.unready(deployer).or(cx.pending(deployer))).map(|health| health.state);
        if state == Some(State::Progressing) { self.may_settle() } else { self.stuck() }
    }

    /// The object's work is seen to advance, so the finding is `info` however long it has taken.
    pub fn advancing(self) -> Self {
        Finding { outlook: Outlook::Advancing, ..self }
    }

    pub fn since(self, since: Option<Timestamp>) -> Self {
        Finding { since, ..self }
    }

    /// Findings of one rule with the same key merge into one cause.
    pub fn one_per(self, key: impl Into<String>) -> Self {
        Finding { key: Some(key.into()), ..self }
    }

    /// The state is normal, so the finding counts only if it holds something else up.
    pub fn only_if_blocking(self) -> Self {
        Finding { only_if_blocking: true, ..self }
    }

    /// The summary for a cause that is found on several objects. They are listed between `before` and `after`.
    pub fn when_shared(self, before: impl Into<String>, after: impl Into<String>) -> Self {
        Finding { shared_summary: Some((before.into(), after.into())), ..self }
    }

    /// The finding tells what is wrong and not why, so it ranks below those that do.
    pub fn symptom(self) -> Self {
        Finding { is_symptom: true, ..self }
    }

    /// The state is of little weight in itself, but an error once it holds something up.
    pub fn error_if_blocking(self) -> Self {
        Finding { is_error_if_blocking: true, ..self }
    }

    /// Applies `step` if the condition holds.
    pub fn when(self, condition: bool, step: impl FnOnce(Self) -> Self) -> Self {
        if condition { step(self) } else { self }
    }

    /// Applies `step` to each item, such as the content of an `Option`.
    pub fn with<T>(self, items: impl IntoIterator<Item = T>, step: impl FnMut(Self, T) -> Self) -> Self {
        items.into_iter().fold(self, step)
    }

    /// Adds evidence, unless it is empty.
    pub fn evidence(mut self, object: &Object, field: impl Into<String>, value: impl AsRef<str>) -> Self {
        let value = brief(value.as_ref(), MAX_EVIDENCE_CHARACTERS);
        if !value.is_empty() {
            self.evidence.push(Evidence { object: object.id().clone(), field: field.into(), value, file: None });
        }
        self
    }

    /// Adds lines of a pod's log as evidence. They must not be quoted anywhere else in a finding, since only evidence
    /// is withheld from those who may not read the log, and from all that is stored.
    pub fn log<T: AsRef<str>>(self, pod: &Object, lines: impl IntoIterator<Item = T>) -> Self {
        self.with(lines, |finding, line| finding.evidence(pod, Evidence::LOG, line))
    }

    /// Adds the value of one of the object's fields as evidence.
    pub fn field(self, object: &Object, path: &str) -> Self {
        self.evidence(object, path, object.at(path).to_string())
    }

    pub fn condition(self, object: &Object, condition: Condition<'_>) -> Self {
        let parts = [condition.status(), condition.reason(), condition.message()];
        let value = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
        self.evidence(object, format!("status.conditions[{}]", condition.name()), value)
    }

    pub fn event(self, about: &Object, event: &Object) -> Self {
        self.evidence(about, format!("events[{}]", event.str("reason")), event.str("message"))
    }

    fn advise(mut self, advice: Advice<'a>) -> Self {
        self.advice.push(advice);
        self
    }

    /// Adds a step for a person.
    pub fn say(self, text: impl Into<String>) -> Self {
        self.advise(Advice::Do { text: text.into(), command: None })
    }

    /// Adds a step for a person, with its command.
    pub fn run(self, text: impl Into<String>, command: String) -> Self {
        self.advise(Advice::Do { text: text.into(), command: Some(command) })
    }

    /// Advises a change to the object. `what` starts in lower case, since "In Git, " or the like goes before it.
    pub fn change(self, what: impl Into<String>) -> Self {
        let object = self.object;
        self.change_of(object, what)
    }

    pub fn change_of(self, object: &'a Object, what: impl Into<String>) -> Self {
        self.advise(Advice::Change { object, what: what.into() })
    }

    /// Advises to have an object that deploys others apply them again.
    pub fn redeploy(self, deployer: &'a Object) -> Self {
        self.advise(Advice::Redeploy(deployer))
    }

    /// Adds manifests for Git.
    pub fn patch(mut self, patches: impl IntoIterator<Item = Patch>) -> Self {
        self.patches.extend(patches);
        self
    }

    /// States the edit that `fix --branch` makes to what Git declares for the object.
    pub fn correct(self, edit: Edit) -> Self {
        let object = self.object;
        self.correct_in(object, edit)
    }

    pub fn correct_in(mut self, object: &Object, edit: Edit) -> Self {
        self.corrections.push(Correction { object: object.id().clone(), edit });
        self
    }

    /// Adds the steps that `fix` takes, if the guard allows them.
    pub fn automate(mut self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.plan.extend(steps);
        self
    }

    /// Sets who makes the repair. By default that is the owner if there is a change to make, and else a person.
    pub fn by(self, route: Route, risk: Risk) -> Self {
        Finding { route: Some(route), risk, ..self }
    }

    pub fn risk(self, risk: Risk) -> Self {
        Finding { risk, ..self }
    }
}
