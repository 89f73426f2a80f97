use std::collections::BTreeSet;

use crate::flux::kinds::{KUSTOMIZATION, is_flux_kind};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-apply-failed",
    title: "A Kustomization cannot apply an object",
    detects: "An object of a namespaced kind that gets no namespace, and an object that is encrypted with SOPS in a \
              Kustomization without `decryption`.",
    why: "Flux has no default namespace, and refuses what it cannot decrypt. It then applies nothing of the \
          Kustomization.",
    repair: "Set `targetNamespace` or the object's namespace, or add `decryption`.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut seen = BTreeSet::new();
    let refused = |item: Item<'_>| {
        let app = rollout.app_of(item).filter(|app| app.kind() == KUSTOMIZATION)?;
        if item.has("sops.mac")
            && item.annotation("kustomize.toolkit.fluxcd.io/decrypt").is_empty()
            && item.kind().is_built_in()
        {
            let summary = format!("{} is encrypted with SOPS, but {} has no decryption", item.title(), app.title());
            return Some(CheckFinding::at(
                item,
                "/metadata/name",
                summary,
                format!("give {} a decryption with provider: sops", app.title()),
            ));
        }
        let is_whole = rollout.tree.apps.get(item.place.0).is_some_and(|app| !app.is_partial);
        let is_certain =
            item.kind().is_built_in() || is_flux_kind(item.kind()) || rollout.definition(item.kind()).is_some();
        let is_namespaced =
            rollout.names.get(item.kind()).map_or(is_flux_kind(item.kind()), |resource| resource.namespaced);
        let is_applied = item.annotation("config.kubernetes.io/local-config").is_empty()
            && item.annotation("kustomize.toolkit.fluxcd.io/ssa") != "Ignore";
        (is_whole && is_certain && is_namespaced && is_applied && item.namespace().is_empty()).then(|| {
            let summary = format!("{} has no namespace, and {} gives it none", item.title(), app.title());
            CheckFinding::at(
                item,
                "/metadata/name",
                summary,
                format!("set its namespace, or targetNamespace on {}", app.title()),
            )
        })
    };
    let findings = super::followed(rollout).filter_map(refused);
    findings
        .filter(|finding| seen.insert((finding.app, finding.cure.clone())))
        .map(|finding| finding.error_if(true))
        .collect()
}
