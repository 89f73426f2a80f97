//! A repository as a rollout: what is applied when, what needs what, and who may do what by then.
//!
//! ```text
//! tree ─► rollout ─► rules of check ─► findings
//! ```

mod certainty;
mod check;
mod finding;
mod item;
mod needs;
mod reconciler;
mod references;
pub(crate) mod schema;
mod tree;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::LazyLock;

use analysis::Extension;
use objects::schema::{Validator, Verdict};
use objects::{Kind, Resource, Value};
use scripts::{Names, Rbac, Script, scripts};

use super::installers::installers;
use super::kinds::{CONFIG_MAP, CRD, CRON_JOB, JOB, RBAC, ROLE, SERVICE_ACCOUNT};
use super::platform::is_provided;

pub(crate) use certainty::RestsOn;
pub use certainty::placeholder_in;
pub use check::*;
pub use finding::*;
pub use item::*;
pub(crate) use needs::*;
pub use reconciler::*;
pub(crate) use references::*;
pub use tree::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings<'a> {
    /// CRDs besides those in the tree.
    pub crds: &'a [Value],
    /// Without it, no object is held against a schema.
    pub validator: Option<&'a dyn Validator>,
    pub is_production: bool,
    /// The trees of all roots. Another of them may declare an account that this one only uses.
    pub trees: &'a [Tree],
}

