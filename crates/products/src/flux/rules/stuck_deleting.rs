use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::flux::controllers::{deployments, name_for};
use crate::flux::kinds::{APPLIERS, FINALIZER, FLUX_RELEASE};
use crate::flux::messages::gist;
use crate::flux::view::Flux;

pub(super) const RULE: Rule = Rule {
    id: "flux-stuck-deleting",
    title: "Flux cannot finish deleting a Kustomization or HelmRelease",
    detects: "A deleted Kustomization or HelmRelease that still has Flux's finalizer, although its controller is \
              there. If one of its objects or hooks holds the deletion, that is the cause instead.",
    why: "Flux keeps the finalizer until it has pruned or uninstalled everything, and tries for ever.",
    repair: "Cure what keeps Flux from deleting. To give that up, suspend the object: Flux then lets it go, and leaves \
             what it had applied. `fix` does neither.",
    subjects: Subjects::Terminating(&APPLIERS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    object.finalizers().find(|name| *name == FINALIZER)?;
    let failure = Flux(object).failure_for(&["UninstallFailed"]);
    let controller = deployments(cx, object, name_for(object)?).first().copied();
    if failure.is_none() && controller.is_none() {
        return None;
    }
    let event = cx.events(object).into_iter().find(|event| event.time("lastTimestamp") >= object.deleted());
    let why = failure.map(|failure| failure.message()).or(event.map(|event| event.str("message")));
    let work = if object.kind() == FLUX_RELEASE { "uninstalled its release" } else { "pruned its objects" };
    let why = why.map(|why| format!(": {}", gist(why))).unwrap_or_default();
    Some(
        Finding::on(object, format!("{} is deleted, and Flux has not {work}{why}", object.title()))
            .unless_waiting()
            .may_settle()
            .since(object.deleted())
            .field(object, "metadata.deletionTimestamp")
            .with(failure, |finding, failure| finding.condition(object, failure))
            .with(event, |finding, event| finding.event(object, event))
            .by(Route::Person, Risk::Destructive)
            .with(controller, |finding, controller| {
                finding
                    .run("See what the controller is refused, and cure that", cx.command("logs", controller.id(), &[]))
            })
            .run(
                "Otherwise suspend it: Flux then lets it go, and what it had applied is left behind",
                cx.patch(object.id(), r#"{"spec":{"suspend":true}}"#),
            ),
    )
}
