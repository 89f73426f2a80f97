use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::change::{Hold, Record};
use api::ownership::Route;
use api::{Risk, Severity};
use objects::text::enumerate;
use objects::{Kind, Object, ObjectRef, Value};

use crate::argocd::{APPLICATION, App};
use crate::flux::{Flux, full_name, is_applier};
use crate::kubernetes::CONFIG_MAP;

pub(super) const RULE: Rule = Rule {
    id: "pause-held",
    title: "An app is paused through refloat",
    detects: "An Application whose auto-sync `refloat pause` has turned off, or a Kustomization or HelmRelease that \
              it has suspended: `info`, or a warning once it is behind Git or something has turned it on again.",
    why: "A pause lasts until each of its holders has resumed, and it covers the apps above the one that was named.",
    repair: "Resume it when the work is done.",
    subjects: Subjects::Every(&[CONFIG_MAP]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, config_map: &'a Object) -> Option<Finding<'a>> {
    let (hold, subject) = super::record(cx, config_map, Hold::KIND)?;
    let app = subject?;
    let (is_active, is_behind) = match app.kind() {
        APPLICATION => (App(app).auto_syncs(), App(app).sync_status() == "OutOfSync"),
        kind if is_applier(kind) => (!Flux(app).is_suspended(), Flux(app).newer_source(cx).is_some()),
        _ => return None,
    };
    let state = if is_active { "syncs automatically again, although it was paused" } else { "is paused" };
    let holders = hold.list("holders");
    let describe = |holder: &Value| match holder.str("app.name") {
        name if name == app.name() => holder.str("by").to_owned(),
        name => format!("{} (for {name})", holder.str("by")),
    };
    let first = holders.first()?.get("app");
    let first =
        ObjectRef::new(Kind::new(first.str("group"), first.str("kind")), first.str("namespace"), first.str("name"));
    let path = if is_applier(first.as_kind()) { full_name(&first) } else { first.path() };
    Some(
        Finding::on(app, format!("{} {state} by {}", app.title(), enumerate(holders.iter().map(describe))))
            .severity(if is_behind || is_active { Severity::Warning } else { Severity::Info })
            .side_note()
            .since(config_map.created())
            .field(config_map, "metadata.name")
            .by(Route::Person, Risk::Safe)
            .run("When the work is done, resume", super::command(cx, config_map, &["resume", &path])),
    )
}
