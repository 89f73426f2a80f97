//! Renders a source that is a plain folder of manifests.

use std::path::Path;

use objects::text::glob;
use walkdir::WalkDir;

use super::{Object, Output, Rendering};
use crate::Checkout;
use crate::failure::{Broken, Failure, Skipped};
use crate::yaml::{self, is_manifest_name, read_text};

/// What shows that a file without a kind is a manifest, and not such a thing as an `install-config.yaml`.
const USUAL_FIELDS: [&str; 7] = ["spec", "data", "stringData", "rules", "roleRef", "webhooks", "provisioner"];

pub(super) fn render(checkout: &Checkout, folder: &Path, request: &super::Request) -> Output {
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
            failures.push(Skipped::Jsonnet { file: checkout.shown(&path) }.into());
        } else if is_manifest_name(&path) && checkout.holds(&path) {
            match file(&path) {
                Ok(found) => {
                    failures.extend(stray(&path, &found).filter(|_| !request.app.is_empty()));
                    objects.extend(found.objects);
                    files.push(path);
                }
                Err(mut broken) => failures.append(&mut broken),
            }
        }
    }
    Output { objects, files: files.into(), failures, ..Output::default() }
}

/// Finds a document without a `kind` on which Argo CD would fail: one in a JSON file, or one beside real manifests in a
/// YAML file.
fn stray(path: &Path, found: &Output) -> Option<Failure> {
    let text = read_text(path).ok().filter(|text| !text.contains("+argocd:skip-file-rendering"))?;
    let is_json = path.extension().is_some_and(|extension| extension == "json");
    let documents =
        yaml::parse(&text).ok().filter(|_| is_json || found.objects.iter().any(|one| one.body.has("kind")))?;
    let document = documents.iter().find(|document| !document.value.is_null() && !document.value.has("kind"))?;
    let file = path.file_name()?.to_string_lossy().into_owned();
    Some(Failure::Broken(Broken::NoKind { file }, Some((path.into(), document.line))))
}

/// Reads the manifests in one file. A file that does not look like a manifest is skipped, as Argo CD skips it.
pub(crate) fn file(path: &Path) -> Rendering {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let unreadable = |source| Skipped::Unreadable { file: name.to_string(), source: std::sync::Arc::new(source) };
    let text = read_text(path).map_err(|source| vec![unreadable(source).into()])?;
    let documents = match ["apiVersion", "kind", "metadata"].iter().filter(|word| text.contains(**word)).count() {
        _ if text.contains("+argocd:skip-file-rendering") => Ok(Vec::new()),
        3 => yaml::parse(&text),
        2 => Ok(yaml::parse(&text).unwrap_or_default()),
        _ => Ok(Vec::new()),
    };
    let documents = documents.map_err(|source| vec![Failure::syntax(path, &name, source)])?;
    // A manifest may have lost its `apiVersion` or its `kind`, which a rule then reports. Beside other documents, one
    // without a kind fails the whole source.
    let is_object = |Object { body, .. }: &Object| match (body.has("apiVersion"), body.has("kind")) {
        (true, true) => true,
        (false, true) => body.has("metadata.name"),
        (has_version, false) => {
            let has_content = USUAL_FIELDS.iter().any(|field| body.has(field));
            has_version && body.has("metadata.name") && has_content && documents.len() == 1
        }
    };
    let objects = documents.iter().flat_map(|document| Object::all_in(document, Some(path))).filter(is_object);
    Ok(Output { objects: objects.collect(), files: [path.into()].into(), ..Output::default() })
}
