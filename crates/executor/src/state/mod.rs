//! What refloat keeps for itself: records and Leases in its state namespace, the audit log and backups.

mod audit;
mod audit_secrets;
mod lease;
mod records;

pub(crate) use audit::{Audit, Entry};
pub use lease::{Denied, Lease, LeaseRequest};
pub(crate) use records::{StateNamespace, Unloaded};
pub use records::{converge, discard_record, keep_record, read_records};
