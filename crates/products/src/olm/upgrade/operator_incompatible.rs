use analysis::reduction::{Derived, DerivedFor};
use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::Severity;
use api::readiness::Release;
use objects::text::{brief, enumerate, pattern};
use objects::{Object, Value};

use crate::olm::kinds::CSV;
use crate::olm::views::Csv;
use crate::openshift::upgrade::{ExplainsHold, OPENSHIFT, place_in_line};

const PROPERTY: &str = "olm.maxOpenShiftVersion";

pub(super) const RULE: Rule = Rule {
    id: "upgrade-operator-incompatible",
    title: "An installed operator does not support that version",
    detects: "A CSV whose property `olm.maxOpenShiftVersion` is below the update's minor version, or is malformed. \
              It is `info` for a patch update, and a warning if only the bundle's own annotation has the property, \
              which OLM does not enforce.",
    why: "OLM sets `Upgradeable=False`, and the Cluster Version Operator refuses the minor update.",
    repair: "Upgrade the operator to a version that supports the new release, or uninstall it.",
    subjects: Subjects::Every(&[CSV]),
    check: Check::Upgrade(check),
};

/// The values of the property: under `enforced` as OLM has recorded them, and under `declared` as the bundle has them.
pub(crate) const LIMITS: Derived = Derived {
    name: "maxOpenShift",
    subjects: DerivedFor::Kind(CSV),
    value: |csv| {
        let [enforced, declared] = ["operatorframework.io/properties", "olm.properties"].map(|key| limits_in(csv, key));
        Value::record([("enforced", enforced), ("declared", declared)])
    },
};

/// OLM's own operator names the CSVs that it objects to.
pub(crate) const EXPLAINS_HOLD: ExplainsHold = ExplainsHold(|cx, upgrade, hold| {
    hold.reason() == "IncompatibleOperatorsInstalled"
        && cx.all(CSV).any(|csv| hold.message().contains(csv.name()) && objection(csv, "enforced", upgrade).is_some())
});

fn limits_in(csv: &Object, annotation: &str) -> Value {
    let Some(json) = csv.annotation(annotation).filter(|json| json.contains(PROPERTY)) else { return Value::Null };
    // As a number, 4.10 would be read as 4.1.
    let quoted = pattern!(r#"("value"\s*:\s*)(\d[\d.]*)"#).replace_all(json, r#"$1"$2""#);
    let all: Value = serde_json::from_str(&quoted).unwrap_or_default();
    let properties = all.as_list().iter().chain(all.list("properties")).filter(|one| one.str("type") == PROPERTY);
    properties.map(|property| brief(property.str("value").trim_matches('"'), 40)).collect()
}

/// What the limits from one source hold against the update, or for a patch update against the next minor one.
fn objection(csv: &Object, source: &str, upgrade: &Upgrade) -> Option<String> {
    let limits = csv.at("refloat.maxOpenShift").get(source).as_list();
    let read = |text: &str| {
        let whole = if text.contains('.') { text.to_owned() } else { format!("{text}.0") };
        whole.parse::<Release>().ok().filter(|limit| limit.patch.is_none_or(|patch| patch == 0))
    };
    let wanted = place_in_line(upgrade.to.series()).saturating_add(u32::from(upgrade.is_minor() == Some(false)));
    match (limits.len(), read(limits.first()?.as_str())) {
        (1, Some(limit)) => (limit.major < 4 || (limit.major <= 5 && place_in_line(limit.series()) < wanted))
            .then(|| format!("supports OpenShift only up to {}.{}", limit.major, limit.minor)),
        _ => Some(format!("has a malformed {PROPERTY}")),
    }
}

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    if !upgrade.is_of(&OPENSHIFT) {
        return Vec::new();
    }
    let is_patch = upgrade.is_minor() == Some(false);
    let judge = |csv: &'a Object| {
        let is_enforced = csv.has("refloat.maxOpenShift.enforced");
        let source = if is_enforced { "enforced" } else { "declared" };
        let why = objection(csv, source, upgrade)?;
        let effect = match (is_patch, is_enforced) {
            (true, _) => "which matters for the next minor update, but not for this one".into(),
            (false, true) => format!("which holds back the update to {}", upgrade.to),
            (false, false) => "although OLM does not enforce that".into(),
        };
        let values = enumerate(csv.at("refloat.maxOpenShift").strings(source).map(|value| format!("{value:?}")));
        let subscription = Csv(csv).subscription(cx);
        Some(
            Finding::on(csv, format!("operator {} {why}, {effect}", csv.name()))
                .severity(upgrade.if_minor().min(if is_enforced { Severity::Error } else { Severity::Warning }))
                .evidence(csv, PROPERTY, values)
                .with(subscription, |finding, subscription| {
                    let cure = "upgrade the operator first, through a channel or catalog that has a later version";
                    finding.field(subscription.0, "spec.channel").change_of(subscription.0, cure)
                })
                .when(subscription.is_none(), |finding| finding.say("Upgrade the operator first, or uninstall it")),
        )
    };
    let all = if is_patch { cx.all(CSV).collect() } else { upgrade.list(cx, CSV) };
    all.into_iter().filter_map(judge).collect()
}
