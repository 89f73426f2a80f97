//! Flux's HelmRelease.

use std::time::Duration;

use analysis::{Context, Finding, Inventory};
use api::Risk;
use api::ownership::{Method, Route};
use jiff::Timestamp;
use objects::text::{mentions, word_after};
use objects::time::parse_duration;
use objects::{Condition, Object, ObjectRef};

use super::kinds::FLUX_RELEASE;
use super::messages::is_about_waiting;
use super::view::Flux;
use crate::helm::{HelmRevision, RunsHelm};
use crate::kubernetes::{SECRET, view};

view!(
    /// A HelmRelease of Flux.
    FluxRelease
);

impl<'a> FluxRelease<'a> {
    /// Whether Flux keeps the Helm release of this name, whose records are in this namespace.
    pub fn drives(self, namespace: &str, release: &str) -> bool {
        let storage = self.text("status.storageNamespace").or(self.text("spec.storageNamespace"));
        if storage.unwrap_or(self.namespace()) != namespace || self.has("spec.kubeConfig") {
            return false;
        }
        let own = self.release_name();
        // Flux cuts a name that is too long for Helm to 40 characters, and adds a hash.
        let is_shortened = own.len() > 53 && own.get(..40).is_some_and(|start| release.starts_with(start));
        own == release || is_shortened || self.list("status.history").iter().any(|entry| entry.str("name") == release)
    }

    /// The name of its Helm release, before any shortening.
    pub(super) fn release_name(self) -> String {
        match (self.text("spec.releaseName"), self.text("spec.targetNamespace")) {
            (Some(name), _) => name.to_owned(),
            (None, Some(target)) => format!("{target}-{}", self.name()),
            (None, None) => self.name().to_owned(),
        }
    }

    /// The Secrets in which Helm records the revisions of its release.
    pub fn records(self, inventory: &Inventory<'a>) -> Vec<&'a Object> {
        let storage = self.text("status.storageNamespace").or(self.text("spec.storageNamespace"));
        let secrets = inventory.list(SECRET, storage.unwrap_or(self.namespace())).into_iter();
        let is_its = |revision: &HelmRevision<'a>| self.drives(revision.record.namespace(), revision.release);
        secrets.filter_map(HelmRevision::of).filter(is_its).map(|revision| revision.record).collect()
    }

    /// The condition that says why an action of Helm has failed, unless another action is running.
    pub(super) fn failed_action(self) -> Option<Condition<'a>> {
        let reasons = ["InstallFailed", "UpgradeFailed", "TestFailed", "RollbackFailed", "UninstallFailed"];
        Flux(self.0).failure_for(&reasons).filter(|_| self.running_action().is_none())
    }

    /// Whether Helm has failed while it waited for what it had applied.
    pub(super) fn has_waited_in_vain(self) -> bool {
        self.failed_action().is_some_and(|failure| is_about_waiting(failure.message()))
    }

    /// The condition that says that Flux has used up its attempts. A plain reconcile then changes nothing.
    pub fn gave_up(self) -> Option<Condition<'a>> {
        let is_spent =
            |stalled: &Condition<'_>| matches!(stalled.reason(), "RetriesExceeded" | "MissingRollbackTarget");
        self.0.when("Stalled").filter(is_spent).filter(|_| Flux(self.0).is_stalled())
    }

    /// Whether Flux may uninstall the release if its next attempt fails. After a reset, that attempt is an upgrade even
    /// if the last one was an install.
    pub(super) fn uninstalls_on_failure(self) -> bool {
        let remediates = |path| self.at(path).count("retries") != 0 || self.at(path).flag("remediateLastFailure");
        (remediates("spec.upgrade.remediation") && self.str("spec.upgrade.remediation.strategy") == "uninstall")
            || (remediates("spec.install.remediation") && self.str("status.lastAttemptedReleaseAction") == "install")
    }

    /// Whether Helm had applied the chart and only waited in vain for it, and the cluster has been left that way.
    pub(super) fn has_applied_its_chart(self) -> bool {
        let is_about_hook = |failure: Condition<'_>| {
            let words = ["hook", "failed pre-", "failed post-", "job ", "pod "];
            failure.reason() == "TestFailed" || mentions(failure.message(), &words)
        };
        self.has_waited_in_vain()
            && !self.failed_action().is_some_and(is_about_hook)
            && self.when("Remediated").is_none()
    }

    /// Whether a reset applies an upgrade that has not taken effect, and so deletes what that drops.
    pub(super) fn prunes_on_reset(self) -> bool {
        self.str("status.lastAttemptedReleaseAction") != "install" && !self.has_applied_its_chart()
    }

    /// The running action in a few words.
    pub(super) fn activity(self) -> String {
        let action = self.running_action().and_then(|action| word_after(action.message(), "Running"));
        format!("running {}", action.unwrap_or("Helm"))
    }

    /// The condition that says that an install, upgrade, test or rollback is running. Flux leaves it in place when the
    /// action fails before Helm has stored anything, as on a bad template, and then only `Ready` tells.
    pub fn running_action(self) -> Option<Condition<'a>> {
        let reconciling = self.0.when("Reconciling")?;
        let (action, _) = reconciling.message().strip_prefix("Running '")?.split_once('\'')?;
        let is_its_failure = |ready: Condition<'_>| ready.reason().eq_ignore_ascii_case(&format!("{action}Failed"));
        (!self.0.when_not("Ready").is_some_and(is_its_failure)).then_some(reconciling)
    }

    /// How long Flux lets that action wait.
    pub fn timeout(self) -> Duration {
        const DEFAULT: Duration = Duration::from_secs(300);
        let announced = self.running_action().and_then(|action| word_after(action.message(), "with timeout of"));
        announced.or(self.text("spec.timeout")).and_then(|text| parse_duration(text).ok()).unwrap_or(DEFAULT)
    }
}

pub(super) const RUNS_HELM: RunsHelm = RunsHelm {
    method: Method::Flux,
    name: "Flux",
    keeps: |object, namespace, release| FluxRelease(object).drives(namespace, release),
    installer_of: |workload, namespace| {
        let home = workload.label("helm.toolkit.fluxcd.io/namespace").unwrap_or(namespace);
        Some(ObjectRef::new(FLUX_RELEASE, home, workload.label("helm.toolkit.fluxcd.io/name")?))
    },
    at_work: under_way,
};

/// The finding for an action of Flux that is within its timeout.
fn under_way<'a>(cx: &Context<'a>, object: &'a Object, pending_since: Option<Timestamp>) -> Option<Finding<'a>> {
    let release = FluxRelease(object);
    let action = release.running_action()?;
    // Flux may have begun a later action, whose first step is to unlock the pending revision.
    let started = pending_since.max(action.since());
    if cx.age(started).is_some_and(|age| age > release.timeout().saturating_add(cx.grace)) {
        return None;
    }
    Some(
        Finding::on(object, format!("Flux is working on {}: {}", release.title(), action.message()))
            .advancing()
            .since(started)
            .condition(object, action)
            .by(Route::Through(Method::Flux), Risk::Safe)
            .say("Wait: Flux ends the action at its timeout"),
    )
}
