use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "node-cordoned",
    title: "A node is cordoned, and nothing is draining it",
    detects: "An unschedulable node that no update, driver upgrade or autoscaler claims. It is a warning, and an \
              error once a pool's update or an app waits for it.",
    why: "A cordoned node uses up its pool's `maxUnavailable`, so one forgotten cordon stalls every update \
          with nothing Degraded.",
    repair: "Uncordon it, unless someone is working on it.",
    subjects: Unready(&[NODE]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let node = Node(object);
    let budgets = node.refusing_budgets(cx);
    (node.is_cordoned() && node.maintainer().is_none()).then(|| {
        Finding::on(object, format!("node {} is cordoned, and no operator is draining it", node.name()))
            .warning()
            .residual()
            .settling()
            .field(object, "spec.unschedulable")
            .with(budgets.first(), |finding, (budget, pod)| {
                finding.evidence(
                    budget.0,
                    "status.disruptionsAllowed",
                    format!("0: a drain by hand would stop at pod {}", pod.name()),
                )
            })
            .by(Route::Direct, Risk::Disruptive)
            .automate([Step::new(object, Action::Uncordon, "no operator is draining it")])
            .run(
                "Unless someone is working on it, uncordon it",
                cx.client(&[cx.is_openshift().then_some("adm").as_slice(), &["uncordon", node.name()]].concat()),
            )
    })
}
