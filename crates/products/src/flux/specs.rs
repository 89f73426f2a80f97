//! What is read and kept of each kind, and what judges it.

use analysis::health::HealthCheck;
use analysis::reading::ListOptions;
use analysis::waits::{DeletionWaitsFor, WaitsFor};
use analysis::{KindSpec, Prominence};
use objects::Kind;

use super::kinds::{
    EXTERNAL_ARTIFACT, FLUX_RELEASE, GIT_REPOSITORY, HELM_CHART, HELM_REPOSITORY, KUSTOMIZATION, OCI_REPOSITORY,
    SOURCE_BUCKET,
};
use super::release::RUNS_HELM;
use super::view::Flux;
use super::{health, waits};

pub(super) const FIELD_GROUPS: &[(&str, &str)] = &[
    ("$FLUX_STATUS", "$CONDITIONS observedGeneration lastHandledReconcileAt"),
    (
        "$FLUX_APPLIER",
        "suspend interval timeout targetNamespace serviceAccountName dependsOn{name namespace}
        kubeConfig{secretRef{name} configMapRef{name}}",
    ),
    ("$FLUX_REMEDIATION", "remediation{retries remediateLastFailure strategy}"),
];

const HEALTH: HealthCheck = HealthCheck(health::of);
const WAITS: WaitsFor = WaitsFor(|cx, applier| waits::applier(cx, Flux(applier)));
const DELETION: DeletionWaitsFor = DeletionWaitsFor(|cx, applier| waits::deleted_applier(cx, Flux(applier)));
const LIST: ListOptions = ListOptions { page_size: 200, ..ListOptions::USUAL };

pub(super) const KINDS: &[KindSpec] = &[
    KindSpec {
        short_names: &["hr"],
        fields: Some(
            "spec{
                $FLUX_APPLIER releaseName storageNamespace chartRef{kind name namespace} chart{spec{chart version}}
                install{$FLUX_REMEDIATION} upgrade{$FLUX_REMEDIATION}}
            status{
                $FLUX_STATUS storageNamespace helmChart lastAttemptedRevision lastAttemptedRevisionDigest
                lastAttemptedReleaseAction history{name status chartVersion lastDeployed} inventory{entries{id}}}",
        ),
        always_read: true,
        prominence: Prominence::Top,
        extensions: &[&LIST, &HEALTH, &WAITS, &DELETION, &waits::DEPLOYS, &waits::FAILURES, &RUNS_HELM],
        ..KindSpec::namespaced(FLUX_RELEASE, "v2")
    },
    KindSpec {
        short_names: &["ks"],
        fields: Some(
            "spec{
                $FLUX_APPLIER path prune deletionPolicy force wait sourceRef{kind name namespace}
                healthChecks{apiVersion kind name namespace} healthCheckExprs{apiVersion kind}}
            status{
                $FLUX_STATUS lastAppliedRevision lastAttemptedRevision inventory{entries{id}}
                history{firstReconciled lastReconciled lastReconciledDuration lastReconciledStatus
                    metadata{revision}}}",
        ),
        always_read: true,
        prominence: Prominence::Top,
        extensions: &[&LIST, &HEALTH, &WAITS, &DELETION, &waits::DEPLOYS, &waits::FAILURES],
        ..KindSpec::namespaced(KUSTOMIZATION, "v1")
    },
    KindSpec { short_names: &["gitrepo"], ..source(GIT_REPOSITORY) },
    KindSpec { short_names: &["ocirepo"], ..source(OCI_REPOSITORY) },
    KindSpec { short_names: &["helmrepo"], ..source(HELM_REPOSITORY) },
    source(EXTERNAL_ARTIFACT),
    // Other products have kinds of these two names.
    KindSpec { version: None, ..source(HELM_CHART) },
    KindSpec { version: None, ..source(SOURCE_BUCKET) },
];

const SOURCE: KindSpec = KindSpec {
    fields: Some(
        "spec{
            suspend interval timeout type url endpoint bucketName chart version secretRef{name}
            ref{branch tag semver name commit digest} sourceRef{apiVersion kind name namespace}
            include{repository{name}}}
        status{$FLUX_STATUS artifact{revision lastUpdateTime}}",
    ),
    always_read: true,
    extensions: &[&HEALTH, &WaitsFor(|cx, source| waits::source(cx, Flux(source))), &waits::FAILURES],
    ..KindSpec::namespaced(GIT_REPOSITORY, "v1")
};

const fn source(kind: Kind<'static>) -> KindSpec {
    KindSpec { kind, ..SOURCE }
}
