//! What all objects of Flux have in common: one `Ready` condition, a source, and a switch that suspends them.

use std::time::Duration;

use analysis::Snapshot;
use jiff::Timestamp;
use objects::time::parse_duration;
use objects::{Condition, Kind, Object, ObjectRef, Value};

use super::kinds::{FLUX_RELEASE, GIT_REPOSITORY, HELM_CHART, KUSTOMIZATION, REQUESTED_AT, SOURCE_GROUP};
use crate::kubernetes::view;

view!(
    /// A source, a Kustomization or a HelmRelease.
    Flux
);

/// The reasons with which `Ready` is False although nothing has failed.
const UNDER_WAY: [&str; 3] = ["Progressing", "ProgressingWithRetry", "HealthCheckCanceled"];

impl<'a> Flux<'a> {
    pub fn is_suspended(self) -> bool {
        self.flag("spec.suspend")
    }

    /// Whether it applies its objects to this cluster. With a kubeconfig, that cannot be known.
    pub fn is_local(self) -> bool {
        !self.has("spec.kubeConfig")
    }

    /// Whether Flux has stopped trying, until the object or its source changes.
    pub fn is_stalled(self) -> bool {
        self.when("Stalled").is_some() && self.when("Ready").is_none()
    }

    /// Whether someone has asked for a reconcile that has not ended yet.
    pub fn has_open_request(self) -> bool {
        self.annotation(REQUESTED_AT).is_some_and(|asked| asked != self.str("status.lastHandledReconcileAt"))
    }

