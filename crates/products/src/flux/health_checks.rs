//! The CEL health checks that a Kustomization or a HelmRelease has for the objects that it applies.

use analysis::health::{Heeds, Say};
use analysis::health_checks::{Check, DeclaresChecks, Program, Verdict, verdicts};
use objects::{Kind, Object, Value};

use super::kinds::{APPLIERS, FLUX_RELEASE, KUSTOMIZATION};
use super::view::Flux;

pub(super) const IN_KUSTOMIZATION: DeclaresChecks = DeclaresChecks { kind: KUSTOMIZATION, find: declared };
pub(super) const IN_RELEASE: DeclaresChecks = DeclaresChecks { kind: FLUX_RELEASE, find: declared };

/// A check is run only on the objects that have the labels of its applier, whose title is its scope.
pub(super) const HEEDS: Heeds =
    Heeds(|_, _, scope| APPLIERS.iter().any(|kind| scope.starts_with(kind.name)).then_some(Say::Decides));

fn declared(applier: &Object) -> Vec<Check> {
    let group = applier.kind().group;
    let (name, namespace) = (format!("{group}/name"), format!("{group}/namespace"));
    let check = |entry: &Value| Check {
        // An entry without a kind is for its whole API group.
        kinds: format!("{}/{}", Kind::of(entry.str("apiVersion"), "").group, entry.text("kind").unwrap_or("*")),
        labels: Value::record([
            (name.as_str(), applier.name().into()),
            (namespace.as_str(), applier.namespace().into()),
        ]),
        scope: applier.to_string(),
        program: Program::Cel {
            in_progress: entry.str("inProgress").into(),
            failed: entry.str("failed").into(),
            current: entry.str("current").into(),
        },
    };
    let waits = applier.kind() == FLUX_RELEASE || applier.flag("spec.wait") || applier.has("spec.healthChecks");
    applier.list("spec.healthCheckExprs").iter().filter(|_| waits && Flux(applier).is_local()).map(check).collect()
}

/// The verdict by which the applier's own check keeps it waiting for the object.
pub(super) fn objection<'a>(applier: Flux<'_>, object: &'a Object) -> Option<Verdict<'a>> {
    verdicts(object).find(|verdict| verdict.holds_back() && verdict.scope() == applier.0.to_string())
}
