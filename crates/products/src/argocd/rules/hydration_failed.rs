use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::argocd::app::App;
use crate::argocd::kinds::APPLICATION;
use crate::kubernetes::gist;

pub(super) const RULE: Rule = Rule {
    id: "hydration-failed",
    title: "The source hydrator cannot render or push the newest commit",
    detects: "An app with a `sourceHydrator` whose last hydration has failed. Apps that are hydrated from one branch \
              fail together, and are one cause.",
    why: "The app stays Synced and Healthy on the last commit that was hydrated, and has no condition. No later commit \
          reaches the cluster.",
    repair: "Repair the dry source, or the hydrator's right to push. Argo CD tries again by itself.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

const MESSAGE: &str = "status.sourceHydrator.currentOperation.message";

fn check<'a>(_: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let attempt = app.hydration("Failed")?;
    let source = app.origins().first()?;
    let (url, revision) = (source.str("repoURL"), source.text("targetRevision").unwrap_or("HEAD"));
    let message = attempt.str("message");
    let why = gist(message).trim_start_matches("Failed to hydrate: ");
    Some(
        Finding::on(object, format!("Application {} cannot be hydrated: {why}", app.name()))
            .since(attempt.time("finishedAt"))
            .one_per(format!("{}/{url}/{revision}", app.control_plane()))
            // The other apps of the branch are only told that one of them has failed.
            .when(message.contains("cannot hydrate because"), Finding::symptom)
            .when(app.is_syncing() || app.has_failed(), Finding::side_note)
            .field(object, MESSAGE)
            .by(Route::Git, Risk::Safe)
            .say(format!("In Git, repair {} at {revision} of {url}, if the message is about that", source.str("path")))
            .say("If it is about a commit or a push, check the commit server, and the repository's Secret for writing"),
    )
}
