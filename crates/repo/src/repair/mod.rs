//! Makes a rendered field take a value, by an edit in the source file that decides it for one app.
//!
//! ```text
//! wish ─► rewrites that might grant it ─► each on a scratch copy ─► render every app ─► proof
//! ```
//!
//! No renderer tells where a field comes from, so the rewrites are only attempts. What makes one right is the proof:
//! the field has its value, and nothing else in the repository renders differently.

mod additions;
mod in_place;
mod line;
mod obstacle;
mod overrides;
mod proof;
mod rendered;
mod secrecy;
mod sources;
mod splice;
mod unseen;
mod wish;
mod workshop;
mod world;

pub use obstacle::Obstacle;
pub use rendered::Objects;
pub use secrecy::would_commit_secret;
pub use wish::{AppId, Past, Wish};
pub use workshop::{Mark, Workshop};
pub use world::Wanted;
