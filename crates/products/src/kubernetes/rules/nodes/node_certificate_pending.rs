use std::collections::BTreeSet;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Extension, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;
use objects::text::enumerate;

use crate::kubernetes::kinds::SIGNING_REQUEST;
use crate::kubernetes::signing::SigningRequest;

pub(super) const RULE: Rule = Rule {
    id: "node-certificate-pending",
    title: "A kubelet's certificate waits for approval",
    detects: "Pending requests to a kubelet signer. Those for client certificates are one cause, and those for serving \
              certificates another. On OpenShift the report says why the machine approver leaves them, and if that is \
              down, its fault is the cause instead.",
    why: "Without a client certificate a node cannot join or stays NotReady. Without a serving certificate, \
          logs and exec fail.",
    repair: "Check that the requester is a machine of yours, then approve.",
    subjects: Subjects::Unready(&[SIGNING_REQUEST]),
    check: Check::One(check),
};

/// Says why a distribution's own approver leaves a request pending, as the end of a sentence.
pub(crate) struct Approver(pub(crate) for<'a> fn(&Context<'a>, SigningRequest<'a>) -> Option<String>);
impl Extension for Approver {}

/// The start of the sentence about all pending requests of one sort.
struct Headline(String);

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let request = SigningRequest(object);
    let headline = cx.remember(request.sort().into(), || headline(cx, request.sort()));
    let why = cx.registry.extensions().find_map(|Approver(explain)| explain(cx, request));
    Some(
        Finding::on(
            object,
            format!("{}{}", headline.0, why.as_ref().map(|why| format!(": {why}")).unwrap_or_default()),
        )
        .warning()
        .unless_waiting()
        .may_settle()
        .when(why.is_none(), Finding::symptom)
        .one_per(request.sort())
        .field(object, "spec.username")
        .by(Route::Person, Risk::Disruptive)
        .run("Check which machine asks", cx.command("describe", object.id(), &[]))
        .run("If it is yours, approve", cx.admin_client(&["certificate", "approve", object.name()]))
        .run("Do the same for the other requests, and for those that follow", cx.client(&["get", "csr"])),
    )
}

fn headline(cx: &Context<'_>, sort: &str) -> Headline {
    let pending = cx.all(SIGNING_REQUEST).filter(|request| cx.is_unready(request)).map(SigningRequest);
    let nodes: BTreeSet<&str> = pending.filter(|one| one.sort() == sort).filter_map(SigningRequest::node).collect();
    Headline(match nodes.len() {
        0 => format!("the {sort} certificate of a new node waits for approval"),
        1 => format!("the {sort} certificate of node {} waits for approval", enumerate(nodes)),
        _ => format!("the {sort} certificates of nodes {} wait for approval", enumerate(nodes)),
    })
}
