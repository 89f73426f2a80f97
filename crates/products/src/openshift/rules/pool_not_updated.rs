use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::Object;

use crate::openshift::kinds::POOL;
use crate::openshift::machine_config::Pool;

pub(super) const RULE: Rule = Rule {
    id: "pool-not-updated",
    title: "A pool is degraded or not updated, and no node shows why",
    detects: "A MachineConfigPool that is Degraded or has work left, while none of its nodes that were read is \
              unready.",
    why: "Between two nodes this lasts seconds. If it lasts longer, the machine-config controller is not \
          choosing the next one.",
    repair: "Read the machine-config controller's log.",
    subjects: Subjects::Unready(&[POOL]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pool = Pool(object);
    let degraded = pool.degradation();
    let state = degraded.map_or_else(
        || format!("has {}", pool.progress()),
        |degraded| format!("is degraded: {}", degraded.explanation()),
    );
    let last_boot = pool.nodes(cx).filter_map(|node| node.condition("Ready")?.since()).max();
    Some(
        Finding::on(object, format!("pool {} {state}", pool.name()))
            .unless_waiting()
            .when(degraded.is_none(), Finding::may_settle)
            .when(degraded.is_none() && last_boot.is_some() && cx.is_recent(last_boot), Finding::advancing)
            .with(degraded.or(pool.0.when("Updating")), |finding, condition| finding.condition(object, condition))
            .by(Route::Through(Method::Mco), Risk::Safe)
            .run(
                "Read the controller's log",
                cx.client(&[
                    "logs",
                    "deployment/machine-config-controller",
                    "-n",
                    "openshift-machine-config-operator",
                    "--tail=50",
                ]),
            ),
    )
}
