use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use objects::Object;
use objects::text::{did_you_mean, nearest};

use crate::kubernetes::kinds::{CLAIM, STORAGE_CLASS, VOLUME};
use crate::kubernetes::messages::{gist, likeness};
use crate::kubernetes::{provisioners, volumes};

pub(super) const RULE: Rule = Rule {
    id: "claim-pending",
    title: "A claim is not bound",
    detects: "A claim that is Pending or Lost. One that merely waits for its first consumer is normal. If it needs a \
              volume that exists already, the report names the closest one, and says whether its size, access mode, \
              labels, class or binding is in the way. All claims of a provisioner that is absent, silent or failing in \
              one way are one cause. If the provisioner's workload is down, its fault is the cause instead.",
    why: "Pods that mount it cannot be scheduled, and Argo CD waits for it in its wave.",
    repair: "Make the claim match a volume, name a StorageClass that exists, or repair its provisioner.",
    subjects: Subjects::Unready(&[CLAIM]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, claim: &'a Object) -> Option<Finding<'a>> {
    if !cx.is_failing(claim) {
        return None;
    }
    let is_default = |class: &Object| class.annotation("storageclass.kubernetes.io/is-default-class") == Some("true");
    let event = cx.events(claim).into_iter().next();
    let classes = || cx.all(STORAGE_CLASS).map(|class| class.name());
    let name = claim.text("spec.storageClassName");
    let is_class_absent = name.is_some_and(|name| match cx.lookup(STORAGE_CLASS, "", name) {
        Lookup::Found(_) => false,
        Lookup::Absent => true,
        Lookup::Unknown => event.is_some_and(|event| event.str("message").ends_with(&format!("\"{name}\" not found"))),
    });
    let is_static = claim.phase() == "Pending" && volumes::needs_existing_volume(cx, claim);
    // A class that only ties claims to existing volumes needs no object of its own.
    let closest = is_static.then(|| volumes::closest(cx, claim)).flatten().filter(|closest| {
        !closest.fits() && (!is_class_absent || closest.volume.text("spec.storageClassName") == name)
    });
    let is_its_own_fault = is_class_absent || closest.is_some() || claim.text("spec.volumeName").is_some();
    if let Some(provisioner) = provisioners::of_claim(cx, claim).filter(|_| !is_its_own_fault) {
        return Some(not_provisioned(cx, claim, provisioner, event));
    }
    let (why, cure) = match name {
        _ if claim.phase() == "Lost" => ("its volume is gone".to_owned(), "restore the volume, or replace the claim"),
        _ if let Some(closest) = &closest => {
            (closest.describe(), "make it match that volume, or add a volume that matches it")
        }
        _ if let Some(volume) =
            claim.text("spec.volumeName").filter(|name| cx.lookup(VOLUME, "", name).is_absent()) =>
        {
            (
                format!(
                    "its volumeName {volume} does not exist{}",
                    did_you_mean(volume, cx.all(VOLUME).map(Object::name))
                ),
                "correct volumeName, or add the volume",
            )
        }
        Some(name) if is_class_absent => (
            format!("StorageClass {name} does not exist{}", did_you_mean(name, classes())),
            "correct storageClassName, or add the class",
        ),
        None if !claim.has("spec.storageClassName")
            && cx.knows(STORAGE_CLASS, "")
            && !cx.all(STORAGE_CLASS).any(is_default) =>
        {
            (
                "it names no StorageClass, and none is the default".to_owned(),
                "set storageClassName, or mark a class as the default",
            )
        }
        _ if let Some(event) = event => {
            (gist(event.str("message")).to_owned(), "repair the class's provisioner, or supply a matching volume")
        }
        _ => (
            "no volume is available for it, and none is provisioned".to_owned(),
            "supply a matching volume, or name a class that provisions one",
        ),
    };
    let is_mistake = closest.is_some() || (is_class_absent && name.and_then(|name| nearest(name, classes())).is_some());
    Some(
        Finding::on(claim, format!("claim {} is {}: {why}", claim.name(), claim.phase()))
            .may_settle()
            .when(is_mistake, |finding| finding.stuck_unless_deploying(cx))
            .field(claim, "status.phase")
            .field(claim, "spec.storageClassName")
            .with(event, |finding, event| finding.event(claim, event))
            .change(cure),
    )
}

/// The finding for a claim whose provisioner has made no volume. `event` is the newest warning about the claim.
fn not_provisioned<'a>(
    cx: &Context<'a>,
    claim: &'a Object,
    provisioner: &str,
    event: Option<&'a Object>,
) -> Finding<'a> {
    let class = claim.str("spec.storageClassName");
    let stopped =
        provisioners::idle_workloads(cx, provisioner).into_iter().find(|one| one.int("spec.replicas") == Some(0));
    let its = format!("the provisioner {provisioner} of StorageClass {class}");
    let (why, cure, fault) = match (stopped, event) {
        (Some(workload), _) => (
            format!("{its} does not run, since {} is scaled to zero", workload.title()),
            format!("Scale {workload} up"),
            String::new(),
        ),
        (None, Some(event)) => (
            gist(event.str("message")).to_owned(),
            format!("Repair what the message names: the claim's request, or {its}"),
            format!("{class}/{}", likeness(event.str("message"), &[claim.name()])),
        ),
        (None, None) if provisioners::is_not_installed(cx, provisioner) => (
            format!("{its} is not installed: no CSIDriver and no node has that name"),
            format!("Install the CSI driver {provisioner}; the claims are then bound by themselves"),
            String::new(),
        ),
        (None, None) => (
            format!("{its} has made no volume, and may not be running"),
            "Install or repair that provisioner".to_owned(),
            String::new(),
        ),
    };
    Finding::on(claim, format!("claim {} is Pending: {why}", claim.name()))
        .unless_waiting()
        .may_settle()
        .one_per(format!("{provisioner}/{fault}"))
        .when_shared("", format!(" are Pending: {why}"))
        .field(claim, "status.phase")
        .field(claim, "spec.storageClassName")
        .with(event, |finding, event| finding.event(claim, event))
        .say(cure)
        .change("name another StorageClass if this one is not to be used; the claim must then be made anew")
}
