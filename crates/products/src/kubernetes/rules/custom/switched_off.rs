use analysis::health::State;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Severity;
use objects::Object;

pub(super) const RULE: Rule = Rule {
    id: "switched-off",
    title: "Something waits for an object that is switched off",
    detects: "A custom resource that is suspended, paused, stopped, hibernated or scaled to zero before it is ready, \
              if something that is failing waits for it.",
    why: "It stays so until someone switches it on, and so does all that needs it.",
    repair: "Ask whoever switched it off. Then switch it on, or make the other object do without it.",
    subjects: Subjects::Unready(&[]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let health = cx.unready(object).filter(|health| health.state == State::Suspended)?;
    if !cx.registry.leaves_to_convention(object.kind()) {
        return None;
    }
    Some(
        Finding::on(object, format!("{} is switched off on purpose ({})", object.title(), health.reason))
            .severity(Severity::Info)
            .unless_waiting()
            .only_if_blocking()
            .may_settle()
            .evidence(object, "state", &health.reason)
            .change("switch it on again, if whoever switched it off agrees"),
    )
}
