//! Every decision about a change, so that the executor only has to carry them out.
//!
//! ```text
//! workflow ─► planner (fix, sync, pause, up, down, upgrade) ─► Plan ─► policy, rights ─► for each step: write ─► goal
//! ```

pub mod automatic;
pub mod down;
pub mod execution;
pub mod fix;
mod flux;
pub mod goal;
pub mod incidents;
pub mod journal;
pub mod names;
mod order;
pub mod pause;
mod policy;
pub mod proposal;
pub mod protection;
pub mod ready;
pub mod reasons;
pub mod requests;
pub mod rights;
pub mod safeguard;
mod scope;
pub mod sync;
pub mod up;
pub mod upgrade;
pub mod workflow;
pub mod write;

pub use policy::Policy;
