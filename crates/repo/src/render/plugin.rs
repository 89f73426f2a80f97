//! Renders a source with one of Argo CD's plugins, if the user has given its command.

use std::fmt::Write;
use std::path::Path;

use objects::text::shell_quote;

use super::environment::expanded;
use super::files::files_under;
use super::program::{self, Ending};
use super::{Object, Output, Renderer, Request};
use crate::failure::{Broken, Failure, Skipped};
use crate::redact::hide_quoted_values;
use crate::yaml;

/// The name under which the command is given for a plugin that Argo CD would find by itself.
const UNNAMED: &str = "default";
const BUILD_VARIABLES: [&str; 7] =
    ["NAME", "NAMESPACE", "PROJECT_NAME", "REVISION", "SOURCE_PATH", "SOURCE_REPO_URL", "SOURCE_TARGET_REVISION"];

impl Renderer<'_> {
    pub(super) fn plugin(&self, folder: &Path, request: &Request) -> Result<Output, Failure> {
        let name = request.source.text("plugin.name").unwrap_or(UNNAMED);
        let command = self.checkout.options.given.plugins.get(name);
        let command = command.ok_or_else(|| Skipped::ArgoCdPlugin { name: name.into() })?;
        let (scratch, files) = (program::scratch()?, files_under(self.checkout, folder));
        // The values go into a file, since arguments show in the log and in the list of processes.
        let script = scratch.path().join("plugin.sh");
        let place = shell_quote(&folder.to_string_lossy());
        program::write(&script, format!("set -e\n{}cd {place}\n{command}\n", exports(request)))?;
        let shell = program::find("sh").unwrap_or("/bin/sh".into());
        let stdout = match program::run(&shell, &[script.into()], scratch.path(), true)? {
            Ending::Succeeded { stdout } => stdout,
            Ending::Failed { message } => {
                let message = hide_quoted_values(&message, &files, request.source.get("plugin"));
                return Err(Broken::Plugin { name: name.into(), message }.into());
            }
        };
        let bodies = yaml::parse_values(&stdout)
            .map_err(|source| Broken::Syntax { file: format!("the output of the plugin {name}"), source })?;
        let objects = bodies.into_iter().filter(|body| body.has("kind")).map(|body| Object::new(body, None)).collect();
        Ok(Output { objects, files: files.into(), ..Output::default() })
    }
}

/// The variables that Argo CD gives a plugin, as lines of a shell script. Names and values are from the repository, so
/// the names are cut down to letters and digits, and the values are quoted.
fn exports(request: &Request) -> String {
    let settings = request.source.get("plugin");
    let own = BUILD_VARIABLES.map(|name| format!("ARGOCD_APP_{name}")).map(|name| (name.clone(), format!("${name}")));
    let given =
        settings.list("env").iter().map(|it| (format!("ARGOCD_ENV_{}", it.str("name")), it.str("value").into()));
    let parameters = settings.list("parameters").iter().filter(|parameter| parameter.has("string"));
    let parameters = parameters.map(|it| (format!("PARAM_{}", it.str("name").to_uppercase()), it.str("string").into()));
    let all = [("ARGOCD_APP_PARAMETERS".to_owned(), settings.get("parameters").to_string())];
    let mut lines = String::new();
    let filled = own.into_iter().chain(given).map(|(name, value)| (name, expanded(&value, request)));
    for (name, value) in filled.chain(parameters).chain(all) {
        let name = name.replace(|sign: char| !sign.is_ascii_alphanumeric(), "_");
        _ = writeln!(lines, "export {name}={}", shell_quote(&value));
    }
    lines
}
