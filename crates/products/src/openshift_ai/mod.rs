//! OpenShift AI, and Open Data Hub, from which it is built.

mod health;
mod kinds;
mod rules;

use analysis::health::HealthCheck;
use analysis::waits::{Awaited, Edges};
use analysis::{Context, KindSpec, Product};
use objects::Object;

use crate::argocd::{ComesAfter, SlowToStart, apps_listing, apps_yet_to_apply};
use crate::kubernetes::CONFIG_MAP;
use crate::kubernetes::loss::{LossHooks, is_among};

pub use kinds::*;

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    kinds: &[
        KindSpec {
            short_names: &["dsc"],
            fields: Some("status{$CONDITIONS observedGeneration phase errorMessage release{version}}"),
            always_read: true,
            extensions: &[&HealthCheck(|_, object| health::data_science(object)), &ComesAfter(&[DSCI])],
            ..KindSpec::cluster_scoped(DSC, "v1")
        },
        KindSpec {
            short_names: &["dsci"],
            fields: Some(
                "spec{applicationsNamespace}
                status{$CONDITIONS observedGeneration phase errorMessage release{version}}",
            ),
            always_read: true,
            extensions: &[&HealthCheck(|_, object| health::data_science(object)), &SlowToStart],
            ..KindSpec::cluster_scoped(DSCI, "v1")
        },
    ],
    readable_groups: &["datasciencecluster.opendatahub.io", "dscinitialization.opendatahub.io"],
    extensions: &[
        &Edges(initialization),
        &LossHooks {
            is_incidental: |object| {
                is_among(object, &[(CONFIG_MAP, "odh-trusted-ca-bundle odh-kserve-custom-ca-bundle")])
            },
            ..LossHooks::NONE
        },
        &rules::RULES,
    ],
    ..Product::named("openshift_ai")
};

/// A DataScienceCluster waits for the DSCInitialization, or for another app that has yet to apply one.
fn initialization<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    if object.kind() != DSC || object.is_terminating() {
        return Vec::new();
    }
    let is_other_app = |app: &&'a Object| apps_listing(cx, object).iter().all(|own| own.id() != app.id());
    cx.all(DSCI).chain(apps_yet_to_apply(cx, DSCI).filter(is_other_app)).collect()
}
