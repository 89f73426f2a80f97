//! The rules of `diagnose` about operators and their catalogs.

mod catalog_missing;
mod catalog_unreachable;
mod channel_dead_end;
mod channel_not_found;
mod cluster_catalog_not_serving;
mod csv_deleted;
mod csv_orphaned;
mod csv_requirements_unmet;
mod dependency_missing;
mod extension_not_installed;
mod install_mode_unsupported;
mod operator_group_duplicate;
mod operator_group_missing;
mod operator_not_running;
mod package_not_found;
mod plan_awaiting_approval;
mod plan_details;
mod plan_failed;
mod reinstall;
mod resolution_failed;
mod starting_csv_not_found;
mod subscription_conflict;
mod unpack_failed;
mod upgrade_on_offer;

use analysis::Context;
use analysis::rules::Rules;
use objects::text::word_after;
use objects::{Condition, Object};

use super::kinds::SUBSCRIPTION;
use super::views::Subscription;

pub(super) const RULES: Rules = Rules {
    layer: "OLM",
    rank: 30,
    rules: &[
        &operator_group_duplicate::RULE,
        &operator_group_missing::RULE,
        &install_mode_unsupported::RULE,
        &catalog_unreachable::RULE,
        &catalog_missing::RULE,
        &package_not_found::RULE,
        &channel_not_found::RULE,
        &starting_csv_not_found::RULE,
        &csv_orphaned::RULE,
        &dependency_missing::RULE,
        &subscription_conflict::RULE,
        &resolution_failed::RULE,
        &plan_failed::RULE,
        &plan_awaiting_approval::RULE,
        &upgrade_on_offer::RULE,
        &channel_dead_end::RULE,
        &csv_deleted::RULE,
        &unpack_failed::RULE,
        &csv_requirements_unmet::RULE,
        &operator_not_running::RULE,
        &extension_not_installed::RULE,
        &cluster_catalog_not_serving::RULE,
    ],
};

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
