//! Flux's part in a teardown.
//!
//! A Kustomization is suspended, so that it neither creates its objects again nor prunes them in an order of its own.
//! A HelmRelease is left for Flux to uninstall, which runs the chart's hooks, unless that would take too much along.

use std::collections::BTreeMap;

use analysis::ownership;
use api::change::{Plan, Step};
use objects::{Object, ObjectRef};
use products::flux::{self, FLUX_RELEASE, Flux, KUSTOMIZATION, full_name, is_applier, is_flux_kind, is_source};
use products::kubernetes::{CRD, NAMESPACE};

use super::Target;
use super::members::Members;
use crate::reasons::{Kept, Refusal};

impl<'a> Members<'_, 'a> {
    pub(super) fn appliers(&self) -> impl Iterator<Item = Flux<'a>> + '_ {
        self.of_kind(KUSTOMIZATION).chain(self.of_kind(FLUX_RELEASE)).map(Flux)
    }

    /// Whether the objects of an applier go with it. A Kustomization that merely lies in a Namespace which goes may
    /// have applied anything anywhere, and none of that is the target. Unless the user has named the applier, what Flux
    /// would leave in place stays too.
    pub(super) fn follows(&self, applier: Flux<'_>) -> bool {
        let is_suspended_by_others = applier.is_suspended() && flux::holders(self.inventory, applier).is_empty();
        let is_below_an_app = matches!(self.target, Target::App(_) | Target::Pruned(_) | Target::Tree { .. });
        self.named.contains(applier.id())
            || (applier.is_set_to_cascade()
                && !is_suspended_by_others
                && (applier.kind() == FLUX_RELEASE || is_below_an_app))
    }

    /// Whether the object is a HelmRelease that Flux is to uninstall.
    pub(super) fn is_uninstalled(&self, object: &'a Object) -> bool {
        let release = Flux(object);
        // A Namespace or a CRD has contents, which have to go in order.
        let may_go = |part: &'a Object| self.has(part) && !matches!(part.kind(), NAMESPACE | CRD);
        let is_in_order = || {
            let parts = release.applied(self.inventory).into_iter().filter_map(|id| self.inventory.object(&id));
            parts.filter(|part| release.would_delete(part)).all(may_go)
        };
        object.kind() == FLUX_RELEASE && !release.is_suspended() && is_in_order()
    }

    /// The appliers that go on running, and that would create the object again.
    pub(super) fn surviving_appliers(&self, object: &'a Object) -> Vec<&'a Object> {
        let mut listing = flux::appliers_listing(self.inventory, object);
        listing.retain(|applier| !self.has(applier) && !applier.is_terminating());
        listing
    }
}

/// Whether Git asks Flux to leave the object in place.
pub(super) fn is_marked_to_stay<'a>(members: &Members<'_, 'a>, object: &'a Object) -> bool {
    let applier = members.all.get(object.id()).and_then(|member| members.inventory.object(member.app?));
    let is_orphaned = applier.is_some_and(|applier| applier.str("spec.deletionPolicy") == "Orphan");
    is_orphaned || (flux::is_spared_by_flux(object) && !members.named.contains(object.id()))
}

/// Why Flux still needs the object.
pub(super) fn in_use<'a>(members: &Members<'_, 'a>, object: &'a Object, spares_others: bool) -> Option<Kept> {
    let inventory = members.inventory;
    if flux::is_part_of_flux(object) && !is_flux_kind(object.kind()) {
        // Only its controllers can take their finalizers off.
        let mut own = inventory.objects().filter(|other| is_flux_kind(other.kind()));
        if own.any(|other| other.finalizers().next().is_some()) {
            return Some(Kept::FluxItself);
        }
    }
    if !spares_others || members.named.contains(object.id()) {
        return None;
    }
    let is_lost = members.all.get(object.id()).is_some_and(|member| member.lost_with.is_some());
    if let Some(applier) = members.surviving_appliers(object).first().filter(|_| !is_lost) {
        return Some(Kept::DeclaredToo { app: applier.title() });
    }
    let uses_it = |applier: &&'a Object| Flux(applier).sources(inventory).iter().any(|one| one.id() == object.id());
    let mut survivors = flux::appliers(inventory).filter(|applier| !members.has(applier));
    is_source(object.kind()).then(|| survivors.find(uses_it))?.map(|user| Kept::UsedBy(user.id().clone()))
}

/// The steps that suspend whatever would create the target again. `by` is the name of the teardown's own holds.
pub(super) fn suspensions<'a>(members: &Members<'_, 'a>, by: &str, plan: &mut Plan) -> Vec<Step> {
    let (inventory, mut steps) = (members.inventory, Vec::new());
    let mut suspend = |plan: &mut Plan, applier: Flux<'a>, by: &str| match flux::pause(inventory, applier, by) {
        Ok(pauses) => steps.extend(pauses),
        Err(why) => plan.refuse(&full_name(applier.id()), applier.id(), Refusal::CannotSuspend(why)),
    };
    // These holds are the user's own, so that a plain `resume` ends them.
    for (applier, object) in recreators(members).into_values() {
        let fate = match Flux(applier).is_suspended() && flux::holders(inventory, Flux(applier)).is_empty() {
            true => "creates it again once it is resumed".into(),
            false => format!("stays paused. Drop it from Git, then run `refloat resume {}`", full_name(applier.id())),
        };
        plan.notes.push(format!("Git still declares {}, so {} {fate}.", object.title(), applier.title()));
        suspend(plan, Flux(applier), "");
    }
    let mut own: Vec<_> =
        members.appliers().filter(|one| !one.is_terminating() && !members.is_uninstalled(one.0)).collect();
    own.sort_by_cached_key(|applier| ownership::of(inventory, applier.0).chain.len());
    for applier in own {
        if !members.follows(applier) {
            plan.notes.push(format!("What {} has applied outside the target stays.", applier.title()));
        } else if applier.kind() == FLUX_RELEASE {
            plan.notes.push(format!(
                "{} is removed part by part, so the delete hooks of its chart do not run.",
                applier.title()
            ));
        }
        suspend(plan, applier, by);
    }
    steps
}

/// The appliers that survive and still want a part of the target, each with one such part.
fn recreators<'a>(members: &Members<'_, 'a>) -> BTreeMap<&'a ObjectRef, (&'a Object, &'a Object)> {
    let mut found = BTreeMap::new();
    for object in members.all.values().map(|member| member.object) {
        let inside = (object.kind() == NAMESPACE).then(|| members.contents(object.name()));
        for part in [object].into_iter().chain(inside.into_iter().flatten()) {
            for applier in members.surviving_appliers(part) {
                found.entry(applier.id()).or_insert((applier, part));
            }
        }
    }
    found
}

/// Whether Flux needs `later` in order to let go of `earlier`, or `earlier` depends on it.
pub(super) fn goes_before(earlier: &Object, later: &Object) -> bool {
    let applier = Flux(earlier);
    let homes = [Some(earlier.namespace()), applier.target_namespace(), earlier.text("status.storageNamespace")];
    is_applier(earlier.kind())
        && ((later.kind() == NAMESPACE && earlier.kind() == FLUX_RELEASE && homes.contains(&Some(later.name())))
            || applier.dependencies().any(|id| id == *later.id()))
}
