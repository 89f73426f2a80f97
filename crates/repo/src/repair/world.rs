//! Everything in a repository that an edit could change: each root with its apps, and each overlay that no app names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use api::correction::Deployer;
use objects::{ObjectRef, Value};
use products::argocd::sources;
use products::kubernetes::rollout::{Manifest, Rendered, Tree};
use rayon::prelude::*;

use super::obstacle::Obstacle;
use super::rendered::is_declared_as;
use super::wish::AppId;
use crate::bystanders::peers;
use crate::checkout::tidied;
use crate::render::Renderer;
use crate::roots::{Survey, independent, named_root};
use crate::walk::{Walked, walk, walk_some};
use crate::{Checkout, Error};

#[derive(Clone, PartialEq)]
struct Root {
    /// The folder or the files that are applied together, from the top of the repository.
    parts: Vec<PathBuf>,
    /// Or else an Application that only the cluster has.
    application: Option<Value>,
}

pub(super) struct World {
    roots: Vec<Root>,
    /// The roots as they render before any edit.
    pub(super) trees: Vec<Tree>,
    /// The folders and files that apps deploy.
    reached: BTreeSet<PathBuf>,
    /// The roots that the user has named.
    named: Vec<usize>,
    survey: Survey,
}

/// What a diagnosis knows of where an object comes from.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub object: &'a ObjectRef,
    pub deployer: Option<&'a Deployer>,
    /// The folder that its owner deploys.
    pub path: Option<&'a str>,
}

pub(super) fn app_at(trees: &[Tree], (root, app): AppId) -> Option<&Rendered> {
    trees.get(root)?.apps.get(app)
}

pub(super) fn manifest_in<'t>(app: &'t Rendered, object: &ObjectRef) -> Option<(usize, &'t Manifest)> {
    app.manifests.iter().enumerate().rfind(|(_, manifest)| is_declared_as(object, &manifest.id))
}

/// What tells one app from another of the same name in another root.
fn paths(app: &Value) -> Vec<PathBuf> {
    sources(app).iter().map(|source| tidied(Path::new(source.text("chart").unwrap_or(source.str("path"))))).collect()
}

fn value_files(app: &Value) -> Vec<&str> {
    sources(app).iter().flat_map(|source| source.strings("helm.valueFiles")).collect()
}

impl World {
    pub(super) fn of(checkout: &Checkout, named: &[PathBuf]) -> Result<Self, Error> {
        let survey = Survey::of(&checkout.top);
        let renderer = Renderer::new(checkout, survey.is_unrestricted);
        let (with_apps, others) = survey.candidates(&renderer);
        let mut world =
            World { roots: Vec::new(), trees: Vec::new(), reached: BTreeSet::new(), named: Vec::new(), survey };
        let walked = with_apps.into_par_iter().map(|parts| (walk(&renderer, &parts), parts)).collect();
        independent(walked).into_iter().for_each(|(walked, parts)| _ = world.push(checkout, &parts, None, walked));
        let others = others.into_par_iter().filter(|parts| !world.is_reached(parts));
        for (walked, parts) in others.map(|parts| (walk(&renderer, &parts), parts)).collect::<Vec<_>>() {
            world.push(checkout, &parts, None, walked);
        }
        for root in named {
            let index = world.add(checkout, &[named_root(checkout, root)?], None);
            world.named.push(index);
        }
        Ok(world)
    }

    fn is_reached(&self, parts: &[PathBuf]) -> bool {
        !parts.is_empty() && parts.iter().all(|part| self.reached.contains(part))
    }

    fn root(checkout: &Checkout, parts: &[PathBuf], application: Option<&Value>) -> Root {
        let parts = parts.iter().map(|part| part.strip_prefix(&checkout.top).unwrap_or(part).to_owned()).collect();
        Root { parts, application: application.cloned() }
    }

    fn push(&mut self, checkout: &Checkout, parts: &[PathBuf], application: Option<&Value>, walked: Walked) -> usize {
        self.roots.push(World::root(checkout, parts, application));
        self.trees.push(walked.tree);
        self.reached.extend(walked.reached);
        self.roots.len() - 1
    }

    /// Adds a root unless it is there, and returns its index.
    fn add(&mut self, checkout: &Checkout, parts: &[PathBuf], application: Option<&Value>) -> usize {
        let root = World::root(checkout, parts, application);
        self.roots.iter().position(|known| *known == root).unwrap_or_else(|| {
            let walked = self.walk(&self.renderer(checkout), &root, None);
            self.push(checkout, parts, application, walked)
        })
    }

