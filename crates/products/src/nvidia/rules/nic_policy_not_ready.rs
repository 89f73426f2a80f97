use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::Object;
use objects::text::enumerate;

use crate::kubernetes::{POD, Pod};
use crate::nvidia::kinds::{NIC_NODE_POLICY, NIC_POLICY};
use crate::nvidia::views::nic_policy_of;

pub(super) const RULE: Rule = Rule {
    id: "nic-policy-not-ready",
    title: "A NicClusterPolicy or NicNodePolicy is not ready",
    detects: "A policy of the network operator that is not `ready`, when neither that nor its driver pods show a \
              fault. While driver pods are running and less than an hour old, it is `info`: they compile the driver.",
    why: "Of NicClusterPolicies, only the name `nic-cluster-policy` is reconciled. Argo CD has no health check for \
          these kinds, so later waves start anyway.",
    repair: "Look at the states that are behind, and at their pods.",
    subjects: Subjects::Unready(&[NIC_POLICY, NIC_NODE_POLICY, POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if object.kind() == POD {
        return super::driver_build(cx, Pod(object), nic_policy_of(cx, object)?, "MOFED");
    }
    if object.kind() == NIC_POLICY && object.str("status.state") == "ignore" {
        return Some(
            Finding::on(
                object,
                format!("{} is ignored: only the name nic-cluster-policy is reconciled", object.title()),
            )
            .field(object, "status.state")
            .change("rename it to nic-cluster-policy"),
        );
    }
    let behind =
        object.list("status.appliedStates").iter().filter(|state| matches!(state.str("state"), "notReady" | "error"));
    let behind = enumerate(behind.map(|state| state.str("name")));
    let why = object
        .text("status.reason")
        .or(Some(behind.as_str()).filter(|names| !names.is_empty()))
        .unwrap_or("the network operator has not reported on it");
    Some(
        Finding::on(object, format!("{} is not ready: {why}", object.title()))
            .unless_waiting()
            .may_settle()
            .field(object, "status.state")
            .evidence(object, "status.appliedStates", &behind)
            .by(Route::Through(Method::Operator), Risk::Safe)
            .run("Look at the driver pods", cx.client(&["get", "pods", "-A", "-l", "nvidia.com/ofed-driver"])),
    )
}
