//! Reads a live cluster or a dump into a [`analysis::Snapshot`], stores snapshots, and sends the executor's writes.

pub mod anonymous;
pub mod dump;
mod health_checks;
pub mod live;
pub mod stored;

use std::io;

use objects::mask::root_cause;

/// Why nothing could be read or written. A problem with only a part of the input is a gap in the snapshot instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no cluster is configured: log in, set KUBECONFIG, or read a dump with --from")]
    NoCluster,
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(#[from] live::KubeconfigError),
    #[error("cannot reach the API server at {server}: {source}{}", through(.proxy.as_deref()))]
    Unreachable { server: String, proxy: Option<String>, source: live::Failure },
    #[error("the API server at {server} refused the credentials (401 Unauthorized): log in again")]
    Unauthorized { server: String },
    #[error("nothing could be read from {server}: even discovery is forbidden (403); log in, or check --as")]
    DiscoveryForbidden { server: String },
    #[error("nothing could be read from {server}: it has no /api; is it a Kubernetes API server?")]
    NotKubernetes { server: String },
    #[error(
        "nothing could be read from {server}: this user may list no pods, Applications or Subscriptions; name a \
         namespace that it may read with -n"
    )]
    ListsForbidden { server: String },
    #[error("nothing could be read from {server}: {source}")]
    Unreadable { server: String, source: live::Failure },
    #[error("cannot use the Argo CD server {server}: {source}")]
    ArgoCd { server: String, source: live::ArgoCdSetupError },
    #[error("cannot read {path}: {source}")]
    Dump { path: String, source: dump::Damage },
    #[error("cannot write {path}: {}", root_cause(.source))]
    Write { path: String, source: io::Error },
    #[error("cannot write {path}: it exists and is not a snapshot")]
    WouldOverwrite { path: String },
}

fn through(proxy: Option<&str>) -> String {
    proxy.map(|proxy| format!(" (through proxy {proxy})")).unwrap_or_default()
}
