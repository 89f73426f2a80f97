use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::change::Step;
use api::correction::{Edit, Hotfix};
use api::ownership::{Method, Route};
use objects::text::enumerate;
use objects::{Object, Value};

use crate::argocd::app::{App, Row};
use crate::argocd::kinds::APPLICATION;
use crate::argocd::sync::{argocd_command, sync_step};
use crate::kubernetes::RetainVolumes;

pub(super) const RULE: Rule = Rule {
    id: "app-out-of-sync",
    title: "The cluster differs from Git, and no sync is under way",
    detects: "An OutOfSync app with nothing else wrong: `info` if it is synced by hand, a warning if auto-sync is \
              on and leaves it so.",
    why: "Auto-sync does not remove objects without `prune`, and does not undo live changes without \
          `selfHeal`.",
    repair: "Look at the difference, and sync. A change that was made by hand is a decision: commit it to Git, or undo it \
             on purpose.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let differing: Vec<_> = app.resources().filter(|row| row.is_out_of_sync()).collect();
    let only_extras = !differing.is_empty() && differing.iter().all(|row| row.needs_pruning());
    let never_prunes = only_extras && !app.flag("spec.syncPolicy.automated.prune");
    let action = app.sync_to(Vec::new(), false);
    let sync = Some(Step { action, ..sync_step(cx, app, "the cluster differs from Git") });
    let changed = enumerate(app.changed_by_hand(cx).into_iter().map(Row::title));
    let why = match () {
        () if !app.auto_syncs() => "is synced by hand".to_owned(),
        () if never_prunes => "its auto-sync does not prune".to_owned(),
        () if !changed.is_empty() => format!("selfHeal is off: {changed} seems to have been changed by hand"),
        () => "auto-sync has not changed that".to_owned(),
    };
    let extras = differing.iter().filter(|_| only_extras && app.deploys_to(cx));
    let pruned: Vec<_> = extras.filter_map(|row| cx.get(row.kind(), row.namespace_in(cx), row.name())).collect();
    let by_hand = app.changed_by_hand(cx).into_iter().filter(|_| app.deploys_to(cx));
    let hotfixes = by_hand.filter_map(|row| cx.get(row.kind(), row.namespace_in(cx), row.name()));
    let titles = enumerate(differing.iter().map(|row| row.title()));
    let apply = match () {
        () if only_extras => format!("If {titles} may be deleted, with any data in them, prune"),
        () if !changed.is_empty() => "Only if that change is no longer needed, undo it with a sync".to_owned(),
        () => "Apply it".to_owned(),
    };
    Some(
        Finding::on(object, format!("Application {} is OutOfSync and {why}", app.name()))
            .severity(cx.unready(object)?.impact)
            .unless_waiting()
            .when(!never_prunes, Finding::may_settle)
            .since(
                app.time("status.operationState.finishedAt")
                    .filter(|_| app.auto_syncs() && !app.has_newer_commit())
                    .or(app.time("status.reconciledAt")),
            )
            .field(object, "status.sync.status")
            .evidence(object, "status.resources[OutOfSync]", titles)
            .by(Route::Through(Method::Argocd), if only_extras { Risk::Destructive } else { Risk::Safe })
            .automate(sync.filter(|_| !only_extras))
            .run("See the difference", argocd_command("diff", app))
            .when(!changed.is_empty(), |finding| finding.say("To keep what was changed by hand, commit it to Git"))
            .with(hotfixes, |finding, live| finding.correct_in(live, adoption(live)))
            .with(pruned, |finding, extra| finding.retain_volumes(cx, extra))
            .run(apply, format!("{}{}", argocd_command("sync", app), if only_extras { " --prune" } else { "" })),
    )
}

fn adoption(live: &Object) -> Edit {
    let withheld = serde_json::to_value(live.at("refloat.drift.withheld")).and_then(serde_json::from_value);
    let plain = Value::record([("spec", live.at("refloat.drift.plain").clone())]);
    Edit::Adopt(Hotfix { live: plain, withheld: withheld.unwrap_or_default() })
}
