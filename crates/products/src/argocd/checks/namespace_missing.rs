use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::argocd::declared::SyncOptions;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Manifest, Occasion, RestsOn, Rollout, Usage};
use crate::kubernetes::{NAMESPACE, is_platform_namespace};

pub(super) const RULE: CheckRule = CheckRule {
    id: "namespace-missing",
    title: "Nothing creates a namespace",
    detects: "Objects in a namespace that no app of the tree declares, that `CreateNamespace=true` does not cover and \
              that OpenShift does not bring. The destination of a chart that is not at hand counts too. It is an error \
              if the namespace is declared, but only behind a wave that holds them.",
    why: "Every apply into it fails, unless it was made by hand.",
    repair: "Declare the Namespace, or set `CreateNamespace=true`.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut seen = BTreeSet::new();
    let makers = rollout.apps().filter(|app| app.has_app_option("CreateNamespace=true"));
    let made_for_apps: BTreeSet<_> = makers.map(|app| app.manifest.str("spec.destination.namespace")).collect();
    let mut findings = Vec::new();
    let anywhere = LazyCell::new(|| rollout.declared_anywhere(NAMESPACE));
    for item in rollout.synced() {
        let name = item.manifest.namespace();
        let unlisted = || unlisted_file(&anywhere, item);
        // A kind that is not known may be cluster-scoped.
        let is_known = rollout.names.get(item.kind()).is_some();
        if name.is_empty()
            || is_platform_namespace(name)
            || !(is_known || (rollout.named(NAMESPACE, name).next().is_none() && unlisted().is_some()))
            || !seen.insert((item.place.0, name))
            || made_for_apps.contains(name)
        {
            continue;
        }
        let declared: Vec<_> = rollout.named(NAMESPACE, name).collect();
        let cure =
            format!("declare Namespace {name} in this app, or give the app the sync option CreateNamespace=true");
        let finding = |why: &str| {
            CheckFinding::at(item, "/metadata/namespace", format!("namespace {name} of {} {why}", item.title()), &cure)
                .only_for(Occasion::FreshInstall)
        };
        match declared.as_slice() {
            [] if let Some(file) = unlisted() => {
                findings.push(finding(&format!("is declared only in {file}, which the kustomization does not list")))
            }
            [] if rollout.covers(name) && !rollout.is_library && !rollout.scripts_mention(name) => {
                findings.push(finding("is created by nothing in the tree"))
            }
            [_, ..]
                if declared
                    .iter()
                    .all(|namespace| namespace.place.0 != item.place.0 && rollout.holds_back(item, *namespace)) =>
            {
                findings.push(finding("is created only by an app that waits for it").error_if(true));
            }
            _ => {}
        }
    }
    findings.extend(of_unread_charts(rollout, &made_for_apps));
    findings
}

/// The destinations of the charts whose objects are not known.
fn of_unread_charts(rollout: &Rollout<'_>, made_for_apps: &BTreeSet<&str>) -> Vec<CheckFinding> {
    let anywhere = LazyCell::new(|| rollout.declared_anywhere(NAMESPACE));
    let (mut findings, mut reported) = (Vec::new(), BTreeSet::new());
    for (index, app) in rollout.indexed_apps() {
        let name = app.manifest.str("spec.destination.namespace");
        let is_provided = name.is_empty() || is_platform_namespace(name) || made_for_apps.contains(name);
        if is_provided
            || !is_unread_chart(rollout, index, app)
            || rollout.named(NAMESPACE, name).next().is_some()
            || rollout.scripts_mention(name)
            || anywhere.iter().any(|(usage, other)| *usage < Usage::Unused && other.name() == name)
            || !reported.insert(name)
        {
            continue;
        }
        let summary = format!("namespace {name} of {} is created by nothing that could be rendered", app.title());
        let cure =
            format!("unless the chart declares Namespace {name}, give the app the sync option CreateNamespace=true");
        let finding = CheckFinding::at(app, "/spec/destination/namespace", summary, cure);
        findings.push(finding.only_for(Occasion::FreshInstall));
    }
    findings
}

/// The name of a file beside the item's own that declares its namespace, if nothing that is in use declares it.
fn unlisted_file(namespaces: &[(Usage, &Manifest)], item: Item<'_>) -> Option<String> {
    let namesakes = || namespaces.iter().filter(|(_, other)| other.name() == item.namespace());
    if namesakes().any(|(usage, _)| *usage < Usage::Unused) {
        return None;
    }
    let mut files = namesakes().filter_map(|(_, other)| other.file.as_deref());
    let file = files.find(|file| item.files.iter().any(|own| own.parent() == file.parent()))?;
    Some(file.file_name()?.to_string_lossy().into_owned())
}

/// Whether the app has a chart, and could not be rendered in full. Unlike a remote base, a chart hardly ever declares
/// the namespace that it is installed in.
fn is_unread_chart(rollout: &Rollout<'_>, index: usize, app: Item<'_>) -> bool {
    let mut sources = app.manifest.list("spec.sources").iter().chain([app.manifest.at("spec.source")]);
    rollout.tree.apps.get(index).is_some_and(|rendered| rendered.is_partial)
        && sources.any(|source| source.has("chart") || source.has("helm"))
        && !rollout.tree.faults.iter().any(|fault| fault.app == index)
}
