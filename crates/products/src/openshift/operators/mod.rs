//! The platform's operators: what each manages, which others it needs, and the cluster update that waits for them.

pub(super) mod credentials;
mod dependencies;
pub(super) mod ingress;
pub(super) mod resource_kinds;
pub(super) mod resources;
pub(super) mod update;
pub(super) mod waits;

use objects::{Condition, Object};

/// The conditions by which a ClusterOperator says that it has not settled, the gravest first.
pub(super) fn troubles(operator: &Object) -> impl Iterator<Item = Condition<'_>> {
    [operator.when_not("Available"), operator.when("Degraded"), operator.when("Progressing")].into_iter().flatten()
}

/// Their reasons and messages as one text.
fn complaints(operator: &Object) -> String {
    troubles(operator).flat_map(|condition| [condition.reason(), condition.message()]).collect::<Vec<_>>().join("\n")
}

/// Whether a ClusterOperator is worse off than merely progressing.
fn is_impaired(operator: &Object) -> bool {
    operator.when_not("Available").or(operator.when("Degraded")).is_some()
}
