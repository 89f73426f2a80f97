//! Follows a root to all the apps that it leads to. It renders one level of apps at a time, and the apps of a level in
//! parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use api::Gap;
use objects::address::normalised;
use objects::mask::scrub;
use objects::{Kind, ObjectRef, Value};
use products::argocd::{APPLICATION, APPLICATION_SET};
use products::kubernetes::rollout::{Fault, FaultKind, Manifest, Place, Rendered, Spot, Tree};
use products::kubernetes::{CRD, SECRET};
use rayon::prelude::*;
use scripts::Names;

use crate::appset::Expansion;
use crate::failure::{Broken, Failure, Missing, Skipped};
use crate::given::{ChartValues, GivenCluster};
use crate::render::{self, Output, Renderer, Rendering, Request};

/// The most levels of apps. It stops a chart that makes a new app at every level.
const MAX_DEPTH: usize = 16;

/// A tree, and the folders that its apps deploy.
pub(crate) struct Walked {
    pub(crate) tree: Tree,
    pub(crate) reached: BTreeSet<PathBuf>,
    /// The files that went into each rendering.
    pub(crate) read: Vec<Arc<[PathBuf]>>,
    /// The folders of which nothing was rendered, each with whether a mistake in it is to blame.
    pub(crate) unrendered: BTreeMap<PathBuf, bool>,
    /// The files that a kustomization lists and that do not exist, each with the index of its fault.
    pub(crate) missing: Vec<(usize, PathBuf)>,
}

struct Walker<'a> {
    renderer: &'a Renderer<'a>,
    tree: Tree,
    /// The root's folder.
    home: String,
    reached: BTreeSet<PathBuf>,
    read: Vec<Arc<[PathBuf]>>,
    unrendered: BTreeMap<PathBuf, bool>,
    missing: Vec<(usize, PathBuf)>,
    /// The repository URLs that were guessed to be this checkout, because it has an app's path.
    guessed: BTreeMap<String, PathBuf>,
    seen: BTreeSet<(ObjectRef, String)>,
    /// The names of the apps to follow, if not all are.
    only: Option<&'a BTreeSet<String>>,
}

/// Renders a root and all its apps. `parts` is one folder, or several files that are applied together.
pub(crate) fn walk(renderer: &Renderer<'_>, parts: &[PathBuf]) -> Walked {
    walk_some(renderer, parts, None, None)
}

/// Like [`walk`]. The root also holds `application`, which no file declares, and `only` names the apps to follow.
pub(crate) fn walk_some(
    renderer: &Renderer<'_>,
    parts: &[PathBuf],
    application: Option<&Value>,
    only: Option<&BTreeSet<String>>,
) -> Walked {
    walk_with(renderer, parts, application, only, None)
}

/// Renders a piece without following its apps. A chart gets `values`, or else those of the settings.
pub(crate) fn walk_alone(renderer: &Renderer<'_>, parts: &[PathBuf], values: Option<&ChartValues>) -> Walked {
    walk_with(renderer, parts, None, Some(&BTreeSet::new()), values)
}

