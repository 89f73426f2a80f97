use crate::argocd::declared::annotation_path;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::kubernetes::{CLAIM, CRD, NAMESPACE};

pub(super) const RULE: CheckRule = CheckRule {
    id: "hook-holds-data",
    title: "A Namespace, CRD or claim is a hook",
    detects: "A Namespace, a CRD or a PersistentVolumeClaim with a hook annotation. It is an error for a Namespace \
              that holds objects which are no hooks.",
    why: "A hook is deleted before each sync, or after it, and takes its contents along. Only the delete policy \
          HookFailed, alone, spares it.",
    repair: "Make it a plain object. Argo CD pulls a Namespace forward to its first user by itself.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let hooks = rollout
        .items
        .iter()
        .copied()
        .filter(|item| matches!(item.kind(), NAMESPACE | CRD | CLAIM) && item.is_hook() && item.phase().is_some())
        .filter(|item| item.annotation("argocd.argoproj.io/hook-delete-policy").trim() != "HookFailed");
    let finding = |hook: Item<'_>| {
        let is_lived_in = hook.kind() == NAMESPACE
            && rollout.items.iter().any(|other| other.namespace() == hook.name() && !other.is_hook());
        let summary = format!("{} is a hook, so a sync deletes it with all that it holds", hook.title());
        CheckFinding::at(hook, &annotation_path("hook"), summary, "remove its hook annotations").error_if(is_lived_in)
    };
    hooks.map(finding).collect()
}
