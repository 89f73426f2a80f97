//! Renders a kustomization with `kustomize build`. If a kustomization has to be changed first, the build runs on a
//! copy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use objects::Value;
use objects::text::after;
use serde_json::json;

use super::program::{self, Ending, mirrored};
use super::references::{Listing, kustomization_in};
use super::syntax::syntax_error;
use super::values_schema::{is_packed, refers_outside};
use super::{Object, Output, Renderer, Rendering, Request, merged};
use crate::checkout::{relative, tidied};
use crate::failure::{Broken, Failure, Missing, Position, Skipped, blames_yaml};
use crate::redact::hide_quoted_values;
use crate::yaml;

/// Phrases in kustomize's errors that blame the network, and not the repository.
const SIGNS_OF_A_FAILED_FETCH: [&str; 7] =
    ["git fetch", "git clone", "dial tcp", "no such host", "timeout", "helm pull", "proxyconnect"];

impl Renderer<'_> {
    pub(super) fn kustomize(&self, folder: &Path, request: &Request) -> Rendering {
        let written = request.kustomization.as_ref().map(|_| folder.join("kustomization.yaml"));
        let Some(file) = kustomization_in(folder).or(written) else {
            return Err(vec![Missing::Kustomization { folder: self.checkout.shown(folder) }.into()]);
        };
        let (own, overrides) = (self.listing(folder), &super::environment::kustomize_settings(request));
        let edited = request.kustomization.clone().unwrap_or_else(|| overridden(&own.value, overrides, folder));
        let is_edited = edited != own.value && own.failures.iter().all(Failure::is_skipped);
        let first = match yaml::parse(&edited.to_string()).ok().and_then(|documents| documents.into_iter().next()) {
            Some(node) if is_edited => Arc::new(self.list(folder, &file, &node)),
            _ => own,
        };
        let listings = self.closure(folder, first);
        let failures: Vec<_> = listings.iter().flat_map(|(_, listing)| listing.failures.clone()).collect();
        if self.is_thorough && failures.iter().any(Failure::is_skipped) {
            return self.around_kustomization(&listings, failures);
        }
        if !failures.is_empty() {
            return Err(failures);
        }
        let builds_alone =
            || self.kustomize(folder, &Request { source: Value::Null, kustomization: None, ..request.clone() }).is_ok();
        match self.build(&listings, usize::from(is_edited)) {
            // If the folder builds without the app's overrides, the fault is in those, and not in a file of the folder.
            Err(Failure::Broken(why, _)) if is_edited && builds_alone() => Err(vec![Failure::Broken(why, None)]),
            built => built.map_err(|failure| vec![failure]),
        }
    }

    /// Builds the first of the listings. The first `edited` of them differ from their files.
    pub(super) fn build(&self, listings: &[(PathBuf, Arc<Listing>)], edited: usize) -> Result<Output, Failure> {
        let folder = listings.first().map_or(Path::new(""), |(folder, _)| folder);
        let files: Arc<[PathBuf]> = listings.iter().flat_map(|(_, listing)| listing.files.clone()).collect();
        let any = |has: fn(&Listing) -> bool| listings.iter().any(|(_, listing)| has(listing));
        let has_charts = any(|listing| listing.value.has("helmCharts"));
        let (fetches, runs_plugins) = (any(|listing| listing.fetches), any(|listing| listing.runs_plugins));
        let (program, mut arguments) = program::kustomize(self.is_unrestricted, has_charts)?;
        if runs_plugins {
            arguments.extend(["--enable-alpha-plugins".into(), "--enable-exec".into()]);
        }
        let edits: String = listings.iter().take(edited).map(|(_, listing)| listing.value.to_string()).collect();
        let mapped = listings.iter().flat_map(|(_, one)| &one.mapped).map(|(url, to)| (url, self.portable(to)));
        // A plugin may read any file, so its result holds only for the folder that it ran in.
        let settings =
            format!("{arguments:?} {edits} {:?} {:?}", Vec::from_iter(mapped), runs_plugins.then_some(folder));
        // Kustomize unpacks charts beside the kustomization, so those need a copy too.
        let needs_copy = edited > 0 || fetches || has_charts || any(|listing| !listing.mapped.is_empty());
        let build = || {
            let scratch = program::scratch()?;
            let base = if needs_copy { scratch.path() } else { Path::new("") };
            if needs_copy {
                copy(listings, base)?;
            }
            arguments.push(if needs_copy { mirrored(base, folder) } else { folder.into() }.into());
            match program::run(&program, &arguments, scratch.path(), fetches || runs_plugins)? {
                Ending::Succeeded { stdout } => {
                    let documents = yaml::parse(&stdout).map_err(Skipped::KustomizeOutput)?;
                    Ok(documents.into_iter().map(|document| Object::new(document.value, None)).collect())
                }
                Ending::Failed { message } => {
                    let message = hide_quoted_values(&message, &files, &Value::Null);
                    Err(self.explained(&message.replace(&*scratch.path().to_string_lossy(), ""), listings, fetches))
                }
            }
        };
        let objects = self.cached(&program, &settings, &files, !fetches && !runs_plugins, build)?;
        Ok(Output { objects, files, ..Output::default() })
    }

    /// Extracts the reason from kustomize's error, and finds the file that it is about. Kustomize wraps the reason in
    /// one clause for each level of kustomizations, and names no line.
    fn explained(&self, message: &str, listings: &[(PathBuf, Arc<Listing>)], fetches: bool) -> Failure {
        if fetches && objects::text::mentions(message, &SIGNS_OF_A_FAILED_FETCH) {
            return Skipped::Fetch { message: message.into() }.into();
        }
        // Kustomize does not always name the file that it cannot parse.
        let parsed = listings.iter().flat_map(|(_, listing)| listing.manifests.iter().chain(&listing.patches));
        let mut errors = parsed.filter(|_| blames_yaml(message)).filter_map(|file| syntax_error(file));
        if let Some(error) = errors.find(|error| !self.confirmed(error.clone()).is_skipped()) {
            return error;
        }
        if let Some(failure) = repeated_key(message, listings) {
            return failure;
        }
        let named = |(folder, _): &&(PathBuf, Arc<Listing>)| message.rfind(&format!("{}'", folder.display()));
        let innermost =
            listings.iter().max_by_key(named).filter(|listing| named(listing).is_some()).or(listings.first());
        // After a file has failed, kustomize tries it as a folder, and that complaint comes last.
        let told = ["': must build at directory", "': got file '"]
            .iter()
            .filter(|_| message.ends_with("file is not directory") || message.ends_with("to be a root"))
            .find_map(|second_try| message.rsplit_once(second_try))
            .map_or(message, |(first_try, _)| first_try);
        let reason = told
            .rsplit_once("': ")
            .map_or(told, |(_, reason)| reason)
            .replace(&format!("{}/", self.checkout.top.display()), "");
        let files = innermost.map_or(&[][..], |(_, listing)| &listing.files);
        let is_named =
            |file: &&PathBuf| file.file_name().is_some_and(|name| message.contains(&*name.to_string_lossy()));
        let culprit = files.iter().skip(1).filter(is_named).max_by_key(|file| file.file_name().map(|name| name.len()));
        let syntax = culprit.and_then(|file| yaml::parse(&yaml::read_text(file).ok()?).err());
        let at = match (culprit, syntax) {
            (Some(file), Some(error)) => Some((file.clone(), error.line)),
            _ => idle_patch(message, listings).or_else(|| files.first().map(|file| (file.clone(), 1))),
        };
        let reason = after(told, "MalformedYAMLError: ").map_or(reason, String::from);
        Failure::Broken(Broken::Kustomize { message: reason }, at)
    }
}

