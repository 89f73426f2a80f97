//! The volume on which a file lies that a container cannot use.

use objects::Value;
use objects::text::pattern;

use super::views::{Container, Pod};

/// A volume, and where a container has it.
pub(crate) struct Mount<'a> {
    spec: &'a Value,
    volume: &'a Value,
}

impl<'a> Mount<'a> {
    /// The innermost mount under which lies a path that the text names.
    pub(crate) fn under(pod: Pod<'a>, container: Container<'a>, text: &str) -> Option<Self> {
        let paths: Vec<&str> = pattern!(r"(?-u)/[A-Za-z0-9_./-]+").find_iter(text).map(|path| path.as_str()).collect();
        let holds_one = |mount: &&Value| {
            let folder = mount.str("mountPath").trim_end_matches('/');
            paths
                .iter()
                .any(|path| path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
        };
        let spec = container
            .spec
            .list("volumeMounts")
            .iter()
            .filter(holds_one)
            .max_by_key(|mount| mount.str("mountPath").len())?;
        let volume = pod.0.list("spec.volumes").iter().find(|volume| volume.get("name") == spec.get("name"))?;
        Some(Mount { spec, volume })
    }

    pub(crate) fn field(&self) -> String {
        format!("volumeMounts[{}]", self.spec.str("name"))
    }

    /// What is mounted where. `is_file_missing` adds why a mount can be the reason for that.
    pub(crate) fn describe(&self, is_file_missing: bool) -> String {
        let sources = [
            ("ConfigMap", "configMap.name"),
            ("Secret", "secret.secretName"),
            ("claim", "persistentVolumeClaim.claimName"),
        ];
        let source = sources.into_iter().find_map(|(kind, path)| Some(format!("{kind} {}", self.volume.text(path)?)));
        let is_read_only = self.spec.flag("readOnly") || self.volume.has("configMap") || self.volume.has("secret");
        let note = match self.spec.text("subPath") {
            Some(file) => format!(", with the subPath {file}"),
            None if is_file_missing => ", where it hides all that the image has".into(),
            None => String::new(),
        };
        let manner = if is_read_only { " read-only" } else { "" };
        format!(
            "{} is mounted{manner} at {}{note}",
            source.as_deref().unwrap_or("the volume"),
            self.spec.str("mountPath")
        )
    }
}
