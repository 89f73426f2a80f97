//! Every rule has a case that fires and a near miss that does not, in the `cases.yaml` beside it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use api::change::Step;
use serde::Deserialize;
use serde_json::Value;

use crate::fixture::{headlines, merge, report, report_before, report_on, yaml};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// Clusters from `bases.yaml`, each patched over the one before.
    #[serde(default)]
    base: Vec<String>,
    /// A patch over those.
    given: Value,
    /// Whether the user asks about the namespace `shop`, as with `diagnose -n shop`.
    #[serde(default)]
    asked: bool,
    /// The version of `diagnose --upgrade-to`, if the case is about an update.
    to: Option<String>,
    /// Another version for the near miss.
    then_to: Option<String>,
    /// The only cause, as `severity rule Kind namespace/name`.
    fires: String,
    /// Part of its summary, remedy or evidence.
    says: String,
    /// What its summary and remedy must not say.
    #[serde(default)]
    never: Vec<String>,
    /// What `fix` would do, as `Action Kind risk`, with `?` behind a step that needs the cause's id.
    #[serde(default)]
    plan: Vec<String>,
    /// The patch that makes the near miss.
    unless: Value,
    /// The only cause after that, if there is one.
    then: Option<String>,
}

/// The cases in each `cases.yaml` below a folder.
fn cases(folder: &Path) -> Vec<Case> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(cases(&path));
        } else if path.ends_with("cases.yaml") {
            let text = std::fs::read_to_string(&path).unwrap();
            let parsed: Vec<Case> =
                serde_json::from_value(yaml(&text)).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            found.extend(parsed);
        }
    }
    found
}

/// The cluster of each case, and that of its near miss.
pub(crate) fn all_clusters() -> Vec<Value> {
    let both = |case: Case| {
        let mut fires = bases(&case.base.iter().map(String::as_str).collect::<Vec<_>>());
        merge(&mut fires, &case.given);
        let mut misses = fires.clone();
        merge(&mut misses, &case.unless);
        [fires, misses]
    };
    cases(Path::new("src")).into_iter().flat_map(both).collect()
}

pub(crate) fn bases(names: &[&str]) -> Value {
    static ALL: LazyLock<Value> = LazyLock::new(|| yaml(include_str!("bases.yaml")));
    let mut cluster = serde_json::json!({});
    names.iter().for_each(|name| merge(&mut cluster, ALL.get(name).unwrap()));
    cluster
}

#[test]
fn each_case_fires_and_its_near_miss_does_not() {
    let mut failures = Vec::new();
    for case in cases(Path::new("src")) {
        let mut cluster = bases(&case.base.iter().map(String::as_str).collect::<Vec<_>>());
        merge(&mut cluster, &case.given);
        let report = |cluster: &Value, version: Option<&String>| match version {
            Some(version) => report_before(cluster, version),
            None if case.asked => report_on(cluster, "shop"),
            None => report(cluster),
        };
        let fired = report(&cluster, case.to.as_ref());
        let said: String =
            fired.causes.iter().map(|cause| format!("{} {:?}", cause.summary, cause.remedy.steps)).collect();
        let evidence = fired.causes.iter().flat_map(|cause| &cause.evidence);
        let shown: String = evidence.map(|item| format!("{}: {}\n", item.field, item.value)).collect();
        if headlines(&fired) != [case.fires.clone()] || !(said.contains(&case.says) || shown.contains(&case.says)) {
            failures.push(format!(
                "expected {} saying {:?}\n     got {:?} saying {said}",
                case.fires,
                case.says,
                headlines(&fired)
            ));
        }
        for words in case.never.iter().filter(|words| said.contains(*words)) {
            failures.push(format!("{} says {words:?}: {said}", case.fires));
        }
        if fired.causes.iter().any(|cause| cause.evidence.is_empty() || cause.remedy.steps.is_empty()) {
            failures.push(format!("{} has no evidence or no remedy", case.fires));
        }
        let steps = fired.causes.iter().flat_map(|cause| cause.remedy.plan.iter().chain(&cause.remedy.afterwards));
        let describe = |step: &Step| {
            format!(
                "{} {} {}{}",
                step.action.name(),
                step.object.kind,
                step.risk,
                if step.only_if.is_some() { "?" } else { "" }
            )
        };
        let plan: Vec<_> = steps.map(describe).collect();
        if plan != case.plan {
            failures.push(format!("{} saying {:?} has the plan [{}]", case.fires, case.says, plan.join(", ")));
        }
        merge(&mut cluster, &case.unless);
        let missed = headlines(&report(&cluster, case.then_to.as_ref().or(case.to.as_ref())));
        if missed != Vec::from_iter(case.then.clone()) {
            failures.push(format!("near miss of {}: expected {:?}, got {missed:?}", case.fires, case.then));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn no_rule_lacks_a_case_and_a_near_miss() {
    let rule = |headline: &str| headline.split(' ').nth(1).unwrap().to_owned();
    let all = cases(Path::new("src")).into_iter();
    let with_a_miss = all.filter(|case| case.then.as_deref().is_none_or(|then| rule(then) != rule(&case.fires)));
    let covered: BTreeSet<_> = with_a_miss.map(|case| rule(&case.fires)).collect();
    let ids: Vec<_> =
        analysis::rules::pages(refloat_products::registry()).iter().map(|page| page.id.to_owned()).collect();
    assert_eq!(ids.iter().filter(|id| !covered.contains(*id)).collect::<Vec<_>>(), Vec::<&String>::new());
    assert_eq!(ids.len(), covered.len(), "two rules share an id");
}

#[test]
fn every_base_is_healthy() {
    for name in ["app", "web", "operator", "nodes", "flux", "two-nodes", "openshift"] {
        assert_eq!(headlines(&report(&bases(&[name]))), Vec::<String>::new(), "{name}");
    }
}
