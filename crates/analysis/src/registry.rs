//! All products, and what follows from them: what is read, what is kept, and who is asked at each step.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::OnceLock;

use objects::reduce::Malformed;
use objects::{GroupKind, Kind, Object, Resource, Value};
use regex::Regex;

use crate::logs::phrases;
use crate::packs::Packs;
use crate::reading::{ListOptions, Part};
use crate::reduction::{Input, Reducer};
use crate::{Extension, KindSpec, Product};

pub struct Registry {
    /// Sorted by name, so that no result depends on the order in which products were registered.
    products: Vec<&'static Product>,
    /// Sorted by the kind's name and then its group, for a binary search.
    kinds: Vec<&'static KindSpec>,
    extensions: BTreeMap<TypeId, Vec<&'static dyn Extension>>,
    always_read: Vec<Kind<'static>>,
    showing_owners: Vec<Kind<'static>>,
    reducer: OnceLock<Reducer>,
    log_phrases: OnceLock<Option<Regex>>,
    packs: OnceLock<&'static dyn Packs>,
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.products.iter().map(|product| product.name)).finish()
    }
}

impl PartialEq for Registry {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Registry {
    pub fn new(products: impl IntoIterator<Item = &'static Product>) -> Self {
        let mut products: Vec<_> = products.into_iter().collect();
        products.sort_by_key(|product| product.name);
        let mut kinds: Vec<_> = products.iter().flat_map(|product| product.kinds).collect();
        kinds.sort_by_key(|spec| (spec.kind.name, spec.kind.group));
        let mut extensions: BTreeMap<TypeId, Vec<_>> = BTreeMap::new();
        for &extension in products.iter().flat_map(|product| product.extensions) {
            extensions.entry((extension as &dyn Any).type_id()).or_default().push(extension);
        }
        for of_one_type in extensions.values_mut() {
            of_one_type.sort_by_key(|extension| extension.rank());
        }
        let mut registry = Registry {
            products,
            kinds,
            extensions,
            always_read: Vec::new(),
            showing_owners: Vec::new(),
            reducer: OnceLock::new(),
            log_phrases: OnceLock::new(),
            packs: OnceLock::new(),
        };
        registry.always_read = registry.kinds_to_read(|spec| spec.always_read, |_| true);
        registry.showing_owners = registry.kinds_to_read(|spec| spec.shows_owners, |part| part.shows_owners);
        registry
    }

    /// The central kinds come first. They are the largest, so their lists take the longest.
    fn kinds_to_read(&self, wants_kind: fn(&KindSpec) -> bool, wants_part: fn(&Part) -> bool) -> Vec<Kind<'static>> {
        let mut specs: Vec<_> = self.specs().filter(|spec| wants_kind(spec)).collect();
        specs.sort_by_key(|spec| (!spec.is_central, !spec.is_bulky, !spec.is_workload));
        let parts = self.extensions::<Part>().filter(|part| wants_part(part));
        specs.into_iter().map(|spec| spec.kind).chain(parts.map(|part| part.name)).collect()
    }

    pub fn products(&self) -> &[&'static Product] {
        &self.products
    }

