//! `upgrade` and `rollback`. OLM moves operators forward by itself, and never back.
//!
//! ```text
//! upgrade:   record ─► pause ─► commit ─► sync ─► catalog ─► approve … CSV ─► instances ─► resume
//! rollback:  pause ─► revert ─► sync ─► catalog ─► proof ─► reinstall ─► approve ─► instances ─► resume
//! ```

mod catalog;
mod operator;
mod preview;
mod progress;
mod rollback;

pub use catalog::{Offer, Server};
pub use operator::{Operator, find_subscription};
pub use preview::{Git, backup, preview};
pub use progress::{Sight, catalog, instances, version};
pub use rollback::{Definition, not_offered, reinstall, restoration, rollback};

pub const PAUSE: &str = "pause";
pub const REPOINT: &str = "repoint";
pub const RESUME: &str = "resume";
