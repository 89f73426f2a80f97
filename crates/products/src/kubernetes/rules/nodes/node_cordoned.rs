use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::change::{Action, Step};
use api::ownership::Route;
use api::{Risk, Severity};
use objects::Object;
use objects::text::enumerate;

use crate::kubernetes::drain::NodeHolds;
use crate::kubernetes::kinds::NODE;
use crate::kubernetes::views::Node;

pub(super) const RULE: Rule = Rule {
    id: "node-cordoned",
    title: "A node is cordoned, and nothing is draining it",
    detects: "An unschedulable node that no controller is known to hold. It is a warning, and an error once a pod, a \
              pool's update or an app waits for it. While nothing does, a cordon is `info` if it is over a week old, \
              or if it is all that keeps pods off a node of the control plane.",
    why: "A cordoned node uses up its pool's `maxUnavailable`, so one forgotten cordon stalls every update \
          with nothing Degraded.",
    repair: "Uncordon it, unless someone is working on it. If its Machine cannot be read, or it has a mark that speaks \
             of a drain, reboot or maintenance, `fix` needs this cause named. A node whose conditions tell of a fault or \
             of a drain is never uncordoned.",
    subjects: Subjects::Unready(&[NODE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let node = Node(object);
    if !node.is_cordoned() || node.maintainer(cx).is_some() {
        return None;
    }
    let budgets = node.refusing_budgets(cx, |_| true);
    let guards_control_plane =
        node.is_only_control_plane() && node.taint_keys().all(|key| key.starts_with("node.kubernetes.io/"));
    let severity =
        if node.is_parked(cx.facts.captured_at) || guards_control_plane { Severity::Info } else { Severity::Warning };
    let held = |summary: String| {
        Finding::on(object, summary)
            .severity(severity)
            .error_if_blocking()
            .unless_waiting()
            .may_settle()
            .field(object, "spec.unschedulable")
            .with(budgets.first(), |finding, (budget, pod)| {
                let value = format!("0: a drain by hand would stop at pod {}", pod.name());
                finding.evidence(budget.0, "status.disruptionsAllowed", value)
            })
    };
    let conditions: Vec<_> = node.warning_conditions().collect();
    if !conditions.is_empty() {
        let states = enumerate(conditions.iter().map(|one| format!("{}={}", one.name(), one.status())));
        return Some(
            held(format!("node {} is cordoned, and reports {states}", node.name()))
                .with(conditions, |finding, condition| finding.condition(object, condition))
                .by(Route::Person, Risk::Safe)
                .say("Leave it cordoned: repair or replace the node, or let the controller that drains it finish"),
        );
    }
    let uncordon = Step::new(object, Action::Uncordon, "no controller is known to hold it");
    let (state, uncordon, advice) = match node.possible_hold(cx) {
        Some(sign) => (
            format!("a controller may be holding it: {sign}"),
            uncordon.only_if(format!("no controller holds the node, as {sign}")),
            "Only once you know that no controller and no person is working on it, uncordon it",
        ),
        None => ("no operator is draining it".into(), uncordon, "Unless someone is working on it, uncordon it"),
    };
    Some(
        held(format!("node {} is cordoned, and {state}", node.name()))
            .by(Route::Direct, Risk::Disruptive)
            .automate([uncordon])
            .run(advice, cx.admin_client(&["uncordon", node.name()])),
    )
}
