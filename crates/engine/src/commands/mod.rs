//! The commands. One that changes things prepares its workflow here, and hands it to the executor's driver.

mod across;
mod anonymous;
mod apps;
mod baseline;
mod check;
mod diagnose;
mod down;
mod explain;
mod fix;
mod git_fix;
pub(crate) mod history;
pub(crate) mod owner;
mod remediate;
mod silence;
mod up;
mod versions;
mod wait;

pub use anonymous::{Anonymized, anonymous_snapshot};
pub use apps::{Apps, pause, resume, sync};
pub use baseline::apply_baseline;
pub use check::{CheckRequest, check};
pub use diagnose::{diagnose, overview, snapshot, status, watch};
pub use down::{down, down_in_fleet};
pub use explain::{explain, rules};
pub use fix::fix;
pub use git_fix::{Delivery, GitFixRequest, Proposal, propose};
pub use history::{HistoryRequest, diagnose_since, history};
pub use owner::{owner, owner_in_fleet};
pub use remediate::{TaskStore, remediate};
pub use silence::{Expiry, add_silence, list_silences, remove_silence};
pub use up::{RenderedRoot, UpRequest, bring_up, up};
pub use versions::{PinRequest, UpgradeRequest, new_overlay, pin, rollback, upgrade};
pub use wait::{wait, waiting_in_fleet};
