use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use objects::{Object, ObjectRef};

use crate::flux::applied::appliers;
use crate::flux::kinds::APPLIERS;
use crate::flux::view::Flux;

pub(super) const RULE: Rule = Rule {
    id: "flux-dependency-missing",
    title: "`dependsOn` names something that does not exist",
    detects: "A Kustomization or HelmRelease that waits for a dependency which does not exist. An object of that name \
              in another namespace or of the other kind is named. All that miss one dependency are one cause.",
    why: "Flux waits for ever. A Kustomization can depend only on Kustomizations, and a HelmRelease only on \
          HelmReleases. Without a namespace, the dependency is looked for in the object's own.",
    repair: "Correct the entry. To wait for a HelmRelease, depend on the Kustomization that declares it, and give that \
             `wait: true` or a health check.",
    subjects: Subjects::Unready(&APPLIERS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    let failure = flux.failure().filter(|_| flux.waits_for_dependency())?;
    // Where the dependency's namespace was not read, Flux's own word has to do.
    let is_missing = |id: &ObjectRef| match cx.find(id) {
        Lookup::Unknown => {
            failure.message().contains(&format!("'{}'", id.path())) && failure.message().contains("not found")
        }
        lookup => lookup.is_absent(),
    };
    let missing = flux.dependencies().find(is_missing)?;
    let others = appliers(cx).filter(|other| other.id() != object.id());
    let of_other_kind = others.clone().find(|other| other.id().path() == missing.path());
    let of_same_kind = others.clone().find(|other| other.name() == missing.name && other.kind() == object.kind());
    let kind = object.kind().name;
    let (hint, cure) = match of_other_kind.filter(|_| of_same_kind.is_none()) {
        Some(other) => (
            format!("; that is a {}, and a {kind} can depend only on a {kind}", other.kind().name),
            format!("name a {kind} in spec.dependsOn in place of {other}"),
        ),
        None => (
            super::lookalike(&missing, others.filter(|other| other.kind() == object.kind())),
            format!("correct the name or the namespace of {} in spec.dependsOn, or declare that {kind}", missing.name),
        ),
    };
    let summary = format!("{} depends on {missing}, which does not exist{hint}", object.title());
    Some(
        super::failed(flux, failure, summary)
            // The parent that declares both may not have got to the dependency yet.
            .when(hint.is_empty(), Finding::may_settle)
            .one_per(missing.to_string())
            .field(object, "spec.dependsOn")
            .change(cure),
    )
}
