use crate::argocd::declared::SyncedRollout;
use crate::argocd::kinds::APPLICATION;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "shared-resource",
    title: "An app or an object is declared twice",
    detects: "Two Applications of one name, an object that one app renders twice, or one that two apps deploy to the \
              same cluster. It is an error if two apps declare an Application, or disagree about an object.",
    why: "Apps take the object from each other at every sync, and within one app the last copy wins.",
    repair: "Keep one.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut first_seen = std::collections::BTreeMap::new();
    let objects =
        rollout.synced().filter(|item| item.has("metadata.name") && item.kind() != APPLICATION && !item.is_hook());
    let (mut findings, mut overlapping) = (Vec::new(), std::collections::BTreeSet::new());
    for item in objects.chain(
        rollout
            .apps()
            .filter(|app| app.place.0 > 0 || !rollout.apps().any(|other| other.place.0 > 0 && other.id == app.id)),
    ) {
        let cluster = if item.kind() == APPLICATION { "" } else { rollout.cluster_of(item) };
        let Some(other) = first_seen.get(&(cluster, &item.manifest.id)).copied() else {
            first_seen.insert((cluster, &item.manifest.id), item);
            continue;
        };
        let name = |item| rollout.app_of(item).map_or("the root".to_owned(), |app| app.name().into());
        let is_same_app = item.place.0 == other.place.0;
        let summary = if name(other) == name(item) {
            format!("{} is declared twice", item.title())
        } else {
            format!("{} is declared by both {} and {}", item.title(), name(other), name(item))
        };
        // Two Kustomizations of Flux whose folders overlap share all that is there. That is one mistake, and it stops
        // neither of them.
        if rollout.tree.reconciler.is_some() && !is_same_app && item.files.iter().any(|file| other.files.contains(file))
        {
            let cure = "give the outer folder a kustomization file that leaves out what the other app applies";
            if overlapping.insert(other.place.0) {
                findings.push(CheckFinding::at(
                    item,
                    "/metadata/name",
                    format!("{summary}, whose files overlap"),
                    cure,
                ));
            }
            continue;
        }
        let disagrees = ["spec", "data", "rules"].iter().any(|part| item.get(part) != other.get(part))
            && !rollout.applies_on_server(item);
        findings.push(
            CheckFinding::at(item, "/metadata/name", summary, "keep one, or give each its own name")
                .error_if(disagrees && (!is_same_app || item.kind() == APPLICATION)),
        );
    }
    findings
}
