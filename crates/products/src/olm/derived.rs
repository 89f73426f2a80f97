//! Facts that are worked out from the parts of CSVs and InstallPlans which are too large to keep.

use std::collections::BTreeMap;

use analysis::reduction::{Derived, DerivedFor};
use objects::reduce::DERIVED;
use objects::{Object, Value};

use super::kinds::{CSV, INSTALL_PLAN, SUBSCRIPTION};
use crate::kubernetes::{CRD, annotation_json};

pub(super) const PACKAGE: Derived = Derived { name: "package", subjects: DerivedFor::Kind(CSV), value: package };
pub(super) const DEFINITIONS: Derived =
    Derived { name: "definitions", subjects: DerivedFor::Kind(INSTALL_PLAN), value: planned_definitions };
pub(super) const DEPENDENCIES: Derived =
    Derived { name: "dependencies", subjects: DerivedFor::Kind(INSTALL_PLAN), value: planned_dependencies };
pub(super) const PROGRESS: Derived =
    Derived { name: "progress", subjects: DerivedFor::Kind(INSTALL_PLAN), value: progress };

/// How far a failed plan has come, and where its bundles are from.
fn progress(plan: &Object) -> Value {
    let steps = plan.list("status.plan");
    if plan.phase() != "Failed" || plan.has(DERIVED) {
        return Value::Null;
    }
    let title = |step: &Value| format!("{} {}", step.str("resource.kind"), step.str("resource.name"));
    let is_applied = |step: &&Value| matches!(step.str("status"), "Created" | "Present");
    let mut catalogs = BTreeMap::new();
    for lookup in plan.list("status.bundleLookups") {
        let catalog = lookup.get("catalogSourceRef");
        catalogs.insert(lookup.str("identifier"), format!("{}/{}", catalog.str("namespace"), catalog.str("name")));
    }
    for step in steps.iter().filter(|step| step.text("resource.sourceName").is_some()) {
        let catalog = format!("{}/{}", step.str("resource.sourceNamespace"), step.str("resource.sourceName"));
        catalogs.entry(step.str("resolving")).or_insert(catalog);
    }
    let bundle =
        |(csv, catalog): (&str, String)| Value::record([("csv", csv.into()), ("catalog", catalog.as_str().into())]);
    let next = steps.iter().find(|step| !is_applied(step)).map(title).unwrap_or_default();
    Value::record([
        ("bundles", Value::List(catalogs.into_iter().map(bundle).collect())),
        ("steps", steps.len().to_string().as_str().into()),
        ("applied", steps.iter().filter(is_applied).map(title).collect()),
        ("next", next.as_str().into()),
    ])
}

fn package(csv: &Object) -> Value {
    let properties = annotation_json(csv, "operatorframework.io/properties");
    let packages = properties.list("properties").iter().filter(|property| property.str("type") == "olm.package");
    packages.filter_map(|property| property.text("value.packageName")).collect()
}

fn planned_definitions(plan: &Object) -> Value {
    let steps = plan.list("status.plan").iter().filter(|step| step.str("resource.kind") == CRD.name);
    let definition = |step: &Value| {
        Value::map(vec![
            ("name".into(), step.str("resource.name").into()),
            ("csv".into(), step.str("resolving").into()),
        ])
    };
    Value::List(steps.map(definition).collect())
}

/// The CSVs for which the plan brings a Subscription of its own.
fn planned_dependencies(plan: &Object) -> Value {
    let steps = plan.list("status.plan").iter().filter(|step| step.str("resource.kind") == SUBSCRIPTION.name);
    steps.map(|step| step.str("resolving")).collect()
}
