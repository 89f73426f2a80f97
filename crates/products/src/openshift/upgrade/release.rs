//! The versions of OpenShift, and how they follow each other.

use std::cmp::Ordering;

use analysis::Context;
use analysis::upgrade::{Distribution, Upgrade};
use api::readiness::Release;
use objects::Object;

use crate::openshift::kinds::{CLUSTER_OPERATOR, CLUSTER_VERSION};

pub(crate) const OPENSHIFT: Distribution = Distribution {
    name: "OpenShift",
    rank: 0,
    applies: |snapshot, to| {
        snapshot.serves(CLUSTER_VERSION).unwrap_or(to.major >= 4 || snapshot.has_any(CLUSTER_OPERATOR))
    },
    // The preconditions go by the version that is being applied, even if the cluster has not reached it yet.
    version: |snapshot| snapshot.all(CLUSTER_VERSION).next()?.str("status.desired.version").parse().ok(),
};

/// The ClusterVersion, with the version that it gives.
pub(super) fn installed<'a, 'u>(cx: &Context<'a>, upgrade: &'u Upgrade) -> Option<(&'a Object, &'u Release)> {
    let object = *upgrade.is_of(&OPENSHIFT).then(|| upgrade.list(cx, CLUSTER_VERSION))?.first()?;
    Some((object, upgrade.from.as_ref()?))
}

/// The number of a minor version in the one line of releases, in which 5.0 is the same as 4.23.
pub(crate) fn place_in_line((major, minor): (u32, u32)) -> u32 {
    if major >= 5 { minor.saturating_add(23) } else { minor }
}

/// The version of Kubernetes in a release. 4.4 has 1.17, and each minor version since has had the next.
pub(super) fn kubernetes_in(release: &Release) -> (u32, u32) {
    (1, place_in_line(release.series()).saturating_add(13))
}

/// The order of two versions. One without a patch number is equal to each release of its minor version.
pub(super) fn compare(one: &Release, other: &Release) -> Ordering {
    let exact = |release: &Release| semver::Version::parse(&release.to_string()).ok();
    match exact(one).zip(exact(other)) {
        Some((one, other)) => one.cmp_precedence(&other),
        None => one.series().cmp(&other.series()),
    }
}

/// Whether the cluster is at the very version that is asked about, or on its way there.
pub(super) fn is_same(from: &Release, to: &Release) -> bool {
    to.patch.is_some() && compare(from, to).is_eq()
}

/// Whether the version is ahead, by no more than the Cluster Version Operator allows.
pub(super) fn is_within_reach(from: &Release, to: &Release) -> bool {
    let is_next_major = from.major == 4 && to.series() == (5, 0);
    (to.major == from.major || is_next_major)
        && compare(to, from).is_ge()
        && place_in_line(to.series()) <= place_in_line(from.series()).saturating_add(1)
}

/// What a hold on minor updates means for this one, as the end of a sentence.
pub(super) fn held_update(upgrade: &Upgrade) -> String {
    match upgrade.is_minor() {
        Some(true) => format!("the update to {}", upgrade.to),
        Some(false) => "the next minor update, but not this one".into(),
        None => "minor updates".into(),
    }
}
