use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::openshift::kinds::CREDENTIALS_REQUEST;
use crate::openshift::operators::credentials::failure;

pub(super) const RULE: Rule = Rule {
    id: "cloud-credentials-failing",
    title: "The platform's credentials for the cloud cannot be made",
    detects: "CredentialsRequests that have failed, or for which the cluster's own credentials are not enough. Those \
              that fail with one condition are one cause.",
    why: "The operators that need them cannot manage machines, DNS, storage or the registry's bucket.",
    repair: "Renew the cluster's root credentials in `kube-system`, or give them the rights that the message names.",
    subjects: Subjects::Unready(&[CREDENTIALS_REQUEST]),
    check: Check::One(check),
};

fn check<'a>(_: &Context<'a>, request: &'a Object) -> Option<Finding<'a>> {
    let failure = failure(request)?;
    Some(
        Finding::on(request, format!("{} is not met: {}", request.title(), failure.explanation()))
            .warning()
            .may_settle()
            .one_per(failure.name())
            .when_shared("", format!(" are not met: {}", failure.explanation()))
            .condition(request, failure)
            .by(Route::Person, Risk::Safe)
            .say("Check that the cloud's root Secret in kube-system is valid, and has the rights that are named"),
    )
}