/// Kustomize names no file for a repeated key, and counts its lines in an object that it has already changed.
fn repeated_key(message: &str, listings: &[(PathBuf, Arc<Listing>)]) -> Option<Failure> {
    let files = listings.iter().flat_map(|(_, listing)| listing.manifests.iter().chain(&listing.patches));
    files.filter(|_| message.contains("already defined")).find_map(|file| {
        let (name, line) = yaml::repeated_keys(file).into_iter().find_map(|(key, line)| {
            let name = objects::pointer_segments(&key.pointer).last()?;
            message.contains(&format!("key \"{name}\"")).then_some((name, line))
        })?;
        let message = format!("{} has the key {name} twice", file.file_name()?.to_string_lossy());
        Some(Failure::Broken(Broken::Kustomize { message }, Some((file.clone(), line))))
    })
}

/// The name in the patch for which kustomize has found no object.
fn idle_patch(message: &str, listings: &[(PathBuf, Arc<Listing>)]) -> Option<Position> {
    let id = after(message, "failed to find unique target for patch ")?;
    listings.iter().flat_map(|(_, listing)| &listing.patches).find_map(|file| {
        let documents = yaml::parse(&yaml::read_text(file).ok()?).ok()?;
        let patch = documents.iter().find(|one| {
            id.starts_with(&format!("{}.", one.value.str("kind")))
                && id.contains(&format!("/{}.", one.value.str("metadata.name")))
        })?;
        Some((file.clone(), patch.child("metadata")?.child("name")?.line))
    })
}

