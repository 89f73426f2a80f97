//! Every command as a typed function. Fronts parse arguments, call one of these, and print what it returns.
//!
//! `commands` holds the commands, and `service` the long-running one. Both stand on `wiring`, which connects the pure
//! crates and the executor to clusters, repositories and files.

mod commands;
mod config;
mod error;
mod fleet;
mod measuring;
pub mod service;
mod wiring;

pub use cluster::live::{ArgoCdTarget, Target};
pub use commands::{Anonymized, HistoryRequest, anonymous_snapshot, diagnose_since, history};
pub use commands::{
    Apps, CheckRequest, PinRequest, RenderedRoot, TaskStore, UpRequest, UpgradeRequest, bring_up, check, diagnose,
    down, explain, fix, new_overlay, overview, owner, pause, pin, remediate, resume, rollback, rules, snapshot, status,
    sync, up, upgrade, wait, watch,
};
pub use commands::{Delivery, GitFixRequest, Proposal, propose};
pub use commands::{Expiry, add_silence, apply_baseline, list_silences, remove_silence};
pub use commands::{cluster_crds, propose_settings};
pub use commands::{down_in_fleet, owner_in_fleet, waiting_in_fleet};
pub use config::{BadVersion, kubernetes_minor, openshift_minor};
pub use config::{Config, Loaded, Lookup, Mistake, PackFile, Settings, SettingsError, Unheeded, load_packs};
pub use error::{CommandError, Error};
pub use executor::Front;
pub use fleet::Atlas;
pub use measuring::{Measurements, MeasuringError, Unjudged, anomalies, forecast};
pub use metrics::{CsvOptions, DecimalMark, Prometheus};
pub use packs::{PackSet, schema as pack_schema};
pub use plan::Policy;
pub use plan::down::Options as DownOptions;
pub use plan::pause::Options as ResumeOptions;
pub use plan::sync::Options as SyncOptions;
pub use plan::workflow::down::DownRequest;
pub use plan::workflow::remediation::Remediated;
pub use plan::workflow::wait::WaitRequest;
pub use repo::git::Forge;
pub use repo::overlay::Overlay;
pub use wiring::change::{AuditStore, Backend, Change};
pub use wiring::repository::Repository;
pub use wiring::request::Request;
pub use wiring::source::Source;
pub use wiring::source_map::SourceMap;
pub use wiring::spokes::Fleet;
