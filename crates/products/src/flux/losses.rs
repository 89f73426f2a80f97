//! What Flux deletes: when it prunes, when it uninstalls a release, and along with an applier.

use analysis::{Inventory, Lookup, Origin};
use api::change::Action;
use objects::{Object, ObjectRef};

use super::kinds::{APPLIERS, FINALIZER, FLUX_RELEASE, KUSTOMIZATION, is_applier};
use super::release::FluxRelease;
use super::view::Flux;
use crate::helm::is_kept_by_helm;
use crate::kubernetes::CRD;
use crate::kubernetes::loss::{Data, Deleted, Loss, LossHooks, could_erase_data, is_storage};

pub(super) const LOSSES: LossHooks = LossHooks {
    deleted_by: |inventory, object, action, cause, unseen| {
        matches!(action, Action::Reset { .. } | Action::ForceRelease { .. }).then_some(())?;
        let release = FluxRelease(object);
        let prunes = matches!(action, Action::Reset { .. }) && release.prunes_on_reset();
        let others = if prunes || release.uninstalls_on_failure() {
            deletable(inventory, Flux(object), cause, unseen)
        } else {
            Vec::new()
        };
        Some(Deleted { named: Vec::new(), others })
    },
    cascade: |inventory, object, cause, unseen| {
        if !is_applier(object.kind()) {
            return Vec::new();
        }
        [deletable(inventory, Flux(object), cause, unseen), Flux(object).bookkeeping(inventory)].concat()
    },
    stops_cascade: |action| matches!(action, Action::RemoveFinalizer { finalizer } if finalizer == FINALIZER),
    never_cascades: |object| is_applier(object.kind()) && !Flux(object).cascades(),
    appliers: &APPLIERS,
    ..LossHooks::NONE
};

