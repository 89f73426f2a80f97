use std::collections::BTreeMap;

use analysis::reduction::{Derived, DerivedFor};
use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::{Risk, Severity};
use objects::{Kind, Object, Value};

use super::host_model;
use crate::kubernetes::upgrade::{Drain, displaced};
use crate::kubernetes::{Obstacle, POD, Pod};

const INSTANCE: Kind<'static> = Kind::new("kubevirt.io", "VirtualMachineInstance");
const KUBEVIRT: Kind<'static> = Kind::new("kubevirt.io", "KubeVirt");

pub(super) const RULE: Rule = Rule {
    id: "upgrade-vm-cannot-move",
    title: "A virtual machine cannot migrate off its node",
    detects: "A running VirtualMachineInstance that has to migrate, and is not `LiveMigratable` or would find no other \
              node. It is a warning if the machine is shut down instead, with `LiveMigrateIfPossible`, or is left to \
              an `External` controller. One that is not meant to migrate is `info`.",
    why: "KubeVirt refuses the eviction of its pod until it has migrated, so the drain never ends.",
    repair: "Remove what keeps it from migrating, stop it for the update, or let the drain shut it down.",
    subjects: Subjects::Every(&[INSTANCE]),
    check: Check::Upgrade(check),
};

pub(super) const EVICTION: Derived = Derived {
    name: "eviction",
    subjects: DerivedFor::Kind(INSTANCE),
    value: |instance| match instance.has(objects::reduce::DERIVED) {
        true => Value::Null,
        false => Value::record([
            ("strategy", instance.str("spec.evictionStrategy").into()),
            ("cpu", instance.str("spec.domain.cpu.model").into()),
            ("node", instance.str("status.nodeName").into()),
        ]),
    },
};

pub(super) const DEFAULT_EVICTION: Derived = Derived {
    name: "eviction",
    subjects: DerivedFor::Kind(KUBEVIRT),
    value: |settings| Value::record([("strategy", settings.str("spec.configuration.evictionStrategy").into())]),
};

/// Whether the pod runs a machine, or attaches a disk to one. KubeVirt's webhook answers the evictions of both.
pub(super) fn serves_a_machine(pod: Pod<'_>) -> bool {
    matches!(pod.label("kubevirt.io"), Some("virt-launcher" | "hotplug-disk")) || machine_of(pod).is_some()
}

/// Whether the pod runs a machine that a drain is known to shut down, and not to migrate.
pub(super) fn is_shut_down<'a>(cx: &Context<'a>, pod: Pod<'a>) -> bool {
    let Some(instance) = machine_of(pod).and_then(|(namespace, name)| cx.get(INSTANCE, namespace, name)) else {
        return false;
    };
    match strategy(instance, || cx.all(KUBEVIRT).collect()) {
        "None" => true,
        "LiveMigrateIfPossible" => instance.when("LiveMigratable").is_none(),
        _ => false,
    }
}

/// `settings` gives the KubeVirt resources, which hold the default.
fn strategy<'a>(instance: &'a Object, settings: impl FnOnce() -> Vec<&'a Object>) -> &'a str {
    let named = |object: &'a Object| object.text("refloat.eviction.strategy");
    named(instance).or_else(|| settings().into_iter().find_map(named)).unwrap_or("None")
}

/// The namespace and the name of the instance that the pod runs.
fn machine_of(pod: Pod<'_>) -> Option<(&str, &str)> {
    let owner = pod.0.main_owner_reference().filter(|owner| owner.str("kind") == INSTANCE.name)?;
    Some((pod.0.namespace(), owner.str("name")))
}

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    if cx.serves(INSTANCE) != Some(true) && !cx.all(POD).map(Pod).any(serves_a_machine) {
        return Vec::new();
    }
    let stranded = displaced(cx, upgrade).into_iter().filter_map(|(pod, obstacle)| Some((machine_of(pod)?, obstacle)));
    let obstacles: BTreeMap<(&str, &str), Obstacle> = stranded.collect();
    let running = upgrade.list_in_every_namespace(cx, INSTANCE).into_iter().filter(|one| one.phase() == "Running");
    running.filter_map(|one| judge(cx, upgrade, one, obstacles.get(&(one.namespace(), one.name())))).collect()
}

fn judge<'a>(
    cx: &Context<'a>,
    upgrade: &Upgrade,
    instance: &'a Object,
    obstacle: Option<&Obstacle>,
) -> Option<Finding<'a>> {
    let node = instance.str("refloat.eviction.node");
    let drain = Some(Drain::of(cx, node)).filter(|drain| *drain != Drain::Never)?;
    let strategy = strategy(instance, || upgrade.list(cx, KUBEVIRT));
    // The VirtualMachine is what a person edits.
    let machine = cx.parent(instance).unwrap_or(instance);
    let (name, place) = (instance.name(), drain.title(node));
    let refusal = instance.condition("LiveMigratable").filter(|condition| !condition.is_true());
    let why = refusal.map_or("KubeVirt has not called it migratable", |refusal| refusal.explanation());
    let found = |summary: String| {
        Finding::on(machine, summary)
            .evidence(instance, "spec.evictionStrategy", strategy)
            .with(refusal, |finding, refusal| finding.condition(instance, refusal))
            .risk(Risk::Disruptive)
    };
    Some(match (strategy, instance.when("LiveMigratable").is_some()) {
        ("LiveMigrate" | "LiveMigrateIfPossible", true) => {
            let lone_cpu = || Some(format!("no other node offers its CPU, {}", host_model::unmatched(cx, instance)?));
            let why = obstacle.map(Obstacle::describe).or_else(lone_cpu)?;
            found(format!("virtual machine {name} will hold {place}: {why}"))
                .severity(drain.if_stalled())
                .say("Add a node that can take it, or stop the machine for the update")
        }
        ("LiveMigrate", false) => found(format!("virtual machine {name} cannot migrate, and will hold {place}: {why}"))
            .severity(drain.if_stalled())
            .change(
                "remove what keeps it from migrating, or set evictionStrategy to LiveMigrateIfPossible and restart it",
            )
            .say("Or stop the machine for the update"),
        ("LiveMigrateIfPossible", false) => {
            found(format!("virtual machine {name} cannot migrate, so it is shut down by {place}: {why}"))
                .warning()
                .say("Plan for its downtime, or remove what keeps it from migrating")
        }
        ("External", _) => found(format!("virtual machine {name} will hold {place} until another controller moves it"))
            .warning()
            .say("Make sure that the controller which evacuates it is running"),
        _ => found(format!("virtual machine {name} is not set to migrate, so a drain shuts it down"))
            .severity(Severity::Info)
            .one_per(instance.namespace())
            .when_shared("", " are not set to migrate, so a drain shuts them down")
            .change("set evictionStrategy to LiveMigrate if it has to keep running"),
    })
}
