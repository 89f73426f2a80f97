use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::openshift::kinds::ROUTE;
use crate::openshift::operators::ingress::admissions;

pub(super) const RULE: Rule = Rule {
    id: "route-not-admitted",
    title: "No router serves a Route",
    detects: "A Route that every router has refused. One that no router has looked at, or that only some have refused, \
              counts only if an app or an operator waits for it.",
    why: "Its host answers with an error or with another Route's backend, and Argo CD does not call it Healthy.",
    repair: "Give it a host of its own, correct its certificate, or give it the labels that a router selects.",
    subjects: Subjects::Unready(&[ROUTE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, route: &'a Object) -> Option<Finding<'a>> {
    let finding = match admissions(route).find(|(_, verdict)| verdict.str("status") == "False") {
        Some((router, refusal)) => {
            let (reason, message) = (refusal.str("reason"), refusal.str("message"));
            let summary =
                format!("router {} refuses {} ({reason}): {message}", router.str("routerName"), route.title());
            Finding::on(route, summary).evidence(route, "status.ingress[].conditions[Admitted]", message).change(
                match reason {
                    "HostAlreadyClaimed" => "give it another host or path, unless the older Route for that host can go",
                    "ExtendedValidationFailed" => "correct the certificate, key and chain in spec.tls",
                    _ => "correct what the message names",
                },
            )
        }
        None => Finding::on(route, format!("no router has admitted {}", route.title()))
            .evidence(route, "status.ingress", "none")
            .change("give it or its namespace the labels that an IngressController's selectors ask for"),
    };
    Some(
        finding
            .warning()
            .unless_waiting()
            .may_settle()
            .when(!cx.is_failing(route), Finding::only_if_blocking)
            .field(route, "spec.host"),
    )
}
