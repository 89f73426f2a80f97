use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::change::{Action, Step};
use api::ownership::Route;
use objects::Object;
use objects::text::{enumerate, mentions};

use crate::argocd::app::App;
use crate::argocd::kinds::APPLICATION;
use crate::argocd::sync::argocd_command;
use crate::argocd::waits::own_parts;
use crate::kubernetes::gist;

pub(super) const RULE: Rule = Rule {
    id: "render-error",
    title: "An app's manifests cannot be rendered",
    detects: "A ComparisonError from loading the target state: Kustomize or Helm failed, or the path or revision \
              does not exist. Also an empty result that auto-sync refuses to apply.",
    why: "The sync status turns Unknown and nothing is applied, while health may still say Healthy. Argo CD \
          caches the error.",
    repair: "Repair the source. If it is already repaired, a hard refresh drops the cached error.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let fragments = [
        "failed to load target state",
        "manifest generation error",
        "app path does not exist",
        "unable to generate manifests",
        "will wipe out all resources",
    ];
    // A broken cluster cache gives the same error as a broken source, because rendering first asks the destination for
    // its version.
    let is_about_source = |text: &str| mentions(text, &fragments) && !text.contains("failed to get cluster");
    let error = app.errors().find(|error| is_about_source(error.message()))?;
    let places = app.origins().iter().filter_map(|source| {
        Some(format!(
            "{} at {}",
            source.text("path").or(source.text("chart"))?,
            source.text("targetRevision").unwrap_or("HEAD")
        ))
    });
    Some(
        Finding::on(object, format!("Application {} cannot be rendered: {}", app.name(), gist(error.message())))
            // A repo server that is down fails every render.
            .when(!own_parts(cx, app).is_empty(), Finding::unless_waiting)
            .condition(object, error)
            .by(Route::Git, Risk::Safe)
            .automate([Step::new(
                object,
                Action::Refresh { hard: true },
                "Argo CD caches the error, even once it is cured",
            )])
            .say(format!("In Git, repair {}, or the app's source if that points at the wrong place", enumerate(places)))
            .run("Drop the cached error", format!("{} --hard-refresh", argocd_command("get", app))),
    )
}
