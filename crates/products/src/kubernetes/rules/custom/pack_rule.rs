use analysis::health::State;
use analysis::packs::{Described, severity};
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, conventions};
use objects::Object;

pub(super) const RULE: Rule = Rule {
    id: "pack-rule",
    title: "A rule of a pack has fired",
    detects: "What a rule of a [pack](packs.md) found when the object was read. The cause has that rule's own id, \
              unless it comes from a snapshot whose pack is not loaded now.",
    why: "The pack's author knows the fault and its cure.",
    repair: "Follow the remedy. With `--pack`, `explain` shows the rule's own page.",
    subjects: Subjects::Every(&[]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let found = Described::of(object).finding()?;
    let health = cx.unready(object);
    // An object that is left to packs is unready because of this very finding, unless it is switched off or superseded.
    if cx.registry.leaves_to_convention(object.kind()) && health.is_none_or(|health| health.state == State::Suspended) {
        return None;
    }
    let pages = cx.registry.packs().map(|packs| packs.pages()).unwrap_or_default();
    let id = pages.iter().find(|page| page.id == found.str("id")).map_or(RULE.id, |page| page.id);
    let signs = conventions::signs::telling(object);
    let field = found.text("field").unwrap_or("rule");
    let failure = Described::of(object).verdict().filter(|verdict| verdict.str("state") == "failed");
    let is_lesser = failure.is_some_and(|failure| severity(failure) > severity(found));
    Some(
        Finding::on(object, found.str("summary"))
            .reported_as(id)
            .severity(severity(found))
            .when(found.flag("unlessWaiting"), Finding::unless_waiting)
            .when(health.is_none() || is_lesser, Finding::side_note)
            .stuck_unless_deploying(cx)
            .with(failure.and_then(|failure| failure.text("message")), |finding, why| {
                finding.evidence(object, "state", why)
            })
            .with(signs.iter().take(2), |finding, sign| finding.evidence(object, &sign.field, sign.text()))
            .when(signs.is_empty(), |finding| finding.evidence(object, field, format!("fails {}", found.str("id"))))
            .with(health.and_then(|_| cx.events(object).into_iter().next()), |finding, event| {
                finding.event(object, event)
            })
            .say(objects::text::capitalised(found.str("remedy"))),
    )
}
