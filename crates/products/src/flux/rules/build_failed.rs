use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::flux::kinds::KUSTOMIZATION;
use crate::flux::messages::gist;
use crate::flux::view::Flux;

pub(super) const RULE: Rule = Rule {
    id: "flux-build-failed",
    title: "Flux cannot build the manifests of a Kustomization",
    detects: "A Kustomization whose path is not in its source, or that fails in kustomize, in decryption or in the \
              substitution of variables.",
    why: "Nothing of that revision is applied, however small the fault is.",
    repair: "Correct the file, the path, the key or the variable that the message names.",
    subjects: Subjects::Unready(&[KUSTOMIZATION]),
    check: Check::One(check),
};

const CURES: &[(&[&str], &str)] = &[
    (&["is sops encrypted"], "set spec.decryption, so that Flux decrypts the Secret"),
    (&["decrypt", "sops"], "encrypt the file for a key that spec.decryption has, or add its key there"),
    (&["post build failed"], "define the variable under spec.postBuild, or escape it as $${…}"),
];

fn check<'a>(_: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    let failure = flux.failure()?;
    let (message, path) = (failure.message(), object.text("spec.path").unwrap_or("./"));
    let (summary, cure) = if message.contains("kustomization path not found") {
        let source = flux.source().map_or("its source".into(), |id| format!("{} {}", id.kind, id.name));
        (format!("path {path} of {} is not found in {source}", object.title()), "correct spec.path, or add that folder")
    } else if failure.reason() == "BuildFailed" || message.contains("is SOPS encrypted") {
        let cure = super::first_match(message, CURES).unwrap_or("correct the file that the message names");
        (format!("{} cannot build {path}: {}", object.title(), gist(message)), cure)
    } else {
        return None;
    };
    let finding = super::failed(flux, failure, summary).field(object, "status.lastAttemptedRevision");
    Some(finding.by(api::ownership::Route::Git, api::Risk::Safe).say(format!("In Git, {cure}")))
}
