use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::kubernetes::annotation_json;
use crate::metal3::kinds::HOST;

pub(super) const RULE: Rule = Rule {
    id: "host-error",
    title: "A bare-metal host is in error",
    detects: "A BareMetalHost whose `operationalStatus` is `error`, or that is annotated as paused while it has \
              work to do or is being deleted. Also a deleted host whose `detached` annotation asks for a delay.",
    why: "The host is neither provisioned nor removed. A paused host does nothing at all, deletion included.",
    repair: "Repair the BMC's address or credentials, or what else the message names; remove the pause or the \
             delay.",
    subjects: Subjects::AnyUnready(&[HOST]),
    check: Check::One(check),
};

const PAUSED: &str = "baremetalhost.metal3.io/paused";
const DETACHED: &str = "baremetalhost.metal3.io/detached";

fn check<'a>(cx: &Context<'a>, host: &'a Object) -> Option<Finding<'a>> {
    paused(cx, host).or_else(|| deletion_delayed(cx, host)).or_else(|| in_error(host))
}

fn paused<'a>(cx: &Context<'a>, host: &'a Object) -> Option<Finding<'a>> {
    let by = host.annotation(PAUSED)?;
    let (effect, then) = match host.is_terminating() {
        true => ("is never deleted".to_owned(), "; it then wipes the disks unless cleaning is off"),
        false => (format!("stays in the state {}", host.text("status.provisioning.state")?), ""),
    };
    let finding = Finding::on(host, format!("host {} is paused, so it {effect}", host.name()))
        .when(!host.is_terminating(), |finding| finding.warning().may_settle())
        .evidence(host, "metadata.annotations", PAUSED)
        .evidence(host, format!("metadata.annotations[{PAUSED}]"), by)
        .field(host, "status.errorMessage")
        .by(Route::Person, Risk::Disruptive);
    Some(match by {
        "metal3.io/capm3" => finding
            .say("Unpause its Cluster: Cluster API paused the host, as it does for a move, and unpauses it itself"),
        _ => finding.run(
            format!("If whoever paused it agrees, let the operator go on{then}"),
            cx.command("annotate", host.id(), &[&format!("{PAUSED}-")]),
        ),
    })
}

fn deletion_delayed<'a>(cx: &Context<'a>, host: &'a Object) -> Option<Finding<'a>> {
    let is_delayed = annotation_json(host, DETACHED).str("deleteAction") == "delay";
    let arguments = host.annotation(DETACHED).filter(|_| is_delayed && host.is_terminating())?;
    Some(
        Finding::on(host, format!("host {} is detached, with the wish to delay its deletion", host.name()))
            .may_settle()
            .evidence(host, format!("metadata.annotations[{DETACHED}]"), arguments)
            .by(Route::Person, Risk::Destructive)
            .say("Find out who detached it: a controller that manages the host lifts the delay when it is done")
            .run(
                "Otherwise let the deletion go on, which leaves the machine as it is. Removing the annotation \
                 instead would deprovision it, and wipe its disks unless cleaning is off",
                cx.command(
                    "annotate",
                    host.id(),
                    &["--overwrite", &format!(r#"{DETACHED}={{"deleteAction":"delete"}}"#)],
                ),
            ),
    )
}

fn in_error(host: &Object) -> Option<Finding<'_>> {
    (host.str("status.operationalStatus") == "error").then(|| {
        Finding::on(
            host,
            format!(
                "host {} has a {}: {}",
                host.name(),
                host.text("status.errorType").unwrap_or("fault"),
                host.str("status.errorMessage")
            ),
        )
        .field(host, "status.errorMessage")
        .field(host, "status.errorCount")
        .say("Check the BMC's address and credentials, and the host's console")
    })
}
