//! A source that is a plain folder of manifests.

use std::path::Path;

use model::text::glob;
use walkdir::WalkDir;

use super::{Failure, Object, Output, Rendering};
use crate::Checkout;
use crate::yaml::{self, is_manifest_name, read_text};

pub(super) fn render(checkout: &Checkout, folder: &Path, request: &super::Request) -> Rendering {
    let settings = request.source.get("directory");
    let [included, excluded] = ["include", "exclude"].map(|key| settings.text(key).map(|pattern| glob(pattern, false)));
    let depth = if settings.flag("recurse") { usize::MAX } else { 1 };
    let walk = WalkDir::new(folder)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git");
    let (mut objects, mut files, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for path in walk.flatten().map(walkdir::DirEntry::into_path).filter(|path| path.is_file()) {
        let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy();
        if included.as_ref().is_some_and(|matches| !matches(&name))
            || excluded.as_ref().is_some_and(|matches| matches(&name))
        {
            continue;
        }
        if name.ends_with(".jsonnet") {
            failures.push(Failure::Gap(format!("{} is Jsonnet, which is not rendered", checkout.shown(&path))));
        } else if is_manifest_name(&path) && checkout.holds(&path) {
            match file(&path) {
                Ok(found) => {
                    failures.extend(stray(&path, &found).filter(|_| !request.app.is_empty()));
                    objects.extend(found.objects);
                }
                Err(mut broken) => failures.append(&mut broken),
            }
            files.push(path);
        }
    }
    if failures.is_empty() { Ok(Output { objects, files: files.into() }) } else { Err(failures) }
}

/// Argo CD fails on a JSON file that is no object of Kubernetes, and on such a document beside real ones.
fn stray(path: &Path, found: &Output) -> Option<Failure> {
    let text = read_text(path).ok().filter(|text| !text.contains("+argocd:skip-file-rendering"))?;
    let is_json = path.extension().is_some_and(|extension| extension == "json");
    let documents = yaml::parse(&text).ok().filter(|_| is_json || !found.objects.is_empty())?;
    let document = documents.iter().find(|document| !document.value.is_null() && !document.value.has("kind"))?;
    let why = format!("{} holds a document with no kind", path.file_name()?.display());
    Some(Failure::Broken(why, Some((path.into(), document.line))))
}

/// What does not look like a manifest is passed over, as Argo CD does.
pub(crate) fn file(path: &Path) -> Rendering {
    let name = path.file_name().unwrap_or_default().display();
    let text = read_text(path).map_err(|why| vec![Failure::Gap(format!("{name} cannot be read: {why}"))])?;
    let is_manifest = ["apiVersion", "kind", "metadata"].iter().all(|word| text.contains(word))
        && !text.contains("+argocd:skip-file-rendering");
    let documents = if is_manifest { yaml::parse(&text) } else { Ok(Vec::new()) };
    let documents = documents
        .map_err(|(line, why)| vec![Failure::Broken(format!("{name} holds {why}"), Some((path.into(), line)))])?;
    let bodies = documents
        .into_iter()
        .flat_map(|document| yaml::objects(document.value))
        .filter(|body| body.has("kind") && body.has("apiVersion"));
    Ok(Output {
        objects: bodies.map(|body| Object::new(body, Some(path.into()))).collect(),
        files: [path.into()].into(),
    })
}
