use api::Severity;

use crate::argocd::declared::SyncOptions;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Occasion, RestsOn, Rollout};
use crate::kubernetes::{is_platform_kind, usual_package};

pub(super) const RULE: CheckRule = CheckRule {
    id: "unknown-kind",
    title: "A custom resource is applied before its kind exists",
    detects: "A resource whose operator is subscribed in the same app, without `SkipDryRunOnMissingResource` or in an \
              earlier wave, or whose CRD or operator is in an app that waits for it. It is a warning if the operator \
              is in another app that nothing waits for and retries are few, or in no app at all.",
    why: "Argo CD checks every kind before it applies anything, so the operator of the same app is never installed.",
    repair: "Add the sync option, and a later wave than the Subscription.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut seen = std::collections::BTreeSet::new();
    let custom = rollout.synced().filter(|item| !is_platform_kind(item.kind()));
    let findings = custom.filter_map(|item| Some((item, judge(rollout, item)?)));
    findings
        .filter(|(item, finding)| {
            finding.severity == Severity::Error || seen.insert((item.place.0, item.manifest.kind().group))
        })
        .map(|(_, finding)| finding.only_for(Occasion::FreshInstall))
        .collect()
}

fn judge(rollout: &Rollout<'_>, item: Item<'_>) -> Option<CheckFinding> {
    const OPTION: &str = "SkipDryRunOnMissingResource=true";
    let kind = item.kind();
    let operators: Vec<_> = rollout.operators_of(kind).collect();
    let finding = |why: String, cure: String| CheckFinding::at(item, "/kind", format!("{} {why}", item.title()), cure);
    let definition = rollout.definition(kind);
    let sources: Vec<_> = definition.iter().chain(&operators).collect();
    let is_behind = |source: &&Item<'_>| rollout.app_of(item).is_some_and(|app| rollout.holds_back(app, **source));
    if let Some(source) = sources.first().filter(|_| sources.iter().all(is_behind)) {
        let why = format!("needs {}, whose app is synced only once its own is healthy", source.title());
        return Some(finding(why, "give that app the earlier sync-wave".into()).error_if(true));
    }
    if definition.is_some() {
        return None;
    }
    let Some(operator) = operators.iter().find(|operator| operator.place.0 != item.place.0).or(operators.first())
    else {
        let package = usual_package(kind)
            .filter(|_| rollout.is_whole && !rollout.is_library && !rollout.scripts_mention("Subscription"))?;
        return Some(finding(
            "needs an operator that nothing in the tree installs".into(),
            format!("subscribe to {package}, or make sure that it is installed first"),
        ));
    };
    if rollout.holds_back(*operator, item) && operator.place.0 != item.place.0 || !rollout.is_synced(*operator) {
        return None;
    }
    if operator.place.0 != item.place.0 {
        let app = rollout.app_of(item)?;
        let retries = app.int("spec.syncPolicy.retry.limit").unwrap_or(5);
        let why = format!(
            "is synced at once with the app that installs its operator, and {} gives up after {retries} retries",
            app.name()
        );
        return (0..=5)
            .contains(&retries)
            .then(|| finding(why, "give the app more retries, or a negative limit for no end".into()));
    }
    let (later, is_early) = (operator.wave().saturating_add(1).to_string(), item.stage() < operator.stage());
    let is_skipped = item.has_option(OPTION) || rollout.app_of(item).is_some_and(|app| app.has_app_option(OPTION));
    let edits = [
        (!is_skipped).then(|| item.adding_option(OPTION)),
        (item.stage() <= operator.stage() && item.phase() == operator.phase())
            .then(|| item.annotating("sync-wave", &later)),
    ];
    let why = match is_skipped {
        false => format!("fails the dry run of its app, which so never installs {}", operator.title()),
        true if is_early => format!("is applied before {}, which brings its kind", operator.title()),
        true => return None,
    };
    let phase = if item.phase() < operator.phase() { ", in the phase of the Subscription" } else { "" };
    Some(
        finding(why, format!("annotate it with sync-options: {OPTION} and sync-wave {later} or later{phase}"))
            .error_if(true)
            .fixed_by(edits.into_iter().flatten()),
    )
}
