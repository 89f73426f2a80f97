//! Keeping the data of the claims that go.

use model::change::{Action, Plan, Step, Task};
use model::kinds::{CLAIM, CSV, VOLUME};
use model::packages::provides;
use model::text::enumerate_up_to;
use model::views::Csv;
use model::{Kind, Lookup, Object, ObjectRef};

use super::gather::Members;
use crate::Policy;

pub(super) fn task<'a>(members: &Members<'_, 'a>, policy: &Policy, plan: &mut Plan) -> Option<Task> {
    let inventory = members.inventory;
    // An operator may delete the claims of its resources itself, with no owner reference to tell.
    let is_at_risk = |claim: &&'a Object| {
        let is_neighbour = |other: &Object| other.namespace() == claim.namespace() && !other.kind().is_inert();
        let may_be_operated = || {
            members.all.values().any(|other| is_neighbour(other.object) && claim.name().contains(other.object.name()))
        };
        members.takes(claim)
            || members.has_owner_that_goes(claim)
            || (!members.options.volumes && !members.kept.contains_key(claim.id()) && may_be_operated())
    };
    let (mut steps, mut erased) = (Vec::new(), Vec::new());
    let operators = storage_operators(members);
    let has_operators = !operators.is_empty();
    let volumes = if has_operators && !members.options.volumes { inventory.list(VOLUME, "") } else { Vec::new() };
    for volume in volumes.into_iter().filter(|volume| volume.phase() == "Released") {
        if let Some(csv) = driver(&operators, volume) {
            let why = format!("its data cannot be kept without operator {}; --volumes gives it up", Csv(csv).package());
            plan.refuse(volume.name(), volume.id(), why);
        }
    }
    for claim in inventory.all(CLAIM) {
        let Some(name) = claim.text("spec.volumeName") else { continue };
        let volume = match is_at_risk(&claim) || has_operators {
            true => inventory.lookup(VOLUME, "", name),
            false => continue,
        };
        let mut refuse = |why: String| plan.refuse(&claim.id().path(), claim.id(), why);
        match volume {
            Lookup::Found(volume)
                if let Some(csv) =
                    driver(&operators, volume).filter(|_| !(members.options.volumes && members.takes(claim))) =>
            {
                let cure = if members.takes(claim) { "--volumes gives it up" } else { "it lies outside the target" };
                refuse(format!(
                    "its data cannot be kept without operator {}, which stores it; {cure}",
                    Csv(csv).package()
                ));
            }
            _ if !is_at_risk(&claim) => {}
            // Without --volumes, the step that retains it meets the policy.
            Lookup::Unknown | Lookup::Found(_)
                if members.options.volumes
                    && !volume.found().is_some_and(is_retained)
                    && let Some(why) = policy.protects(inventory, &ObjectRef::new(VOLUME, "", name)) =>
            {
                refuse(format!("its volume would be erased with it, and {why}"));
            }
            Lookup::Unknown if !members.options.volumes => {
                refuse(format!(
                    "its data cannot be kept, since PersistentVolume {name} cannot be read; --volumes gives it up"
                ));
            }
            Lookup::Unknown | Lookup::Absent => {}
            Lookup::Found(volume) if members.has(volume) && is_retained(volume) => {
                plan.notes.push(format!(
                    "{volume} is set to Retain, so its disk outlives it; remove that in the storage system."
                ));
            }
            Lookup::Found(volume) if members.has(volume) => erased.push(claim.id().path()),
            Lookup::Found(volume) => {
                let is_retained = is_retained(volume);
                if members.options.volumes && !is_retained {
                    erased.push(claim.id().path());
                    continue;
                }
                if !members.kept.contains_key(volume.id()) {
                    plan.leave(
                        name,
                        volume.id(),
                        format!(
                            "it keeps the data of claim {}; a new claim can have it once its spec.claimRef is removed",
                            claim.id().path()
                        ),
                    );
                }
                let reason = format!("it would be erased with claim {}", claim.id().path());
                steps.extend((!is_retained).then(|| Step::new(volume, Action::Retain, reason)));
            }
        }
    }
    if !erased.is_empty() {
        plan.notes.push(format!("The data of these claims is erased: {}.", enumerate_up_to(usize::MAX, erased)));
    }
    Some(Task::new("volumes", &steps.first()?.object.clone(), "Keep the data of the volumes", steps))
}

fn is_retained(volume: &Object) -> bool {
    volume.str("spec.persistentVolumeReclaimPolicy") == "Retain"
}

/// The operators that go, or that lose a resource such as a StorageCluster.
fn storage_operators<'a>(members: &Members<'_, 'a>) -> Vec<&'a Object> {
    let loses = |kind: Kind<'_>| kind.name.ends_with("Cluster") && members.all.keys().any(|id| id.as_kind() == kind);
    members.inventory.all(CSV).filter(|csv| members.has(csv) || Csv(csv).owned_kinds().any(loses)).collect()
}

/// The one that runs the volume's storage.
fn driver<'a>(operators: &[&'a Object], volume: &Object) -> Option<&'a Object> {
    let driver = volume.text("spec.csi.driver")?;
    // Rook names its drivers after its namespace.
    let runs_it = |csv: &&Object| {
        provides(Csv(csv).package(), Kind::new(driver, "")) || driver.starts_with(&format!("{}.", csv.namespace()))
    };
    operators.iter().copied().find(runs_it)
}
