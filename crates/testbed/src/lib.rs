//! A real Kubernetes control plane on loopback, for tests and benchmarks.
//!
//! etcd, the API server, the controller manager and the scheduler are the real programs, so RBAC, admission,
//! finalizers, quotas, disruption budgets and paging are never imitated. The kubelet is a stand-in, except on a
//! [`RealNode`]. So are Argo CD and OLM, unless `REFLOAT_REAL_BIN` names a folder that holds the real programs.
//! [`Flux`] runs here only as the real programs.

mod answers;
mod argocd;
mod audit;
mod background;
mod bulk;
mod changes;
mod clients;
mod control_plane;
mod crds;
mod credentials;
mod etcd;
mod flux;
mod git_server;
mod kubectl;
mod kubelet;
mod link;
mod must_gather;
mod node;
mod olm;
mod operators;
mod pod_logs;
mod process;
mod prometheus;
mod proxy;
mod real;
mod registry;
mod repository;
mod rest;
mod script;
mod served;
pub mod stand_ins;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

pub use argocd::{ArgoCd, ArgoCdApi};
pub use audit::Request;
pub use background::Background;
pub use bulk::Write;
pub use clients::{Client, conformance};
pub use control_plane::{Bed, Controllers};
pub use crds::minimal as minimal_crd;
pub use credentials::{CONTROLLER, SERVICE, TENANT};
pub use flux::Flux;
pub use link::Link;
pub use node::{Enclosure, IMAGE, RealNode, enclosed};
pub use olm::Olm;
pub use pod_logs::stand_in_log;
pub use prometheus::Prometheus;
pub use proxy::{Fault, Proxy};
pub use registry::{Channel, Contents, Registry};
pub use repository::Repository;
pub use rest::Rest;
pub use served::{Served, Webhook};

const PATIENCE: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_millis(40);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// The folder of other people's data, if `REFLOAT_SHARED` names one.
pub fn shared() -> Option<PathBuf> {
    std::env::var_os("REFLOAT_SHARED").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Tries until `attempt` succeeds. The limit only ends a test that has failed; no test passes by being fast.
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return Ok(value),
            Err(error) if start.elapsed() > PATIENCE => bail!("gave up waiting: {error:#}"),
            // Most waits are short. In a long one, frequent attempts would only take the processor from other tests.
            Err(_) => std::thread::sleep((start.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)),
        }
    }
}
