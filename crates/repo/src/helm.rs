//! The user's own `helm`, aimed at the same cluster as refloat and as the same user.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use model::reduce::scrub;
use model::text::brief;
use tokio::process::Command;

/// Helm's own default, for the chart's hooks.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, Default)]
pub struct Helm {
    flags: Vec<OsString>,
}

impl Helm {
    pub fn new(kubeconfig: Option<&Path>, context: Option<&str>, user: Option<&str>, groups: &[String]) -> Self {
        let named = [("--kube-context", context), ("--kube-as-user", user)]
            .into_iter()
            .filter_map(|(flag, value)| Some((flag, value?)));
        let named = named.chain(groups.iter().map(|group| ("--kube-as-group", group.as_str())));
        let mut flags: Vec<OsString> = named.map(|(flag, value)| format!("{flag}={value}").into()).collect();
        flags.extend(kubeconfig.into_iter().flat_map(|path| ["--kubeconfig".into(), path.into()]));
        Helm { flags }
    }

    pub async fn check(&self) -> Result<(), String> {
        self.run(&["version", "--short"]).await
    }

    pub async fn roll_back(&self, namespace: &str, release: &str, revision: u64) -> Result<(), String> {
        // After `--`, a release's name cannot pass for a flag.
        self.run(&["rollback", &format!("--namespace={namespace}"), "--", release, &revision.to_string()]).await
    }

    async fn run(&self, arguments: &[&str]) -> Result<(), String> {
        let mut command = Command::new("helm");
        command.args(&self.flags).args(arguments).stdin(Stdio::null()).kill_on_drop(true);
        // These would send it to another cluster, or to records other than those that were read.
        let diverts = |name: &OsString| name.to_string_lossy().starts_with("HELM_KUBE") || name == "HELM_DRIVER";
        std::env::vars_os().filter(|(name, _)| diverts(name)).for_each(|(name, _)| _ = command.env_remove(name));
        // Ctrl-C in the middle of a rollback would leave the release locked.
        #[cfg(unix)]
        command.process_group(0);
        let output = tokio::time::timeout(2 * PATIENCE, command.output()).await.map_err(|_| "helm did not end")?;
        let output = output.map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => "helm is not on PATH, and only helm may change a release".to_owned(),
            _ => format!("cannot run helm: {error}"),
        })?;
        let complaint = || format!("helm failed: {}", brief(&scrub(&String::from_utf8_lossy(&output.stderr)), 400));
        if output.status.success() { Ok(()) } else { Err(complaint()) }
    }
}
