use crate::argocd::arming::may_hold_data;
use crate::argocd::awaited::prerequisites;
use crate::argocd::declared::SyncOptions;
use crate::kubernetes::CLAIM;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Need, Phase, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "dependency-late",
    title: "An object is applied only after the workload that needs it",
    detects: "A ServiceAccount, Secret, ConfigMap or claim in a later phase or wave than a Job or workload that the \
              sync waits for; also one that only a later hook or resource makes. Likewise what another awaited \
              kind names, such as the Issuer of a Certificate, the store of an ExternalSecret or an autoscaler's \
              target.",
    why: "The sync waits for the user to become healthy, and so never reaches what it needs.",
    repair: "Give the object the user's hook phase and an earlier wave.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let late = |need: &Need<'_>| {
        let (user, provider) = (need.user, *need.providers.first()?);
        need.providers.iter().all(|provider| rollout.holds_back(user, *provider)).then_some(())?;
        let is_made = provider.kind() != need.kind;
        let how = if is_made { format!("is made by {}", provider.label()) } else { "is applied".into() };
        let summary = format!(
            "{} ({}) needs {} {}, which {how} only later ({})",
            user.label(),
            user.stage_name(),
            need.kind.name,
            need.name,
            provider.stage_name()
        );
        let hook = if user.phase() == Some(Phase::PreSync) { "hook: PreSync and " } else { "" };
        // A claim may bind only once it is used, so it must not come in an earlier wave than its user.
        let wave = user.wave().saturating_sub(i64::from(need.kind != CLAIM));
        // A hook is deleted at each sync, so what holds data must not become one.
        let cure = match !hook.is_empty() && may_hold_data(&provider) {
            true => format!("move {} behind {}", user.title(), provider.title()),
            false => {
                format!("annotate {} with {hook}sync-wave {wave}, or move {} behind it", provider.title(), user.title())
            }
        };
        let can_move =
            !is_made && provider.place.0 == user.place.0 && !provider.is_hook() && user.phase() == Some(Phase::Sync);
        let edit = can_move.then(|| provider.annotating("sync-wave", &wave.to_string()));
        Some(CheckFinding::at(user, &need.pointer, summary, cure).error_if(true).fixed_by(edit))
    };
    rollout.needs.iter().filter_map(late).chain(late_prerequisites(rollout)).collect()
}

/// The same for the objects without pods for which a sync waits, such as a Certificate before its Issuer.
fn late_prerequisites(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    for user in rollout.synced().filter(|item| rollout.is_awaited(*item)) {
        for (pointer, providers) in prerequisites(rollout, user) {
            let is_late = providers.iter().all(|provider| rollout.holds_back(user, *provider));
            let Some(provider) = providers.first().filter(|_| is_late) else { continue };
            let summary = format!(
                "{} ({}) is healthy only with {}, which is applied only later ({})",
                user.label(),
                user.stage_name(),
                provider.title(),
                provider.stage_name()
            );
            let cure = format!("give {} the wave of {}, or a later one", user.title(), provider.title());
            findings.push(CheckFinding::at(user, &pointer, summary, cure).error_if(true));
        }
    }
    findings
}
