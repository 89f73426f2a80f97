use crate::flux::kinds::HELM_REPOSITORY;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Edit, EditKind, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-source-failed",
    title: "A HelmRepository's type does not fit its URL",
    detects: "A HelmRepository with an `oci://` URL that lacks `type: oci`, or the reverse.",
    why: "Flux can fetch no chart from it.",
    repair: "Set `type: oci` for a registry, and for nothing else.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let misfit = |repository: Item<'_>| {
        let (scheme, _) = repository.str("spec.url").split_once("://")?;
        let finding = |pointer, why: &str, cure: &str| {
            CheckFinding::at(repository, pointer, format!("{} has {why}", repository.title()), cure).error_if(true)
        };
        match (scheme, repository.str("spec.type") == "oci") {
            ("oci", false) => {
                let edit =
                    Edit { place: repository.place, pointer: "/spec/type".into(), change: EditKind::Set("oci".into()) };
                Some(finding("/spec/url", "an oci:// URL, but not type: oci", "add type: oci").fixed_by([edit]))
            }
            ("http" | "https", true) => {
                Some(finding("/spec/type", "type: oci, but no oci:// URL", "remove the type, or correct the URL"))
            }
            _ => None,
        }
    };
    rollout.all(HELM_REPOSITORY).filter_map(misfit).collect()
}
