//! The operators that may set one cluster of a fleet apart from the others.

use analysis::Snapshot;
use objects::Object;

use super::kinds::SUBSCRIPTION;

pub(super) fn traits(cluster: &Snapshot, _: &Object) -> Vec<(String, String)> {
    let installed = |subscription: &Object| {
        let version = subscription.text("status.installedCSV").unwrap_or("not installed");
        (format!("operator {}", subscription.str("spec.name")), version.to_owned())
    };
    let mut traits: Vec<_> = cluster.all(SUBSCRIPTION).map(installed).collect();
    if cluster.is_complete_everywhere(SUBSCRIPTION) {
        let mut packages: Vec<_> = cluster.all(SUBSCRIPTION).map(|one| one.str("spec.name")).collect();
        packages.sort_unstable();
        packages.dedup();
        traits.push(("the operators".into(), if packages.is_empty() { "none".into() } else { packages.join(", ") }));
    }
    traits
}
