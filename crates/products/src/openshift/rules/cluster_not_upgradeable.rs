use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::{Condition, Object};

use crate::openshift::kinds::{CLUSTER_OPERATOR, CLUSTER_VERSION};
use crate::openshift::operators::update::Version;

pub(super) const RULE: Rule = Rule {
    id: "cluster-not-upgradeable",
    title: "An operator holds back the next minor update",
    detects: "`Upgradeable=False` on a ClusterOperator that is otherwise settled. It is an error once an update has \
              been refused for it. A pool that is degraded or updating is left to the pool's own rules.",
    why: "Patch updates still run, but the next minor update is refused.",
    repair: "Do what the message asks before that update.",
    subjects: Subjects::Every(&[CLUSTER_OPERATOR, CLUSTER_VERSION]),
    check: Check::Many(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<Finding<'a>> {
    if object.kind() == CLUSTER_OPERATOR {
        let finding = hold(cx, object).map(|hold| {
            holds_back(object, hold, "the next minor update")
                .warning()
                .side_note()
                .say("Before the next minor update, do what the message asks")
        });
        return Vec::from_iter(finding);
    }
    let version = Version(object);
    let Some(refusal) = version.unmet_precondition() else { return Vec::new() };
    let refused = |operator: &'a Object| {
        let finding = holds_back(operator, hold(cx, operator)?, &format!("the update to {}", version.target()));
        Some(finding.condition(object, refusal).say("Do what the message asks; the update then begins by itself"))
    };
    version.named_operators(cx).into_iter().filter_map(refused).collect()
}

fn hold<'a>(cx: &Context<'a>, operator: &'a Object) -> Option<Condition<'a>> {
    let hold = operator.when_not("Upgradeable")?;
    (!cx.is_unready(operator) && !matches!(hold.reason(), "DegradedPool" | "PoolUpdating")).then_some(hold)
}

fn holds_back<'a>(operator: &'a Object, hold: Condition<'a>, update: &str) -> Finding<'a> {
    Finding::on(operator, format!("ClusterOperator {} holds back {update}: {}", operator.name(), hold.explanation()))
        .since(hold.since())
        .condition(operator, hold)
}
