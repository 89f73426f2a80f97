use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::flux::kinds::{APPLIERS, KUSTOMIZATION};
use crate::flux::messages::{invalid_field, refused_object};
use crate::flux::view::Flux;
use crate::kubernetes::{JOB, Job, is_about_immutable_field};

pub(super) const RULE: Rule = Rule {
    id: "flux-immutable-field",
    title: "Flux is to change a field that cannot be changed",
    detects: "A Kustomization or HelmRelease that has failed because a field is immutable: a selector, a Job's \
              template, a StatefulSet's volume claims, a binding's role.",
    why: "No retry can succeed. A Kustomization tries all its objects first, so it applies none of the others either.",
    repair: "Undo the change, or have the one object replaced. Never replace what holds data or a Job that is running, \
             and do not set `force` on a whole Kustomization, which would replace its claims too.",
    subjects: Subjects::Unready(&APPLIERS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    let failure = flux.failure().filter(|failure| is_about_immutable_field(failure.message()))?;
    let named = refused_object(failure.message()).map(|named| [named.kind, named.name, "a field"]);
    let [kind, name, field] = invalid_field(failure.message()).or(named)?;
    let title = format!("{kind} {name}");
    let id = flux.applied(cx).into_iter().find(|id| id.kind == kind && id.name == name);
    let is_running = |live: &Object| live.kind() == JOB && Job(live).is_running();
    let live = id.as_ref().and_then(|id| cx.object(id));
    let summary = format!("{} would change {field} of {title}, which is immutable", object.title());
    let finding = super::failed(flux, failure, summary)
        .by(Route::Git, Risk::Disruptive)
        .say("In Git, undo the change if it was not meant");
    let delete = |finding: Finding<'a>, text: String, flags: &[&str]| match &id {
        Some(id) => finding.run(text, cx.command("delete", id, flags)),
        None => finding.say(text),
    };
    let finding = match kind {
        _ if live.is_some_and(is_running) => {
            finding.say(format!("Otherwise wait for {title} to finish: replacing it now would kill it halfway"))
        }
        "StatefulSet" => delete(
            finding,
            format!(
                "Otherwise delete {title} with --cascade=orphan, which leaves its pods and claims; Flux makes it anew"
            ),
            &["--cascade=orphan"],
        ),
        "Job" | "Deployment" | "DaemonSet" | "RoleBinding" | "ClusterRoleBinding" | "ConfigMap" | "StorageClass" => {
            match object.kind() {
                KUSTOMIZATION => finding.say(format!(
                    "Otherwise annotate {title} in Git with kustomize.toolkit.fluxcd.io/force: enabled, which has Flux \
                     delete and recreate it"
                )),
                _ => delete(finding, format!("Otherwise delete {title}, so that the next upgrade makes it anew"), &[]),
            }
        }
        _ => finding.say(format!(
            "Otherwise declare a new {kind} under another name: replacing this one may lose its data or its address"
        )),
    };
    Some(super::with_reset(cx, flux, finding))
}
