use objects::schema::Misfit;

use crate::kubernetes::rollout::schema::dotted;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout, values_at};

pub(super) const RULE: CheckRule = CheckRule {
    id: "field-missing",
    title: "A required field is missing",
    detects: "A field that a built-in schema requires, or a container's image. It is a warning in a folder that is \
              checked alone and under server-side apply, where something else may give the field.",
    why: "The API server refuses the object.",
    repair: "Add the field.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let finding = |item: Item<'_>, pointer: &str, is_sure: bool| {
        let summary = format!("{}: {} is required", item.title(), dotted(pointer));
        let is_whole = !rollout.is_library && !rollout.may_be_partial(item);
        let finding = CheckFinding::at(item, pointer, summary, "add the field").error_if(is_sure && is_whole);
        (!rollout.lacks_values(item)).then_some(finding)
    };
    let mut findings = Vec::new();
    for flaw in rollout.flaws().filter(|flaw| flaw.mismatch.misfit == Misfit::Missing && !flaw.is_by_crd()) {
        findings.extend(finding(flaw.item, &flaw.mismatch.pointer, flaw.mismatch.is_sure));
    }
    for item in rollout.applied() {
        findings.extend(lacking_images(item).iter().filter_map(|pointer| finding(item, pointer, true)));
    }
    findings
}

/// The OpenAPI lets a container go without an image, since a DeploymentConfig's trigger can fill it in.
fn lacking_images(item: Item<'_>) -> Vec<String> {
    let Some((pointer, pod)) = item.pod().filter(|_| item.kind().is_built_in()) else { return Vec::new() };
    let containers = ["initContainers/*", "containers/*"].into_iter().flat_map(|path| values_at(pod, pointer, path));
    let lacking = containers.filter(|(_, one)| !one.as_map().is_empty() && one.str("image").is_empty());
    lacking.map(|(pointer, _)| format!("{pointer}/image")).collect()
}
