use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::Object;

use crate::kubernetes::{POD, Pod};
use crate::nvidia::kinds::{GPU_DRIVER, GPU_POLICY};
use crate::nvidia::views::{GpuPolicy, is_gpu_driver_pod};

pub(super) const RULE: Rule = Rule {
    id: "gpu-policy-not-ready",
    title: "The ClusterPolicy or an NVIDIADriver is not ready",
    detects: "A ClusterPolicy or NVIDIADriver that is not `ready`, when neither its operator nor its operands show a \
              fault. Any ClusterPolicy but the oldest is ignored. While driver pods are running and less than an hour \
              old, it is `info`.",
    why: "Nodes offer no GPUs. Argo CD has no health check for the kind, so the app looks Healthy.",
    repair: "Look at the operands that the message names.",
    subjects: Subjects::Unready(&[GPU_POLICY, GPU_DRIVER, POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if object.kind() == POD {
        let policy = is_gpu_driver_pod(object).then(|| GpuPolicy::of_pod(cx, object))??;
        return super::driver_build(cx, Pod(object), policy.0, "GPU");
    }
    let policy = object;
    let condition = policy.when("Error").or(policy.when_not("Ready"));
    let why = match policy.str("status.state") {
        "ignored" if policy.kind() == GPU_POLICY => "only the oldest ClusterPolicy is reconciled",
        _ => condition.map_or("the GPU operator has not reported on it", |condition| condition.explanation()),
    };
    Some(
        Finding::on(policy, format!("{} is not ready: {why}", policy.title()))
            .severity(cx.unready(policy)?.impact)
            .unless_waiting()
            .may_settle()
            .field(policy, "status.state")
            .with(condition, |finding, condition| finding.condition(policy, condition))
            .by(Route::Through(Method::Operator), Risk::Safe)
            .run(
                "Look at the operands",
                cx.client(&["get", "pods", "-n", policy.text("status.namespace").unwrap_or("nvidia-gpu-operator")]),
            ),
    )
}
