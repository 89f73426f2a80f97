use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use objects::Object;
use objects::text::mentions;

use super::release::OPENSHIFT;
use crate::openshift::kinds::{CLUSTER_OPERATOR, POOL};
use crate::openshift::machine_config::Pool;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-operator-unhealthy",
    title: "The update would wait for an operator that is unwell",
    detects: "A ClusterOperator that is degraded or not available. It is a warning within the grace period.",
    why: "Every update, even a patch, waits at each operator until that is available and not degraded.",
    repair: "Repair it first. An ordinary diagnosis names the cause.",
    subjects: Subjects::Every(&[CLUSTER_OPERATOR]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let judge = |operator: &'a Object| {
        let unavailable = operator.when_not("Available").map(|trouble| (trouble, "not available"));
        let (trouble, state) = unavailable.or(operator.when("Degraded").map(|trouble| (trouble, "degraded")))?;
        let repeats_a_pool = operator.name() == "machine-config"
            && mentions(&format!("{} {}", trouble.reason(), trouble.message()), &["pool"])
            && cx.all(POOL).any(|pool| Pool(pool).degradation().is_some());
        let summary =
            format!("the update will wait for {}, which is {state}: {}", operator.title(), trouble.explanation());
        (!repeats_a_pool).then(|| {
            Finding::on(operator, summary)
                .when(cx.age(trouble.since()).is_some_and(|age| age < cx.grace), Finding::warning)
                .since(trouble.since())
                .condition(operator, trouble)
                .run("Before the update, find the cause", cx.refloat(&["diagnose"]))
        })
    };
    let operators = if upgrade.is_of(&OPENSHIFT) { upgrade.list(cx, CLUSTER_OPERATOR) } else { Vec::new() };
    operators.into_iter().filter_map(judge).collect()
}
