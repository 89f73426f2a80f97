use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "cluster-operator-unhealthy",
    title: "A ClusterOperator is unavailable, degraded or still progressing",
    detects: "A ClusterOperator that is not Available (an error), or Degraded or Progressing (a warning), when \
              nothing unready is in its related namespaces. Progressing is `info` for its first hour.",
    why: "Part of the platform is not working, and a cluster update stops at it.",
    repair: "Follow the message, and the operator's related objects.",
    subjects: Unready(&[CLUSTER_OPERATOR]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, operator: &'a Object) -> Option<Finding<'a>> {
    let failure = operator.when_not("Available").or(operator.when("Degraded"));
    let condition = failure.or(operator.when("Progressing"))?;
    let unready = cx.unready(operator)?;
    Some(
        Finding::on(
            operator,
            format!("ClusterOperator {} is {}: {}", operator.name(), unready.state, condition.explanation()),
        )
        .severity(unready.impact)
        .residual()
        .settling()
        .when(failure.is_none() && cx.is_recent(condition.since()), Finding::advancing)
        .condition(operator, condition)
        .by(Route::Through(Method::Operator), Risk::Safe)
        .run("Read its conditions and related objects", cx.command("describe", operator.id(), &[])),
    )
}
