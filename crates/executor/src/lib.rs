//! The one driver of every workflow, and the only code that changes what users own.
//!
//! ```text
//! driver:  observe ─► ask the workflow ─► confirm ─► execute tasks, write records, wait ─► observe again
//! task:    lock ─► policy ─► journal ─► (read, decide, back up, write, audit, wait)… ─► unlock ─► wait
//! ```
//!
//! It reaches a cluster only through [`ClusterApi`], and knows the time only from [`Clock`]. What is particular to a
//! product is asked of the crate `plan`.

mod clock;
mod cluster_api;
mod consent;
mod driver;
mod environment;
mod error;
mod front;
mod observe;
mod resources;
mod run;
mod state;
mod stop;
mod task;
mod turn;

pub use clock::Clock;
pub use cluster_api::{ClusterApi, Watch};
pub use driver::{Driver, SourceControl};
pub use environment::{AuditDestination, AuditLog, Connection, Environment};
pub use error::Error;
pub use front::Front;
pub use observe::{Reflector, report, require_central_kinds, settle};
pub use state::{Denied, Lease, LeaseRequest, converge, discard_record, keep_record, read_records};
pub use stop::Stop;
