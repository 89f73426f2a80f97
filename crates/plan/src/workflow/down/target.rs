//! What the words on the command line of `down` stand for.

use std::collections::BTreeSet;

use analysis::Inventory;
use api::change::Stored;
use objects::text::did_you_mean;
use objects::{Kind, Object, ObjectRef};
use products::argocd::{APPLICATION, APPLICATION_SET};
use products::flux::{APPLIERS, is_applier};
use products::kubernetes::NAMESPACE;
use products::olm::{CSV, Csv, SUBSCRIPTION};

use super::DownRequest;
use crate::down::{Target, roots};
use crate::names::{app_kind, find_app};
use crate::reasons::BadRequest;

pub(super) enum Resolved {
    Found(Target),
    /// There is no such thing. The note tells the user so.
    Absent {
        note: String,
    },
}

struct Search<'s, 'a> {
    inventory: &'s Inventory<'a>,
    request: &'s DownRequest,
    stored: &'s Stored,
    /// It is empty for `--all` without a target.
    name: &'s str,
}

pub(super) fn resolve(
    inventory: &Inventory<'_>,
    request: &DownRequest,
    stored: &Stored,
) -> Result<Resolved, BadRequest> {
    let given = request.target.as_deref().unwrap_or("app/");
    let malformed = || BadRequest::NotATarget { given: given.into() };
    let (word, name) =
        given.split_once('/').filter(|(_, name)| !name.is_empty() || request.target.is_none()).ok_or_else(malformed)?;
    let search = Search { inventory, request, stored, name };
    let kind = app_kind(word);
    // `app/NAME` is an applier of Flux if no Application has that name.
    let is_application =
        || inventory.all(APPLICATION).map(Object::id).chain(&search.unfinished_apps()).any(|id| search.is_meant(id));
    let appliers = match kind {
        Some(kind) if is_applier(kind) => Some(vec![kind]),
        Some(_)
            if !name.is_empty()
                && !is_application()
                && search.appliers(&APPLIERS).iter().any(|id| search.is_meant(id)) =>
        {
            Some(APPLIERS.to_vec())
        }
        _ => None,
    };
    if let Some(kinds) = appliers {
        return if request.all || request.pruned { Err(BadRequest::FlagNeedsArgoCd) } else { search.applier(&kinds) };
    }
    if kind.is_some() {
        search.check_namespace_flag()?;
        return if request.all { search.tree() } else { search.app() };
    }
    if request.all || request.pruned {
        return Err(BadRequest::FlagNeedsApp);
    }
    match word.to_lowercase().as_str() {
        "namespace" | "namespaces" | "ns" | "project" => {
            let known = inventory.all(NAMESPACE).map(Object::name).collect();
            search.among(known, Target::Namespace(name.into()), NAMESPACE, "namespace")
        }
        "operator" | "operators" => search.operator(),
        _ => Err(malformed()),
    }
}

impl Search<'_, '_> {
    fn is_within(&self, id: &ObjectRef) -> bool {
        self.request.namespace.as_ref().is_none_or(|namespace| id.namespace == *namespace)
    }

    fn is_meant(&self, id: &ObjectRef) -> bool {
        self.is_within(id) && (self.name.is_empty() || id.name == self.name || id.path() == self.name)
    }

    /// Catches a `-n` that names where the app deploys to, instead of where the Application is.
    fn check_namespace_flag(&self) -> Result<(), BadRequest> {
        let apps = self.inventory.all(APPLICATION).map(Object::id);
        let mut named = apps.filter(|id| self.name.is_empty() || id.name == self.name);
        match named.clone().next() {
            Some(app) if !named.any(|id| self.is_within(id)) => Err(BadRequest::TargetElsewhere(app.clone())),
            _ => Ok(()),
        }
    }

    /// The apps of the teardowns that were cut short. Such an app may be gone already.
    fn unfinished_apps(&self) -> Vec<ObjectRef> {
        let prefix = if self.request.all { "--all app/" } else { "app/" };
        let paths = self.stored.teardowns.iter().filter_map(|teardown| teardown.target.strip_prefix(prefix));
        let names = paths.filter_map(|path| path.split_once('/'));
        names.map(|(namespace, name)| ObjectRef::new(APPLICATION, namespace, name)).collect()
    }

    fn is_in_a_teardown(&self, id: &ObjectRef) -> bool {
        let Some(live) = self.inventory.find(id).found() else { return false };
        let places = self.stored.teardowns.iter().flat_map(|teardown| teardown.members.values());
        places.flat_map(|namespaces| namespaces.values()).any(|uids| uids.contains(live.uid()))
    }

    /// Every tree that can be taken down, as the objects that start it.
    fn trees(&self) -> Vec<BTreeSet<ObjectRef>> {
        let (mut trees, unfinished) = (roots(self.inventory, &self.stored.stacks), self.unfinished_apps());
        let is_rootless = |id: &&ObjectRef| trees.iter().flatten().all(|root| root.path() != id.path());
        let rootless: Vec<_> = unfinished.iter().filter(is_rootless).map(|id| BTreeSet::from([id.clone()])).collect();
        // A tree that a teardown has begun on falls apart into many roots, which all still belong to that teardown.
        let counts =
            |root: &ObjectRef| unfinished.iter().any(|id| id.path() == root.path()) || !self.is_in_a_teardown(root);
        trees.retain(|roots| roots.iter().any(counts));
        trees.extend(rootless);
        trees
    }

