//! Renders one source of an app, with the program that Argo CD would use.

mod around_chart;
mod around_kustomization;
mod cache;
mod capabilities;
mod chart;
mod environment;
mod files;
mod folder;
mod kustomize;
mod patch;
mod plugin;
mod program;
mod references;
mod stand_ins;
mod syntax;
mod values_schema;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use api::Sealed;
use objects::Value;
use objects::schema::{holds_unfilled, is_base64, is_unfilled};
use products::kubernetes::rollout::RepeatedKey;
use serde::{Deserialize, Serialize};

pub(crate) use files::hint;
pub(crate) use folder::file;
pub(crate) use program::find as find_program;
pub(crate) use references::kustomization_in;
pub(crate) use stand_ins::blank_values;
pub(crate) use syntax::{kustomize_accepts, syntax_error};

use crate::Checkout;
use crate::failure::{Broken, Failure, Missing};
use crate::yaml::{self, read_text};

#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    pub(crate) objects: Vec<Object>,
    /// The files that were read, those that override others first.
    pub(crate) files: Arc<[PathBuf]>,
    /// Why a part of the source is absent from `objects`. Only a thorough renderer gives such a partial output.
    pub(crate) failures: Vec<Failure>,
    pub(crate) lacks_values: bool,
    pub(crate) lacks_patches: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Object {
    pub(crate) body: Value,
    pub(crate) file: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) secret: Option<Sealed>,
    #[serde(skip)]
    pub(crate) digests: Option<Sealed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) repeated_keys: Vec<RepeatedKey>,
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
    /// The kustomization to build in place of the folder's own, which need not have one.
    pub(crate) kustomization: Option<Value>,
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

/// Finds the folder that holds a repository's folder as it is at a revision.
pub(crate) type AtRevision<'a> = &'a (dyn Fn(&Path, &str) -> PathBuf + Sync);

