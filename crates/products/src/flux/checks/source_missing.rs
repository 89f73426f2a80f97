use objects::Value;

use super::absence::{Wanted, absence, one_for_each};
use crate::flux::declared::source_reference;
use crate::flux::kinds::{KUSTOMIZATION, is_flux_kind};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-source-missing",
    title: "A source does not exist",
    detects: "A `sourceRef` or `chartRef` that names nothing in the tree, and likewise the repository of an \
              ImagePolicy and the provider of an Alert. It is a warning if the object could come from outside the \
              tree.",
    why: "Flux does nothing with an object whose source it cannot find.",
    repair: "Correct the kind, name or namespace, or declare the source.",
    rests_on: RestsOn::Object,
    check,
};

/// The JSON pointer of the field that names what the object works from, that field, and the kind that it means.
fn reference(item: Item<'_>) -> Option<(&'static str, &Value, &'static str)> {
    match item.kind().name {
        "ImagePolicy" => {
            Some(("/spec/imageRepositoryRef", item.manifest.at("spec.imageRepositoryRef"), "ImageRepository"))
        }
        "Alert" => Some(("/spec/providerRef", item.manifest.at("spec.providerRef"), "Provider")),
        _ => source_reference(item.manifest).map(|(pointer, reference)| (pointer, reference, "")),
    }
}

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut found = Vec::new();
    for user in super::followed(rollout).filter(|item| is_flux_kind(item.kind())) {
        let Some((pointer, reference, kind)) = reference(user) else { continue };
        let wanted = Wanted::of(user, reference, kind);
        let Some(absence) = absence(rollout, user, wanted) else { continue };
        // Whatever applies the root brings the root's source too, and other controllers make external artifacts.
        let is_of_root = rollout.tree.apps.iter().take(1).flat_map(|root| &root.manifests).any(|one| {
            one.kind() == KUSTOMIZATION
                && one.str("spec.sourceRef.name") == wanted.name
                && wanted.namespace == one.namespace()
        });
        if absence.is_slip || !(is_of_root || wanted.kind == "ExternalArtifact") {
            found.push((
                wanted,
                absence.finding(user, pointer, "uses", wanted, absence.is_slip || absence.is_tree_whole),
            ));
        }
    }
    one_for_each(found)
}