    fn tree(&self) -> Result<Resolved, BadRequest> {
        let mut trees = self.trees();
        let roots: Vec<_> = trees.iter().filter_map(|roots| roots.first()).map(|root| root.name.to_string()).collect();
        trees.retain(|roots| roots.iter().any(|root| self.is_meant(root)));
        match trees.as_slice() {
            [roots] => Ok(Resolved::Found(Target::Tree { roots: roots.clone(), with_argocd: true })),
            [] if self.name.is_empty() || roots.is_empty() => {
                Ok(Resolved::Absent { note: "There is no root app.".into() })
            }
            [] => Err(BadRequest::NotARoot { name: self.name.into(), roots }),
            _ => Err(BadRequest::SeveralRoots { roots }),
        }
    }

    fn app(&self) -> Result<Resolved, BadRequest> {
        let (inventory, unfinished) = (self.inventory, self.unfinished_apps());
        let apps = inventory.all(APPLICATION).map(Object::id).chain(&unfinished);
        let known: BTreeSet<_> = apps.filter(|id| self.is_within(id)).collect();
        if !known.iter().any(|id| self.is_meant(id)) {
            if inventory.all(APPLICATION_SET).any(|set| set.name() == self.name) {
                return Err(BadRequest::IsApplicationSet { name: self.name.into() });
            }
            if !self.request.pruned && inventory.is_complete(APPLICATION, "") {
                return Ok(self.absent("Application", known.iter().map(|app| app.name.as_str()).collect()));
            }
        }
        let app = find_app(inventory, &known, self.name)?;
        Ok(Resolved::Found(if self.request.pruned { Target::Pruned(app) } else { Target::App(app) }))
    }

    /// The objects of Flux that have one of the kinds. One whose teardown was cut short may be gone already.
    fn appliers(&self, kinds: &[Kind<'static>]) -> Vec<ObjectRef> {
        let unfinished = self.stored.teardowns.iter().filter_map(|teardown| {
            let (word, path) = teardown.target.split_once('/')?;
            let (namespace, name) = path.split_once('/')?;
            Some(ObjectRef::new(app_kind(word).filter(|kind| kinds.contains(kind))?, namespace, name))
        });
        let live = kinds.iter().flat_map(|&kind| self.inventory.all(kind)).map(|applier| applier.id().clone());
        live.chain(unfinished).collect()
    }

    fn applier(&self, kinds: &[Kind<'static>]) -> Result<Resolved, BadRequest> {
        let all = self.appliers(kinds);
        let known: BTreeSet<_> = all.iter().filter(|id| self.is_within(id)).collect();
        if known.iter().any(|id| self.is_meant(id)) {
            return Ok(Resolved::Found(Target::App(find_app(self.inventory, &known, self.name)?)));
        }
        if let Some(elsewhere) = all.iter().find(|id| id.name == self.name) {
            return Err(BadRequest::TargetElsewhere(elsewhere.clone()));
        }
        if let Some(&kind) = kinds.iter().find(|&&kind| !self.inventory.is_complete(kind, "")) {
            return Err(BadRequest::Unlisted { resource: self.inventory.resource(kind).qualified_name() });
        }
        let noun = kinds.first().map_or("app", |kind| kind.name);
        Ok(self.absent(noun, known.iter().map(|id| id.name.as_str()).collect()))
    }

    fn operator(&self) -> Result<Resolved, BadRequest> {
        let subscriptions = self.inventory.all(SUBSCRIPTION).filter(|one| self.is_within(one.id()));
        let own = subscriptions.clone().filter(|one| one.str("spec.name") == self.name);
        let namespaces: BTreeSet<_> = own.map(|one| one.namespace().to_owned()).collect();
        if namespaces.len() > 1 {
            let namespaces = namespaces.into_iter().collect();
            return Err(BadRequest::InstalledTwice { package: self.name.into(), namespaces });
        }
        let installed = self.inventory.all(CSV).filter(|one| self.is_within(one.id())).map(|csv| Csv(csv).package());
        let known = subscriptions.map(|one| one.str("spec.name")).chain(installed).collect();
        let target = Target::Operator { package: self.name.into(), namespace: self.request.namespace.clone() };
        self.among(known, target, SUBSCRIPTION, "operator")
    }

    /// `known` are the names that a list of `kind` has shown.
    fn among(&self, known: Vec<&str>, target: Target, kind: Kind<'_>, noun: &str) -> Result<Resolved, BadRequest> {
        let is_begun = self.stored.teardowns.iter().any(|teardown| teardown.target == target.to_string());
        if is_begun || known.contains(&self.name) {
            return Ok(Resolved::Found(target));
        }
        if !self.inventory.is_complete(kind, "") {
            return Err(BadRequest::Unlisted { resource: self.inventory.resource(kind).qualified_name() });
        }
        Ok(self.absent(noun, known))
    }

    fn absent(&self, noun: &str, known: Vec<&str>) -> Resolved {
        let hint = did_you_mean(self.name, known);
        let ending = if hint.is_empty() { ", so there is nothing to remove." } else { &hint };
        Resolved::Absent { note: format!("There is no {noun} {}{ending}", self.name) }
    }
}