fn copy(listings: &[(PathBuf, Arc<Listing>)], scratch: &Path) -> Result<(), Failure> {
    for (folder, listing) in listings {
        let Some((own, others)) = listing.files.split_first() else { continue };
        others.iter().try_for_each(|file| program::copy(file, &mirrored(scratch, file)))?;
        // Kustomize cannot tell Helm to skip a schema.
        for schema in others.iter().filter(|file| !is_packed(file) && refers_outside(file)) {
            program::write(&mirrored(scratch, schema), "{}")?;
        }
        // A plugin's program has to stay executable.
        for file in others.iter().filter(|_| listing.runs_plugins) {
            _ = file.metadata().and_then(|own| std::fs::set_permissions(mirrored(scratch, file), own.permissions()));
        }
        let mut kustomization = listing.value.clone();
        // Links are resolved, since only real folders are copied.
        let local = |entry: &Value| {
            let mapped = listing.mapped.iter().find(|(url, _)| url == entry.as_str()).map(|(_, path)| path.clone());
            let target = mapped
                .or_else(|| tidied(&folder.join(entry.as_str())).canonicalize().ok().filter(|path| path.is_dir()));
            target.map_or(entry.clone(), |target| relative(folder, &target).to_string_lossy().as_ref().into())
        };
        for key in ["resources", "bases", "components"].into_iter().filter(|key| listing.value.has(key)) {
            kustomization.set(key, Value::List(listing.value.list(key).iter().map(local).collect()));
        }
        // Helm would load plugins from `configHome`, and nothing of the repository may be run.
        if let Some(globals) = kustomization.get_mut("helmGlobals") {
            globals.set("configHome", Value::Null);
        }
        program::write(&mirrored(scratch, own), kustomization.to_string())?;
    }
    Ok(())
}

/// The kustomization as Argo CD edits it for an app.
fn overridden(kustomization: &Value, overrides: &Value, folder: &Path) -> Value {
    let mut result = kustomization.clone();
    for key in ["namePrefix", "nameSuffix", "namespace", "commonAnnotations", "commonLabels"]
        .into_iter()
        .filter(|key| overrides.has(key))
    {
        result.set(key, merged(kustomization.get(key), overrides.get(key)));
    }
    let from_json = |json| serde_json::from_value::<Value>(json).unwrap_or_default();
    let image = |image: &str| {
        let (old, new) = image.split_once('=').map_or((None, image), |(old, new)| (Some(old), new));
        let (rest, digest) = new.split_once('@').map_or((new, None), |(rest, digest)| (rest, Some(digest)));
        let (name, tag) = rest
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .map_or((rest, None), |(name, tag)| (name, Some(tag)));
        from_json(json!({"name": old.unwrap_or(name), "newName": name, "newTag": tag, "digest": digest}))
    };
    let replicas = |entry: &Value| from_json(json!({"name": entry.str("name"), "count": entry.count("count")}));
    let is_wanted = |entry: &&Value| !overrides.flag("ignoreMissingComponents") || folder.join(entry.as_str()).exists();
    let additions: [(&str, Vec<Value>); 4] = [
        ("images", overrides.strings("images").map(image).collect()),
        ("replicas", overrides.list("replicas").iter().map(replicas).collect()),
        ("patches", overrides.list("patches").to_vec()),
        ("components", overrides.list("components").iter().filter(is_wanted).cloned().collect()),
    ];
    for (key, added) in additions.into_iter().filter(|(_, added)| !added.is_empty()) {
        let is_kept = |old: &&Value| {
            !added.iter().any(|new| new == *old || (new.has("name") && new.get("name") == old.get("name")))
        };
        result.set(key, Value::List(kustomization.list(key).iter().filter(is_kept).chain(&added).cloned().collect()));
    }
    result
}
