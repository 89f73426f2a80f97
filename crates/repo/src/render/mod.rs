//! Renders one source of an app, with the program that Argo CD would use.

mod cache;
mod chart;
mod files;
mod folder;
mod kustomize;
mod program;
mod references;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use api::Sealed;
use objects::Value;
use serde::{Deserialize, Serialize};

pub(crate) use folder::file;
pub(crate) use program::find as find_program;
pub(crate) use references::kustomization_in;

use crate::Checkout;
use crate::failure::{Broken, Failure, Missing, Skipped};
use crate::yaml::{self, read_text};

#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    pub(crate) objects: Vec<Object>,
    /// The files that were read, those that override others first.
    pub(crate) files: Arc<[PathBuf]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Object {
    pub(crate) body: Value,
    pub(crate) file: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) secret: Option<Sealed>,
}

pub(crate) type Rendering = Result<Output, Vec<Failure>>;

/// What the renderer needs to know of the app.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub(crate) source: Value,
    /// The repository's folder. `None` for a chart from a chart repository.
    pub(crate) top: Option<PathBuf>,
    pub(crate) app: String,
    pub(crate) project: String,
    pub(crate) namespace: String,
    /// The folders of the sources with a `ref`.
    pub(crate) references: Vec<(String, Option<PathBuf>)>,
}

/// A map in which each value is computed once, by the first thread that asks for it.
struct Once<T>(Mutex<HashMap<String, Arc<OnceLock<T>>>>);

impl<T: Clone> Once<T> {
    fn new() -> Self {
        Once(Mutex::default())
    }

    fn get(&self, key: &str, make: impl FnOnce() -> T) -> T {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key.into()).or_default().clone();
        cell.get_or_init(make).clone()
    }
}

pub(crate) struct Renderer<'a> {
    pub(crate) checkout: &'a Checkout,
    /// Whether the repository's Argo CD is set to let kustomize read outside a kustomization's folder.
    is_unrestricted: bool,
    listings: Once<Arc<references::Listing>>,
    digests: Once<[u8; 32]>,
    built: Once<Result<Vec<Object>, Failure>>,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(checkout: &'a Checkout, is_unrestricted: bool) -> Self {
        cache::prune(checkout.options.cache.as_deref());
        Renderer { checkout, is_unrestricted, listings: Once::new(), digests: Once::new(), built: Once::new() }
    }

    pub(crate) fn render(&self, request: &Request) -> Rendering {
        let Some(top) = &request.top else { return self.chart(None, request) };
        let path = request.source.str("path");
        let folder = crate::checkout::tidied(&top.join(path.trim_start_matches('/')));
        if !self.checkout.holds(&folder) {
            return Err(vec![Broken::SourceOutside { path: path.into() }.into()]);
        }
        let Some(folder) = folder.canonicalize().ok().filter(|folder| folder.is_dir()) else {
            return Err(vec![Missing::SourcePath { path: path.into(), hint: files::hint(&folder) }.into()]);
        };
        let request = &Request { source: with_overrides(&folder, request), ..request.clone() };
        // Argo CD drops a block of settings that has no values, except that of a plugin.
        let is_in_use = |block: &&str| match request.source.get(block) {
            Value::Null => false,
            settings => *block == "plugin" || says_something(settings),
        };
        let blocks: Vec<_> = ["kustomize", "helm", "directory", "plugin"].into_iter().filter(is_in_use).collect();
        match blocks.as_slice() {
            [first, second, ..] => Err(vec![Broken::TwoRenderers(first, second).into()]),
            ["plugin"] => Err(vec![Skipped::ArgoCdPlugin.into()]),
            ["kustomize"] => self.kustomize(&folder, request),
            ["helm"] => self.chart(Some(&folder), request),
            [] if kustomization_in(&folder).is_some() => self.kustomize(&folder, request),
            [] if folder.join("Chart.yaml").is_file() => self.chart(Some(&folder), request),
            _ => folder::render(self.checkout, &folder, request),
        }
    }
}

fn says_something(block: &Value) -> bool {
    block.as_map().iter().any(|(_, value)| match value {
        Value::Map(_) => says_something(value),
        Value::List(items) => !items.is_empty(),
        scalar => !matches!(scalar.as_str(), "" | "false"),
    })
}

/// The app's source, with `.argocd-source.yaml` and then `.argocd-source-APP.yaml` merged over it.
fn with_overrides(folder: &Path, request: &Request) -> Value {
    let mut source = request.source.clone();
    for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", request.app)] {
        let documents = read_text(&folder.join(name)).ok().and_then(|text| yaml::parse(&text).ok()).unwrap_or_default();
        let blocks = documents.iter().flat_map(|document| document.value.as_map());
        for (key, block) in
            blocks.filter(|(key, _)| matches!(key.as_str(), "kustomize" | "helm" | "directory" | "plugin"))
        {
            source.set(key, merged(source.get(key), block));
        }
    }
    source
}

/// Maps are merged key by key, and anything else is replaced.
pub(crate) fn merged(base: &Value, over: &Value) -> Value {
    let (Value::Map(old), Value::Map(new)) = (base, over) else { return over.clone() };
    Value::map(
        old.iter().cloned().chain(new.iter().map(|(key, value)| (key.clone(), merged(base.get(key), value)))).collect(),
    )
}

impl Object {
    /// Blanks the values of a Secret, so that they never reach the cache. A Secret that registers a cluster keeps the
    /// name, server and project, which ApplicationSets need.
    fn new(mut body: Value, file: Option<PathBuf>) -> Self {
        let secret = (body.str("kind") == "Secret").then(|| Sealed::new(&body));
        if secret.is_some() {
            for part in ["data", "stringData"].into_iter().filter(|part| body.has(part)).collect::<Vec<_>>() {
                let is_cluster = body.at("metadata.labels").get("argocd.argoproj.io/secret-type").as_str() == "cluster";
                let kept = |key: &str, value: &Value| match key {
                    "name" | "server" | "project" if is_cluster => value.clone(),
                    _ => "".into(),
                };
                let keys = body.get(part).as_map().iter().map(|(key, value)| (key.clone(), kept(key, value))).collect();
                body.set(part, Value::map(keys));
            }
        }
        Object { body, file, secret }
    }
}
