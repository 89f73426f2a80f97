use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::olm::kinds::CATALOG_SOURCE;

pub(super) const RULE: CheckRule = CheckRule {
    id: "catalog-floats",
    title: "A production catalog follows a tag",
    detects: "A CatalogSource whose image has no digest, under a root that the setting `production` names.",
    why: "Whenever the tag moves, operators with Automatic approval upgrade with no commit.",
    repair: "Pin the image by digest.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let floating = rollout.all(CATALOG_SOURCE).filter(|catalog| {
        rollout.is_production && catalog.text("spec.image").is_some_and(|image| !image.contains("@sha256:"))
    });
    let finding = |catalog: Item<'_>| {
        CheckFinding::at(
            catalog,
            "/spec/image",
            format!("{} follows a tag in production", catalog.title()),
            "pin the image by its digest",
        )
        .error_if(true)
    };
    floating.map(finding).collect()
}
