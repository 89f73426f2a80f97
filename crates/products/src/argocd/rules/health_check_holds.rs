use analysis::health_checks::verdicts;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::argocd::app::{App, Row};
use crate::argocd::health_checks::is_health_ignored;
use crate::argocd::kinds::APPLICATION;

pub(super) const RULE: Rule = Rule {
    id: "health-check-holds",
    title: "A custom health check holds an app back",
    detects: "An app that is syncing or unhealthy, with a custom resource that looks ready to refloat, and that the \
              Lua health check given to this Argo CD does not call Healthy. refloat runs that check itself.",
    why: "Argo CD goes by its check alone, and waits for it without limit.",
    repair: "If the check's message is right, repair what it names. If not, correct the check.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let rows: Vec<Row<'a>> = match app.health() {
        _ if !app.deploys_to(cx) => return None,
        _ if app.is_syncing() => app.awaited().collect(),
        "Progressing" | "Degraded" | "Unknown" => app.resources().filter(|row| !row.is_hook()).collect(),
        _ => return None,
    };
    let members = rows.into_iter().filter_map(|row| cx.get(row.kind(), row.namespace_in(cx), row.name()));
    let is_heeded = |member: &&Object| !is_health_ignored(member);
    let (member, verdict) = members.filter(|member| !cx.is_unready(member)).filter(is_heeded).find_map(|member| {
        Some((member, verdicts(member).find(|verdict| verdict.scope() == app.control_plane() && verdict.holds_back())?))
    })?;
    let said = if verdict.message().is_empty() { String::new() } else { format!(": {}", verdict.message()) };
    let summary = format!("Argo CD's custom health check calls {} {}{said}", member.title(), verdict.status());
    Some(
        Finding::on(member, summary)
            .may_settle()
            .evidence(member, format!("health check in {}", verdict.origin()), format!("{}{said}", verdict.status()))
            .run(
                "See whether the check is right, since the object looks ready otherwise",
                cx.command("describe", member.id(), &[]),
            )
            .say(format!("If it is not, correct the check for {} in {}", member.kind().name, verdict.origin())),
    )
}
