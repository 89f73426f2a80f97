//! What is read and kept of each kind, and what judges it.

use analysis::health::HealthCheck;
use analysis::reading::{ListOptions, Part, Selector};
use analysis::reduction::{Trim, Variant};
use analysis::waits::{DeletionWaitsFor, Deploys, WaitsFor};
use analysis::{KindSpec, Prominence};
use objects::reduce::Unreduced;

use super::app::App;
use super::kinds::{APP_PROJECT, APPLICATION, APPLICATION_SET, ARGO_CD, SlowToStart};
use super::{health, waits};
use crate::kubernetes::{CONFIG_MAP, terminating};

pub(super) const FIELD_GROUPS: &[(&str, &str)] = &[
    ("$SOURCE", "repoURL path chart targetRevision ref"),
    (
        "$OPERATION",
        "initiatedBy{username automated} info{name} retry{limit refresh} sync{revision \
         revisions autoHealAttemptsCount}",
    ),
];

pub(super) const KINDS: &[KindSpec] = &[
    KindSpec {
        short_names: &["app", "apps"],
        fields: Some(
            "operation{$OPERATION}
            spec{
                project revisionHistoryLimit destination{server name namespace} source{$SOURCE} sources{$SOURCE}
                sourceHydrator{drySource{$SOURCE} syncSource{repoURL}} syncPolicy{automated syncOptions retry}}
            status{
                history{deployedAt deployStartedAt revision revisions initiatedBy{username}}
                controllerNamespace reconciledAt conditions{type message lastTransitionTime}
                sync{status revision revisions} health{status message lastTransitionTime}
                sourceHydrator{currentOperation{phase message startedAt finishedAt}}
                resources{
                    group kind namespace name status health{status message} hook requiresPruning syncWave
                    requiresDeletionConfirmation}
                operationState{
                    phase message startedAt finishedAt retryCount operation{$OPERATION}
                    syncResult{
                        revision revisions resources{group kind namespace name status hookType hookPhase message}}}}",
        ),
        always_read: true,
        shows_owners: true,
        is_central: true,
        stands_for_layer: true,
        prominence: Prominence::Top,
        extensions: &[
            &ListOptions { page_size: 200, ..ListOptions::USUAL },
            &Trim(trim_app),
            &HealthCheck(|inventory, app| health::application(inventory, App(app))),
            &WaitsFor(|cx, app| waits::application(cx, App(app))),
            &DeletionWaitsFor(|cx, app| waits::deleted_application(cx, App(app))),
            &waits::DEPLOYS,
            &waits::FAILURES,
            &SlowToStart,
            &super::deployer::DEPLOYS_FROM_GIT,
        ],
        ..KindSpec::namespaced(APPLICATION, "v1alpha1")
    },
    KindSpec {
        short_names: &["appset", "appsets"],
        fields: Some("spec{strategy{type deletionOrder}} status{$CONDITIONS}"),
        always_read: true,
        extensions: &[
            &HealthCheck(|_, set| health::application_set(set)),
            &WaitsFor(waits::application_set),
            &Deploys::THROUGH_OWNERSHIP,
        ],
        ..KindSpec::namespaced(APPLICATION_SET, "v1alpha1")
    },
    KindSpec {
        short_names: &["appproj", "appprojs"],
        fields: Some(
            "spec{
                syncWindows{
                    kind schedule duration timeZone applications namespaces clusters manualSync andOperator}}",
        ),
        always_read: true,
        extensions: &[&DeletionWaitsFor(|cx, project| {
            terminating(cx.all(APPLICATION).filter(|app| App(app).project() == project.name()))
        })],
        ..KindSpec::namespaced(APP_PROJECT, "v1alpha1")
    },
    KindSpec {
        fields: Some(
            "spec{resourceTrackingMethod applicationInstanceLabelKey installationID} status{phase $CONDITIONS}",
        ),
        always_read: true,
        shows_owners: true,
        extensions: &[&HealthCheck(health::instance)],
        ..KindSpec::namespaced(ARGO_CD, "v1beta1")
    },
];

/// Of all ConfigMaps, a diagnosis starts with only Argo CD's settings.
pub(super) const SETTINGS: Part = Part {
    name: CONFIG_MAP,
    of: CONFIG_MAP,
    selector: Selector::Field("metadata.name=argocd-cm"),
    metadata_only: false,
    is_tracked: false,
    shows_owners: true,
    only_with: Some(APPLICATION),
};

pub(super) const SETTINGS_FIELDS: Variant = Variant {
    kind: CONFIG_MAP,
    applies: |object| object.name() == "argocd-cm",
    fields: "data{application.resourceTrackingMethod application.instanceLabelKey installationID timeout.reconciliation
        globalProjects}",
};

/// The results of a sync that went well repeat the resource list, except for its hooks.
fn trim_app(app: &mut Unreduced) {
    if app.str("status.operationState.phase") == "Succeeded" {
        app.retain("status.operationState.syncResult.resources", |row| row.has("hookType"));
    }
}
