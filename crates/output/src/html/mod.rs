//! The web page, both as the service serves it and as a single file. `maud` escapes every interpolated value, and text
//! from a cluster never becomes a link.

mod cause;
mod incident;
mod plot;

use api::Severity;
use api::answers::Overview;
use api::status::Item;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::clean;

pub const STYLE: &str = include_str!("page.css");
const MAX_CAUSES: usize = 60;
const MAX_INCIDENTS: usize = 40;
/// How many ready objects a row shows. Objects that are not ready are all shown.
const MAX_CHIPS: usize = 30;

/// The page as one file. It loads nothing, and its policy forbids scripts.
pub fn document(overview: &Overview) -> String {
    let head = html! {
        meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
        style { (PreEscaped(STYLE)) }
    };
    let time = overview.report.now.map(|now| now.strftime("%Y-%m-%d %H:%M UTC").to_string());
    frame(head, html! { span.dim { (time.unwrap_or_default()) } }, html! { main { (view(overview)) } })
}

/// The service's page before it has any data. Its script fetches [`fragment`].
pub fn shell() -> String {
    let head = html! {
        link rel="stylesheet" href="page.css";
        link rel="icon" href="data:,";
        script type="module" src="page.js" {}
    };
    let body = html! {
        p #notice .banner role="alert" hidden {}
        form #login .card hidden {
            label for="token" { "Your token for the cluster, as " code { "oc whoami -t" } " prints it. It stays in this tab." }
            input #token type="password" autocomplete="off" required;
            button { "Sign in" }
        }
        main #view {}
    };
    frame(head, html! { span #link .dim role="status" { "connecting" } }, body)
}

pub fn fragment(overview: &Overview) -> String {
    view(overview).into_string()
}

fn frame(head: Markup, corner: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; meta name="viewport" content="width=device-width"; title { "refloat" } (head) }
            body { header { h1 { "refloat" } (corner) } (body) }
        }
    };
    page.into_string()
}

fn view(overview: &Overview) -> Markup {
    let Overview { status, report, .. } = overview;
    let verdict = anstream::adapter::strip_str(&crate::report::verdict(report)).to_string();
    let tone = match report.causes.first().filter(|cause| cause.silenced.is_none()).map(|cause| cause.severity) {
        Some(severity @ (Severity::Error | Severity::Warning)) => severity.to_string(),
        _ if overview.trouble.is_some() || report.fine == 0 || report.gaps.iter().any(|gap| gap.bars_verdict()) => {
            "info".into()
        }
        _ => "good".into(),
    };
    let layers = [
        ("Nodes", &status.nodes),
        ("Pools", &status.pools),
        ("Platform", &status.platform),
        ("Operators", &status.operators),
        ("Spokes", &status.spokes),
        ("Flux sources", &status.sources),
        ("Kustomizations", &status.kustomizations),
        ("HelmReleases", &status.releases),
    ];
    let has_apps = [&status.applications, &status.kustomizations, &status.releases].iter().any(|apps| !apps.is_empty());
    html! {
        @if let Some(trouble) = &overview.trouble { p.banner { "Out of date: " (clean(trouble)) } }
        p.verdict.(tone) { (verdict) }
        p.dim { (clean(&overview.title)) @if let Some(version) = &status.version { ", OpenShift " (clean(version)) } }
        h2 { "Rollout" }
        div.card.rows {
            @for (name, items) in layers { @if !items.is_empty() { (row(name, items)) } }
            @for wave in status.applications.chunk_by(|a, b| a.wave == b.wave) {
                (row(&format!("Wave {}", wave.first().and_then(|app| app.wave).unwrap_or_default()), wave))
            }
            @if !has_apps { b { "Apps" } span.dim { "None to show" } }
        }
        @if !report.causes.is_empty() { h2 { "Causes" } }
        @for cause in report.causes.iter().take(MAX_CAUSES) { (cause::card(cause, overview)) }
        (more(report.causes.len(), MAX_CAUSES))
        @if let Some(incidents) = &overview.incidents {
            h2 { "Incidents" }
            @if incidents.is_empty() { p.dim { "None to show." } }
            @for one in incidents.iter().take(MAX_INCIDENTS) { (incident::card(one)) }
            (more(incidents.len(), MAX_INCIDENTS))
        }
        @if !overview.plots.is_empty() {
            h2 { "Metrics" }
            div.plots { @for one in &overview.plots { (plot::figure(one)) } }
        }
        @if !report.gaps.is_empty() {
            h2 { "Not read" }
            ul.dim { @for gap in &report.gaps { li { (clean(&gap.what)) ": " (clean(&gap.why)) } } }
        }
    }
}

fn row(name: &str, items: &[Item]) -> Markup {
    let (ready, unready): (Vec<_>, Vec<_>) = items.iter().partition(|item| item.ready);
    html! {
        b { (name) }
        div {
            @for item in unready {
                span.chip.(if item.held_by.is_empty() { "warning" } else { "error" }) {
                    (clean(&item.object.name)) " " small { (clean(&item.state)) @if !item.held_by.is_empty() { "; held by " (item.held_by.join(", ")) } }
                }
            }
            @for item in ready.iter().take(MAX_CHIPS) { span.chip.good title=(clean(&item.state)) { "✓ " (clean(&item.object.name)) } }
            (more(ready.len(), MAX_CHIPS))
        }
    }
}

fn more(count: usize, shown: usize) -> Markup {
    html! { @if count > shown { span.dim { "and " (count - shown) " more" } } }
}
