use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::{Risk, Severity};

use super::drains::{Drain, drain_of, meets_budgets};
use super::moved_budgets::{Response, custom_owner, response};
use crate::kubernetes::kinds::{BUDGET, JOB, POD};
use crate::kubernetes::views::{Budget, Pod};

pub(super) const RULE: Rule = Rule {
    id: "upgrade-budget-blocks",
    title: "A disruption budget would hold a drain",
    detects: "A PodDisruptionBudget that allows no eviction of a pod on a node that the update drains, or two that \
              select one pod. A budget that its operator moves during a drain is no fault: those of CloudNativePG \
              with a ready replica, KubeVirt, Longhorn, Rook's OSDs, Zalando's Postgres, and Strimzi with its Drain \
              Cleaner. It is a warning if the budget only waits for a pod that has just started, or for a Job to end.",
    why: "The drain retries for ever, and the update stops at that node.",
    repair: "Let the budget allow one disruption, add a replica, or repair the pods that it lacks.",
    subjects: Subjects::Every(&[BUDGET]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    upgrade.list_in_every_namespace(cx, POD);
    upgrade
        .list_in_every_namespace(cx, BUDGET)
        .into_iter()
        .filter_map(|budget| judge(cx, upgrade, Budget(budget)))
        .collect()
}

fn judge<'a>(cx: &Context<'a>, upgrade: &Upgrade, budget: Budget<'a>) -> Option<Finding<'a>> {
    if !budget.has("status") {
        upgrade.cannot_tell(budget.0.to_string(), "it has no status");
    }
    let refused = budget.pods(cx).filter(|&pod| meets_budgets(cx, pod) && budget.refuses(cx, pod));
    let pod = refused.min_by_key(|&pod| std::cmp::Reverse(drain_of(cx, pod)));
    let is_spent = budget.count("status.disruptionsAllowed") <= 0 && budget.count("status.currentHealthy") > 0;
    // A dump may hold a budget without its pods.
    let is_blind = is_spent && budget.pods(cx).next().is_none() && !cx.is_complete(POD, budget.namespace());
    let (drain, place) = match pod {
        Some(pod) => (drain_of(cx, pod), drain_of(cx, pod).title(pod.str("spec.nodeName"))),
        None => is_blind.then(|| (Drain::Now, "the drain of its pods' nodes".to_owned()))?,
    };
    let response = response(cx, budget);
    let rival = pod.and_then(|pod| Some((pod, budget.rivals(cx, pod).next()?)));
    if let Some((pod, rival)) = rival {
        let [first, second] = [budget.name().min(rival.name()), budget.name().max(rival.name())];
        let summary =
            format!("pod {} has two disruption budgets, {first} and {second}, which will hold {place}", pod.name());
        return Some(
            Finding::on(budget.0, summary)
                .severity(drain.if_stalled())
                .one_per(format!("{}/{first}/{second}", budget.namespace()))
                .field(budget.0, "spec.selector")
                .field(rival.0, "spec.selector")
                .change("narrow one budget's selector: the API server evicts no pod that two select"),
        );
    }
    let [healthy, required, expected] =
        ["currentHealthy", "desiredHealthy", "expectedPods"].map(|count| budget.at("status").count(count));
    let found = |how: String| {
        Finding::on(budget.0, format!("PodDisruptionBudget {} allows no eviction, and will hold {how}", budget.name()))
            .severity(drain.if_stalled())
            .evidence(
                budget.0,
                "status.disruptionsAllowed",
                format!("0 ({healthy} of {expected} pods healthy, {required} required)"),
            )
            .with(pod, |finding, pod| finding.field(pod.0, "spec.nodeName"))
    };
    let look_closer = cx.refloat(&["diagnose", "-n", budget.namespace()]);
    Some(match response {
        Some(Response::Yields) => return None,
        Some(Response::YieldsOnce(event)) => found(format!("{place} until {event}"))
            .warning()
            .run(format!("Leave the budget to its operator, and update once {event}"), look_closer),
        Some(Response::Stalled { on, cure }) => {
            found(format!("{place} for as long as {} is down", cx.workload_of(on).title()))
                .field(on, "status.phase")
                .run(cure, look_closer)
        }
        Some(Response::Cannot(cure)) => {
            found(place).risk(Risk::Disruptive).change_of(cx.parent(budget.0).unwrap_or(budget.0), cure)
        }
        None if pod.is_some_and(|pod| cx.parent(pod.0).is_some_and(|owner| owner.kind() == JOB)) => {
            found(format!("{place} until its Job has ended")).warning().say("Update once the Job has ended")
        }
        None if pod.is_some() && is_uncountable(budget) => {
            found(format!("{place}: it needs a number of replicas, and its pods' owner has no scale subresource"))
                .risk(Risk::Disruptive)
                .change("give the budget a whole number in minAvailable, and no maxUnavailable")
        }
        None if expected > required && healthy < expected => {
            let is_starting = only_awaits_young_pods(cx, budget);
            found(format!("{place} while only {healthy} of its {expected} pods are healthy"))
                .when(is_starting, |finding| finding.severity(Severity::Warning))
                .run("Before the update, find out why the others are not ready", look_closer)
        }
        None => found(place).risk(Risk::Disruptive).change(cure(cx, budget, pod)),
    })
}

/// Whether the budget's controller has failed to work out how many pods there should be.
fn is_uncountable(budget: Budget<'_>) -> bool {
    let is_relative = budget.has("spec.maxUnavailable") || budget.str("spec.minAvailable").ends_with('%');
    is_relative && budget.int("status.expectedPods") == Some(0)
}

fn only_awaits_young_pods<'a>(cx: &Context<'a>, budget: Budget<'a>) -> bool {
    let mut unready = budget.pods(cx).filter(|pod| cx.is_unready(pod.0)).peekable();
    unready.peek().is_some() && unready.all(|pod| cx.age(pod.created()).is_some_and(|age| age < cx.grace))
}

fn cure<'a>(cx: &Context<'a>, budget: Budget<'a>, pod: Option<Pod<'a>>) -> String {
    let workload = pod.map_or("its workload".into(), |pod| cx.workload_of(pod.0).title());
    let forbids_all =
        matches!(budget.str("spec.maxUnavailable"), "0" | "0%") || budget.str("spec.minAvailable") == "100%";
    match custom_owner(budget.0) {
        Some(kind) => format!("have its {} run one more replica, or allow one disruption", kind.name),
        None if forbids_all => "let the budget allow one disruption, with maxUnavailable: 1".into(),
        None => format!("let the budget allow one disruption, or give {workload} one more replica"),
    }
}
