//! Changes to who can reach a workload, and to who may do what.

use std::collections::BTreeSet;

use objects::Value;
use objects::text::enumerate;

use super::change::{Change, Effect, OBJECTS};
use crate::kubernetes::kinds::{
    CLUSTER_ROLE_BINDING, CRD, INGRESS, MUTATING_WEBHOOKS, NETWORK_POLICY, ROLE_BINDING, SERVICE, VALIDATING_WEBHOOKS,
};

/// The roles with which an account can take over a namespace or a node.
const MIGHTY_ROLES: [&str; 2] = ["cluster-admin", "system:openshift:scc:privileged"];

pub(super) fn effects(change: &Change<'_>) -> Vec<Effect> {
    let is_new = change.before.is_none();
    Vec::from_iter(match change.kind() {
        _ if change.after.is_none() => None,
        ROLE_BINDING | CLUSTER_ROLE_BINDING => grant(change),
        INGRESS => {
            let hosts = dropped(change, "spec.rules", |rule| rule.text("host"));
            hosts.map(|hosts| Effect::disruptive("address", format!("Stops serving {hosts} at {OBJECTS}")))
        }
        SERVICE => service(change),
        CRD => {
            let versions = dropped(change, "spec.versions", |one| one.text("name").filter(|_| one.flag("served")));
            versions.map(|all| Effect::disruptive("api-version", format!("Stops serving version {all} of {OBJECTS}")))
        }
        NETWORK_POLICY if is_new => {
            let text = format!("Adds {OBJECTS}. The selected pods lose the traffic that no policy allows");
            Some(Effect::note("network-policy", text))
        }
        MUTATING_WEBHOOKS | VALIDATING_WEBHOOKS if is_new => {
            let fails_closed = change.object.list("webhooks").iter().any(|hook| hook.str("failurePolicy") != "Ignore");
            let text = format!("Adds {OBJECTS}. Matching requests fail whenever the webhook does not answer");
            fails_closed.then(|| Effect::note("webhook", text))
        }
        _ => None,
    })
}

/// The names that the items of a list had before, and no longer have.
fn dropped(change: &Change<'_>, path: &str, name: fn(&Value) -> Option<&str>) -> Option<String> {
    let (old, new) = change.values(path);
    let [old, new] = [old, new].map(|list| BTreeSet::from_iter(list.as_list().iter().filter_map(name)));
    Some(enumerate(old.difference(&new))).filter(|names| !names.is_empty())
}

fn service(change: &Change<'_>) -> Option<Effect> {
    let (old, new) = change.values("spec.type");
    let text = match (old.as_str() == "LoadBalancer", new.as_str() == "LoadBalancer") {
        (true, false) => {
            return Some(Effect::disruptive("address", format!("Gives up the load balancer of {OBJECTS}")));
        }
        (false, true) => format!("Exposes {OBJECTS} through a load balancer"),
        _ => return None,
    };
    Some(Effect::note("address", text))
}

fn grant(change: &Change<'_>) -> Option<Effect> {
    let role = change.object.text("roleRef.name").filter(|role| MIGHTY_ROLES.contains(role))?;
    let (old, new) = change.values("subjects");
    let is_new = |subject: &&Value| change.differs("roleRef.name") || !old.as_list().contains(subject);
    let title = |subject: &Value| format!("{} {}", subject.str("kind"), subject.str("name"));
    let subjects = enumerate(new.as_list().iter().filter(is_new).map(title));
    (!subjects.is_empty()).then(|| Effect::note("grant", format!("Grants {role} to {subjects}, through {OBJECTS}")))
}
