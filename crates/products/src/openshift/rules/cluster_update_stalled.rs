use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::text::{after, enumerate, mentions};
use objects::{Condition, Object};

use crate::kubernetes::NODE;
use crate::openshift::kinds::{CLUSTER_OPERATOR, CLUSTER_VERSION};
use crate::openshift::operators::resources;
use crate::openshift::operators::update::Version;

pub(super) const RULE: Rule = Rule {
    id: "cluster-update-stalled",
    title: "The cluster version is failing, or an update is under way",
    detects: "`Failing`, `Invalid` or `ReleaseAccepted=False` on the ClusterVersion, when nothing that it names is \
              unready. An update with none of these is `info`, until it calls an operator slow, no operator or node \
              has changed for an hour, or the Cluster Version Operator is scaled to zero. `RetrievedUpdates=False` is \
              harmless and never reported.",
    why: "An update that has stopped leaves the platform on two versions.",
    repair: "Follow the message. An update that has not been accepted can be withdrawn, but one that has begun cannot \
             be rolled back.",
    subjects: Subjects::Unready(&[CLUSTER_VERSION]),
    check: Check::One(check),
};

/// Parts of the messages of the Cluster Version Operator, each with what to do about it.
const ADVICE: [(&[&str], &str); 9] = [
    (
        &["cannot be verified"],
        "Name the release by its digest. Without a way to the signature stores, apply the signature ConfigMap that was \
         mirrored with it. Forcing the update would skip every other check too",
    ),
    (
        &["unable to download"],
        "Check that the nodes can pull the release image, through the mirror sets and the pull secret",
    ),
    (
        &["adminack", "admin-acks"],
        "Do what the message asks, and then acknowledge it in the ConfigMap admin-acks of openshift-config",
    ),
    (&["overrides"], "Remove spec.overrides from the ClusterVersion"),
    (
        &["lowdesiredversion", "multipleminorversions", "majorversionupdate", "not recommended", "unknownupdate"],
        "Withdraw the request with oc adm upgrade --clear, and choose one of the updates that are on offer",
    ),
    (
        &["recentbackup", "etcdrecentbackup"],
        "Check that etcd is healthy; the update begins once its operator has taken a backup",
    ),
    (&["cluster version is invalid"], "Correct the field of the ClusterVersion that the message names"),
    (
        &["forbidden updates", "internal error", "object is invalid"],
        "Look for an admission webhook, a policy or a quota that refuses the object; the log of the Cluster Version \
         Operator has the API server's own words",
    ),
    (&["could not update"], "Read the log of the Cluster Version Operator, which has the API server's own words"),
];

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let version = Version(object);
    let stopped = version.absent_operator(cx).filter(|operator| operator.int("spec.replicas") == Some(0));
    let finding = match (stopped, version.failure()) {
        (Some(operator), _) => {
            let summary = format!(
                "the cluster cannot reach version {}: {} is scaled to zero",
                version.target(),
                operator.title()
            );
            Finding::on(operator, summary).field(operator, "spec.replicas").run(
                "Unless whoever stopped it objects, start it again; it then undoes all changes to what it manages",
                cx.command("scale", operator.id(), &["--replicas=1"]),
            )
        }
        (None, Some(failure)) => failed(version, failure),
        (None, None) => under_way(cx, version, version.slowness().or(object.when("Progressing"))?),
    };
    Some(
        finding
            .unless_waiting()
            .by(Route::Through(Method::Operator), if stopped.is_some() { Risk::Disruptive } else { Risk::Safe })
            .run("See where the update stands", cx.client(&["adm", "upgrade"])),
    )
}

fn failed<'a>(version: Version<'a>, failure: Condition<'a>) -> Finding<'a> {
    let message = failure.explanation();
    // The reason follows the version and the image, whose digest would crowd it out of a summary.
    let why = after(message, " failure=")
        .or(after(message, "image=\"").and_then(|rest| after(rest, "\": ")))
        .unwrap_or(message);
    let advice = ADVICE.iter().filter(|(signs, _)| mentions(message, signs)).map(|&(_, advice)| advice);
    Finding::on(version.0, format!("the cluster cannot reach version {}: {why}", version.target()))
        .condition(version.0, failure)
        .with(advice.take(2), Finding::say)
}

fn under_way<'a>(cx: &Context<'a>, version: Version<'a>, progress: Condition<'a>) -> Finding<'a> {
    let target = version.target();
    let started = version.list("status.history").first().and_then(|newest| newest.time("startedTime"));
    let changes = cx.all(CLUSTER_OPERATOR).chain(cx.all(NODE)).flat_map(Object::conditions).map(Condition::since);
    let last_sign = changes.chain([started, progress.since()]).max().flatten();
    // Without the operators, nothing shows how the update has moved since it began.
    let is_moving = version.slowness().is_none() && (cx.is_recent(last_sign) || !cx.has_any(CLUSTER_OPERATOR));
    let state = if is_moving { "is updating to" } else { "has stalled on its way to" };
    let finding = Finding::on(version.0, format!("the cluster {state} version {target}: {}", progress.explanation()))
        .condition(version.0, progress);
    if is_moving {
        return finding.advancing();
    }
    let overrides = version.list("spec.overrides").iter().filter(|one| one.flag("unmanaged"));
    let overridden = enumerate(overrides.map(|one| format!("{} {}", one.str("kind"), one.str("name"))));
    let awaited = version.named_operators(cx);
    let resources = awaited.iter().flat_map(|operator| resources::of(cx, operator));
    let unmanaged: Vec<_> = resources.filter(|resource| resource.str("spec.managementState") == "Unmanaged").collect();
    finding
        .when(version.slowness().is_some(), Finding::warning)
        .evidence(version.0, "spec.overrides", &overridden)
        .when(!overridden.is_empty(), |finding| {
            finding.say(format!("Remove spec.overrides from the ClusterVersion: it keeps the update from {overridden}"))
        })
        .with(unmanaged, |finding, resource| {
            let what = format!("set managementState of {} to Managed", resource.title());
            finding.field(resource, "spec.managementState").change_of(resource, what)
        })
        .with(awaited, |finding, operator| {
            finding.field(operator, "status.versions").say(format!(
                "Read the log of the {} operator, which has not reported the new version",
                operator.name()
            ))
        })
}