pub(crate) struct Renderer<'a> {
    pub(crate) checkout: &'a Checkout,
    /// Whether the repository's Argo CD is set to let kustomize read outside a kustomization's folder.
    is_unrestricted: bool,
    /// Whether it renders what it can of a source that it cannot render whole. That serves to find mistakes, and must
    /// never be applied or edited.
    is_thorough: bool,
    at_revision: Option<AtRevision<'a>>,
    /// For each file that our parser refuses, whether kustomize takes it.
    accepted: Once<bool>,
    listings: Once<Arc<references::Listing>>,
    digests: Once<[u8; 32]>,
    built: Once<Result<Vec<Object>, Failure>>,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(checkout: &'a Checkout, is_unrestricted: bool) -> Self {
        cache::prune(checkout.options.cache.as_deref());
        let (accepted, listings, digests, built) = (Once::new(), Once::new(), Once::new(), Once::new());
        Renderer {
            checkout,
            is_unrestricted,
            is_thorough: false,
            at_revision: None,
            accepted,
            listings,
            digests,
            built,
        }
    }

    /// The renderer of `check`, which also renders each app at its own revision.
    pub(crate) fn thorough(self, at_revision: AtRevision<'a>) -> Self {
        Renderer { is_thorough: true, at_revision: Some(at_revision), ..self }
    }

    pub(crate) fn unrestricted(self) -> Self {
        Renderer { is_unrestricted: true, ..self }
    }

    /// The folder to render for a repository's folder at a revision.
    pub(crate) fn at_revision(&self, folder: PathBuf, revision: &str) -> PathBuf {
        self.at_revision.map(|find| find(&folder, revision)).unwrap_or(folder)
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
        if request.kustomization.is_some() {
            return self.kustomize(&folder, request);
        }
        let request = &Request { source: with_overrides(self.checkout, &folder, request), ..request.clone() };
        // Argo CD drops a block of settings that has no values, except that of a plugin.
        let is_in_use = |block: &&str| match request.source.get(block) {
            Value::Null => false,
            settings => *block == "plugin" || says_something(settings),
        };
        let blocks: Vec<_> = ["kustomize", "helm", "directory", "plugin"].into_iter().filter(is_in_use).collect();
        match blocks.as_slice() {
            [first, second, ..] => Err(vec![Broken::TwoRenderers(first, second).into()]),
            ["plugin"] => self.plugin(&folder, request).map_err(|failure| vec![failure]),
            ["kustomize"] => self.kustomize(&folder, request),
            ["helm"] => self.chart(Some(&folder), request),
            [] if kustomization_in(&folder).is_some() => self.kustomize(&folder, request),
            [] if folder.join("Chart.yaml").is_file() => self.chart(Some(&folder), request),
            _ => match folder::render(self.checkout, &folder, request) {
                output if self.is_thorough || output.failures.is_empty() => Ok(output),
                partial => Err(partial.failures),
            },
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
fn with_overrides(checkout: &Checkout, folder: &Path, request: &Request) -> Value {
    let mut source = request.source.clone();
    for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", request.app)] {
        let file = Some(folder.join(name)).filter(|file| file.is_file() && checkout.holds(file));
        let documents =
            file.and_then(|file| read_text(&file).ok()).and_then(|text| yaml::parse(&text).ok()).unwrap_or_default();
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

/// Whether a URL, which may be in base64, has no user but `git` and no query.
fn is_free_of_credentials(url: &str) -> bool {
    let decoded = data_encoding::BASE64.decode(url.as_bytes()).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let url = decoded.as_deref().unwrap_or(url).trim_start_matches("ssh://").trim_start_matches("git@");
    url.contains('/') && url.contains('.') && !url.contains(['@', '?'])
}

impl Object {
    /// Blanks the values of a Secret, so that they never reach the cache. A Secret that registers a cluster or a
    /// repository keeps what ApplicationSets and projects need.
    fn new(mut body: Value, file: Option<PathBuf>) -> Self {
        let secret = (body.str("kind") == "Secret").then(|| Sealed::new(&body));
        let digests = secret.is_some().then(|| cache::digests_of(&body));
        if secret.is_some() {
            for part in ["data", "stringData"].into_iter().filter(|part| body.has(part)).collect::<Vec<_>>() {
                let registers = body.at("metadata.labels").get("argocd.argoproj.io/secret-type").as_str();
                let kept = |key: &str, value: &Value| match (registers, key) {
                    ("cluster", "name" | "server" | "project" | "namespaces") | ("repository", "project") => {
                        value.clone()
                    }
                    ("repository", "url") if is_free_of_credentials(value.as_str()) => value.clone(),
                    _ => blank(part, value),
                };
                let keys = body.get(part).as_map().iter().map(|(key, value)| (key.clone(), kept(key, value))).collect();
                let is_map = matches!(body.get(part), Value::Map(_));
                body.set(part, if is_map { Value::map(keys) } else { blank_whole(body.get(part)) });
            }
        }
        if secret.is_some() && body.str("apiVersion") == "v1" {
            blank_unknown_fields(&mut body);
        }
        Object { body, file, secret, digests, repeated_keys: Vec::new() }
    }

    /// The objects of a document that no kustomize has read. That program would have refused a repeated key.
    fn all_in(document: &yaml::Node, file: Option<&Path>) -> Vec<Object> {
        let is_list = document.value.has("items");
        let object = |body| Object {
            repeated_keys: if is_list { Vec::new() } else { document.repeated_keys() },
            ..Object::new(body, file.map(PathBuf::from))
        };
        yaml::objects(document.value.clone()).into_iter().map(object).collect()
    }
}

/// What stands for a value of a Secret. It tells only whether the API server would refuse that value.
fn blank(part: &str, value: &Value) -> Value {
    match value {
        Value::Text(text) if part == "data" && !is_base64(text) && !is_unfilled(text) && !is_word(text) => "?".into(),
        Value::Text(_) | Value::Null => "".into(),
        Value::Bool(_) => Value::Bool(false),
        Value::Number(_) => Value::Number("0000".into()),
        Value::List(_) => Value::List([].into()),
        Value::Map(_) if holds_unfilled(value) || value.to_string().starts_with(r#"{"{"#) => "".into(),
        Value::Map(_) => Value::map(Vec::new()),
    }
}

/// A field that no Secret has is likely its content, misspelt or wrongly indented.
fn blank_unknown_fields(secret: &mut Value) {
    let is_known =
        |key: &str| objects::text::has_word("apiVersion kind metadata type immutable data stringData sops", key);
    for (key, value) in secret.clone().as_map().iter().filter(|(key, value)| !is_known(key) && !value.is_null()) {
        let keys = value.as_map().iter().map(|(inner, _)| (inner.clone(), Value::from("?")));
        secret.set(key, if matches!(value, Value::Map(_)) { Value::map(keys.collect()) } else { "?".into() });
    }
}

/// What stands for the `data` of a Secret if that is no map.
fn blank_whole(value: &Value) -> Value {
    if is_unfilled(value.as_str()) { Value::map(Vec::new()) } else { blank("", value) }
}

/// Whether the text is in capitals, as a word that is meant to be replaced is.
fn is_word(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_uppercase() || "_-".contains(c))
}