fn walk_with(
    renderer: &Renderer<'_>,
    parts: &[PathBuf],
    application: Option<&Value>,
    only: Option<&BTreeSet<String>>,
    values: Option<&ChartValues>,
) -> Walked {
    let checkout = renderer.checkout;
    let root = parts
        .first()
        .map(|first| checkout.shown(if parts.len() == 1 { first } else { first.parent().unwrap_or(first) }));
    let manifests = Vec::from_iter(application.map(|body| manifest(body.clone(), "", &Manifest::default())));
    let apps = vec![Rendered { manifests, ..Rendered::default() }];
    let platform = checkout.options.given.platform;
    let tree = Tree { root: root.unwrap_or_default(), apps, platform, ..Tree::default() };
    let home = parts.first().map(|first| if first.is_file() { first.parent().unwrap_or(first) } else { first });
    let home = home.map(|home| checkout.shown(home)).unwrap_or_default();
    let mut walker = Walker {
        renderer,
        tree,
        home,
        reached: BTreeSet::new(),
        read: Vec::new(),
        unrendered: BTreeMap::new(),
        missing: Vec::new(),
        guessed: BTreeMap::new(),
        seen: BTreeSet::new(),
        only,
    };
    for part in parts {
        let values = values.or(checkout.options.given.charts.get(&checkout.shown(part)));
        let source = values.map_or(Value::map(Vec::new()), ChartValues::source);
        let request = Request { top: Some(part.clone()), source, ..Request::default() };
        walker.absorb(0, "", if part.is_file() { render::file(part) } else { renderer.render(&request) }, part);
    }
    let mut level = 0..1;
    let follows_apps = only.is_none_or(|names| !names.is_empty());
    for _ in (0..MAX_DEPTH).filter(|_| follows_apps) {
        let first = walker.tree.apps.len();
        level.for_each(|app| walker.add_children(app));
        level = first..walker.tree.apps.len();
        walker.render(level.clone());
    }
    if follows_apps && !level.is_empty() {
        walker.tree.gaps.push(Gap::new(&walker.tree.root, format!("its apps are nested more than {MAX_DEPTH} deep")));
    }
    place_in_namespaces(&mut walker.tree);
    let Walker { tree, reached, read, unrendered, missing, .. } = walker;
    Walked { tree, reached, read, unrendered, missing }
}

fn sources(app: &Value) -> Vec<(String, &Value)> {
    match app.list("spec.sources") {
        [] => vec![("/spec/source".into(), app.at("spec.source"))],
        several => {
            (0..).zip(several).map(|(index, source): (usize, _)| (format!("/spec/sources/{index}"), source)).collect()
        }
    }
}

pub(crate) fn manifest(body: Value, namespace: &str, like: &Manifest) -> Manifest {
    let name = body.text("metadata.name").unwrap_or(body.str("metadata.generateName"));
    let id = ObjectRef::new(
        Kind::of(body.str("apiVersion"), body.str("kind")),
        body.text("metadata.namespace").unwrap_or(namespace),
        name,
    );
    let (secret, digests) = (like.secret.clone(), like.digests.clone());
    Manifest {
        id,
        body,
        files: like.files.clone(),
        file: like.file.clone(),
        secret,
        digests,
        repeated_keys: Vec::new(),
    }
}

