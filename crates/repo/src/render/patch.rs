//! Runs kustomize over objects that have been rendered already, as a post-renderer of Helm does.

use objects::Value;

use super::program::{self, Ending};
use super::{Object, Renderer};
use crate::failure::{Broken, Failure, Skipped};
use crate::redact::hide_quoted_values;
use crate::yaml;

impl Renderer<'_> {
    /// `kustomization` has the patches and images, and names no file. Helm's hooks are left as they are.
    pub(crate) fn patched(&self, objects: &[Object], mut kustomization: Value) -> Result<Vec<Object>, Failure> {
        let is_hook = |one: &&Object| !one.body.at("metadata.annotations").get("helm.sh/hook").is_null();
        let (hooks, others): (Vec<_>, Vec<_>) = objects.iter().partition(is_hook);
        let input: String = others.iter().map(|one| format!("---\n{}\n", one.body)).collect();
        kustomization.set("resources", Value::from_iter(["objects.yaml"]));
        let (kustomize, mut arguments) = program::kustomize(false, false)?;
        let build = || {
            let scratch = program::scratch()?;
            program::write(&scratch.path().join("objects.yaml"), &input)?;
            program::write(&scratch.path().join("kustomization.yaml"), kustomization.to_string())?;
            arguments.push(".".into());
            match program::run(&kustomize, &arguments, scratch.path(), false)? {
                Ending::Succeeded { stdout } => {
                    let documents = yaml::parse(&stdout).map_err(Skipped::KustomizeOutput)?;
                    Ok(documents.into_iter().map(|document| Object::new(document.value, None)).collect())
                }
                Ending::Failed { message } => {
                    Err(Broken::PostRenderer { message: hide_quoted_values(&message, &[], &kustomization) }.into())
                }
            }
        };
        let patched = self.cached(&kustomize, &format!("{kustomization} {input}"), &[], true, build)?;
        // Kustomize knows neither the template of an object nor the values of a Secret.
        let restored = |new: Object| {
            let is_same =
                |old: &&&Object| ["kind", "metadata.name"].iter().all(|path| old.body.at(path) == new.body.at(path));
            let old = others.iter().find(is_same);
            Object {
                file: old.and_then(|old| old.file.clone()),
                secret: old.and_then(|old| old.secret.clone()),
                digests: old.and_then(|old| old.digests.clone()),
                ..new
            }
        };
        Ok(patched.into_iter().map(restored).chain(hooks.into_iter().cloned()).collect())
    }
}