    /// The condition that says why the last attempt did not succeed.
    pub fn failure(self) -> Option<Condition<'a>> {
        let ready = self.0.when_not("Ready").filter(|ready| !UNDER_WAY.contains(&ready.reason()));
        let ready = ready.or_else(|| self.0.when("Stalled").filter(|_| self.is_stalled()))?;
        // After a rollback or an uninstall that went well, `Ready` tells of that and not of what made it necessary.
        let is_remediated = matches!(ready.reason(), "RollbackSucceeded" | "UninstallSucceeded");
        let original = self.0.when_not("Released").or(self.0.when_not("TestSuccess")).filter(|_| is_remediated);
        original.or(Some(ready))
    }

    pub(super) fn failure_for(self, reasons: &[&str]) -> Option<Condition<'a>> {
        self.failure().filter(|failure| reasons.contains(&failure.reason()))
    }

    pub fn waits_for_dependency(self) -> bool {
        self.failure_for(&["DependencyNotReady"]).is_some()
    }

    /// Whether it has nothing to work from. A path that the artifact lacks has the same reason, and does not count.
    pub fn waits_for_source(self) -> bool {
        let reasons = ["ArtifactFailed", "SourceNotReady", "SourceUnavailable", "NoSourceArtifact"];
        let failure = self.failure_for(&reasons).or(self.0.when("IncludeUnavailable"));
        failure.is_some_and(|failure| !failure.message().contains("path not found"))
    }

    /// Whether a Kustomization has applied its objects, and now waits for them to become healthy.
    pub(super) fn is_checking_health(self) -> bool {
        self.failure().is_none()
            && self.when("Ready").is_none()
            && self.when("Reconciling").is_some_and(|work| work.message().starts_with("Running health checks"))
    }

    /// Whether the health checks of a Kustomization have failed. While Flux runs them again, `Ready` says only that it
    /// is at work, and the history has to tell.
    pub(super) fn fails_health_checks(self) -> bool {
        let has_failed_before = self.list("status.history").first().is_some_and(|last| {
            last.str("lastReconciledStatus") == "HealthCheckFailed"
                && last.str("metadata.revision") == self.str("status.lastAttemptedRevision")
        });
        self.failure_for(&["HealthCheckFailed"]).is_some() || (self.is_checking_health() && has_failed_before)
    }

    /// When it stopped being ready. Each attempt renews the time of that condition.
    pub(super) fn unready_since(self) -> Option<Timestamp> {
        let own = self.0.condition("Ready").into_iter().chain(self.0.when_not("Released")).filter_map(Condition::since);
        let history = if self.kind() == KUSTOMIZATION { self.0.list("status.history") } else { &[] };
        let has_succeeded = |entry: &&Value| entry.str("lastReconciledStatus") == "ReconciliationSucceeded";
        let failures = history.iter().take_while(|entry| !has_succeeded(entry));
        let first_failure = failures.filter_map(|entry| entry.time("firstReconciled")).min();
        let last_success = history.iter().find(has_succeeded).and_then(|entry| entry.time("lastReconciled"));
        first_failure.map(|first| last_success.map_or(first, |last| first.max(last))).into_iter().chain(own).min()
    }

    pub(super) fn duration(self, path: &str) -> Option<Duration> {
        parse_duration(self.text(path)?).ok()
    }

    /// The object from which it takes its artifact. For a HelmRelease with a chart template that is the HelmChart
    /// which Flux makes for it.
    pub fn source(self) -> Option<ObjectRef> {
        match self.kind() {
            KUSTOMIZATION | HELM_CHART => self.reference(self.at("spec.sourceRef")),
            FLUX_RELEASE if self.has("spec.chartRef") => self.reference(self.at("spec.chartRef")),
            FLUX_RELEASE => self.own_chart(),
            _ => None,
        }
    }

    /// The HelmChart that Flux has made from the chart template of a HelmRelease.
    pub fn own_chart(self) -> Option<ObjectRef> {
        let (namespace, name) = self.text("status.helmChart")?.split_once('/')?;
        Some(ObjectRef::new(HELM_CHART, namespace, name))
    }

    /// Its source, and the repositories that a GitRepository includes.
    pub fn inputs(self) -> Vec<ObjectRef> {
        let included =
            |include: &Value| ObjectRef::new(GIT_REPOSITORY, self.namespace(), include.str("repository.name"));
        self.source().into_iter().chain(self.list("spec.include").iter().map(included)).collect()
    }

    /// Its source and the source of that, as far as they have been read. The nearest comes first.
    pub fn sources(self, snapshot: &'a Snapshot) -> Vec<&'a Object> {
        // Only a HelmChart has a source of its own.
        const MAX_LINKS: usize = 2;
        let next = |object: &&'a Object| snapshot.object(&Flux(object).source()?);
        std::iter::successors(next(&self.0), next).take(MAX_LINKS).collect()
    }

    fn reference(self, reference: &Value) -> Option<ObjectRef> {
        let kind = Kind::new(SOURCE_GROUP, reference.text("kind")?);
        Some(ObjectRef::new(kind, reference.text("namespace").unwrap_or(self.namespace()), reference.text("name")?))
    }

    /// What `dependsOn` names. Flux looks only among the objects of the same kind.
    pub fn dependencies(self) -> impl Iterator<Item = ObjectRef> + 'a {
        self.0.list("spec.dependsOn").iter().map(move |entry| {
            ObjectRef::new(self.kind(), entry.text("namespace").unwrap_or(self.namespace()), entry.str("name"))
        })
    }

    /// Whether the two take their artifact from the same source, so that Flux wants them at the same revision.
    pub(super) fn shares_source_with(self, other: Flux<'_>) -> bool {
        self.kind() == KUSTOMIZATION && self.source() == other.source()
    }

    /// The namespace into which it deploys, as far as its spec says so.
    pub fn target_namespace(self) -> Option<&'a str> {
        self.0.text("spec.targetNamespace").or((self.kind() == FLUX_RELEASE).then(|| self.0.namespace()))
    }

    /// The revision that a source offers, or that a Kustomization or HelmRelease has deployed.
    pub fn revision(self) -> Option<&'a str> {
        let deployed = self.0.list("status.history").iter().find(|entry| entry.str("status") == "deployed");
        let applied = self.0.text("status.lastAppliedRevision").or_else(|| deployed?.text("chartVersion"));
        self.0.text("status.artifact.revision").or(applied)
    }

    /// Its source, if that offers a revision which Flux has not tried yet.
    pub fn newer_source(self, snapshot: &'a Snapshot) -> Option<&'a Object> {
        let source = snapshot.object(&self.source()?)?;
        let tried = match (self.kind(), source.kind()) {
            (KUSTOMIZATION, _) | (FLUX_RELEASE, HELM_CHART) => "status.lastAttemptedRevision",
            _ => "status.lastAttemptedRevisionDigest",
        };
        // A chart may call itself `v1.2.0` where its repository says `1.2.0`.
        let [tried, offered] = [self.text(tried)?, source.text("status.artifact.revision")?].map(digest);
        (tried.trim_start_matches('v') != offered.trim_start_matches('v')).then_some(source)
    }
}

/// The part of a revision that tells it from others, without the name of its branch or tag.
fn digest(revision: &str) -> &str {
    revision.rsplit([':', '/']).next().unwrap_or(revision)
}

/// A revision as a person would say it, such as `main@11507a0e`.
pub fn short_revision(revision: &str) -> String {
    let short = objects::text::short_commit(digest(revision));
    revision.split_once('@').map_or_else(|| short.to_owned(), |(name, _)| format!("{name}@{short}"))
}
