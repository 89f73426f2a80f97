//! Keeping the data of the claims that go.

use model::change::{Action, Plan, Step, Task};
use model::kinds::{CLAIM, CSV, VOLUME};
use model::packages::provides;
use model::text::enumerate_up_to;
use model::views::Csv;
use model::{Kind, Lookup, Object};

use super::gather::Members;

pub(super) fn task<'a>(members: &Members<'_, 'a>, plan: &mut Plan) -> Option<Task> {
    let inventory = members.inventory;
    // An operator may delete the claims of its resources itself, with no owner reference to tell.
    let is_at_risk = |claim: &&'a Object| {
        let is_neighbour = |other: &Object| other.namespace() == claim.namespace() && !other.kind().is_inert();
        let may_be_operated = || {
            members.all.values().any(|other| is_neighbour(other.object) && claim.name().contains(other.object.name()))
        };
        members.takes(claim)
            || (!members.options.volumes && !members.kept.contains_key(claim.id()) && may_be_operated())
    };
    let (mut steps, mut erased) = (Vec::new(), Vec::new());
    for claim in inventory.all(CLAIM) {
        let Some(name) = claim.text("spec.volumeName") else { continue };
        let has_operators = members.of_kind(CSV).next().is_some();
        let volume = match is_at_risk(&claim) || has_operators {
            true => inventory.lookup(VOLUME, "", name),
            false => continue,
        };
        let mut refuse = |why: String| plan.refuse(&claim.id().path(), claim.id(), why);
        match volume {
            Lookup::Found(volume)
                if let Some(csv) =
                    driver(members, volume).filter(|_| !(members.options.volumes && members.takes(claim))) =>
            {
                let cure = if members.takes(claim) { "--volumes gives it up" } else { "it lies outside the target" };
                refuse(format!(
                    "its data cannot be kept without operator {}, which stores it; {cure}",
                    Csv(csv).package()
                ));
            }
            _ if !is_at_risk(&claim) => {}
            Lookup::Unknown if !members.options.volumes => {
                refuse(format!(
                    "its data cannot be kept, since PersistentVolume {name} cannot be read; --volumes gives it up"
                ));
            }
            Lookup::Unknown | Lookup::Absent => {}
            Lookup::Found(volume) if members.has(volume) => erased.push(claim.id().path()),
            Lookup::Found(volume) => {
                let is_retained = volume.str("spec.persistentVolumeReclaimPolicy") == "Retain";
                if members.options.volumes && !is_retained {
                    erased.push(claim.id().path());
                    continue;
                }
                if !members.kept.contains_key(volume.id()) {
                    plan.leave(name, volume.id(), format!("it keeps the data of claim {}", claim.id().path()));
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

/// The operator that goes and runs the volume's storage.
fn driver<'a>(members: &Members<'_, 'a>, volume: &Object) -> Option<&'a Object> {
    let driver = volume.text("spec.csi.driver")?;
    // Rook names its drivers after its namespace.
    let runs_it = |csv: &&Object| {
        provides(Csv(csv).package(), Kind::new(driver, "")) || driver.starts_with(&format!("{}.", csv.namespace()))
    };
    members.of_kind(CSV).find(runs_it)
}