    fn renderer<'c>(&self, checkout: &'c Checkout) -> Renderer<'c> {
        Renderer::new(checkout, self.survey.is_unrestricted)
    }

    fn walk(&self, renderer: &Renderer<'_>, root: &Root, only: Option<&BTreeSet<String>>) -> Walked {
        let parts: Vec<_> = root.parts.iter().map(|part| tidied(&renderer.checkout.top.join(part))).collect();
        walk_some(renderer, &parts, root.application.as_ref(), only)
    }

    pub(super) fn render(&self, checkout: &Checkout) -> Vec<Tree> {
        self.all(&self.renderer(checkout))
    }

    /// Renders every root, or none if one app does not pass a test. Most attempts fail it, and so cost little.
    pub(super) fn render_if(&self, checkout: &Checkout, app: AppId, test: impl Fn(&Rendered) -> bool) -> Vec<Tree> {
        let renderer = self.renderer(checkout);
        if self.one(&renderer, app).is_some_and(|app| test(&app)) { self.all(&renderer) } else { Vec::new() }
    }

    /// Renders one app and those that lead to it, from any copy of the repository.
    pub(super) fn render_app(&self, checkout: &Checkout, id: AppId) -> Option<Rendered> {
        self.one(&self.renderer(checkout), id)
    }

    fn all(&self, renderer: &Renderer<'_>) -> Vec<Tree> {
        self.roots.par_iter().map(|root| self.walk(renderer, root, None).tree).collect()
    }

    fn one(&self, renderer: &Renderer<'_>, id: AppId) -> Option<Rendered> {
        let (tree, app) = (self.trees.get(id.0)?, app_at(&self.trees, id)?);
        let name = |app: &Rendered| app.application.as_ref().map(|app| app.name().to_owned());
        let lineage = std::iter::successors(Some(app), |app| tree.apps.get(app.parent?.0)).filter_map(name).collect();
        let walked = self.walk(renderer, self.roots.get(id.0)?, Some(&lineage));
        // An ApplicationSet may give several apps one name, in different namespaces.
        let identity = |app: &Rendered| app.application.as_ref().map(|application| application.id.clone());
        walked.tree.apps.into_iter().find(|other| identity(other) == identity(app))
    }

    /// Every app. A root that an app deploys is not one more.
    pub(super) fn apps<'w>(&'w self, top: &'w Path) -> impl Iterator<Item = (AppId, &'w Rendered)> {
        self.trees.iter().zip(&self.roots).enumerate().flat_map(move |(root, (tree, own))| {
            let parts: Vec<_> = own.parts.iter().map(|part| tidied(&top.join(part))).collect();
            let apps = tree.apps.iter().enumerate().skip(usize::from(self.is_reached(&parts)));
            apps.map(move |(index, app)| ((root, index), app))
        })
    }

    /// Whether two apps are one and the same, which several roots declare.
    pub(super) fn is_same_app(&self, one: AppId, other: AppId) -> bool {
        let application = |id| app_at(&self.trees, id)?.application.as_ref();
        let both = application(one).zip(application(other));
        one == other || both.is_some_and(|(one, other)| one.name() == other.name() && sources(one) == sources(other))
    }

    /// The app in each root that declares it alike, and that may thus be the cluster's.
    pub(super) fn twins(&self, top: &Path, app: AppId) -> Vec<AppId> {
        let is_named = |id: &AppId| !self.named.contains(&app.0) || self.named.contains(&id.0);
        self.apps(top).map(|(id, _)| id).filter(|id| self.is_same_app(app, *id)).filter(is_named).collect()
    }

    pub(super) fn name(&self, id: AppId) -> String {
        let application = app_at(&self.trees, id).and_then(|app| app.application.as_ref());
        let root = self.trees.get(id.0).map_or("", |tree| &tree.root);
        application.map_or(root, Manifest::name).to_owned()
    }

    /// Whether only the cluster has the app's Application, or it has none.
    pub(super) fn is_undeclared(&self, id: AppId) -> bool {
        id.1 == 0 || self.roots.get(id.0).is_some_and(|root| root.application.is_some())
    }

    /// The folders that the app renders.
    pub(super) fn folders(&self, top: &Path, id: AppId) -> Vec<PathBuf> {
        let own = match app_at(&self.trees, id).and_then(|app| app.application.as_ref()) {
            Some(application) => paths(application),
            None => self.roots.get(id.0).map(|root| root.parts.clone()).unwrap_or_default(),
        };
        own.iter().map(|path| tidied(&top.join(path.strip_prefix("/").unwrap_or(path)))).collect()
    }

    /// The app that declares the object on the cluster. No file may have been edited yet.
    pub(super) fn find(&mut self, checkout: &Checkout, wanted: Wanted<'_>) -> Result<AppId, Obstacle> {
        let top = &checkout.top;
        let app = match wanted.deployer {
            Some(deployer) => self.find_application(checkout, deployer)?,
            None => {
                let folder = wanted.path.map(|path| tidied(&top.join(path.trim_start_matches('/'))));
                let folder = folder.filter(|folder| folder.is_dir() && checkout.holds(folder));
                match folder.filter(|_| self.named.is_empty()) {
                    Some(folder) => (self.add(checkout, &[folder], None), 0),
                    None => {
                        let declaring = self.apps(top).filter(|(_, app)| manifest_in(app, wanted.object).is_some());
                        let found = self.only(declaring.map(|(id, _)| id).collect())?;
                        found.ok_or_else(|| Obstacle::Undeclared(wanted.object.clone()))?
                    }
                }
            }
        };
        let own = self.folders(top, app);
        // An overlay may be deployed even though another builds on it.
        let renderer = self.renderer(checkout);
        let beside = own.iter().flat_map(|own| peers(&renderer, &self.survey, own));
        for peer in beside.filter(|peer| !self.reached.contains(peer) && !own.contains(peer)).collect::<Vec<_>>() {
            self.add(checkout, &[peer], None);
        }
        let Some((tree, rendered)) = self.trees.get(app.0).zip(app_at(&self.trees, app)) else {
            return Err(Obstacle::NoPlace);
        };
        if rendered.is_partial && manifest_in(rendered, wanted.object).is_none() {
            let title = rendered.application.as_ref().map_or(tree.root.clone(), Manifest::title);
            let faults = tree.faults.iter().filter(|fault| fault.app == app.1).map(|fault| &fault.summary);
            let why = faults.chain(tree.gaps.iter().filter(|gap| gap.what == title).map(|gap| &gap.why)).next();
            return Err(Obstacle::Unrendered { app: title, why: why.cloned().unwrap_or_default() });
        }
        Ok(app)
    }

    fn find_application(&mut self, checkout: &Checkout, deployer: &Deployer) -> Result<AppId, Obstacle> {
        let live = &deployer.manifest;
        let declared = self.apps(&checkout.top).filter_map(|(id, app)| Some((id, app.application.as_ref()?)));
        let mut found: Vec<_> =
            declared.filter(|(_, app)| deployer.app.name == app.name() && paths(app) == paths(live)).collect();
        let likenesses: [fn(&Value, &Value) -> bool; 2] = [
            |one, other| value_files(one) == value_files(other),
            |one, other| one.at("spec.destination") == other.at("spec.destination"),
        ];
        for is_alike in likenesses {
            if found.iter().any(|(_, app)| is_alike(app, live)) {
                found.retain(|(_, app)| is_alike(app, live));
            }
        }
        if let Some(app) = self.only(found.into_iter().map(|(id, _)| id).collect())? {
            return Ok(app);
        }
        if deployer.has_own_values {
            return Err(Obstacle::OwnValues { app: deployer.app.to_string() });
        }
        Ok((self.add(checkout, &[], Some(live)), 1))
    }

    /// The one app among these, of those in the roots that the user has named if it has any.
    fn only(&self, mut apps: Vec<AppId>) -> Result<Option<AppId>, Obstacle> {
        if apps.iter().any(|(root, _)| self.named.contains(root)) {
            apps.retain(|(root, _)| self.named.contains(root));
        }
        match apps.first() {
            Some(&first) if apps.iter().any(|&other| !self.is_same_app(first, other)) => {
                let roots = apps.iter().filter_map(|(root, _)| Some(self.trees.get(*root)?.root.clone()));
                Err(Obstacle::SeveralRoots { roots: BTreeSet::from_iter(roots).into_iter().collect() })
            }
            first => Ok(first.copied()),
        }
    }
}
