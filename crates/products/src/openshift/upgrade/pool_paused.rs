use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::Risk;
use objects::text::counted;

use super::drains::{is_required, pools};
use crate::openshift::kinds::POOL;
use crate::openshift::machine_config::Pool;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-pool-paused",
    title: "A paused pool would stay behind",
    detects: "`spec.paused` on a MachineConfigPool with nodes. It is a warning, since pools are paused to update the \
              control plane alone, or in stages. It is an error for a pool that the update waits for, which is the \
              control plane's.",
    why: "Its nodes keep their old version until it is unpaused.",
    repair: "Unpause it before the update, or after it if that is the plan.",
    subjects: Subjects::Every(&[POOL]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let judge = |pool: Pool<'a>| {
        let nodes = usize::try_from(pool.count("status.machineCount")).unwrap_or_default();
        if !pool.flag("spec.paused") || (nodes == 0 && pool.has("status")) {
            return None;
        }
        let found = |effect: &str| {
            Finding::on(pool.0, format!("pool {} is paused{effect}", pool.name())).field(pool.0, "spec.paused")
        };
        Some(if pool.is_paused_by_sriov() {
            found(" by the SR-IOV operator")
                .warning()
                .say("Leave it paused, and update once the operator has unpaused it")
        } else if is_required(pool) {
            found(", and the update cannot finish without it")
                .risk(Risk::Disruptive)
                .change("set spec.paused to false once whoever paused it agrees")
        } else {
            found(&format!(", so its {} will not be updated", counted(nodes, "node")))
                .warning()
                .risk(Risk::Disruptive)
                .change("set spec.paused to false when its nodes may reboot, before the update or after it")
        })
    };
    pools(cx, upgrade).into_iter().filter_map(judge).collect()
}