/// What the tool that deploys the tree does, where the rules of Kubernetes have to know.
pub(crate) struct Deployer {
    /// The kind that declares an app, and the kind that generates apps.
    pub(crate) app_kind: Kind<'static>,
    pub(crate) generator_kind: Kind<'static>,
    /// Whether it has a health check of its own for a kind.
    pub(crate) awaits: fn(Kind<'_>) -> bool,
    /// The names of the kinds for which a manifest gives it further health checks.
    pub(crate) health_checks: fn(Item<'_>) -> Vec<String>,
    pub(crate) applies_on_server: fn(&Rollout<'_>, Item<'_>) -> bool,
}
impl Extension for Deployer {}

fn deployers() -> impl Iterator<Item = &'static Deployer> {
    crate::registry().extensions()
}

/// Whether the kind declares an app.
pub(crate) fn is_app_kind(kind: Kind<'_>) -> bool {
    deployers().any(|deployer| deployer.app_kind == kind)
}

pub(crate) fn is_generator_kind(kind: Kind<'_>) -> bool {
    deployers().any(|deployer| deployer.generator_kind == kind)
}

const RBAC_GROUP: &str = ROLE.group;

pub(crate) struct Rollout<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) items: Vec<Item<'a>>,
    pub(crate) scripts: Vec<(Item<'a>, Script)>,
    pub(crate) needs: Vec<Need<'a>>,
    pub(crate) names: Names,
    /// Whether the whole tree was rendered, so that an object which is not here is not in the repository either.
    pub(crate) is_whole: bool,
    /// Whether it is a folder with no app, which may be meant as a part of something larger.
    pub(crate) is_library: bool,
    pub(crate) is_production: bool,
    by_kind: HashMap<Kind<'a>, Vec<Item<'a>>>,
    by_name: HashMap<&'a str, Vec<Item<'a>>>,
    /// The items by namespace and name. Overlays of one base can give thousands of objects the same name.
    by_place: HashMap<(&'a str, &'a str), Vec<Item<'a>>>,
    /// What the schemas say about each object that is applied.
    verdicts: Vec<(Item<'a>, Arc<Verdict>)>,
    trees: &'a [Tree],
    /// The names of the kinds for which the tree gives its deployer a health check.
    health_checks: BTreeSet<String>,
}

impl<'a> Rollout<'a> {
    pub(crate) fn new(tree: &'a Tree, settings: Settings<'a>) -> Self {
        // What is applied by hand and then managed by an app counts as that app's.
        let managed: BTreeSet<_> =
            tree.places().filter(|(place, _)| place.0 > 0).map(|(_, manifest)| &manifest.id).collect();
        let places = tree.places().filter(|(place, manifest)| place.0 > 0 || !managed.contains(&manifest.id));
        let items: Vec<_> = places.map(|(place, manifest)| Item { place, manifest }).collect();
        let (mut by_kind, mut by_name) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        let mut by_place = HashMap::<_, Vec<_>>::new();
        let is_root_by_hand = |item: &Item<'_>| item.place.0 == 0 && tree.apps.len() > 1;
        for item in items.iter().filter(|item| !item.is_never_applied() || is_root_by_hand(item)) {
            by_kind.entry(item.manifest.kind()).or_default().push(*item);
            by_name.entry(item.manifest.name()).or_default().push(*item);
            by_place.entry((item.manifest.namespace(), item.manifest.name())).or_default().push(*item);
        }
        let own = items.iter().filter(|item| item.kind() == CRD).map(|crd| &crd.manifest.body);
        let crds: Vec<_> = own.chain(settings.crds.iter().filter(|crd| crd.str("kind") == CRD.name)).collect();
        let health_checks =
            deployers().flat_map(|deployer| items.iter().copied().flat_map(deployer.health_checks)).collect();
        let (is_whole, is_library) = (tree.apps.iter().all(|app| !app.is_partial), tree.apps.len() == 1);
        let names = resource_names(&items, &crds);
        let verdicts = schema::verdicts(&items, &crds, settings.validator, tree.platform);
        let (is_production, scripts, needs) = (settings.is_production, Vec::new(), Vec::new());
        let mut rollout = Rollout {
            tree,
            items,
            scripts,
            needs,
            names,
            is_whole,
            is_library,
            is_production,
            by_kind,
            by_name,
            by_place,
            verdicts,
            trees: settings.trees,
            health_checks,
        };
        rollout.scripts = rollout
            .all(JOB)
            .chain(rollout.all(CRON_JOB))
            .filter_map(|job| Some((job, rollout.script_of(job)?)))
            .collect();
        rollout.needs = rollout.find_needs();
        rollout
    }

    fn script_of(&self, job: Item<'a>) -> Option<Script> {
        let config_map = |name: &str| {
            self.named(CONFIG_MAP, name)
                .min_by_key(|found| found.namespace() != job.namespace())
                .map(|found| &found.manifest.body)
        };
        Some(scripts(job.pod()?.1, job.namespace(), &config_map))
    }

    pub(crate) fn all(&self, kind: Kind<'a>) -> impl Iterator<Item = Item<'a>> + Clone {
        self.by_kind.get(&kind).into_iter().flatten().copied()
    }

    pub(crate) fn named(&self, kind: Kind<'_>, name: &str) -> impl Iterator<Item = Item<'a>> {
        self.by_name.get(name).into_iter().flatten().copied().filter(move |item| item.kind() == kind)
    }

    /// The items of this kind and name that are in the namespace or have none. If `namespace` is empty, all of them.
    pub(crate) fn named_near(&self, kind: Kind<'_>, name: &str, namespace: &str) -> Vec<Item<'a>> {
        if namespace.is_empty() {
            return self.named(kind, name).collect();
        }
        let near = [namespace, ""].into_iter().flat_map(|place| self.by_place.get(&(place, name)).cloned());
        near.flatten().filter(|item| item.kind() == kind).collect()
    }

    /// Whether all apps that deploy to a namespace were rendered, so that what is not here is unlikely to be in the
    /// tree.
    pub(crate) fn covers(&self, namespace: &str) -> bool {
        self.tree.apps.iter().filter(|app| app.is_partial).all(|app| {
            let fields = ["spec.destination.namespace", "spec.targetNamespace"];
            let home = app.application.as_ref().and_then(|app| {
                let of_release = (app.has("spec.chart") || app.has("spec.chartRef")).then(|| app.namespace());
                fields.into_iter().find_map(|field| app.text(field)).or(of_release)
            });
            app.manifests.is_empty() && home.is_some_and(|home| home != namespace)
        })
    }

    /// What the other roots and pieces of the repository declare, if this tree has no app to say what is beside it.
    pub(crate) fn neighbours(&self, kind: Kind<'a>) -> impl Iterator<Item = (Usage, &'a Manifest)> {
        let (own, trees) = (self.tree, if self.is_library { self.trees } else { &[] });
        let others = trees.iter().filter(move |other| !std::ptr::eq(*other, own));
        let declared = others.flat_map(|other| other.places().map(|(_, manifest)| (other.usage, manifest)));
        declared.filter(move |(_, manifest)| manifest.kind() == kind)
    }

    /// What any root or piece of the repository declares, this one included.
    pub(crate) fn declared_anywhere(&self, kind: Kind<'_>) -> Vec<(Usage, &'a Manifest)> {
        let all = self.trees.iter().flat_map(|tree| tree.places().map(|(_, manifest)| (tree.usage, manifest)));
        all.filter(|(_, manifest)| manifest.kind() == kind).collect()
    }

    /// Whether a piece that may be deployed beside this one declares the object.
    pub(crate) fn has_neighbour(&self, kind: Kind<'a>, name: &str, namespace: &str) -> bool {
        self.neighbours(kind).any(|(usage, other)| {
            usage < Usage::Unused
                && other.name() == name
                && (namespace.is_empty() || [namespace, ""].contains(&other.namespace()))
        })
    }

    /// Whether the deployer applies the item. A root that leads to apps is applied by hand.
    pub(crate) fn is_synced(&self, item: Item<'_>) -> bool {
        (item.place.0 > 0 || self.is_library) && item.phase().is_some()
    }

    pub(crate) fn synced(&self) -> impl Iterator<Item = Item<'a>> {
        self.items.iter().copied().filter(|item| self.is_synced(*item))
    }

    pub(crate) fn siblings(&self, item: Item<'_>) -> impl Iterator<Item = Item<'a>> {
        let (app, manifests) = (item.place.0, self.tree.apps.get(item.place.0).map_or(&[][..], |app| &app.manifests));
        manifests.iter().enumerate().map(move |(index, manifest)| Item { place: (app, index), manifest })
    }

    fn app(&self, index: usize) -> Option<Item<'a>> {
        let app = self.tree.apps.get(index)?;
        Some(Item { place: app.parent?, manifest: app.application.as_ref()? })
    }

    pub(crate) fn indexed_apps(&self) -> impl Iterator<Item = (usize, Item<'a>)> {
        let all = (0..self.tree.apps.len()).filter_map(|index| Some((index, self.app(index)?)));
        all.filter(|(_, app)| is_app_kind(app.kind()))
    }

    /// Every app that is synced in waves, declared or generated.
    pub(crate) fn apps(&self) -> impl Iterator<Item = Item<'a>> {
        self.indexed_apps().map(|(_, app)| app)
    }

    pub(crate) fn app_of(&self, item: Item<'_>) -> Option<Item<'a>> {
        self.app(item.place.0)
    }

    pub(crate) fn applies_on_server(&self, item: Item<'_>) -> bool {
        deployers().any(|deployer| (deployer.applies_on_server)(self, item))
    }

    /// The requests for operators that are likely to bring a kind.
    pub(crate) fn operators_of(&self, kind: Kind<'_>) -> impl Iterator<Item = Item<'a>> {
        installers().flat_map(move |installer| {
            self.all(installer.request)
                .filter(move |request| (installer.package_brings)((installer.package_of)(request), kind))
        })
    }

    /// The item, then the declaration of its app, and so on up to the root.
    pub(crate) fn lineage(&self, item: Item<'a>) -> impl Iterator<Item = Item<'a>> {
        let declaration = |place: Place| Some(Item { place, manifest: self.tree.manifest(place)? });
        std::iter::successors(Some(item), move |item| declaration(self.tree.apps.get(item.place.0)?.parent?))
    }

    /// Whether a sync waits for the item to be healthy before it starts the next wave.
    pub(crate) fn is_awaited(&self, item: Item<'_>) -> bool {
        let kind = item.kind();
        deployers().any(|deployer| (deployer.awaits)(kind)) || self.health_checks.contains(kind.name)
    }

    /// Whether a sync applies `later` only once `first` is healthy.
    pub(crate) fn holds_back(&self, first: Item<'a>, later: Item<'a>) -> bool {
        if self.tree.reconciler.is_some() {
            return false;
        }
        let gates = self.lineage(first).take_while(|gate| self.is_awaited(*gate) && self.is_synced(*gate));
        let mut meetings =
            gates.filter_map(|gate| Some((gate, self.lineage(later).find(|other| other.place.0 == gate.place.0)?)));
        meetings.next().is_some_and(|(gate, other)| other.phase().is_some() && gate.stage() < other.stage())
    }

    pub(crate) fn definition(&self, kind: Kind<'_>) -> Option<Item<'a>> {
        self.all(CRD).find(|crd| crd.str("spec.group") == kind.group && crd.str("spec.names.kind") == kind.name)
    }

    pub(crate) fn scripts_mention(&self, text: &str) -> bool {
        self.scripts.iter().any(|(_, script)| script.text.contains(text))
    }

    fn rbac(&self, is_there: impl Fn(Item<'a>) -> bool) -> Rbac<'a> {
        let kinds = RBAC.into_iter().flat_map(|kind| self.all(kind));
        Rbac {
            objects: kinds
                .filter(|item| is_there(*item))
                .map(|item| (item.manifest.namespace(), &item.manifest.body))
                .collect(),
        }
    }

    pub(crate) fn rbac_at_the_end(&self) -> Rbac<'a> {
        self.rbac(|_| true)
    }

    /// The roles at the moment the Job runs. `None` if its account and all its rights come from outside the tree.
    pub(crate) fn rbac_of(&self, job: Item<'a>) -> Option<Rbac<'a>> {
        let account = job.account();

        // A binding whose role arrives too late grants nothing. It is left out, since a binding to an unknown role
        // might grant anything.
        let all = self.rbac_at_the_end();
        let is_late = |item: Item<'a>| self.holds_back(job, item);
        let has_late_role = |binding: Item<'a>| {
            let role = all.role(binding.manifest.namespace(), &binding.manifest.body);
            role.is_some_and(|role| {
                self.named(Kind::new(RBAC_GROUP, role.str("kind")), role.str("metadata.name")).all(is_late)
            })
        };
        let mut rbac = self.rbac(|item| !is_late(item) && !has_late_role(item));
        if self.owns_account(job) {
            return Some(rbac);
        }
        let declares = |tree: &&'a Tree| {
            tree.places().any(|(_, found)| found.kind() == SERVICE_ACCOUNT && found.name() == account.name)
        };
        let others = self
            .trees
            .iter()
            .filter(|tree| tree.usage < Usage::Unused)
            .filter(declares)
            .flat_map(Tree::places)
            .map(|(_, found)| found);
        rbac.objects.extend(
            others.filter(|found| found.kind().group == RBAC_GROUP).map(|found| (found.namespace(), &found.body)),
        );
        let is_bound =
            rbac.bindings(account).any(|(_, binding)| binding.get("subjects").to_string().contains(account.name));
        (is_bound && !is_provided(account.name)).then_some(rbac)
    }

    /// Whether a piece that may be deployed beside this one gives the Job's account a role that this one does not.
    fn is_bound_by_neighbour(&self, job: Item<'a>) -> bool {
        let is_it = |subject: &Value| subject.str("name") == job.account().name && subject.str("name") != "default";
        RBAC.into_iter().flat_map(|kind| self.neighbours(kind)).any(|(usage, binding)| {
            usage < Usage::Unused
                && binding.list("subjects").iter().any(is_it)
                && self.named(binding.kind(), binding.name()).next().is_none()
        })
    }

    /// Whether the Job's account has no rights but those that this tree gives it.
    pub(crate) fn owns_account(&self, job: Item<'a>) -> bool {
        let account = job.account();
        if self.is_bound_by_neighbour(job) {
            return false;
        }
        account.name == "default"
            || self
                .named(SERVICE_ACCOUNT, account.name)
                .any(|found| [account.namespace, ""].contains(&found.namespace()))
    }
}

/// The resources that the tree's scripts may name.
fn resource_names(items: &[Item<'_>], crds: &[&Value]) -> Names {
    static USUAL: LazyLock<Names> = LazyLock::new(|| Names::new(crate::registry().resources_for_scripts()));
    let mut names = USUAL.clone();
    for crd in crds {
        let kind = Kind::new(crd.str("spec.group"), crd.str("spec.names.kind"));
        let short_names = crd.strings("spec.names.shortNames").map(String::from).collect();
        names.define(Resource {
            plural: crd.str("spec.names.plural").into(),
            namespaced: crd.str("spec.scope") != "Cluster",
            short_names,
            ..crate::registry().resource(kind)
        });
    }
    let rules = items.iter().filter(|item| item.kind().group == RBAC_GROUP).flat_map(|role| role.list("rules"));
    let plurals = rules.flat_map(|rule| {
        rule.strings("apiGroups").flat_map(|group| rule.strings("resources").map(move |plural| (group, plural)))
    });
    names.presume(items.iter().map(|item| item.kind()), plurals);
    names
}
