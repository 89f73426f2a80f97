use std::collections::BTreeSet;

use objects::Kind;

use crate::flux::kinds::{FLUX_RELEASE, KUSTOMIZATION, is_flux_kind};
use crate::flux::sequence::{Sequence, Step};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Need, Occasion, Phase, RestsOn, Rollout};
use crate::kubernetes::{NAMESPACE, is_platform_kind};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-applied-too-early",
    title: "Flux applies an object before what it needs",
    detects: "A custom resource whose CRD comes from a HelmRelease or Subscription of the same Kustomization, or from \
              an app that depends on it. Likewise a namespace, and what the pods of an awaited workload or of a Helm \
              hook need.",
    why: "Flux tries all objects of a Kustomization before it applies any. On an empty cluster it so never gets to \
          what would bring the missing part.",
    repair: "Move the object into a Kustomization of its own, which depends on the one that brings what it needs.",
    rests_on: RestsOn::Object,
    check,
};

/// Words in the names of the charts that bring an API group, where the group's domain is not that word.
const CHARTS: [(&str, &str); 9] = [
    ("monitoring.coreos.com", "prometheus-stack prometheus-operator kube-prometheus"),
    ("postgresql.cnpg.io", "cloudnative-pg cnpg"),
    ("bitnami.com", "sealed-secrets"),
    ("traefik.containo.us", "traefik"),
    ("grafana.integreatly.org", "grafana-operator"),
    ("upgrade.cattle.io", "system-upgrade"),
    ("operator.victoriametrics.com", "victoria-metrics"),
    ("volsync.backube", "volsync"),
    ("nfd.k8s-sigs.io", "node-feature-discovery"),
];

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    if super::followed(rollout).next().is_none() {
        return Vec::new();
    }
    let (sequence, mut seen) = (Sequence::of(rollout.tree), BTreeSet::new());
    let applied = || super::followed(rollout).filter(|item| item.place.0 > 0);
    let custom = applied().filter(|item| !is_platform_kind(item.kind()) && !is_flux_kind(item.kind()));
    let mut findings: Vec<_> = custom
        .filter(|item| seen.insert((item.place.0, item.manifest.kind().group)))
        .filter_map(|item| early_kind(rollout, &sequence, item))
        .collect();
    seen.clear();
    let placed = applied().filter(|item| rollout.names.get(item.kind()).is_some());
    findings.extend(
        placed
            .filter(|item| seen.insert((item.place.0, item.manifest.namespace())))
            .filter_map(|item| early_namespace(rollout, &sequence, item)),
    );
    findings.extend(rollout.needs.iter().filter_map(|need| early_workload(rollout, &sequence, need)));
    findings.into_iter().map(|finding| finding.only_for(Occasion::FreshInstall)).collect()
}

/// The apps that were not rendered and whose names suggest that they bring the kind, each with its index.
fn likely_apps<'a>(rollout: &Rollout<'a>, kind: Kind<'_>) -> Vec<(usize, Item<'a>)> {
    let listed = CHARTS.iter().find(|(group, _)| *group == kind.group).map(|(_, words)| *words);
    let words = listed.or(kind.group.rsplit('.').nth(1)).unwrap_or_default();
    let unread = rollout.tree.apps.iter().enumerate().filter(|(_, app)| app.is_partial);
    let apps = unread
        .filter_map(|(index, app)| Some((index, Item { place: app.parent?, manifest: app.application.as_ref()? })));
    let suggests = |(_, app): &(usize, Item<'_>)| {
        let names = [app.name(), app.str("spec.chart.spec.chart"), app.str("spec.chartRef.name"), app.str("spec.path")];
        let is_of_crds = app.kind() == KUSTOMIZATION && app.name().trim_end_matches('s') == "crd";
        is_of_crds || words.split(' ').any(|word| word.len() > 3 && names.iter().any(|name| name.contains(word)))
    };
    let mut likely: Vec<_> = apps.filter(suggests).collect();
    likely.sort_by_key(|(_, app)| !words.split(' ').any(|word| app.name().contains(word)));
    likely
}

fn early_kind(rollout: &Rollout<'_>, sequence: &Sequence<'_>, item: Item<'_>) -> Option<CheckFinding> {
    let (own, app) = (item.place.0, rollout.app_of(item)?);
    let is_after = |index: usize| sequence.needs(Step::Applied(index), Step::Applied(own));
    // Flux applies the CRDs of a Kustomization first, and Helm those in a chart's own folder for them.
    let definition = rollout.definition(item.kind()).map(|crd| (crd, crd.place.0 != own && is_after(crd.place.0)));
    let operators = rollout.operators_of(item.kind()).map(|one| (one, is_after(one.place.0)));
    let unread =
        likely_apps(rollout, item.kind()).into_iter().map(|(index, one)| (one, index != own && is_after(index)));
    let sources: Vec<_> = definition.into_iter().chain(operators).chain(unread).collect();
    let (source, _) = sources.first().filter(|_| sources.iter().all(|(_, is_late)| *is_late))?;
    let when = if source.place.0 == own {
        format!("the same {}", app.title())
    } else {
        format!("an app that waits for {}", app.name())
    };
    let summary = format!("{} needs the CRD that comes with {}, which is in {when}", item.title(), source.title());
    Some(CheckFinding::at(
        item,
        "/kind",
        summary,
        format!("move it into a Kustomization that depends on the one with {}", source.title()),
    ))
}

fn early_namespace(rollout: &Rollout<'_>, sequence: &Sequence<'_>, item: Item<'_>) -> Option<CheckFinding> {
    let is_late = |one: &Item<'_>| {
        one.place.0 != item.place.0 && sequence.needs(Step::Applied(one.place.0), Step::Applied(item.place.0))
    };
    let declared: Vec<_> = rollout.named(NAMESPACE, item.namespace()).collect();
    let first = declared.first().filter(|_| declared.iter().all(is_late))?;
    if crate::kubernetes::is_platform_namespace(item.namespace())
        || item.namespace() == crate::flux::declared::BOOTSTRAP
    {
        return None;
    }
    let summary = format!(
        "namespace {} of {} is created only by {}, which comes after it",
        item.namespace(),
        item.title(),
        rollout.app_of(*first)?.title()
    );
    Some(CheckFinding::at(
        item,
        "/metadata/namespace",
        summary,
        "declare the Namespace beside the object, or in an earlier app",
    ))
}

fn early_workload(rollout: &Rollout<'_>, sequence: &Sequence<'_>, need: &Need<'_>) -> Option<CheckFinding> {
    let (user, provider) = (need.user, *need.providers.first()?);
    let is_first_hook =
        rollout.app_of(user)?.kind() == FLUX_RELEASE && user.annotation("helm.sh/hook").contains("pre-install");
    let is_after_hook =
        |one: &Item<'_>| is_first_hook && one.place.0 == user.place.0 && one.phase() > Some(Phase::PreSync);
    let (why, cure) = if need.providers.iter().all(is_after_hook) {
        (
            "Helm installs only after that hook",
            format!("make {} a pre-install hook with a lower weight", provider.title()),
        )
    } else if need.providers.iter().all(|one| sequence.holds_back(user, *one)) {
        (
            "is applied only once that workload is ready",
            format!("move {} into the same app, or an earlier one", provider.title()),
        )
    } else {
        return None;
    };
    Some(CheckFinding::at(
        user,
        &need.pointer,
        format!("{} needs {} {}, which {why}", user.label(), need.kind.name, need.name),
        cure,
    ))
}
