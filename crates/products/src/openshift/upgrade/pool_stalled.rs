use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use objects::text::enumerate;

use super::drains::{is_required, pools};
use crate::kubernetes::Node;
use crate::openshift::kinds::POOL;
use crate::openshift::machine_config::{McoNode, Pool};

pub(super) const RULE: Rule = Rule {
    id: "upgrade-pool-stalled",
    title: "A pool could not update its nodes",
    detects: "A MachineConfigPool that is degraded, or whose nodes that are down or cordoned use up its \
              `maxUnavailable`. It is a warning if the pool has room to go on without those nodes, or is still \
              rolling out an earlier change.",
    why: "Every update, even a patch, waits while any pool is degraded. A pool without room updates no node, and \
          shows no fault.",
    repair: "Repair the pool or its nodes first. An ordinary diagnosis names the cause.",
    subjects: Subjects::Every(&[POOL]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let findings = pools(cx, upgrade).into_iter().filter_map(|pool| judge(cx, pool));
    findings
        .map(|finding| finding.run("Before the update, see what holds the pool", cx.refloat(&["diagnose"])))
        .collect()
}

fn judge<'a>(cx: &Context<'a>, pool: Pool<'a>) -> Option<Finding<'a>> {
    let name = pool.0.name();
    if let Some(degraded) = pool.degradation() {
        let summary = format!("the update will wait for pool {name}, which is degraded: {}", degraded.explanation());
        return Some(Finding::on(pool.0, summary).since(degraded.since()).condition(pool.0, degraded));
    }
    if pool.flag("spec.paused") {
        return None;
    }
    let nodes: Vec<Node<'a>> = pool.nodes(cx).collect();
    let away: Vec<_> =
        nodes.iter().filter(|node| !node.is_updating()).filter_map(|&node| Some((node, absence(node)?))).collect();
    if away.is_empty() {
        let summary = format!("pool {name} is still rolling out an earlier change, with {}", pool.progress());
        return pool
            .has_work()
            .then(|| Finding::on(pool.0, summary).warning().evidence(pool.0, "status", pool.progress()));
    }
    let limit = max_unavailable(pool, nodes.len());
    let states = enumerate(away.iter().map(|(node, state)| format!("{} is {state}", node.name())));
    let finding = match away.len() >= limit {
        true => {
            Finding::on(pool.0, format!("pool {name} will update no node: {states}, and maxUnavailable is {limit}"))
        }
        false => Finding::on(pool.0, format!("pool {name} will not finish its update: {states}"))
            .when(!is_required(pool), Finding::warning),
    };
    Some(finding.with(away.into_iter().take(3), |finding, (node, state)| finding.evidence(node.0, "status", state)))
}

/// Why the pool counts the node as unavailable.
fn absence(node: Node<'_>) -> Option<&'static str> {
    let signs = [
        (node.down().is_some(), "not ready"),
        (node.when("DiskPressure").is_some(), "short of disk space"),
        (node.when("NetworkUnavailable").is_some(), "without a network"),
        (node.is_cordoned(), "cordoned"),
    ];
    signs.into_iter().find_map(|(applies, state)| applies.then_some(state))
}

/// A percentage is rounded down, and the result is at least one.
fn max_unavailable(pool: Pool<'_>, nodes: usize) -> usize {
    let given = pool.str("spec.maxUnavailable");
    let limit = match given.strip_suffix('%') {
        Some(percent) => percent.parse::<usize>().map(|percent| percent.saturating_mul(nodes) / 100),
        None => given.parse(),
    };
    limit.unwrap_or_default().max(1)
}
