use crate::argocd::declared::{SyncOptions, SyncedRollout, annotation_path};
use crate::argocd::kinds::APP_PROJECT;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Occasion, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "project-deleted-first",
    title: "An AppProject would go before its apps",
    detects: "An AppProject with no finalizer that is deleted in the same wave as an app of it that cascades, or \
              before.",
    why: "An app cannot be deleted without its project, and stays Terminating.",
    repair: "Give the project a lower wave, or Argo CD's resources finalizer.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let early = |project: Item<'_>| {
        let mut apps = rollout.apps().filter(|app| app.str("spec.project") == project.name() && rollout.cascades(*app));
        let app = apps.find(|app| rollout.goes_no_later(project, *app))?;
        let summary = format!(
            "{} would be deleted no later than Application {}, which then cannot go",
            project.title(),
            app.name()
        );
        Some(CheckFinding::at(
            project,
            &annotation_path("sync-wave"),
            summary,
            "give it a lower sync-wave than its apps, or the finalizer resources-finalizer.argocd.argoproj.io",
        ))
    };
    rollout
        .all(APP_PROJECT)
        .filter(|project| !project.cascades() && !rollout.is_kept(*project))
        .filter_map(early)
        .map(|finding| finding.only_for(Occasion::Teardown))
        .collect()
}
