use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use objects::{Object, ObjectRef};

use crate::flux::kinds::{ALL_KINDS, SOURCES};
use crate::flux::ownership::release_of_chart;
use crate::flux::view::Flux;

pub(super) const RULE: Rule = Rule {
    id: "flux-source-missing",
    title: "A source of Flux does not exist",
    detects: "A Kustomization, HelmRelease, HelmChart or include that names a source which does not exist. A source of \
              that name in another namespace or of another kind is named. All that miss one source are one cause.",
    why: "Without a namespace in the reference, Flux looks for the source in the object's own.",
    repair: "Correct the reference, or declare the source.",
    subjects: Subjects::Unready(&ALL_KINDS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    let failure = flux.failure().filter(|_| flux.waits_for_source())?;
    let is_missing = |id: &ObjectRef| match cx.find(id) {
        Lookup::Unknown => failure.message().contains(&format!("\"{}\" not found", id.name)),
        lookup => lookup.is_absent(),
    };
    // Flux makes the HelmChart of a chart template itself, so no reference to that can be wrong.
    let missing = flux.inputs().into_iter().filter(|id| Some(id) != flux.own_chart().as_ref()).find(is_missing)?;
    let user = release_of_chart(cx, object).unwrap_or(object);
    let hint = super::lookalike(&missing, SOURCES.into_iter().flat_map(|kind| cx.all(kind)));
    Some(
        Finding::on(user, format!("{} needs {missing}, which does not exist{hint}", user.title()))
            .when(hint.is_empty(), Finding::may_settle)
            .since(flux.unready_since())
            .one_per(missing.to_string())
            .condition(object, failure)
            .change(format!("correct the kind, name or namespace of the source, or declare {missing}")),
    )
}
