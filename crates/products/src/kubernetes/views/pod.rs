//! A pod.

use std::time::Duration;

use analysis::Inventory;
use jiff::Timestamp;
use objects::text::between;
use objects::time::elapsed;
use objects::{Condition, Object, Value};

use super::container::Container;
use super::view;
use crate::kubernetes::kinds::{JOB, REPLICA_SET};

view!(Pod);

/// Parts of the names of ports that serve the platform, and not the program's callers.
pub(crate) const SIDE_PORTS: [&str; 7] = ["health", "metric", "probe", "manag", "admin", "status", "actuator"];

/// A port that a container declares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Port<'a> {
    pub(crate) name: Option<&'a str>,
    pub(crate) number: u16,
    pub(crate) protocol: &'a str,
    pub(crate) host_port: Option<u16>,
}

impl<'a> Pod<'a> {
    pub fn is_ready(self) -> bool {
        self.when("Ready").is_some()
    }

    pub fn is_finished(self) -> bool {
        matches!(self.phase(), "Succeeded" | "Failed")
    }

    /// Whether the pod is fine, as far as can be told without a clock. Nearly all pods of a cluster are, and little is
    /// ever asked about those, so little is kept of them.
    pub(crate) fn is_serving(self) -> bool {
        let in_job = self.owner_references().iter().any(|owner| owner.str("kind") == JOB.name);
        let is_steady = || self.is_ready() && !in_job && !self.containers().any(Container::may_be_restarting);
        !self.is_terminating() && !self.has("status.reason") && (self.phase() == "Succeeded" || is_steady())
    }

    /// The object that has the facts about the pod's inputs. For a pod that is fine, that is its owner.
    pub(crate) fn template_holder(self, inventory: &Inventory<'a>) -> &'a Object {
        let owner = Some(self.0)
            .filter(|_| self.is_serving() && !self.has("refloat.inputs"))
            .and_then(|pod| inventory.parent(pod));
        owner.unwrap_or(self.0)
    }

    pub(crate) fn ports(self) -> impl Iterator<Item = Port<'a>> {
        let containers = self.0.list("spec.initContainers").iter().chain(self.0.list("spec.containers"));
        containers.flat_map(|container| container.list("ports")).filter_map(|port| {
            Some(Port {
                name: port.text("name"),
                number: port.str("containerPort").parse().ok()?,
                protocol: port.text("protocol").unwrap_or("TCP"),
                host_port: port.str("hostPort").parse().ok().filter(|&number| number != 0),
            })
        })
    }

    /// The container that has run and best accounts for the pod's state. One that has died comes before one that is
    /// only not ready, since that may be waiting for it.
    pub(crate) fn failing_container(self, now: Option<Timestamp>) -> Option<Container<'a>> {
        let has_died =
            |container: &Container<'a>| container.is_crashing() || container.is_down() || container.is_restarting(now);
        let is_unready = |container: &Container<'a>| container.is_running() && !container.status.flag("ready");
        self.containers().find(has_died).or_else(|| self.containers().find(is_unready))
    }

    /// The warnings about the pod that are still being repeated, newest first. A failure to attach is told only once.
    pub(crate) fn current_events(self, inventory: &Inventory<'a>) -> Vec<&'a Object> {
        const STALE: Duration = Duration::from_secs(900);
        let is_stale = |event: &Object| {
            event
                .time("lastTimestamp")
                .zip(inventory.facts.captured_at)
                .is_some_and(|(seen, now)| elapsed(seen, now) > STALE)
        };
        let mut events = inventory.events(self.0);
        events.retain(|event| !is_stale(event) || event.str("reason") == "FailedAttachVolume");
        events
    }

    /// The warnings about one container, newest first. One that names no container may be about any.
    pub(crate) fn events_of(self, inventory: &Inventory<'a>, container: Container<'a>) -> Vec<&'a Object> {
        let mut events = inventory.events(self.0);
        events.retain(|event| {
            between(event.str("involvedObject.fieldPath"), "{", "}").is_none_or(|name| name == container.name())
        });
        events
    }

    /// Whether a drain leaves the pod alone, as it does with static pods and those of a DaemonSet.
    pub fn stays_on_its_node(self) -> bool {
        self.annotation("kubernetes.io/config.mirror").is_some()
            || self.owner_references().iter().any(|owner| matches!(owner.str("kind"), "DaemonSet" | "Node"))
    }

    /// The name of the pod's Deployment. The name of its ReplicaSet is that name followed by the template hash.
    pub fn deployment_name(self) -> Option<&'a str> {
        let set = self.0.main_owner_reference().filter(|owner| owner.str("kind") == REPLICA_SET.name)?;
        set.str("name").strip_suffix(self.label("pod-template-hash")?)?.strip_suffix('-')
    }

    pub fn unschedulable(self) -> Option<Condition<'a>> {
        self.0.when_not("PodScheduled")
    }

    /// Whether the pod has a node, on which none of its containers has run yet.
    pub(crate) fn awaits_kubelet(self) -> bool {
        self.phase() == "Pending" && self.has("spec.nodeName") && !self.containers().any(Container::has_run)
    }

    /// The containers that have a status, with init containers first.
    pub fn containers(self) -> impl Iterator<Item = Container<'a>> {
        let parts = [
            ("status.initContainerStatuses", "spec.initContainers", true),
            ("status.containerStatuses", "spec.containers", false),
        ];
        parts.into_iter().flat_map(move |(statuses, specs, is_init)| {
            self.0.list(statuses).iter().map(move |status| {
                let spec = self.0.list(specs).iter().find(|spec| spec.str("name") == status.str("name"));
                Container { status, spec: spec.unwrap_or(&Value::Null), is_init }
            })
        })
    }

    /// The first container that waits for one of these reasons.
    pub fn waiting_for(self, reasons: &[&str]) -> Option<Container<'a>> {
        self.containers().find(|container| reasons.contains(&container.waiting_reason()))
    }

    pub fn claim_names(self) -> impl Iterator<Item = String> {
        self.0.list("spec.volumes").iter().filter_map(move |volume| {
            match volume.text("persistentVolumeClaim.claimName") {
                Some(name) => Some(name.to_owned()),
                None => volume.has("ephemeral").then(|| format!("{}-{}", self.name(), volume.str("name"))),
            }
        })
    }

    /// The GPU resource that the pod asks for.
    pub fn gpu_request(self) -> Option<&'a str> {
        let amounts = self.0.list("spec.containers").iter().flat_map(|container| {
            container.at("resources.limits").as_map().iter().chain(container.at("resources.requests").as_map())
        });
        let mut requested = amounts.filter(|(_, amount)| amount.as_str() != "0").map(|(name, _)| name.as_str());
        requested.find(|name| name.ends_with("/gpu") || name.starts_with("nvidia.com/mig-"))
    }
}
