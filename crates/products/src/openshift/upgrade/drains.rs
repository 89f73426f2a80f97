//! Which nodes the Machine Config Operator drains during an update.

use analysis::Context;
use analysis::reduction::{Derived, DerivedFor};
use analysis::upgrade::Upgrade;
use objects::{Kind, Object, Value};

use super::release::OPENSHIFT;
use crate::kubernetes::upgrade::{Drain, DrainPolicy};
use crate::kubernetes::{NODE, Node};
use crate::openshift::kinds::POOL;
use crate::openshift::machine_config::{McoNode, Pool};

const INFRASTRUCTURE: Kind<'static> = Kind::new("config.openshift.io", "Infrastructure");

pub(crate) const TOPOLOGY: Derived = Derived {
    name: "topology",
    subjects: DerivedFor::Kind(INFRASTRUCTURE),
    value: |infrastructure| Value::from_iter(infrastructure.text("status.controlPlaneTopology")),
};

pub(crate) const POLICY: DrainPolicy = DrainPolicy(drain);

fn drain<'a>(cx: &Context<'a>, node: Node<'a>) -> Drain {
    match node.pool(cx) {
        Some(_) if is_single_node(cx) => Drain::Never,
        Some(pool) if pool.flag("spec.paused") && !pool.is_paused_by_sriov() => Drain::Later,
        _ => Drain::Now,
    }
}

/// With a control plane of one node, the operator reboots every node without a drain.
fn is_single_node(cx: &Context<'_>) -> bool {
    let is_master = |node: &&Object| node.label("node-role.kubernetes.io/master").is_some();
    if cx.all(NODE).filter(is_master).take(2).count() != 1 {
        return false;
    }
    cx.want_if_served(INFRASTRUCTURE, "");
    match cx.all(INFRASTRUCTURE).flat_map(|infrastructure| infrastructure.strings("refloat.topology")).next() {
        Some(topology) => topology == "SingleReplica",
        None => cx.all(NODE).count() == 1,
    }
}

pub(super) fn pools<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Pool<'a>> {
    let matter = upgrade.is_of(&OPENSHIFT) || cx.serves(POOL) == Some(true);
    if matter { upgrade.list(cx, POOL).into_iter().map(Pool).collect() } else { Vec::new() }
}

/// Whether the cluster's update ends only once the pool's has, as with the control plane.
pub(super) fn is_required(pool: Pool<'_>) -> bool {
    pool.label("operator.machineconfiguration.openshift.io/required-for-upgrade").is_some()
}
