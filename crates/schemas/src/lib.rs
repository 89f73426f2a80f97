//! Holds an object against the schema of its kind, as the API server would.
//!
//! ```text
//! types/*.types ─► notation ─► built_in ─┐                ┌─ forms     names, quantities, schedules
//!                                        ├─► schema ─► walk ─ keywords  patterns, bounds, oneOf
//! a CRD ─────────► crd ──────────────────┘                └─ rules     CEL
//! ```
//!
//! A schema is built when its kind is first met, and a pattern or a rule is compiled when a value first reaches it.

mod apis;
mod built_in;
mod catalog;
mod crd;
mod forms;
mod hints;
mod keywords;
mod notation;
mod rules;
mod schema;
#[cfg(test)]
mod tests;
mod walk;

pub use catalog::Catalog;