/// Whether a label or an annotation tells a Kustomization never to delete the object.
pub fn is_spared_by_flux(object: &Object) -> bool {
    let marks = [
        ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
        ("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
        ("kustomize.toolkit.fluxcd.io/ssa", "ignore"),
    ];
    let has = |(key, value): (&str, &str)| {
        [object.label(key), object.annotation(key)].into_iter().flatten().any(|own| own.eq_ignore_ascii_case(value))
    };
    marks.into_iter().any(has)
}

impl<'a> Flux<'a> {
    /// Whether Flux deletes what the source has dropped. Helm always does.
    pub fn prunes(self) -> bool {
        self.kind() == FLUX_RELEASE || self.str("spec.prune") != "false"
    }

    /// Whether deleting it deletes what it has applied.
    pub fn cascades(self) -> bool {
        !self.is_suspended() && self.is_set_to_cascade()
    }

    /// Whether it would do so if it were not suspended.
    pub fn is_set_to_cascade(self) -> bool {
        match self.str("spec.deletionPolicy") {
            "Orphan" => false,
            "Delete" | "WaitForTermination" => true,
            _ => self.prunes(),
        }
    }

    /// Whether its next attempt may delete something. Flux never tells beforehand what a revision drops, so any counts
    /// that has not been applied and pruned by yet.
    pub fn has_change_to_prune_by(self, inventory: &Inventory<'a>) -> bool {
        let has_pruned = match self.kind() {
            // A Kustomization prunes before it runs its health checks.
            KUSTOMIZATION => self.when("Ready").is_some() || self.fails_health_checks() || self.is_checking_health(),
            _ => self.when("Ready").is_some(),
        };
        let is_source_unread = self.source().is_some_and(|id| matches!(inventory.find(&id), Lookup::Unknown));
        // The controller takes a suspended spec for observed, without applying it. Only the conditions tell which one
        // it has applied. Suspending is itself one change.
        let ready = self.list("status.conditions").iter().find(|condition| condition.str("type") == "Ready");
        let changes = ready.and_then(|ready| Some(self.int("metadata.generation")? - ready.int("observedGeneration")?));
        let has_new_spec = changes.is_some_and(|changes| changes > i64::from(self.is_suspended()));
        let may_delete = self.prunes() || !self.replaceable_data(inventory).is_empty();
        may_delete && (!has_pruned || is_source_unread || has_new_spec || self.newer_source(inventory).is_some())
    }

    /// The data that Flux would erase if the source dropped everything.
    pub fn exposed_data(self, inventory: &Inventory<'a>) -> Vec<Data<'a>> {
        let mut data = Vec::new();
        let prunable = if self.prunes() { deletable(inventory, self, 0, &mut data) } else { Vec::new() };
        data.extend(Loss::of_objects(inventory, prunable.into_iter().chain(self.replaceable_data(inventory))).data);
        data.retain(|data| !data.is_retained());
        data
    }

    /// The holders of data that a Kustomization deletes and makes anew if an immutable field changes.
    fn replaceable_data(self, inventory: &Inventory<'a>) -> Vec<&'a Object> {
        const FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
        let is_forced = |object: &&Object| {
            let mut marks = [object.label(FORCE), object.annotation(FORCE)].into_iter().flatten();
            self.flag("spec.force") || marks.any(|mark| mark.eq_ignore_ascii_case("enabled"))
        };
        let applied = self.entries().filter(|_| self.kind() == KUSTOMIZATION && self.is_local());
        let holders = applied.filter(|id| is_storage(id.as_kind())).filter_map(|id| inventory.find(&id).found());
        holders.filter(is_forced).collect()
    }

    /// Whether Flux deletes one of the objects that it has applied, once that is no longer wanted.
    pub fn would_delete(self, object: &Object) -> bool {
        match self.kind() {
            // Helm installs the folder `crds` of a chart without its own marks, and never deletes it.
            FLUX_RELEASE if object.kind() == CRD && object.annotation("meta.helm.sh/release-name").is_none() => false,
            FLUX_RELEASE => !is_kept_by_helm(object),
            _ => self.has_marked(object) && !is_spared_by_flux(object),
        }
    }

    /// What Flux and Helm keep for a HelmRelease: its HelmChart, and the records of its revisions.
    pub fn bookkeeping(self, inventory: &Inventory<'a>) -> Vec<&'a Object> {
        if self.kind() != FLUX_RELEASE {
            return Vec::new();
        }
        let chart = self.own_chart().and_then(|id| inventory.find(&id).found());
        FluxRelease(self.0).records(inventory).into_iter().chain(chart).collect()
    }

    /// All that it has applied. Without an inventory every kind has to be searched for its labels.
    pub fn all_applied(self, inventory: &Inventory<'a>) -> Vec<ObjectRef> {
        if self.kind() == FLUX_RELEASE && self.is_local() && !self.has("status.inventory") {
            for resource in crate::kubernetes::loss::stored_kinds(inventory) {
                inventory.knows(resource.as_kind(), "");
            }
        }
        self.applied(inventory)
    }
}

/// The objects that Flux may delete. It does so with its own rights, so one that cannot be read still goes.
fn deletable<'a>(
    inventory: &Inventory<'a>,
    flux: Flux<'a>,
    cause: usize,
    unseen: &mut Vec<Data<'a>>,
) -> Vec<&'a Object> {
    if !flux.is_local() {
        let doubtful = flux.entries().filter(|id| could_erase_data(id.as_kind()));
        unseen.extend(doubtful.map(|id| Data::on_other_cluster(id, cause)));
    }
    let mut objects = Vec::new();
    for id in flux.all_applied(inventory).into_iter().filter(|id| id != flux.id()) {
        match inventory.find(&id) {
            Lookup::Found(object) if flux.would_delete(object) => objects.push(object),
            Lookup::Unknown if inventory.facts.origin == Origin::Live && could_erase_data(id.as_kind()) => {
                unseen.push(Data::unread(id, cause));
            }
            _ => {}
        }
    }
    objects
}
