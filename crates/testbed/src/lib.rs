//! A real Kubernetes control plane on loopback, for tests and benchmarks.
//!
//! etcd, the API server, the controller manager and the scheduler are the real programs, so RBAC, admission,
//! finalizers, quotas, disruption budgets and paging are never imitated. There is no kubelet: tests set the status
//! of nodes and pods themselves, through [`Bed::add_node`] and [`Bed::start_pods`].

mod bulk;
mod control_plane;
mod crds;
mod kubectl;
mod kubelet;
mod process;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

pub use bulk::Write;
pub use control_plane::{Bed, Controllers, TENANT};

const PATIENCE: Duration = Duration::from_secs(120);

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
            Err(_) => std::thread::sleep(Duration::from_millis(200)),
        }
    }
}
