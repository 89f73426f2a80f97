//! What OpenShift's operators do to the nodes and the platform when a push changes their settings.

use std::collections::BTreeSet;

use objects::text::enumerate;
use objects::{Value, selector};

use super::kinds::{CLUSTER_VERSION, CONTROL_PLANE_SET, MACHINE_CONFIG, MACHINE_SET, POOL, ROUTE};
use crate::kubernetes::push::{Change, Effect, Foresees, OBJECTS};
use crate::kubernetes::rollout::Manifest;

pub(super) const EFFECTS: Foresees = Foresees(|change| Vec::from_iter(effect(change)));

const ROLE: &str = "machineconfiguration.openshift.io/role";
const POOL_LABEL: &str = "pools.operator.machineconfiguration.openshift.io/";

/// The kinds whose whole spec has one effect: the group's first word, the names, the effect's id and what happens.
const SETTINGS: [(&str, &str, &str, &str); 7] = [
    ("config", "FeatureGate Node Proxy", "reboot", "Can reboot every node, one at a time in each pool"),
    ("config", "Image ImageDigestMirrorSet ImageTagMirrorSet", "drain", "Updates every node, and can drain each"),
    ("operator", "ImageContentSourcePolicy", "drain", "Updates every node, and can drain each"),
    ("sriovnetwork", "SriovNetworkNodePolicy", "drain", "Can drain and reboot the selected nodes"),
    ("config", "APIServer", "restart", "Can restart the API servers, one at a time"),
    ("config", "OAuth", "restart", "Restarts the login service"),
    ("operator", "IngressController", "restart", "Can restart the routers"),
];

fn effect(change: &Change<'_>) -> Option<Effect> {
    let kind = change.kind();
    match kind {
        MACHINE_CONFIG => machine_config(change),
        POOL => pool(change),
        CLUSTER_VERSION => {
            let update = change.object.at("spec.desiredUpdate");
            let version = update.text("version").or(update.text("image")).filter(|_| change.after.is_some())?;
            let text =
                format!("Updates the cluster to {version} through {OBJECTS}. Every node reboots, with no way back");
            change.differs("spec.desiredUpdate").then(|| Effect::disruptive("cluster-update", text))
        }
        MACHINE_SET => machine_set(change),
        CONTROL_PLANE_SET if change.edits("spec.template") => Some(Effect::disruptive(
            "machines",
            format!("Can replace each machine of the control plane, for {OBJECTS}"),
        )),
        ROUTE => Some(Effect::disruptive("address", format!("Moves {OBJECTS} {}", change.step("spec.host")?))),
        _ if !change.differs("spec") => None,
        _ if kind.group == POOL.group && matches!(kind.name, "KubeletConfig" | "ContainerRuntimeConfig") => {
            Some(reboot(change, selected_pools(change)))
        }
        _ if (kind.group, kind.name) == ("performance.openshift.io", "PerformanceProfile") => {
            Some(reboot(change, selected_pools(change)))
        }
        _ => {
            let group = kind.group.strip_suffix(".openshift.io")?;
            let (.., id, text) =
                SETTINGS.iter().find(|row| row.0 == group && objects::text::has_word(row.1, kind.name))?;
            Some(Effect::disruptive(id, format!("{text}, for {OBJECTS}")))
        }
    }
}

fn pools<'a>(change: &Change<'a>) -> impl Iterator<Item = &'a Manifest> + use<'a> {
    change.neighbours().filter(|other| other.kind() == POOL)
}

fn machine_config(change: &Change<'_>) -> Option<Effect> {
    let versions = || change.before.into_iter().chain(change.after);
    let role = |config: &Manifest| config.at("metadata.labels").get(ROLE).as_str().to_owned();
    let mut names: BTreeSet<_> = versions().map(role).filter(|role| !role.is_empty()).collect();
    let without_users = |spec: &Value| {
        let mut config = spec.get("config").as_map().to_vec();
        config.retain(|(key, _)| !matches!(key.as_str(), "passwd" | "ignition"));
        let others = spec.as_map().iter().filter(|(key, _)| key != "config");
        config.into_iter().chain(others.cloned()).collect::<Vec<_>>()
    };
    let (old, new) = change.values("spec");
    // SSH keys and passwords are changed in place.
    if without_users(old) == without_users(new) && names.len() < 2 {
        return None;
    }
    let selects = |pool: &&Manifest| {
        let wanted = pool.at("spec.machineConfigSelector");
        wanted.size() > 1 && versions().any(|config| selector::matches(wanted, config.at("metadata.labels")))
    };
    names.extend(pools(change).filter(selects).map(|pool| pool.name().to_owned()));
    Some(reboot(change, names))
}

/// The pools that a `machineConfigPoolSelector` names by their usual label, or that it selects in the tree.
fn selected_pools(change: &Change<'_>) -> BTreeSet<String> {
    let wanted = change.object.at("spec.machineConfigPoolSelector");
    let labels = if wanted.has("matchLabels") { wanted.get("matchLabels") } else { wanted };
    let name = |key: &str, value: &Value| {
        key.strip_prefix(POOL_LABEL).or((key == ROLE).then(|| value.as_str())).map(String::from)
    };
    let named = labels.as_map().iter().filter_map(|(key, value)| name(key, value));
    let is_selector = wanted.has("matchLabels") || wanted.has("matchExpressions");
    let selected = pools(change).filter(|pool| is_selector && selector::matches(wanted, pool.at("metadata.labels")));
    named.chain(selected.map(|pool| pool.name().to_owned())).collect()
}

fn reboot(change: &Change<'_>, names: BTreeSet<String>) -> Effect {
    let which = if names.is_empty() { "the selected pools".into() } else { format!("pool {}", enumerate(&names)) };
    let is_paused = |name: &String| pools(change).any(|pool| pool.name() == name && pool.flag("spec.paused"));
    let when = if !names.is_empty() && names.iter().all(is_paused) { " once the pause ends" } else { "" };
    let what = if change.after.is_none() { "the deletion of " } else { "" };
    Effect::disruptive("reboot", format!("Drains and reboots each node of {which}{when}, for {what}{OBJECTS}"))
}

fn pool(change: &Change<'_>) -> Option<Effect> {
    let (old, new) = change.before.zip(change.after)?;
    Some(match (old.flag("spec.paused"), new.flag("spec.paused")) {
        (true, false) => {
            Effect::disruptive("reboot", format!("Unpauses {OBJECTS}. Nodes reboot for all that has waited"))
        }
        (false, true) => Effect::note("policy", format!("Pauses {OBJECTS}")),
        _ if change.differs("spec.nodeSelector") || change.differs("spec.machineConfigSelector") => {
            Effect::disruptive("reboot", format!("Changes what {OBJECTS} selects, which can reboot nodes"))
        }
        _ => return None,
    })
}

fn machine_set(change: &Change<'_>) -> Option<Effect> {
    let (old, new) = change.before.zip(change.after)?;
    match change.step("spec.replicas") {
        Some(step) if new.int("spec.replicas").is_some_and(|count| count < old.count("spec.replicas")) => {
            Some(Effect::disruptive("machines", format!("Drains and deletes machines, as {OBJECTS} goes {step}")))
        }
        Some(step) => Some(Effect::note("scale", format!("Scales {OBJECTS} {step}"))),
        None => {
            let text = format!("Changes the template of {OBJECTS}, which only new machines get");
            change.differs("spec.template.spec.providerSpec").then(|| Effect::note("machines", text))
        }
    }
}