    pub fn specs(&self) -> impl Iterator<Item = &'static KindSpec> + Clone {
        self.kinds.iter().copied()
    }

    pub fn spec(&self, kind: Kind<'_>) -> Option<&'static KindSpec> {
        let found = self.kinds.binary_search_by(|spec| (spec.kind.name, spec.kind.group).cmp(&(kind.name, kind.group)));
        self.kinds.get(found.ok()?).copied()
    }

    /// Whether the kind is described, and its description passes the test.
    pub fn kind_is(&self, kind: Kind<'_>, test: impl Fn(&KindSpec) -> bool) -> bool {
        self.spec(kind).is_some_and(test)
    }

    /// The products' extensions of one type, by rank.
    pub fn extensions<T: Extension>(&self) -> impl Iterator<Item = &'static T> + Clone {
        let of_type = self.extensions.get(&TypeId::of::<T>()).into_iter().flatten();
        of_type.filter_map(|&extension| (extension as &dyn Any).downcast_ref())
    }

    /// One kind's extension of a type.
    pub fn extension_of<T: Extension>(&self, kind: Kind<'_>) -> Option<&'static T> {
        self.spec(kind)?.extension()
    }

    /// The kinds that have an extension of a type, each with that extension.
    pub fn kinds_with<T: Extension>(&self) -> impl Iterator<Item = (Kind<'static>, &'static T)> + Clone {
        self.specs().filter_map(|spec| Some((spec.kind, spec.extension()?)))
    }

    /// The kinds that can be addressed without asking a server.
    pub fn known_kinds(&self) -> impl Iterator<Item = Kind<'static>> {
        self.specs().filter(|spec| spec.version.is_some()).map(|spec| spec.kind)
    }

    /// What can be said of a kind without asking a server.
    pub fn resource(&self, kind: Kind<'_>) -> Resource {
        self.spec(kind).and_then(KindSpec::resource).unwrap_or_else(|| Resource::guessed(kind))
    }

    /// Every resource that a script may name without a CRD in sight.
    pub fn resources_for_scripts(&self) -> Vec<Resource> {
        let mut resources: Vec<Resource> = self.specs().filter_map(KindSpec::resource).collect();
        for entry in self.products.iter().flat_map(|product| product.other_resources.split(',')) {
            let mut words = entry.split_whitespace();
            let Some(kind) = words.next().map(|kind| GroupKind::from(kind.to_owned())) else { continue };
            let short_names = words.filter(|word| *word != "*").map(String::from).collect();
            resources.push(Resource { namespaced: !entry.contains('*'), short_names, ..self.resource(kind.as_kind()) });
        }
        resources
    }

    /// The kinds and parts of kinds that every diagnosis starts from.
    pub fn always_read(&self) -> &[Kind<'static>] {
        &self.always_read
    }

    /// The kinds and parts of kinds that the search for an owner starts from.
    pub fn showing_owners(&self) -> &[Kind<'static>] {
        &self.showing_owners
    }

    /// The resources that the service must be allowed to read, by API group. `*` stands for all of a group.
    pub fn read_rights(&self) -> BTreeMap<&'static str, BTreeSet<String>> {
        let mut rights: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        for spec in self.specs().filter(|spec| spec.service_may_read) {
            rights.entry(spec.kind.group).or_default().insert(self.resource(spec.kind).plural);
        }
        let of_packs =
            self.packs().into_iter().flat_map(Packs::groups).filter(|&group| !Kind::new(group, "").is_built_in());
        for group in self.products.iter().flat_map(|product| product.readable_groups).copied().chain(of_packs) {
            rights.insert(group, BTreeSet::from(["*".to_owned()]));
        }
        rights
    }

    pub fn part(&self, name: Kind<'_>) -> Option<&'static Part> {
        self.extensions::<Part>().find(|part| part.name == name)
    }

    pub fn list_options(&self, kind: Kind<'_>) -> ListOptions {
        self.extension_of(kind).copied().unwrap_or(ListOptions::USUAL)
    }

    pub fn is_workload(&self, kind: Kind<'_>) -> bool {
        self.kind_is(kind, |spec| spec.is_workload)
    }

    /// Whether objects of the kind are built in or mere settings, so that no request is worth making for their status.
    pub fn is_inert(&self, kind: Kind<'_>) -> bool {
        let mut names = self.products.iter().flat_map(|product| product.inert);
        kind.is_built_in()
            || names.any(|&name| {
                name == kind.group || name == kind.name || name.split_once('.') == Some((kind.name, kind.group))
            })
    }

    /// The object in `raw`, cut down to the fields that the products keep. It is `None` for an object that never
    /// matters, such as a routine Event.
    pub fn reduce(&self, raw: Value) -> Result<Option<Object>, Malformed> {
        self.reduce_as(raw, false)
    }

    /// Like [`Registry::reduce`], for an object of a stored snapshot. Packs and conventions do not look at it again.
    pub fn reduce_stored(&self, raw: Value) -> Result<Option<Object>, Malformed> {
        self.reduce_as(raw, true)
    }

    fn reduce_as(&self, raw: Value, is_stored: bool) -> Result<Option<Object>, Malformed> {
        let kind = Kind::of(raw.str("apiVersion"), raw.str("kind"));
        let is_judged_by_product = !kind.is_built_in() && !self.leaves_to_convention(kind);
        let input = Input { is_stored, is_judged_by_product, packs: self.packs() };
        self.reducer.get_or_init(|| Reducer::new(&self.products)).reduce(raw, input, |kind| self.spec(kind))
    }

    /// Whether objects of the kind are judged by packs, the cluster's own health checks and convention.
    pub fn leaves_to_convention(&self, kind: Kind<'_>) -> bool {
        !self.is_inert(kind) && !self.is_bulk(kind) && !self.kind_is(kind, KindSpec::is_judged)
    }

    /// Whether a cluster holds objects of the kind by the thousand, as records that cannot be stuck.
    pub fn is_bulk(&self, kind: Kind<'_>) -> bool {
        self.products.iter().flat_map(|product| product.bulk).any(|ending| kind.name.ends_with(ending))
    }

    /// Puts packs in force for the rest of the process. Only the first call counts.
    pub fn use_packs(&self, packs: &'static dyn Packs) {
        self.packs.get_or_init(|| packs);
    }

    pub fn packs(&self) -> Option<&'static dyn Packs> {
        self.packs.get().copied()
    }

    /// The known phrases in a container's log.
    pub fn clues_in(&self, log: &str) -> BTreeSet<String> {
        let known = self.log_phrases.get_or_init(|| phrases::pattern(&self.products));
        known.as_ref().map(|known| phrases::find(known, log)).unwrap_or_default()
    }
}
