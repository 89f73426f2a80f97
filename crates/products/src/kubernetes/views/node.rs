//! Nodes, and the disruption budgets that hold their drains.

use std::time::Duration;

use analysis::{Index, Inventory, Snapshot};
use jiff::Timestamp;
use objects::time::elapsed;
use objects::{Condition, Object, Value, selector};

use super::pod::Pod;
use super::view;
use crate::kubernetes::kinds::{BUDGET, POD};

pub(crate) static PODS_BY_NODE: Index = Index {
    entries: |snapshot| {
        snapshot.all(POD).filter_map(|pod| Some(([pod.text("spec.nodeName")?, "", "", ""], pod))).collect()
    },
};

pub fn pods_on<'i, 'a>(inventory: &'i Inventory<'a>, node: &'a str) -> &'i [&'a Object] {
    inventory.indexed(&PODS_BY_NODE, [node, "", "", ""])
}

view!(Node);
view!(
    /// A PodDisruptionBudget.
    Budget
);

impl<'a> Node<'a> {
    /// The `Ready` condition, if it is False or Unknown.
    pub fn down(self) -> Option<Condition<'a>> {
        self.0.condition("Ready").filter(|ready| !ready.is_true())
    }

    pub fn pressure(self) -> Option<Condition<'a>> {
        ["DiskPressure", "MemoryPressure", "PIDPressure", "NetworkUnavailable"]
            .iter()
            .find_map(|name| self.0.when(name))
    }

    /// The conditions that are a reason to keep the node out of service: a fault that a problem detector has found,
    /// or the notice of a drainer. By convention any condition but the likes of `Ready` is bad when it is True.
    pub fn warning_conditions(self) -> impl Iterator<Item = Condition<'a>> {
        self.0.conditions().filter(|condition| match condition.name() {
            // `Ready` is judged by other rules. The other three only describe a node of k3s or GKE.
            "Ready" | "EtcdIsVoter" | "SysctlChanged" | "Swap" => false,
            name if name.starts_with("Deprecated") => false,
            name if ["Ready", "Healthy", "Available"].iter().any(|good| name.ends_with(good)) => {
                condition.status() == "False"
            }
            _ => condition.is_true(),
        })
    }

    /// Whether a volume's data lies on this node's own disks.
    pub fn stores(self, volume: &Object) -> bool {
        let terms = volume.list("spec.nodeAffinity.required.nodeSelectorTerms").iter();
        let mut requirements =
            terms.flat_map(|term| term.list("matchExpressions").iter().chain(term.list("matchFields")));
        let names_only_this_node = |requirement: &Value| match requirement.list("values") {
            [only] if requirement.str("operator") == "In" => {
                only.as_str() == self.name() || Some(only.as_str()) == self.label("kubernetes.io/hostname")
            }
            _ => false,
        };
        volume.has("spec.local") || volume.has("spec.hostPath") || requirements.any(names_only_this_node)
    }

    /// Whether the node has at least one unit of a counted resource, such as a GPU.
    pub fn offers(self, resource: &str) -> bool {
        self.at("status.allocatable").get(resource).as_str().parse().is_ok_and(|count: u64| count > 0)
    }

    pub(crate) fn taint_keys(self) -> impl Iterator<Item = &'a str> {
        self.0.list("spec.taints").iter().map(|taint| taint.str("key"))
    }

    pub fn is_cordoned(self) -> bool {
        self.flag("spec.unschedulable")
    }

    /// Whether the node takes no new pods, because it is cordoned or unwell.
    pub(crate) fn is_out_of_service(self) -> bool {
        self.is_cordoned() || self.down().is_some() || self.pressure().is_some()
    }

    pub(crate) fn out_of_service_since(self) -> Option<Timestamp> {
        let starts = [self.cordoned_since(), self.down().or(self.pressure()).and_then(|condition| condition.since())];
        let is_undated = self.is_cordoned() && self.cordoned_since().is_none();
        starts.into_iter().flatten().min().filter(|_| !is_undated)
    }

    /// Whether the node is part of the control plane, and no worker besides.
    pub(crate) fn is_only_control_plane(self) -> bool {
        let has_role = |role: &str| {
            self.label(&format!("node-role.kubernetes.io/{role}")).is_some()
                || self.label("kubernetes.io/role") == Some(role)
        };
        (has_role("control-plane") || has_role("master")) && !has_role("worker")
    }

    /// Whether the node has been cordoned for so long that the cluster evidently does without it.
    pub(crate) fn is_parked(self, now: Option<Timestamp>) -> bool {
        const LONG: Duration = Duration::from_secs(7 * 24 * 3600);
        self.is_cordoned() && self.cordoned_since().zip(now).is_some_and(|(since, now)| elapsed(since, now) > LONG)
    }

    pub fn cordoned_since(self) -> Option<Timestamp> {
        let taint =
            self.list("spec.taints").iter().find(|taint| taint.str("key") == "node.kubernetes.io/unschedulable");
        taint?.time("timeAdded")
    }

    /// The budgets that would refuse to let go of a pod that is evicted from this node, each with one such pod.
    pub fn refusing_budgets(
        self,
        inventory: &Inventory<'a>,
        is_evicted: impl Fn(Pod<'a>) -> bool,
    ) -> Vec<(Budget<'a>, &'a Object)> {
        let mut refusals: Vec<(Budget<'a>, &'a Object)> = Vec::new();
        for &pod in pods_on(inventory, self.0.name()) {
            for budget in inventory.within(BUDGET, pod.namespace()).map(Budget) {
                let is_new = !refusals.iter().any(|(known, _)| known.id() == budget.id());
                if is_new && budget.refuses(inventory, Pod(pod)) && is_evicted(Pod(pod)) {
                    refusals.push((budget, pod));
                }
            }
        }
        refusals
    }
}

impl<'a> Budget<'a> {
    pub fn pods(self, snapshot: &'a Snapshot) -> impl Iterator<Item = Pod<'a>> {
        snapshot.within(POD, self.0.namespace()).map(Pod).filter(move |pod| self.selects(*pod))
    }

    pub(crate) fn selects(self, pod: Pod<'_>) -> bool {
        selector::matches(self.at("spec.selector"), pod.labels())
    }

    /// The other budgets that select the pod too. The API server evicts no pod that has two.
    pub fn rivals(self, snapshot: &'a Snapshot, pod: Pod<'a>) -> impl Iterator<Item = Budget<'a>> {
        let neighbours = snapshot.within(BUDGET, self.0.namespace()).map(Budget);
        neighbours.filter(move |other| other.name() != self.name() && other.selects(pod))
    }

    /// Whether a drain would try to evict the pod and be turned down.
    pub(crate) fn refuses(self, snapshot: &'a Snapshot, pod: Pod<'a>) -> bool {
        if pod.phase() != "Running" || pod.is_terminating() || pod.stays_on_its_node() || !self.selects(pod) {
            return false;
        }
        let (healthy, desired) = (self.count("status.currentHealthy"), self.count("status.desiredHealthy"));
        let may_go_unready =
            self.str("spec.unhealthyPodEvictionPolicy") == "AlwaysAllow" || (desired > 0 && healthy >= desired);
        let is_spent = self.has("status") && self.count("status.disruptionsAllowed") <= 0;
        (is_spent && (pod.is_ready() || !may_go_unready)) || self.rivals(snapshot, pod).next().is_some()
    }
}
