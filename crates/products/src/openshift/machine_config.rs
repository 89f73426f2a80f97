//! The Machine Config Operator: its pools, and what it writes on their nodes.

use analysis::guard::Veto;
use analysis::{Health, Snapshot};
use api::Severity;
use api::ownership::Method;
use objects::{Condition, Object, ObjectRef, selector};

use super::kinds::{MACHINE, POOL};
use crate::kubernetes::{Drainer, NODE, Node, NodeHold, NodeOperator, view};

view!(
    /// A MachineConfigPool.
    Pool
);

pub(super) const MCO_NAMESPACE: &str = "openshift-machine-config-operator";

/// The label by which the Job and the pod that build an OS image name their pool.
pub(super) const BUILD_POOL: &str = "machineconfiguration.openshift.io/target-machine-config-pool";

const DRAINER: Drainer = Drainer { method: Method::Mco, ..Drainer::updating("the Machine Config Operator") };

pub(super) const MACHINE_CONFIG_OPERATOR: NodeOperator = NodeOperator {
    rank: 0,
    holds: |_, node| Vec::from_iter(update_hold(node)),
    judged_marks: &["machineconfiguration.openshift.io/"],
    machine: |node| {
        let (namespace, name) = node.annotation("machine.openshift.io/machine")?.split_once('/')?;
        Some(ObjectRef::new(MACHINE, namespace, name))
    },
    failure: |node| {
        node.is_degraded().then(|| Health::failed(Severity::Error, node.mco("state"), node.cordoned_since()))
    },
    last_progress: |inventory, node| node.pool(inventory)?.when("Updating")?.since(),
    ..NodeOperator::IDLE
};

pub(super) const POOLS_ARE_NEVER_WRITTEN: Veto = Veto {
    rank: 0,
    check: |_, step| {
        (step.object.group == POOL.group).then(|| "only the Machine Config Operator acts on this kind".into())
    },
};

/// The full key of one of the operator's annotations on a node.
pub fn mco_key(name: &str) -> String {
    format!("machineconfiguration.openshift.io/{name}")
}

#[easy_ext::ext(McoNode)]
#[allow(clippy::wrong_self_convention, reason = "clippy cannot see through the trait that the type is `Copy`")]
pub impl<'a> Node<'a> {
    /// The value of one of the operator's annotations, by its short name.
    fn mco(self, name: &str) -> &'a str {
        self.0.annotation(&mco_key(name)).unwrap_or_default()
    }

    fn is_degraded(self) -> bool {
        matches!(self.mco("state"), "Degraded" | "Unreconcilable")
    }

    fn is_updating(self) -> bool {
        self.mco("currentConfig") != self.mco("desiredConfig")
            || self.mco("currentImage") != self.mco("desiredImage")
            || matches!(self.mco("state"), "Working" | "Rebooting")
    }

    /// The node's pool. Of several that select it, `master` wins, then a custom pool, then `worker`.
    fn pool(self, snapshot: &'a Snapshot) -> Option<Pool<'a>> {
        let selects = |pool: &&Object| {
            let selector = pool.at("spec.nodeSelector");
            selector.size() > 1 && selector::matches(selector, self.labels())
        };
        let rank = |pool: &&Object| match pool.name() {
            "master" => 0,
            "worker" => 2,
            _ => 1,
        };
        snapshot.all(POOL).filter(selects).min_by_key(rank).map(Pool)
    }
}

fn update_hold(node: Node<'_>) -> Option<NodeHold<'_>> {
    let is_evicting = match node.mco("desiredDrain") {
        // Before 4.11 the daemon drained its own node, and left no annotation.
        "" => node.is_cordoned() && node.is_updating(),
        desired => desired.starts_with("drain-") && desired != node.mco("lastAppliedDrain"),
    };
    let state_annotation = Some("machineconfiguration.openshift.io/state");
    (is_evicting || node.is_updating()).then(|| NodeHold { state_annotation, ..NodeHold::new(DRAINER, is_evicting) })
}

impl<'a> Pool<'a> {
    pub fn nodes(self, snapshot: &'a Snapshot) -> impl Iterator<Item = Node<'a>> {
        let is_member = move |node: &Node<'a>| node.pool(snapshot).is_some_and(|pool| pool.name() == self.name());
        snapshot.all(NODE).map(Node).filter(is_member)
    }

    /// Whether some node has yet to take the pool's target configuration.
    pub fn has_work(self) -> bool {
        let (target, reached) = (self.text("spec.configuration.name"), self.text("status.configuration.name"));
        let machines = self.count("status.machineCount");
        self.count("status.updatedMachineCount") < machines
            || (machines > 0 && target.zip(reached).is_some_and(|(a, b)| a != b))
    }

    /// The condition that says why the pool is degraded. `Degraded` itself only sums the others up.
    pub fn degradation(self) -> Option<Condition<'a>> {
        let names = ["RenderDegraded", "NodeDegraded", "ImageBuildDegraded", "PinnedImageSetsDegraded", "Degraded"];
        names.iter().find_map(|name| self.0.when(name))
    }

    /// The condition by which a layered pool says that no node moves until its OS image has been built.
    pub fn awaited_build(self) -> Option<Condition<'a>> {
        self.0.when("Updating").filter(|updating| updating.message().contains("waiting for OS image build"))
    }

    /// The SR-IOV operator pauses a pool while it drains one of its nodes, and unpauses it afterwards.
    pub fn is_paused_by_sriov(self) -> bool {
        self.flag("spec.paused") && self.annotation("sriovnetwork.openshift.io/state") == Some("Paused")
    }

    /// Whether the MachineConfig with this name is part of the pool's target configuration.
    pub fn renders(self, name: &str) -> bool {
        self.list("spec.configuration.source").iter().any(|source| source.str("name") == name)
    }

    pub fn progress(self) -> String {
        format!("{} of {} nodes updated", self.count("status.updatedMachineCount"), self.count("status.machineCount"))
    }
}
