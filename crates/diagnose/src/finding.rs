//! What a rule says about one object. The graph decides whether it is a cause, and how severe.

use jiff::Timestamp;
use model::change::Step;
use model::report::{Evidence, Patch, Risk, Route};
use model::text::brief;
use model::views::App;
use model::{Condition, Object, Severity};

const MAX_EVIDENCE_CHARACTERS: usize = 480;
const MAX_SUMMARY_CHARACTERS: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It explains the object's state, and counts whatever else the object waits for.
    Proven,
    /// It counts only if the object waits for nothing that is unready.
    Residual,
    /// It counts, and explains nothing else about the object.
    Aside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Time will not change it.
    Final,
    /// It may still be on its way, and is `info` within the grace period.
    Settling,
    /// Slow work that is seen to advance: `info` however long it has taken.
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
    /// End the app's operation if it has one, and start a full sync.
    Resync(App<'a>),
}

#[derive(Clone, Debug)]
pub(crate) struct Finding<'a> {
    /// The thing to act on, which need not be the object that the rule looked at.
    pub(crate) object: &'a Object,
    pub(crate) summary: String,
    pub(crate) severity: Severity,
    pub(crate) standing: Standing,
    pub(crate) pace: Pace,
    pub(crate) since: Option<Timestamp>,
    /// Findings of one rule with one key are one cause. Without it the key is the object.
    pub(crate) key: Option<String>,
    pub(crate) needs_a_victim: bool,
    pub(crate) evidence: Vec<Evidence>,
    pub(crate) advice: Vec<Advice<'a>>,
    pub(crate) patches: Vec<Patch>,
    /// What `fix` does, if the owners allow it.
    pub(crate) plan: Vec<Step>,
    pub(crate) route: Option<Route>,
    pub(crate) risk: Risk,
}

impl<'a> Finding<'a> {
    /// A proven error that will not clear by itself.
    pub(crate) fn on(object: &'a Object, summary: impl AsRef<str>) -> Self {
        Finding {
            object,
            summary: brief(summary.as_ref(), MAX_SUMMARY_CHARACTERS),
            severity: Severity::Error,
            standing: Standing::Proven,
            pace: Pace::Final,
            since: None,
            key: None,
            needs_a_victim: false,
            evidence: Vec::new(),
            advice: Vec::new(),
            patches: Vec::new(),
            plan: Vec::new(),
            route: None,
            risk: Risk::Safe,
        }
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        Finding { severity, ..self }
    }

    pub(crate) fn warning(self) -> Self {
        self.severity(Severity::Warning)
    }

    pub(crate) fn residual(self) -> Self {
        Finding { standing: Standing::Residual, ..self }
    }

    pub(crate) fn aside(self) -> Self {
        Finding { standing: Standing::Aside, ..self }
    }

    pub(crate) fn settling(self) -> Self {
        Finding { pace: Pace::Settling, ..self }
    }

    pub(crate) fn advancing(self) -> Self {
        Finding { pace: Pace::Advancing, ..self }
    }

    pub(crate) fn since(self, since: Option<Timestamp>) -> Self {
        Finding { since, ..self }
    }

    pub(crate) fn one_per(self, key: impl Into<String>) -> Self {
        Finding { key: Some(key.into()), ..self }
    }

    /// For a state that is normal unless something else is held up by it.
    pub(crate) fn only_if_blocking(self) -> Self {
        Finding { needs_a_victim: true, ..self }
    }

    /// Applies `step` if the condition holds.
    pub(crate) fn when(self, condition: bool, step: impl FnOnce(Self) -> Self) -> Self {
        if condition { step(self) } else { self }
    }

    /// Applies `step` to each item, such as the content of an `Option`.
    pub(crate) fn with<T>(self, items: impl IntoIterator<Item = T>, step: impl FnMut(Self, T) -> Self) -> Self {
        items.into_iter().fold(self, step)
    }

    /// Adds evidence, unless it is empty.
    pub(crate) fn evidence(mut self, object: &Object, field: impl Into<String>, value: impl AsRef<str>) -> Self {
        let value = brief(value.as_ref(), MAX_EVIDENCE_CHARACTERS);
        if !value.is_empty() {
            self.evidence.push(Evidence { object: object.id().clone(), field: field.into(), value });
        }
        self
    }

    pub(crate) fn field(self, object: &Object, path: &str) -> Self {
        self.evidence(object, path, object.at(path).to_string())
    }

    pub(crate) fn condition(self, object: &Object, condition: Condition<'_>) -> Self {
        let parts = [condition.status(), condition.reason(), condition.message()];
        let value = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
        self.evidence(object, format!("status.conditions[{}]", condition.name()), value)
    }

    pub(crate) fn event(self, about: &Object, event: &Object) -> Self {
        self.evidence(about, format!("events[{}]", event.str("reason")), event.str("message"))
    }

    fn advise(mut self, advice: Advice<'a>) -> Self {
        self.advice.push(advice);
        self
    }

    pub(crate) fn say(self, text: impl Into<String>) -> Self {
        self.advise(Advice::Do { text: text.into(), command: None })
    }

    pub(crate) fn run(self, text: impl Into<String>, command: String) -> Self {
        self.advise(Advice::Do { text: text.into(), command: Some(command) })
    }

    /// `what` starts in lower case: "In Git, " or the like goes before it.
    pub(crate) fn change(self, what: impl Into<String>) -> Self {
        let object = self.object;
        self.change_of(object, what)
    }

    pub(crate) fn change_of(self, object: &'a Object, what: impl Into<String>) -> Self {
        self.advise(Advice::Change { object, what: what.into() })
    }

    pub(crate) fn resync(self, app: App<'a>) -> Self {
        self.advise(Advice::Resync(app))
    }

    pub(crate) fn patch(mut self, patches: impl IntoIterator<Item = Patch>) -> Self {
        self.patches.extend(patches);
        self
    }

    pub(crate) fn automate(mut self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.plan.extend(steps);
        self
    }

    /// Without this the route is the owner's if there is a change to make, else a person.
    pub(crate) fn by(self, route: Route, risk: Risk) -> Self {
        Finding { route: Some(route), risk, ..self }
    }

    pub(crate) fn risk(self, risk: Risk) -> Self {
        Finding { risk, ..self }
    }
}
