use analysis::conventions::signs::{self, Sign};
use analysis::health::State;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::text::{names, nearest, pattern};
use objects::{Object, ObjectRef};

use crate::kubernetes::custom::{Reference, is_left_to_guesses};
use crate::kubernetes::kinds::SECRET;
use crate::kubernetes::secret_makers::makers_of_secret;

pub(super) const RULE: Rule = Rule {
    id: "reference-missing",
    title: "A custom resource names an object that does not exist",
    detects: "An unready custom resource whose spec names an object that is absent, if its own message says so or a \
              pack calls the object required. All that miss one object are one cause.",
    why: "Its operator waits for that object without limit.",
    repair: "Correct the name, kind or namespace, or create the object.",
    subjects: Subjects::Unready(&[]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if !is_left_to_guesses(cx, object) || cx.unready(object)?.state == State::Suspended {
        return None;
    }
    let signs = signs::telling(object);
    let absence = pattern!(r"(?i-u)not ?found|n[o']t exist|no such|missing|n[o']t find|unable to find");
    Reference::all_of(object).find_map(|reference| {
        let name = reference.name()?;
        let said = signs.iter().find(|sign| names(sign.message, name) && absence.is_match(sign.message));
        if said.is_none() && !reference.is_required() {
            return None;
        }
        let candidates = reference.candidates(cx);
        let is_absent = |id: &ObjectRef| {
            let is_on_its_way = id.as_kind() == SECRET && !makers_of_secret(cx, &id.namespace, name).is_empty();
            id.namespace != "*" && !is_on_its_way && cx.find(id).is_absent()
        };
        let wanted = candidates.first().filter(|_| candidates.iter().all(is_absent))?;
        Some(missing(cx, object, reference, wanted, said.or(signs.first())))
    })
}

fn missing<'a>(
    cx: &Context<'a>,
    object: &'a Object,
    reference: Reference<'a>,
    wanted: &ObjectRef,
    sign: Option<&Sign<'_>>,
) -> Finding<'a> {
    let hint = cx.remember(format!("{} {wanted}", wanted.group), || Lookalike(lookalike(cx, wanted)));
    let hint = hint.0.as_ref().map(|other| format!("; {other} does")).unwrap_or_default();
    let place = reference.field().unwrap_or("the reference");
    Finding::on(object, format!("{} needs {wanted}, which does not exist{hint}", object.title()))
        .stuck_unless_deploying(cx)
        .one_per(format!("{}/{}", wanted.as_kind(), wanted.path()))
        .when_shared("", format!(" need {wanted}, which does not exist{hint}"))
        .evidence(object, place, wanted.name.as_str())
        .with(sign, |finding, sign| finding.evidence(object, &sign.field, sign.text()))
        .change(format!("correct {place}, or add {wanted}"))
}

struct Lookalike(Option<ObjectRef>);

/// An object that could be meant: one of a like name, or of the same name in a like kind. Other namespaces are left
/// out, since a reader may have no right to see them.
fn lookalike(cx: &Context<'_>, wanted: &ObjectRef) -> Option<ObjectRef> {
    let beside = || cx.within(wanted.as_kind(), &wanted.namespace);
    let alike =
        nearest(&wanted.name, beside().map(Object::name)).and_then(|name| beside().find(|one| one.name() == name));
    let mut twins = cx.kinds().filter(|kind| {
        kind.group == wanted.group && (kind.name.ends_with(wanted.kind.as_str()) || wanted.kind.ends_with(kind.name))
    });
    let twin = twins.find_map(|kind| cx.get(kind, "", &wanted.name).or(cx.get(kind, &wanted.namespace, &wanted.name)));
    twin.or(alike).map(|other| other.id().clone())
}
