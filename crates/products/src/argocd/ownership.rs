//! Which Application owns an object.

use analysis::Inventory;
use analysis::ownership::{Claim, OwnerKind};
use api::ownership::{Method, Owner};
use objects::text::enumerate;
use objects::{Kind, Object};

use super::app::{App, Row};
use super::indexes::{apps_listing, apps_marked};
use super::kinds::{APPLICATION, APPLICATION_SET, ARGO_CD};
use crate::kubernetes::CONFIG_MAP;

pub(super) const GENERATOR: OwnerKind = OwnerKind {
    applies: |kind| kind == APPLICATION_SET,
    method: Method::Argocd,
    reason: "the ApplicationSet generates it",
};

const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
const DEFAULT_LABEL: &str = "app.kubernetes.io/instance";
/// The label that many instances are told to use instead, since charts set the default one too.
const OWN_LABEL: &str = "argocd.argoproj.io/instance";
/// These annotations mean something only to Argo CD.
const SYNC_MARKS: [&str; 4] = [
    "argocd.argoproj.io/installation-id",
    "argocd.argoproj.io/sync-wave",
    "argocd.argoproj.io/sync-options",
    "argocd.argoproj.io/hook",
];

/// The Application that declares this very object.
pub fn managing_app<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<App<'a>> {
    let id = claim(inventory, object)?.owner?.object?;
    inventory.snapshot().object(&id).map(App)
}

/// How one Argo CD instance marks objects.
struct Tracking<'a> {
    /// The tracking method. If unset, it is `label` up to Argo CD 2.14 and `annotation` from 3.0, and the version
    /// cannot be read.
    method: Option<&'a str>,
    label: &'a str,
    /// The instance's installation id, or `None` if its settings were not read.
    installation: Option<&'a str>,
}

impl<'a> Tracking<'a> {
    fn of(inventory: &Inventory<'a>, app: App<'a>) -> Self {
        let home = inventory.snapshot().home_of(app.id());
        let settings = home.get(CONFIG_MAP, app.control_plane(), "argocd-cm");
        let instance = home.within(ARGO_CD, app.control_plane()).next();
        let setting = |key, field| {
            let written =
                settings.map(|settings| settings.get("data").get(key).as_str()).filter(|value| !value.is_empty());
            written.or_else(|| instance?.text(field))
        };
        Tracking {
            method: setting("application.resourceTrackingMethod", "spec.resourceTrackingMethod"),
            label: setting("application.instanceLabelKey", "spec.applicationInstanceLabelKey").unwrap_or(DEFAULT_LABEL),
            installation: settings
                .or(instance)
                .map(|_| setting("installationID", "spec.installationID").unwrap_or_default()),
        }
    }
}

/// The app that the object's tracking id names. Controllers copy such ids, so one counts only if it refers to the
/// object itself.
fn tracked_by(object: &Object) -> Option<&str> {
    let mut parts = object.annotation(TRACKING_ID)?.splitn(3, ':');
    let (app, kind, place) = (parts.next()?, parts.next()?.split_once('/')?, parts.next()?.split_once('/')?);
    // A cluster-scoped object carries the app's destination namespace.
    let same_place = place.1 == object.name() && (object.namespace().is_empty() || place.0 == object.namespace());
    (Kind::new(kind.0, kind.1) == object.kind() && same_place).then_some(app)
}

fn owned_by(app: App<'_>, reason: impl Into<String>) -> Claim {
    // A chart's repository is someone else's: what can be changed is the values in the source with a `ref`.
    let sources = app.origins();
    let source = sources
        .iter()
        .find(|source| source.has("path"))
        .or(sources.iter().find(|source| source.has("ref")))
        .or(sources.first());
    Claim::by(Owner {
        source: source.and_then(|source| source.text("repoURL")).map(String::from),
        path: source.and_then(|source| source.text("path").or(source.text("chart"))).map(String::from),
        ..Owner::new(Method::Argocd, Some(app.id().clone()), reason)
    })
}

/// The apps whose resource list or running sync holds the object as their own.
fn listing<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<App<'a>> {
    let declares = |app: &App<'a>| {
        let names_it = |row: &Row<'a>| row.kind() == object.kind() && row.name() == object.name();
        // An object with a copied id is listed without a sync status.
        let is_copy = object.annotation(TRACKING_ID).is_some() && tracked_by(object).is_none();
        app.resources().filter(names_it).any(|row| row.0.has("status") || !is_copy)
            || app.results().filter(names_it).any(|row| row.is_hook())
    };
    apps_listing(inventory, object).iter().copied().map(App).filter(declares).collect()
}

/// The owner according to the apps' resource lists alone.
pub(super) fn listed<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    match listing(inventory, object).as_slice() {
        [] => None,
        [app] if tracked_by(object).is_some_and(|name| name == app.instance_name()) => {
            Some(owned_by(*app, "tracking id"))
        }
        [app] => Some(owned_by(*app, "the app lists it among its resources")),
        apps => Some(Claim::unknown(format!(
            "Applications {} all claim it",
            enumerate(apps.iter().map(|app| app.id().path()))
        ))),
    }
}

