use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use objects::Object;

use crate::argocd::app::{App, result_field};
use crate::argocd::kinds::APPLICATION;
use crate::argocd::sync::{argocd_command, restart_once_changed};
use crate::argocd::waits::is_frozen;
use crate::kubernetes::installer_for;

pub(super) const RULE: Rule = Rule {
    id: "sync-waiting",
    title: "A sync waits for a wave, a hook or a deletion",
    detects: "A running sync, when what it waits for is not unready by refloat's own reading: it was not read, it \
              lives on another cluster, or Argo CD's health check sees it otherwise. In all other cases the \
              awaited object's own fault is the cause.",
    why: "After each wave Argo CD waits without limit until every object is Healthy, and each prune must be \
          gone before the next.",
    repair: "Look at the awaited object, and at any custom health check for its kind.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    if !app.is_syncing() {
        return None;
    }
    let row = app.awaited().next();
    let live = row.map(|row| app.live(cx, row));
    let whereabouts = match live {
        _ if !app.deploys_to(cx) => format!(" on cluster {}", app.destination()),
        Some(Lookup::Found(_)) => ", which looks ready".to_owned(),
        Some(Lookup::Absent) => ", which does not exist".to_owned(),
        Some(Lookup::Unknown) => ", which was not read".to_owned(),
        None => String::new(),
    };
    let summary = match row {
        Some(row) => format!(
            "the sync of Application {} waits for {}{}{whereabouts}",
            app.name(),
            if row.is_hook() { "hook " } else { "" },
            row.title()
        ),
        None => {
            format!("the sync of Application {} has not finished{whereabouts}: {}", app.name(), app.operation_message())
        }
    };
    let awaits_nothing_unready = app
        .awaited()
        .all(|row| app.live(cx, row).found().is_none_or(|live| !cx.is_unready(live) && live.kind() != APPLICATION));
    // An installer's rules speak for a pinned operator, and the rules about Argo CD's own parts for a frozen sync.
    let is_another_rules = app.awaited().any(|row| installer_for(row.kind()).is_some()) || is_frozen(cx, app);
    Some(
        Finding::on(object, summary.trim_end_matches([':', ' ']))
            .when(row.is_none() || !awaits_nothing_unready || is_another_rules, Finding::unless_waiting)
            .may_settle()
            .automate(restart_once_changed(cx, app, None))
            .field(object, "status.operationState.message")
            .with(row, |finding, row| finding.evidence(object, result_field(row), row.message()))
            .run("See how Argo CD judges it", format!("{} --output tree=detailed", argocd_command("get", app)))
            .run("If it can never get there, end the sync", argocd_command("terminate-op", app)),
    )
}
