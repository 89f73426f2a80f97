use crate::argocd::declared::SyncOptions;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "annotation-too-long",
    title: "An object is too large for a client-side apply",
    detects: "An object of more than 256 KiB without `ServerSideApply=true` or `Replace=true`.",
    why: "A client-side apply stores the whole object in an annotation, which has that limit.",
    repair: "Add the sync option `ServerSideApply=true`.",
    rests_on: RestsOn::Object,
    check,
};

const MAX_BYTES: usize = 256 * 1024;

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let is_replaced = |item: &Item<'_>| {
        item.has_option("Replace=true") || rollout.app_of(*item).is_some_and(|app| app.has_app_option("Replace=true"))
    };
    let large = rollout.synced().filter(|item| {
        !rollout.applies_on_server(*item) && !is_replaced(item) && item.body.to_string().len() > MAX_BYTES
    });
    let finding = |item: Item<'_>| {
        let finding = CheckFinding::at(
            item,
            "/metadata/name",
            format!("{} is too large for a client-side apply", item.title()),
            "give it the sync option ServerSideApply=true",
        );
        let finding = finding.error_if(true).fixed_by([item.adding_option("ServerSideApply=true")]);
        if rollout.is_library { finding.doubted("its app may have that option") } else { finding }
    };
    large.map(finding).collect()
}
