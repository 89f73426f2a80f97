//! Nodes, their MachineConfigPools, and the disruption budgets that hold their drains.

use jiff::Timestamp;

use super::{Pod, view};
use crate::kinds::{BUDGET, NODE, POD, POOL};
use crate::{Condition, Inventory, Object, Snapshot, selector};

view!(Node);
view!(
    /// A MachineConfigPool.
    Pool
);
view!(
    /// A PodDisruptionBudget.
    Budget
);

impl<'a> Node<'a> {
    /// The annotation's full key.
    pub fn mco_key(name: &str) -> String {
        format!("machineconfiguration.openshift.io/{name}")
    }

    pub fn mco(self, name: &str) -> &'a str {
        self.0.annotation(&Node::mco_key(name)).unwrap_or_default()
    }

    /// The `Ready` condition, if it is False or Unknown.
    pub fn down(self) -> Option<Condition<'a>> {
        self.0.condition("Ready").filter(|ready| !ready.is_true())
    }

    pub fn pressure(self) -> Option<Condition<'a>> {
        ["DiskPressure", "MemoryPressure", "PIDPressure", "NetworkUnavailable"]
            .iter()
            .find_map(|name| self.0.when(name))
    }

    /// Whether it has at least one of a counted resource, such as `nvidia.com/gpu`.
    pub fn offers(self, resource: &str) -> bool {
        self.at("status.allocatable").get(resource).as_str().parse().is_ok_and(|count: u64| count > 0)
    }

    pub fn is_cordoned(self) -> bool {
        self.flag("spec.unschedulable")
    }

    pub fn cordoned_since(self) -> Option<Timestamp> {
        let taint =
            self.list("spec.taints").iter().find(|taint| taint.str("key") == "node.kubernetes.io/unschedulable");
        taint?.time("timeAdded")
    }

    pub fn is_degraded(self) -> bool {
        matches!(self.mco("state"), "Degraded" | "Unreconcilable")
    }

    pub fn is_updating(self) -> bool {
        self.mco("currentConfig") != self.mco("desiredConfig")
            || self.mco("currentImage") != self.mco("desiredImage")
            || matches!(self.mco("state"), "Working" | "Rebooting")
    }

    fn sriov_state(self) -> &'a str {
        let state = |key| self.0.annotation(key).filter(|state| *state != "Idle");
        state("sriovnetwork.openshift.io/current-state")
            .or(state("sriovnetwork.openshift.io/state"))
            .unwrap_or_default()
    }

    fn driver_upgrade_state(self) -> &'a str {
        let labels = ["nvidia.com/gpu-driver-upgrade-state", "nvidia.com/ofed-driver-upgrade-state"];
        let mut states = labels.iter().filter_map(|key| self.0.label(key));
        states.find(|state| !matches!(*state, "" | "upgrade-done" | "upgrade-required")).unwrap_or_default()
    }

    pub fn driver_upgrade_has_failed(self) -> bool {
        self.driver_upgrade_state() == "upgrade-failed"
    }

    fn is_being_removed(self) -> bool {
        let removers = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"];
        self.list("spec.taints").iter().any(|taint| removers.contains(&taint.str("key")))
    }

    /// Who is taking the node through a drain and perhaps a reboot.
    pub fn maintainer(self) -> Option<&'static str> {
        let claims = [
            (self.is_updating() || self.mco_is_draining(), "the Machine Config Operator"),
            (!self.sriov_state().is_empty(), "the SR-IOV operator"),
            (!self.driver_upgrade_state().is_empty(), "an NVIDIA driver upgrade"),
            (self.is_being_removed(), "the autoscaler"),
        ];
        claims.into_iter().find_map(|(claimed, who)| claimed.then_some(who))
    }

    fn mco_is_draining(self) -> bool {
        match self.mco("desiredDrain") {
            // Before 4.11 the daemon drained its own node, and left no annotation.
            "" => self.is_cordoned() && self.is_updating(),
            desired => desired.starts_with("drain-") && desired != self.mco("lastAppliedDrain"),
        }
    }

    pub fn is_draining(self) -> bool {
        // Newer releases mark the drain itself on the SriovNetworkNodeState.
        let sriov_is_draining = self.sriov_state().starts_with("Draining")
            || (self.is_cordoned() && self.sriov_state().ends_with("_Required"));
        self.mco_is_draining()
            || sriov_is_draining
            || self.driver_upgrade_state() == "drain-required"
            || self.is_being_removed()
    }

    /// The budgets that would refuse to evict a pod of this node, each with one such pod.
    pub fn refusing_budgets(self, inventory: &Inventory<'a>) -> Vec<(Budget<'a>, &'a Object)> {
        let mut refusals: Vec<(Budget<'a>, &'a Object)> = Vec::new();
        for &pod in inventory.pods_on(self.0.name()) {
            for budget in inventory.within(BUDGET, pod.namespace()).map(Budget) {
                if budget.refuses(inventory, Pod(pod)) && !refusals.iter().any(|(known, _)| known.id() == budget.id()) {
                    refusals.push((budget, pod));
                }
            }
        }
        refusals
    }

    /// Master wins, then a custom pool, then worker.
    pub fn pool(self, snapshot: &'a Snapshot) -> Option<Pool<'a>> {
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

    pub fn progress(self) -> String {
        format!("{} of {} nodes updated", self.count("status.updatedMachineCount"), self.count("status.machineCount"))
    }
}

impl<'a> Budget<'a> {
    pub fn pods(self, snapshot: &'a Snapshot) -> impl Iterator<Item = Pod<'a>> {
        snapshot.within(POD, self.0.namespace()).map(Pod).filter(move |pod| self.selects(*pod))
    }

    fn selects(self, pod: Pod<'_>) -> bool {
        selector::matches(self.at("spec.selector"), pod.labels())
    }

    /// The other budgets that select the pod too. The API server evicts no pod that has two.
    pub fn rivals(self, snapshot: &'a Snapshot, pod: Pod<'a>) -> impl Iterator<Item = Budget<'a>> {
        let neighbours = snapshot.within(BUDGET, self.0.namespace()).map(Budget);
        neighbours.filter(move |other| other.name() != self.name() && other.selects(pod))
    }

    /// Whether a drain would try to evict the pod and be turned down.
    fn refuses(self, snapshot: &'a Snapshot, pod: Pod<'a>) -> bool {
        if pod.phase() != "Running" || pod.is_terminating() || pod.stays_on_its_node() || !self.selects(pod) {
            return false;
        }
        let (healthy, desired) = (self.count("status.currentHealthy"), self.count("status.desiredHealthy"));
        let may_go_unready =
            self.str("spec.unhealthyPodEvictionPolicy") == "AlwaysAllow" || (desired > 0 && healthy >= desired);
        let is_spent = self.has("status") && self.count("status.disruptionsAllowed") <= 0;
        (is_spent && (pod.is_ready() || !may_go_unready)) || self.rivals(snapshot, pod).next().is_some()
    }

    /// The draining nodes that the budget holds, each with a pod that it will not let go.
    pub fn held_drains(self, snapshot: &'a Snapshot) -> Vec<(Node<'a>, Pod<'a>)> {
        let node_of = |pod: Pod<'a>| snapshot.get(NODE, "", pod.str("spec.nodeName")).map(Node);
        let on_draining_node = |pod: Pod<'a>| Some((node_of(pod).filter(|node| node.is_draining())?, pod));
        self.pods(snapshot).filter_map(on_draining_node).filter(|(_, pod)| self.refuses(snapshot, *pod)).collect()
    }
}
