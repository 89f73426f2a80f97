use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::Object;

use crate::openshift::kinds::CLUSTER_OPERATOR;
use crate::openshift::operators::resources;

pub(super) const RULE: Rule = Rule {
    id: "cluster-operator-unhealthy",
    title: "A ClusterOperator is unavailable, degraded or still progressing",
    detects: "A ClusterOperator that is not Available (an error), or Degraded or Progressing (a warning), when \
              nothing that it manages is failing, and no other operator explains it. Its own resource, such as \
              `Etcd/cluster`, is part of the same cause. Progressing is `info` for its first hour.",
    why: "Part of the platform is not working, and a cluster update stops at it.",
    repair: "Follow the message, and the operator's related objects.",
    subjects: Subjects::Unready(&[CLUSTER_OPERATOR]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, operator: &'a Object) -> Option<Finding<'a>> {
    let failure = operator.when_not("Available").or(operator.when("Degraded"));
    let condition = failure.or(operator.when("Progressing"))?;
    let unready = cx.unready(operator)?;
    let resources = resources::of(cx, operator).into_iter();
    let controllers =
        resources.flat_map(|resource| resources::failures(resource).map(move |failure| (resource, failure)));
    Some(
        Finding::on(
            operator,
            format!("ClusterOperator {} is {}: {}", operator.name(), unready.reason, condition.explanation()),
        )
        .severity(unready.impact)
        .unless_waiting()
        .may_settle()
        .when(failure.is_none() && cx.is_recent(condition.since()), Finding::advancing)
        .condition(operator, condition)
        .with(operator.when("Degraded"), |finding, degraded| finding.condition(operator, degraded))
        .with(controllers.take(2), |finding, (resource, failure)| finding.condition(resource, failure))
        .by(Route::Through(Method::Operator), Risk::Safe)
        .run("Read its conditions and related objects", cx.command("describe", operator.id(), &[])),
    )
}
