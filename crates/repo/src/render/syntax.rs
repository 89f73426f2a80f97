//! Finds syntax errors in the files that no renderer gets to read.

use std::path::Path;

use super::Renderer;
use super::program::{self, Ending};
use crate::failure::{Broken, Failure, Skipped, blames_yaml};
use crate::yaml::{self, SyntaxFault, read_text};

/// The syntax error in a file, if it can be read and has one.
pub(crate) fn syntax_error(file: &Path) -> Option<Failure> {
    let error = yaml::parse(&read_text(file).ok()?).err()?;
    Some(Failure::syntax(file, &file.file_name()?.to_string_lossy(), error))
}

impl Renderer<'_> {
    /// Turns a syntax error into a gap if kustomize accepts the file. Its parser is that of all Kubernetes tools, and
    /// takes a few forms that the standard and our parser forbid.
    pub(crate) fn confirmed(&self, failure: Failure) -> Failure {
        let Failure::Broken(Broken::Syntax { source, .. }, Some((path, _))) = &failure else { return failure };
        let is_accepted = || kustomize_accepts(&read_text(path).unwrap_or_default());
        match matches!(source.fault, SyntaxFault::Scan(_)) && self.accepted.get(&path.to_string_lossy(), is_accepted) {
            true => Skipped::UnusualYaml { file: self.checkout.shown(path), line: source.line }.into(),
            false => failure,
        }
    }
}

pub(crate) fn kustomize_accepts(text: &str) -> bool {
    let build = || {
        let (scratch, (kustomize, mut arguments)) = (program::scratch()?, program::kustomize(false, false)?);
        program::write(&scratch.path().join("kustomization.yaml"), "resources: [input]")?;
        program::write(&scratch.path().join("input"), text)?;
        arguments.push(".".into());
        program::run(&kustomize, &arguments, scratch.path(), false)
    };
    match build() {
        Ok(Ending::Succeeded { .. }) => true,
        Ok(Ending::Failed { message }) => !blames_yaml(&message),
        Err(_) => false,
    }
}
