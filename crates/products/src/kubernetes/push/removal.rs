//! What becomes of an object that its app no longer has, and what is lost with it.

use api::push::Impact;
use objects::Value;
use objects::text::has_word;

use super::change::{Effect, OBJECTS};
use super::deployer::{Declared, Fate, syncs};
use super::side::{App, Side, is_hook};
use crate::kubernetes::kinds::{CLAIM, CRD, NAMESPACE, STATEFUL_SET, VOLUME};
use crate::kubernetes::loss::{is_storage, policy_field};
use crate::kubernetes::rollout::{Item, Manifest};

/// The custom kinds that stand for machines or whole clusters.
const MACHINES: &str = "BareMetalHost ClusterDeployment ClusterInstance HostedCluster Machine MachineDeployment \
                        MachinePool MachineSet NodePool VirtualMachine";
/// The keys by which a custom resource asks its operator for volumes.
const STORAGE_KEYS: &str = "dataVolumeClaimSpec dataVolumeTemplates persistence storage storageClass storageClassName \
                            storageDeviceSets volumeClaimTemplate volumeClaimTemplates";

/// The fate of an object of `app`, which is on the side `old`. Without an object, it is that of any ordinary one.
pub(super) fn fate(old: &Side<'_>, new: &Side<'_>, app: &App<'_>, object: Option<Declared<'_>>) -> Fate {
    if let Some(Declared { manifest, generator: Some(generator) }) = object {
        return match (new.holder(&app.target.cluster, &generator.id), syncs(manifest)) {
            (Some((_, generator)), Some(syncs)) => (syncs.no_longer_generated)(generator),
            _ => fate(old, new, app, Some(Declared { manifest: generator, generator: None })),
        };
    }
    let (Some(declaration), Some((syncs, _))) = (app.declaration, app.deployer()) else {
        return match new.apps.is_empty() && old.apps.len() > 1 {
            true => Fate::Kept("a root that leaves Git is not uninstalled"),
            false => Fate::DeletedIf("if what deploys the folder prunes"),
        };
    };
    let remaining = new.counterpart(app).and_then(|now| Some((now.declaration?.manifest, now.objects.is_empty())));
    if let Some(((now, is_emptied), object)) = remaining.zip(object) {
        return (syncs.dropped)(now, object.manifest, is_emptied);
    }
    let of_app = old.parent(app).map_or(Fate::Deleted, |parent| fate(old, new, parent, Some(declaration)));
    of_app.and_then((syncs.app_deleted)(declaration, object.map(|object| object.manifest)))
}

/// What is lost when the object is deleted, as a phrase that follows its name.
pub(super) fn loss(object: &Manifest) -> Option<&'static str> {
    let kind = object.kind();
    let policy = policy_field(kind).map(|field| object.get("spec").str(field));
    let is_custom = !kind.is_built_in() && syncs(object).is_none();
    Some(match kind {
        NAMESPACE => "with all that is inside, claims included",
        CRD => "with every object of that kind",
        CLAIM => "with the data, unless the volume is set to Retain",
        // A volume that is declared by hand is retained unless it says otherwise.
        VOLUME if policy != Some("Delete") => return None,
        STATEFUL_SET if object.str("spec.persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete" => {
            "with the claims and their data"
        }
        _ if policy == Some("Retain") => return None,
        _ if policy.is_some() || is_storage(kind) => "with the data",
        _ if is_custom && has_word(MACHINES, kind.name) => "with the machines and their disks",
        _ if crate::registry().packs().is_some_and(|packs| packs.may_hold_data(kind)) => "possibly with the data",
        _ if is_custom && asks_for_storage(object.get("spec"), 3) => "possibly with the volumes",
        _ => return None,
    })
}

fn asks_for_storage(value: &Value, depth: usize) -> bool {
    let is_it =
        |key: &str, inner| key != "template" && (has_word(STORAGE_KEYS, key) || asks_for_storage(inner, depth - 1));
    depth > 0
        && (value.as_map().iter().any(|(key, inner)| is_it(key, inner))
            || value.as_list().iter().any(|item| asks_for_storage(item, depth)))
}

/// The effect of dropping an object.
pub(super) fn dropped(object: &Manifest, fate: Fate) -> Effect {
    match (fate, loss(object)) {
        (Fate::Kept(why), _) => Effect::note("orphan", format!("Leaves {OBJECTS} in the cluster, since {why}")),
        (Fate::Deleted, None) => Effect::disruptive("delete", format!("Deletes {OBJECTS}")),
        (Fate::DeletedIf(when), None) => Effect::disruptive("delete", format!("Deletes {OBJECTS} {when}")),
        (Fate::Deleted, Some(loss)) => destructive(format!("Deletes {OBJECTS}, {loss}")),
        (Fate::DeletedIf(when), Some(loss)) => destructive(format!("Deletes {OBJECTS} {when}, {loss}")),
    }
}

/// The effect of handing an object from one app to another. `fate` is what the old app would do to it. Nothing orders
/// the two apps, so the old one may act before the new one has taken the object over.
pub(super) fn moved(object: &Manifest, fate: Fate, from: &str, to: &str) -> Effect {
    let moves = format!("Moves {OBJECTS} from {from} to {to}");
    let when = match fate {
        Fate::Kept(_) => return Effect::note("move", format!("{moves}, with nothing deleted")),
        Fate::Deleted => String::new(),
        Fate::DeletedIf(when) => format!(" {when}"),
    };
    let race = format!("{moves}. Unless {to} takes over first, {from} deletes what moves{when}");
    match loss(object) {
        Some(loss) => Effect::new(Impact::Destructive, "move", format!("{race}, {loss}")),
        None if fate == Fate::Deleted => Effect::disruptive("move", race),
        None => Effect::note("move", race),
    }
}

/// The effect of removing an app whose objects are not all known.
pub(super) fn unrendered(fate: Fate) -> Effect {
    let deletes = format!("Deletes all that {OBJECTS} deployed");
    let doubt = "That was not rendered, and may hold data";
    match fate {
        Fate::Deleted => destructive(format!("{deletes}. {doubt}")),
        Fate::DeletedIf(when) => destructive(format!("{deletes} {when}. {doubt}")),
        Fate::Kept(why) => Effect::note("orphan", format!("Leaves all that {OBJECTS} deployed, since {why}")),
    }
}

/// The effect of an object's absence from an app that could be rendered only in part. The rest may still hold it.
pub(super) fn out_of_sight(object: &Manifest, fate: Fate) -> Option<Effect> {
    let when = match fate {
        Fate::Kept(_) => return None,
        Fate::Deleted => String::new(),
        Fate::DeletedIf(when) => format!(" {when}"),
    };
    let doubt = "Only what could not be rendered may still declare that";
    Some(destructive(format!("May delete {OBJECTS}{when}, {}. {doubt}", loss(object)?)))
}

/// The effect of a change after which the app deletes an object with data in order to apply it.
pub(super) fn replaced(app: &App<'_>, old: &Manifest, new: &Manifest) -> Option<Effect> {
    let (syncs, declaration) = app.deployer()?;
    let is_run = Item { place: (0, 0), manifest: new }.phase().is_some();
    let why = match is_hook(new) {
        true if is_run && !is_hook(old) => "as a hook",
        false if (syncs.replaces)(declaration, new) => "by force",
        _ => return None,
    };
    let text = format!("Deletes and recreates {OBJECTS} {why}. What exists is deleted {}", loss(old)?);
    Some(Effect::new(Impact::Destructive, "recreate", text))
}

fn destructive(text: String) -> Effect {
    Effect::new(Impact::Destructive, "delete-data", text)
}