impl Walker<'_> {
    fn folder_of(&self, url: &str, path: &str) -> Option<PathBuf> {
        let checkout = self.renderer.checkout;
        let guessed = || self.guessed.get(&normalised(url)).map(PathBuf::as_path).or(checkout.guessed(url, path));
        checkout.tied(url).or_else(guessed).map(PathBuf::from)
    }

    fn add_children(&mut self, parent: usize) {
        // Without its patches, an app may name what it will never deploy.
        if self.tree.apps.get(parent).is_some_and(|app| app.lacks_patches) {
            return;
        }
        let is_cluster = |secret: &&Manifest| {
            secret.kind() == SECRET
                && secret.at("metadata.labels").get("argocd.argoproj.io/secret-type").as_str() == "cluster"
        };
        // If the root has an app that deploys the root's own folder, only that app is followed: its settings decide
        // what else is deployed.
        let is_own = |app: &Manifest| {
            let folder = |source: &Value| {
                self.folder_of(source.str("repoURL"), source.str("path")).map(|top| top.join(source.str("path")))
            };
            parent == 0
                && app.kind() == APPLICATION
                && sources(app).iter().any(|(_, source)| {
                    folder(source).is_some_and(|folder| self.renderer.checkout.shown(&folder) == self.home)
                })
        };
        let manages_itself = parent == 0 && self.tree.places().any(|(_, app)| is_own(app));
        let is_followed =
            |one: &Manifest| matches!(one.kind(), APPLICATION | APPLICATION_SET) && (!manages_itself || is_own(one));
        let declared = self.tree.apps.get(parent).map_or(&[][..], |app| &app.manifests).iter().enumerate();
        let declared: Vec<_> =
            declared.filter(|(_, one)| is_followed(one)).map(|(index, one)| (index, one.clone())).collect();
        for (index, declaration) in declared {
            let (mut bodies, mut failures) = (vec![declaration.body.clone()], Vec::new());
            if declaration.kind() == APPLICATION_SET {
                if !self.seen.insert((declaration.id.clone(), declaration.get("spec").to_string())) {
                    continue;
                }
                let clusters: Vec<_> = self
                    .tree
                    .places()
                    .map(|(_, manifest)| manifest)
                    .filter(is_cluster)
                    .map(|secret| secret.body.clone())
                    .collect();
                let clusters = with_given(clusters, &self.renderer.checkout.options.given.clusters);
                let revision = revision_of(declaration.at("spec.generators")).unwrap_or_default();
                (bodies, failures) = Expansion {
                    set: &declaration,
                    clusters: &clusters,
                    folder_of: &|url, path| Some(self.renderer.at_revision(self.folder_of(url, path)?, revision)),
                }
                .applications();
                if bodies.is_empty()
                    && failures.is_empty()
                    && declaration.at("spec.generators").to_string().contains("\"clusters\"")
                {
                    failures.push(Skipped::NoMatchingCluster.into());
                }
            }
            for failure in failures {
                let (pointer, line) = match &failure {
                    Failure::Broken(Broken::Template { template, .. }, _) => {
                        ("/spec/template", Some(template.clone()).filter(|text| !text.contains('\n')))
                    }
                    Failure::Broken(Broken::TemplatePatch(_), _) => ("/spec/templatePatch", None),
                    _ => ("/spec/generators", None),
                };
                let spot = Spot::Field { place: (parent, index), pointer: pointer.into(), line };
                self.note(failure, parent, &declaration.title(), FaultKind::Generator, spot);
            }
            for body in bodies {
                let application = manifest(body, declaration.namespace(), &declaration);
                // An app that manages itself is among its own children, and must not be followed again.
                let is_again = |other: &Rendered| {
                    other.application.as_ref().is_some_and(|other| other.name() == application.name())
                };
                let mut line =
                    std::iter::successors(self.tree.apps.get(parent), |app| self.tree.apps.get(app.parent?.0));
                if !line.any(is_again) && self.only.is_none_or(|names| names.contains(application.name())) {
                    self.tree.apps.push(Rendered {
                        application: Some(application),
                        parent: Some((parent, index)),
                        ..Rendered::default()
                    });
                }
            }
        }
    }

    fn render(&mut self, level: std::ops::Range<usize>) {
        let apps: Vec<_> =
            level.filter_map(|index| Some((index, self.tree.apps.get(index)?.application.clone()?))).collect();
        // If one app's path exists in the checkout, its URL is taken to be this repository. The paths of other apps
        // with that URL can then be reported as missing.
        for (_, source) in apps.iter().flat_map(|(_, app)| sources(app)).filter(|(_, source)| !source.has("chart")) {
            let url = source.str("repoURL");
            self.guessed.extend(self.folder_of(url, source.str("path")).map(|folder| (normalised(url), folder)));
        }
        let mut requests = Vec::new();
        for (index, app) in &apps {
            let files = |source: &Value| {
                let used = sources(app).into_iter().flat_map(|(_, other)| other.strings("helm.valueFiles"));
                let mut folders =
                    used.filter_map(|name| name.strip_prefix(&format!("${}/", source.str("ref")))?.rsplit_once('/'));
                let top = self.folder_of(source.str("repoURL"), folders.next().map_or("", |(folder, _)| folder))?;
                Some(self.renderer.at_revision(top, source.str("targetRevision")))
            };
            let references: Vec<_> = sources(app)
                .into_iter()
                .filter_map(|(_, source)| Some((source.text("ref")?.to_owned(), files(source))))
                .collect();
            for (pointer, source) in sources(app)
                .into_iter()
                .filter(|(_, source)| source.has("path") || source.has("chart") || !source.has("ref"))
            {
                let top = self
                    .folder_of(source.str("repoURL"), source.str("path"))
                    .filter(|_| source.text("chart").is_none())
                    .map(|top| self.renderer.at_revision(top, source.str("targetRevision")));
                let project = app.str("spec.project").into();
                let (app, namespace) = (app.name().into(), app.str("spec.destination.namespace").into());
                requests.push((
                    *index,
                    pointer,
                    Request {
                        source: source.clone(),
                        top,
                        app,
                        project,
                        namespace,
                        references: references.clone(),
                        kustomization: None,
                    },
                ));
            }
        }
        let render = |request: &Request| match request.top {
            None if request.source.text("chart").is_none() => {
                Err(vec![Skipped::UnmappedRepository { url: scrub(request.source.str("repoURL")).into_owned() }.into()])
            }
            _ => self.renderer.render(request),
        };
        // Each tree renders its apps in a different order. Otherwise two trees that share their apps would wait for
        // each other at every one.
        let mut order: Vec<_> = requests.iter().enumerate().collect();
        order.sort_by_cached_key(|(at, _)| objects::text::stable_hash([&at.to_string(), self.tree.root.as_str()]));
        let mut renderings: Vec<_> = order.into_par_iter().map(|(at, (.., request))| (at, render(request))).collect();
        renderings.sort_by_key(|(at, _)| *at);
        for ((index, pointer, request), (_, rendering)) in requests.into_iter().zip(renderings) {
            let folder = request
                .top
                .map(|top| crate::checkout::tidied(&top.join(request.source.str("path"))))
                .unwrap_or_default();
            self.absorb(index, &pointer, rendering, &folder);
            self.reached.insert(folder);
        }
    }

    /// Adds a rendering's objects to its app, or notes its failures.
    fn absorb(&mut self, index: usize, pointer: &str, rendering: Rendering, path: &Path) {
        let Some(app) = self.tree.apps.get_mut(index) else { return };
        let namespace = app.application.as_ref().map_or("", |app| app.str("spec.destination.namespace"));
        let failures = match rendering {
            Ok(Output { objects, files, failures, lacks_values, lacks_patches }) => {
                self.reached.extend(objects.iter().filter(|_| index > 0).filter_map(|object| object.file.clone()));
                self.read.push(files.clone());
                // Variables are filled in only where a person applies the manifests.
                let given = Some(&self.renderer.checkout.options.given).filter(|_| index == 0);
                let manifests = objects.into_iter().map(|object| {
                    let like = Manifest {
                        files: files.clone(),
                        file: object.file,
                        secret: object.secret,
                        digests: object.digests,
                        ..Manifest::default()
                    };
                    let body = given.map(|given| given.filled(&object.body)).unwrap_or(object.body);
                    Manifest { repeated_keys: object.repeated_keys, ..manifest(body, namespace, &like) }
                });
                app.manifests.extend(manifests);
                app.lacks_values |= lacks_values;
                app.lacks_patches |= lacks_patches;
                failures
            }
            Err(failures) => {
                // A failure without a position lies in the app's settings, so the folder may still build alone.
                let is_broken =
                    failures.iter().any(|it| matches!(it, Failure::Broken(_, Some(_)) | Failure::Missing(_, Some(_))));
                self.unrendered.extend(Some((path.to_owned(), is_broken || index == 0)).filter(|_| path.is_absolute()));
                failures
            }
        };
        if failures.is_empty() {
            return;
        }
        let what = app.application.as_ref().map_or(self.tree.root.clone(), Manifest::title);
        let (parent, source): (Option<Place>, _) = (
            app.parent,
            app.application.as_ref().and_then(|app| {
                sources(app).into_iter().find(|(at, _)| at == pointer).map(|(_, source)| source.clone())
            }),
        );
        for failure in failures {
            let (field, named) = source.as_ref().map_or(("path", None), |source| field_to_blame(source, &failure));
            let spot = parent.map_or(Spot::Line(render::kustomization_in(path).unwrap_or(path.into()), 1), |place| {
                Spot::Field { place, pointer: format!("{pointer}/{field}"), line: named }
            });
            self.note(failure, index, &what, FaultKind::Build, spot);
        }
    }

    /// Records a failure as a fault or a gap. It is reported at `spot`, unless it has a position of its own.
    fn note(&mut self, failure: Failure, app: usize, what: &str, kind: FaultKind, spot: Spot) {
        self.tree.apps.get_mut(app).into_iter().for_each(|app| app.is_partial = true);
        if let Failure::Missing(Missing::Entry { entry, .. }, Some((kustomization, _))) = &failure {
            self.missing.push((self.tree.faults.len(), crate::checkout::tidied(&kustomization.with_file_name(entry))));
        }
        let (kind, summary, line) = match self.renderer.confirmed(failure) {
            Failure::Skipped(why) => return self.tree.gaps.push(Gap::new(what, why.to_string())),
            Failure::Missing(why, line) => (FaultKind::Missing, why.to_string(), line),
            Failure::Broken(why, line) => (why.kind_or(kind), why.to_string(), line),
        };
        let summary = if line.is_some() { summary } else { format!("{what}: {summary}") };
        self.tree.faults.push(Fault {
            kind,
            summary,
            app,
            at: line.map_or(spot, |(file, line)| Spot::Line(file, line)),
        });
    }
}

