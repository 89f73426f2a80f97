//! The Operator Lifecycle Manager, v0 and v1.

super::rules! {
    operator_group_duplicate,
    operator_group_missing,
    install_mode_unsupported,
    catalog_unreachable,
    catalog_missing,
    package_not_found,
    channel_not_found,
    starting_csv_not_found,
    csv_orphaned,
    dependency_missing,
    subscription_conflict,
    resolution_failed,
    plan_failed,
    plan_awaiting_approval,
    upgrade_on_offer,
    csv_deleted,
    unpack_failed,
    csv_requirements_unmet,
    operator_not_running,
    extension_not_installed,
    cluster_catalog_not_serving,
}

use model::Condition;

use crate::rules::prelude::*;

const APPROVAL: &str = r#"{"spec":{"approved":true}}"#;

/// The parts of a resolution error, whose order varies.
fn clauses(message: &str) -> impl Iterator<Item = &str> {
    message.trim_start_matches("constraints not satisfiable: ").split(", ")
}

/// The Subscription that a clause starting with `marker` is about. It may be a neighbour of `subject`.
fn culprit<'a>(cx: &Context<'a>, subject: &'a Object, marker: &str) -> Option<(Subscription<'a>, Condition<'a>)> {
    let error = subject.when("ResolutionFailed")?;
    let clause = clauses(error.message()).find(|clause| clause.contains(marker))?;
    let culprit = cx.get(SUBSCRIPTION, subject.namespace(), word_after(clause, "referenced by subscription")?)?;
    Some((Subscription(culprit), error))
}

/// The Subscriptions of `subject`'s namespace that a resolution error involves.
fn named_subscriptions<'a>(cx: &Context<'a>, subject: &'a Object, message: &str) -> Vec<&'a Object> {
    let is_named = |subscription: &&Object| message.contains(&format!("subscription {} exists", subscription.name()));
    cx.within(SUBSCRIPTION, subject.namespace()).filter(is_named).collect()
}

/// A command that prints a field of the package in the Subscription's own catalog. Names repeat across catalogs.
fn package_query(cx: &Context<'_>, subscription: Subscription<'_>, field: &str) -> String {
    let (catalog, package) =
        (format!("catalog={}", subscription.catalog().1), format!("metadata.name={}", subscription.package()));
    let output = format!("jsonpath={}", field.replacen("{.", "{.items[*].", 1));
    cx.client(&[
        "get",
        "packagemanifests",
        "-n",
        subscription.namespace(),
        "-l",
        &catalog,
        "--field-selector",
        &package,
        "-o",
        &output,
    ])
}

/// The steps that install an operator afresh. CRDs and custom resources stay.
fn reinstall<'a>(cx: &Context<'a>, finding: Finding<'a>, subscription: Subscription<'a>) -> Finding<'a> {
    let app = managing_app(cx, subscription.0);
    let csv = subscription.target().and_then(|name| cx.get(CSV, subscription.namespace(), name));
    let older = csv.and_then(|csv| cx.get(CSV, csv.namespace(), csv.str("spec.replaces")));
    let finding = finding
        .when(app.is_none(), |finding| {
            finding.run(
                "Save the Subscription",
                format!("{} > subscription.yaml", cx.command("get", subscription.id(), &["-o", "yaml"])),
            )
        })
        .run("Delete the Subscription", cx.command("delete", subscription.id(), &[]))
        .with(csv.into_iter().chain(older), |finding, csv| {
            finding.run(
                format!("Delete CSV {}; CRDs and custom resources stay", csv.name()),
                cx.command("delete", csv.id(), &[]),
            )
        });
    match app {
        Some(app) => finding.resync(app),
        None => finding.run("Create the Subscription again", cx.client(&["create", "-f", "subscription.yaml"])),
    }
}