pub(super) fn claim<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    let own = listed(inventory, object).or_else(|| by_annotation(inventory, object));
    own.or_else(|| by_label(inventory, object)).or_else(|| by_setting(inventory, object))
}

/// The owner according to a mark that the user's settings name. The tracking id is left to `by_annotation`, which can
/// tell a copied one.
fn by_setting<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    let has = |mark: &str| {
        object.label(mark).or(object.annotation(mark)).is_some()
            || object.strings("refloat.annotations").any(|name| name == mark)
    };
    let mark = inventory.facts.layers.argocd_marks.iter().find(|mark| *mark != TRACKING_ID && has(mark))?;
    let reason = format!("mark {mark}, which the settings name");
    let app = object.label(mark).and_then(|name| apps_marked(inventory, name).next());
    Some(app.map_or_else(|| Claim::by(Owner::new(Method::Argocd, None, &reason)), |app| owned_by(app, &reason)))
}

fn by_annotation<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    let name = tracked_by(object)?;
    let installation = object.annotation("argocd.argoproj.io/installation-id").unwrap_or_default();
    let named = apps_marked(inventory, name);
    let apps: Vec<App<'a>> =
        named.filter(|app| Tracking::of(inventory, *app).installation.is_none_or(|own| own == installation)).collect();
    Some(match apps.as_slice() {
        [app] => owned_by(*app, "tracking id"),
        [] if inventory.is_complete_everywhere(APPLICATION) => Claim::unknown(format!(
            "its tracking id names Application {name}, which does not deploy to this cluster from here: \
             it was deleted, or runs on another cluster"
        )),
        [] => {
            Claim::by(Owner { name: Some(name.replace('_', "/")), ..Owner::new(Method::Argocd, None, "tracking id") })
        }
        _ => Claim::unknown(format!("several Argo CD instances have an Application {name}")),
    })
}

/// Helm charts set the same label, so it counts only where the instance tracks by it, or may do so and has no
/// resource list that says otherwise.
fn by_label<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    object.labels().as_map().iter().flat_map(|(_, value)| apps_marked(inventory, value.as_str())).find_map(|app| {
        let tracking = Tracking::of(inventory, app);
        let counts = tracking.method.map_or(app.resources().next().is_none(), |method| method == "label");
        (counts && object.label(tracking.label)? == app.instance_name())
            .then(|| owned_by(app, format!("label {}", tracking.label)))
    })
}

pub(super) fn unreadable_label(inventory: &Inventory<'_>, object: &Object) -> Option<Claim> {
    let name = object.label(DEFAULT_LABEL).filter(|_| !inventory.is_complete_everywhere(APPLICATION))?;
    Some(Claim::unknown(format!(
        "label {DEFAULT_LABEL} may name Application {name}, but Applications could not be read"
    )))
}

/// That an object has no marks proves nothing unless the apps, whose resource lists are evidence too, could be read.
pub(super) fn unreadable_apps(inventory: &Inventory<'_>, _: &Object) -> Option<Claim> {
    (!inventory.is_complete_everywhere(APPLICATION))
        .then(|| Claim::unknown("it has no marks, but Applications could not be read"))
}

/// The marks that the Argo CD of a hub leaves, on an object that no app at hand accounts for. The app may be on a hub
/// that was not read, and would then undo a direct edit.
pub(super) fn marked_from_afar<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    const FOLLOW: &str = "if an Argo CD on another cluster deploys it, ask there with --fleet";
    // A hub that was read has had its say about the label that charts and people set too.
    let labels = [OWN_LABEL].into_iter().chain(inventory.links.hub.is_none().then_some(DEFAULT_LABEL));
    let mut named = labels.filter_map(|key| Some((format!("label {key}"), object.label(key)?)));
    let by_id = || Some(("tracking id".to_owned(), object.annotation(TRACKING_ID)?.split(':').next()?));
    if let Some((mark, app)) = named.next().or_else(by_id) {
        let is_at_hand = apps_marked(inventory, app).next().is_some();
        return (!is_at_hand).then(|| Claim::unknown(format!("its {mark} may name Application {app}; {FOLLOW}")));
    }
    let mark = SYNC_MARKS.into_iter().find(|mark| object.annotation(mark).is_some())?;
    inventory.links.hub.is_none().then(|| Claim::unknown(format!("it has the annotation {mark}; {FOLLOW}")))
}

/// Whether an app still asks for this very object. A hook, and what Argo CD is pruning or deleting, does not count.
pub(super) fn declares<'a>(inventory: &Inventory<'a>, object: &'a Object) -> bool {
    let asks_for_it = |app: App<'_>| {
        let mut rows = app.resources().filter(|row| row.kind() == object.kind() && row.name() == object.name());
        !app.is_terminating() && rows.any(|row| !row.is_hook() && !row.needs_pruning())
    };
    apps_listing(inventory, object).iter().any(|app| asks_for_it(App(app)))
}
