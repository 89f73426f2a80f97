//! The Machine API: Machines, the sets that make them, and the approval of their nodes.

pub(super) mod approver;
pub(super) mod future_nodes;
pub(super) mod health;
pub(super) mod waits;

use analysis::{Context, Inventory};
use objects::text::after;
use objects::{Condition, Object};

use super::kinds::{CONTROL_PLANE_SET, MACHINE_SET};
use crate::kubernetes::{Message, NODE, Node, view};

view!(
    /// A Machine of the Machine API.
    Machine
);

impl<'a> Machine<'a> {
    pub(super) fn set(self, inventory: &Inventory<'a>) -> Option<&'a Object> {
        let owner = inventory.parent(self.0).filter(|owner| matches!(owner.kind(), MACHINE_SET | CONTROL_PLANE_SET));
        owner.or_else(|| inventory.get(MACHINE_SET, self.namespace(), self.set_name()?))
    }

    pub(super) fn set_name(self) -> Option<&'a str> {
        let owner = self.0.main_owner_reference().map(|owner| owner.str("name"));
        self.0.label("machine.openshift.io/cluster-api-machineset").or(owner)
    }

    pub(super) fn is_control_plane(self) -> bool {
        self.label("machine.openshift.io/cluster-api-machine-role") == Some("master")
    }

    /// The names that its node may have.
    pub(super) fn host_names(self) -> impl Iterator<Item = &'a str> {
        let addresses = self.0.list("status.addresses").iter();
        let names = addresses.filter(|one| matches!(one.str("type"), "InternalDNS" | "Hostname"));
        names.map(|one| one.str("address")).chain([self.0.name()])
    }

    /// Its node. On bare metal, a node that has joined is not always linked to its Machine.
    pub(super) fn node(self, inventory: &Inventory<'a>) -> Option<Node<'a>> {
        let named = |name| inventory.get(NODE, "", name).map(Node);
        match self.0.text("status.nodeRef.name") {
            Some(name) => named(name),
            None => self.host_names().find_map(named),
        }
    }

    pub(super) fn has_joined(self, inventory: &Inventory<'a>) -> bool {
        self.has("status.nodeRef") || self.phase() == "Running" || self.node(inventory).is_some()
    }

    /// Whether the instance was made, and has since vanished from the provider.
    pub(super) fn has_lost_instance(self) -> bool {
        self.when_not("InstanceExists").is_some_and(|exists| exists.reason() == "InstanceMissing")
            || self.str("status.errorMessage").to_lowercase().contains("can't find created instance")
    }

    /// The condition by which the controller says that it cannot ask the provider about the instance.
    pub(super) fn unanswered(self) -> Option<Condition<'a>> {
        self.0.condition("InstanceExists").filter(|exists| exists.reason() == "ErrorCheckingProvider")
    }

    /// The provider's refusal. One that is retried shows only in the provider's own status, or in an Event.
    pub(super) fn error(self, cx: &Context<'a>) -> Option<Message<'a>> {
        let message = |field: &str, text: &'a str| (!text.is_empty()).then(|| Message { field: field.into(), text });
        let by_provider = || {
            let mut conditions = self.0.list("status.providerStatus.conditions").iter();
            let failure = conditions.find(|one| one.str("reason").contains("Failed"))?;
            message("status.providerStatus.conditions", failure.str("message"))
        };
        let by_event = || message("events[FailedCreate]", cx.event(self.0, "FailedCreate")?.str("message"));
        let is_being_made = self.phase() != "Provisioned" && !self.has_joined(cx);
        message("status.errorMessage", self.0.str("status.errorMessage"))
            .or_else(|| message("status.conditions[InstanceExists]", self.unanswered()?.message()))
            .or_else(|| is_being_made.then(|| by_provider().or_else(by_event)).flatten())
    }

    /// An error without the leading parts that only say which Machine it is about.
    pub(super) fn gist(self, error: &'a str) -> &'a str {
        let mut rest = after(error, "Original Error: ").unwrap_or(error);
        while let Some((_, more)) = rest.split_once(": ").filter(|(part, _)| part.contains(self.name())) {
            rest = more;
        }
        rest
    }
}
