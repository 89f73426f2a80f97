//! `down` removes no app that deploys to another cluster. With its spoke at hand, it tells what that would lose.

use std::collections::BTreeSet;
use std::sync::Arc;

use analysis::{HUB, Inventory, Snapshot, Spoke};
use api::outcome::{Outcome, Progress};
use executor::Front;
use objects::text::{counted, enumerate_up_to};
use objects::{Object, ObjectRef};
use products::argocd::App;
use products::kubernetes::loss::Loss;

use crate::error::Error;
use crate::fleet::{Atlas, Errand, visit_all};
use crate::wiring::source::Source;
use crate::wiring::spokes::Fleet;

/// Adds to each app that was left what its removal would lose on its spoke.
pub(in crate::commands) async fn tell_losses(
    atlas: &Atlas,
    front: &dyn Front,
    fleet: &Fleet,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let left: BTreeSet<ObjectRef> = outcome.left.iter().map(|left| left.object.clone()).collect();
    if left.is_empty() {
        return Ok(());
    }
    let hub = Source::Live(fleet.target.clone()).read(products::registry().showing_owners(), None).await?.snapshot;
    let mut routes = atlas.routes(&hub);
    routes.retain(|route| route.hub.apps.keys().any(|app| left.contains(app)));
    let wants = move |spoke: &Snapshot| {
        let inventory = Inventory::new(spoke);
        left.iter().filter_map(|app| spoke.object(&app.in_cluster(HUB))).for_each(|app| _ = loss(&inventory, app));
        inventory.into_wants()
    };
    let errand = Errand { kinds: products::registry().always_read(), namespace: None, wants: Arc::new(wants) };
    let spokes = visit_all(&routes, &errand).await;
    for left in &mut outcome.left {
        let spoke = spokes.iter().find(|spoke| spoke.hub.apps.contains_key(&left.object));
        if let Some(loss) = spoke.and_then(|spoke| describe(spoke, &left.object)) {
            front.progress(Progress::Warning(format!("{} stays: {loss}", left.object)));
            left.why += &format!("; {loss}");
        }
    }
    Ok(())
}

/// The loss if all that the app has deployed were deleted.
fn loss<'a>(inventory: &Inventory<'a>, app: &'a Object) -> Loss<'a> {
    Loss::of_objects(inventory, App(app).resources().filter_map(|row| App(app).live(inventory, row).found()))
}

fn describe(spoke: &Spoke, app: &ObjectRef) -> Option<String> {
    let snapshot = match &spoke.snapshot {
        Ok(snapshot) => snapshot,
        Err(gap) => {
            return Some(format!("what its removal would lose on cluster {} is not known: {}", spoke.name(), gap.why));
        }
    };
    let inventory = Inventory::new(snapshot);
    let loss = loss(&inventory, snapshot.object(&app.in_cluster(HUB))?);
    let erased: BTreeSet<String> =
        loss.data.iter().filter(|data| !data.is_retained()).map(|data| data.holder.to_string()).collect();
    let mut text =
        format!("its removal would delete {} on cluster {}", counted(loss.objects().count(), "object"), spoke.name());
    if !erased.is_empty() {
        text += &format!(", and may erase the data of {}", enumerate_up_to(usize::MAX, erased));
    }
    if !snapshot.facts.gaps.is_empty() || !inventory.into_wants().is_empty() {
        text += ", as far as that cluster could be read";
    }
    Some(text)
}
