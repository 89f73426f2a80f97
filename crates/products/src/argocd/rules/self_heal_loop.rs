use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;
use objects::text::enumerate;

use crate::argocd::app::App;
use crate::argocd::kinds::APPLICATION;
use crate::argocd::sync::argocd_command;
use crate::kubernetes::CRD;

pub(super) const RULE: Rule = Rule {
    id: "self-heal-loop",
    title: "Self-heal applies the same object again and again",
    detects: "An app that is OutOfSync after two or more successful self-heals of one commit, the last of them \
              within twenty minutes. The fields are named where the last-applied annotation or the CRD's defaults \
              explain the difference.",
    why: "Each apply succeeds and changes nothing that lasts: another writer resets a field, the schema drops \
          one, or defaults land inside list items under server-side apply. The app never settles.",
    repair: "State the defaults in Git, remove fields that the schema drops, or leave contested fields to their \
             other writer with `ignoreDifferences` and `RespectIgnoreDifferences=true`.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    if !app.keeps_healing(cx)
        || app.operation_phase() != "Succeeded"
        || app.has_newer_commit()
        || app.sync_status() != "OutOfSync"
        || !app.flag("spec.syncPolicy.automated.selfHeal")
    {
        return None;
    }
    let row = app.resources().find(|row| row.is_out_of_sync() && !row.needs_pruning())?;
    let live = app.live(cx, row).found();
    let ignore = "add ignoreDifferences for it to the app, with RespectIgnoreDifferences=true";
    let (why, cure) = match live.and_then(|live| explain(cx, live)) {
        Some((why, cure)) => (format!(": {why}"), format!("{cure}, or {ignore}")),
        None => (String::new(), format!("match the field that differs, or {ignore}")),
    };
    Some(
        Finding::on(
            live.unwrap_or(object),
            format!("Application {} applies {} again and again{why}", app.name(), row.title()),
        )
        .warning()
        .when(cx.is_broken(object), Finding::side_note)
        .field(object, "status.operationState.operation.sync.autoHealAttemptsCount")
        .by(Route::Git, Risk::Safe)
        .run("See the difference", argocd_command("diff", app))
        .say(format!("In Git, {cure}")),
    )
}

/// Why the object keeps differing from Git, and the cure for that.
fn explain<'a>(cx: &Context<'a>, live: &'a Object) -> Option<(String, &'static str)> {
    let drift = live.at("refloat.drift");
    let fields = |kind| Some(enumerate(drift.strings(kind))).filter(|fields| !fields.is_empty());
    if let Some(changed) = fields("changed") {
        return Some((format!("another writer changes {changed}"), "stop declaring the field"));
    }
    if let Some(dropped) = fields("dropped") {
        return Some((format!("the CRD drops {dropped}"), "remove or respell the field"));
    }
    let crd = cx
        .lookup(CRD, "", &cx.resource(live.kind()).qualified_name())
        .found()
        .filter(|_| !live.kind().is_built_in())?;
    cx.want_definition(crd);
    let defaulted: Vec<_> = drift
        .strings("added")
        .filter(|field| crd.strings("refloat.defaults").any(|default| default == *field))
        .collect();
    // Outside lists, Argo CD does not count a field that only the live object has as a difference.
    let in_lists: Vec<_> = defaulted.iter().copied().filter(|field| field.contains("[]")).collect();
    let suspects = if in_lists.is_empty() { defaulted } else { in_lists };
    (!suspects.is_empty()).then(|| (format!("the CRD fills in {}", enumerate(suspects)), "state the default"))
}
