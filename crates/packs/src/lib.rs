//! Packs: what is known of an operator, as YAML with CEL expressions. `docs/packs.md` is their manual.
//!
//! ```text
//! text ─► format ─► pack (checked) ─► set ─► describe: one whole object ─► results, kept with the object
//! ```

mod cases;
mod describe;
mod error;
mod format;
mod pack;
mod run;
mod set;
mod source;

pub use error::{Mistake, PackError};
pub use pack::{Pack, Trust, schema};
pub use set::PackSet;
