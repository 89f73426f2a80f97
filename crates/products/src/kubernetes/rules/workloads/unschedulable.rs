use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::{between, did_you_mean, mentions};

use crate::kubernetes::corrections;
use crate::kubernetes::kinds::{CLAIM, POD};
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::scheduling::{awaited_nodes, explain, verdict};
use crate::kubernetes::views::Pod;
use crate::kubernetes::{quotas, volumes};

pub(super) const RULE: Rule = Rule {
    id: "unschedulable",
    title: "No node can take a pod",
    detects: "A pod that the scheduler cannot place. The report names the selector, affinity, taint, request, host \
              port, spread constraint or volume that rules out the last nodes, beside what would fit. It also tells \
              when the pod's own predecessors are in its way. If a node that would suit it is cordoned or down, a \
              claim is unbound, or the GPU operator is not ready, that is the cause instead.",
    why: "The pod stays Pending. GPU nodes are usually tainted, so a pod needs both the resource and a \
          toleration.",
    repair: "Change the pod's requests, selector or tolerations, or add capacity.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    let verdict = Some(pod).filter(|_| cx.is_failing(object)).and_then(|pod| verdict(cx, pod))?;
    if !awaited_nodes(cx, pod).is_empty() {
        return None;
    }
    let workload = cx.workload_of(object);
    let cannot =
        |why: &str| Finding::on(workload, format!("{} cannot be scheduled: {why}", workload.title())).may_settle();
    let finding = by_claims(cx, pod, verdict.text, cannot).unwrap_or_else(|| {
        let explanation = explain(cx, pod, verdict.text);
        cannot(&explanation.why)
            .when(explanation.is_lasting, Finding::stuck)
            .evidence(object, "ruled out before", explanation.ruled_out.join("; "))
            .change(&explanation.cure)
            .when(explanation.is_lasting, |finding| finding.correct(corrections::placement(cx, object)))
    });
    let counts = verdict.text.split(" preemption:").next().unwrap_or_default();
    Some(with_change(cx, object, finding.unless_waiting().evidence(object, verdict.field, counts)))
}

/// The finding if one of the pod's claims is in the way. `cannot` makes one for a reason.
fn by_claims<'a>(
    cx: &Context<'a>,
    pod: Pod<'a>,
    message: &str,
    cannot: impl Fn(&str) -> Finding<'a>,
) -> Option<Finding<'a>> {
    let namespace = pod.0.namespace();
    if let Some(name) = between(message, "persistentvolumeclaim \"", "\" not found") {
        let missing = format!("claim {name} does not exist");
        let resources = ["persistentvolumeclaims", "count/persistentvolumeclaims", "requests.storage"];
        let hint = did_you_mean(name, cx.within(CLAIM, namespace).map(Object::name));
        let quota =
            quotas::exhausted(cx, namespace, &resources).or_else(|| quotas::limiting(cx, namespace, &resources[2..]));
        return Some(match quota.filter(|_| hint.is_empty()) {
            Some((quota, usage)) => {
                cannot(&format!("{missing}, and ResourceQuota {} may have refused it ({usage})", quota.name()))
                    .field(quota, "status.hard")
                    .change_of(quota, format!("make room for claim {name}, and then apply that again"))
            }
            None => cannot(&format!("{missing}{hint}"))
                .change(format!("add PersistentVolumeClaim {name}, or correct its name")),
        });
    }
    let mut claims = pod.claim_names().filter_map(|name| cx.get(CLAIM, namespace, &name));
    if message.contains("ReadWriteOncePod") {
        let claim = claims.find(|claim| claim.strings("spec.accessModes").any(|mode| mode == "ReadWriteOncePod"))?;
        let uses_it = |other: &&Object| {
            other.has("spec.nodeName")
                && !Pod(other).is_finished()
                && Pod(other).claim_names().any(|name| name == claim.name())
        };
        let holder = cx.within(POD, namespace).find(uses_it)?;
        let is_own = cx.workload_of(holder).id() == cx.workload_of(pod.0).id();
        let whose = if is_own { "its own pod" } else { "pod" };
        return Some(
            cannot(&format!("claim {} is ReadWriteOncePod, and {whose} {} holds it", claim.name(), holder.name()))
                .when(!holder.is_terminating(), Finding::stuck)
                .change(if is_own {
                    "run one replica with the strategy Recreate"
                } else {
                    "give it a claim of its own"
                }),
        );
    }
    // A claim that waits for its first consumer is bound by the scheduler, and says nothing itself.
    let claim = claims.find(|claim| claim.phase() == "Pending" && volumes::needs_existing_volume(cx, claim))?;
    if !mentions(message, &["available persistent volumes"]) {
        return None;
    }
    let why = match volumes::closest(cx, claim) {
        Some(closest) if closest.fits() => format!(
            "volume {} would fit, but its node affinity allows no node that the pod could use",
            closest.volume.name()
        ),
        Some(closest) => closest.describe(),
        None => "no volume is available, and its class provisions none".into(),
    };
    Some(
        Finding::on(claim, format!("claim {} cannot be bound: {why}", claim.name()))
            .may_settle()
            .field(claim, "spec.storageClassName")
            .change("make it match a volume, or add a volume that matches it"),
    )
}
