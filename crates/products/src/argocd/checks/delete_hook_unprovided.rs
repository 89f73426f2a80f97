use crate::argocd::declared::SyncedRollout;
use crate::argocd::hook;
use crate::kubernetes::SERVICE_ACCOUNT;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Need, Occasion, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "delete-hook-unprovided",
    title: "A delete hook lacks what its pod needs",
    detects: "A PostDelete hook whose ServiceAccount, Secret, ConfigMap or claim is deleted with its app, and a \
              PreDelete or PostDelete hook whose ServiceAccount nothing provides.",
    why: "A PostDelete hook starts only once the app's objects are gone. Its pod never runs, and the app stays \
          Terminating.",
    repair: "Make the object a PostDelete hook too, or give it the sync option `Delete=false`.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn runs_last(item: Item<'_>) -> bool {
    hook::types(&item).split(',').any(|name| matches!(name.trim(), "PostDelete" | "post-delete"))
}

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let unprovided = |need: Need<'_>| {
        let user = need.user;
        let goes_first = |one: &Item<'_>| one.place.0 == user.place.0 && !runs_last(*one) && !rollout.is_kept(*one);
        let (why, cure) = match need.providers.first() {
            Some(provider) if runs_last(user) && need.providers.iter().all(goes_first) => (
                "is deleted with the app before the hook starts",
                format!("make {} a PostDelete hook too, or give it the sync option Delete=false", provider.title()),
            ),
            // For a hook that a sync runs too, another rule says so.
            None if need.kind == SERVICE_ACCOUNT
                && user.phase().is_none()
                && rollout.is_whole
                && !rollout.is_library =>
            {
                ("nothing in the tree provides", "declare it, or correct its name".into())
            }
            _ => return None,
        };
        let summary = format!("{} needs {} {}, which {why}", user.label(), need.kind.name, need.name);
        Some(CheckFinding::at(user, &need.pointer, summary, cure).only_for(Occasion::Teardown))
    };
    let needs = rollout.needs_of(|item| hook::runs_on_deletion(item));
    needs.into_iter().filter_map(unprovided).collect()
}