/// The field of an app's source that a failure is about, and the text to look for.
fn field_to_blame(source: &Value, failure: &Failure) -> (&'static str, Option<String>) {
    let value_file = source.strings("helm.valueFiles").find(|name| failure.is_about_value_file(name));
    match failure {
        _ if value_file.is_some() => ("helm/valueFiles", value_file.map(String::from)),
        Failure::Broken(Broken::Syntax { .. }, None) if source.has("helm.values") => ("helm/values", None),
        _ => ("path", source.text("path").map(String::from)),
    }
}

/// Adds the clusters of the settings to those that the tree registers. Of two with one name, the former counts.
fn with_given(mut secrets: Vec<Value>, given: &[GivenCluster]) -> Vec<Value> {
    let name = |secret: &Value| secret.text("stringData.name").unwrap_or(secret.str("metadata.name")).to_owned();
    secrets.retain(|secret| given.iter().all(|cluster| cluster.name != name(secret)));
    secrets.extend(given.iter().map(GivenCluster::secret));
    secrets
}

/// The revision that the first Git generator reads.
fn revision_of(generators: &Value) -> Option<&str> {
    generators.as_list().iter().find_map(|generator| {
        let nested = || ["matrix.generators", "merge.generators"].iter().find_map(|key| revision_of(generator.at(key)));
        generator.text("git.revision").or_else(nested)
    })
}

/// Clears the namespace of each object whose kind is known to be cluster-scoped.
pub(crate) fn place_in_namespaces(tree: &mut Tree) {
    static NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(products::registry().resources_for_scripts()));
    let defined =
        tree.places().map(|(_, crd)| crd).filter(|crd| crd.kind() == CRD && crd.str("spec.scope") == "Cluster");
    let defined: BTreeSet<_> =
        defined.map(|crd| Kind::new(crd.str("spec.group"), crd.str("spec.names.kind")).to_string()).collect();
    for manifest in tree.apps.iter_mut().flat_map(|app| &mut app.manifests) {
        if NAMES.get(manifest.kind()).is_some_and(|resource| !resource.namespaced)
            || defined.contains(&manifest.kind().to_string())
        {
            manifest.id.namespace.clear();
        }
    }
}
