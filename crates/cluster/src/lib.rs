//! Reads a live cluster or a dump into a [`model::Snapshot`], stores snapshots, and sends the executor's writes.

pub mod dump;
pub mod live;
pub mod stored;

use model::text::root_cause;

/// Why nothing could be read. Each is one sentence for the user; lesser trouble is a gap in the snapshot.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no cluster is configured: log in, set KUBECONFIG, or read a dump with --from")]
    NoCluster,
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(String),
    #[error("cannot reach the API server at {server}: {why}")]
    Unreachable { server: String, why: String },
    #[error("the API server at {server} refused the credentials (401 Unauthorized): log in again")]
    Unauthorized { server: String },
    #[error("nothing could be read from {server}: {why}")]
    Unreadable { server: String, why: String },
    #[error("cannot use the Argo CD server {server}: {why}")]
    ArgoCd { server: String, why: String },
    #[error("cannot read {path}: {why}")]
    Dump { path: String, why: String },
    #[error("cannot write {path}: {why}")]
    Write { path: String, why: String },
}
