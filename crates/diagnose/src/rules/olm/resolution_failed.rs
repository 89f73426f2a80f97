use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "resolution-failed",
    title: "OLM cannot resolve a namespace",
    detects: "`ResolutionFailed` with a message that no more specific rule knows. All Subscriptions of the \
              namespace are one cause.",
    why: "Nothing in the namespace installs or upgrades until it resolves.",
    repair: "Find the Subscription that the message names, and correct it.",
    subjects: Unready(&[SUBSCRIPTION]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let error = object.when("ResolutionFailed")?;
    let culprit = super::named_subscriptions(cx, object, error.message()).into_iter().next();
    Some(
        Finding::on(
            culprit.unwrap_or(object),
            format!("OLM cannot resolve namespace {}: {}", object.namespace(), error.explanation()),
        )
        .residual()
        .settling()
        .one_per(object.namespace())
        .condition(object, error)
        .change("correct the Subscription that the message names"),
    )
}
