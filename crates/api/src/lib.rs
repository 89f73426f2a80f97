//! The types that users see: reports, plans, records and incidents. Their JSON is a promise, so fields may be added
//! to it but never changed or removed.
//!
//! That JSON names products, in owners and actions for example, and so this crate does too. What to do about a
//! product is not decided here.

pub mod answers;
pub mod change;
mod cluster;
pub mod commit;
pub mod correction;
mod gap;
pub mod history;
pub mod incident;
mod kinds;
pub mod layers;
mod location;
pub mod outcome;
pub mod ownership;
pub mod packs;
pub mod push;
pub mod readiness;
pub mod report;
mod risk;
mod sealed;
pub mod series;
pub mod silence;
pub mod status;

pub use cluster::ClusterInfo;
pub use gap::{Extent, Gap};
pub use layers::Layers;
pub use location::Location;
pub use risk::{Risk, Severity};
pub use sealed::Sealed;

/// The `apiVersion` of everything refloat prints or stores.
pub const API_VERSION: &str = "refloat.dev/v1";
