//! From a snapshot to root causes, for any product.
//!
//! ```text
//! raw object ─reduce─► Snapshot ─► health ─► waits and rules ─► graph ─► causes
//! ```
//!
//! This crate names no product. A [`Product`] describes its kinds and attaches [`Extension`]s, the [`Registry`] gathers
//! those, and each step above asks the registry. Nothing here knows a clock, a file or a socket.

mod causes;
pub mod commits;
mod context;
pub mod conventions;
mod diagnosis;
mod files;
mod finding;
mod gaps;
mod graph;
pub mod guard;
mod guesses;
pub mod health;
pub mod health_checks;
pub mod history;
mod inventory;
mod judging;
mod kind_spec;
pub mod logs;
pub mod ownership;
pub mod packs;
mod product;
pub mod provenance;
mod readiness;
pub mod reading;
pub mod reduction;
mod registry;
pub mod remedy;
pub mod rules;
mod scope;
pub mod silences;
mod snapshot;
mod spread;
mod state;
pub mod upgrade;
pub mod waits;

pub use context::{Client, Context};
pub use diagnosis::{Diagnosis, Options, diagnose, diagnose_fleet};
pub use files::Files;
pub use finding::{Finding, Weight};
pub use gaps::unanswered;
pub use inventory::{Index, IndexKey, Inventory, Lookup, MissingOwner, Query, Want};
pub use kind_spec::{Extension, KindSpec, Prominence};
pub use product::Product;
pub use registry::Registry;
pub use scope::{Members, Scope};
pub use snapshot::{Facts, HUB, Hub, Links, Origin, Snapshot, Spoke, seen_from_hub};
pub use spread::Traits;
pub use state::Health;
