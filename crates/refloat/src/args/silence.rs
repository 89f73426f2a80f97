//! The arguments of `silence`.

use std::time::Duration;

use api::silence::parse_expiry;
use clap::{ArgGroup, Args, Subcommand};
use jiff::Timestamp;
use objects::time::parse_duration;

#[derive(Debug, Args)]
pub(crate) struct Silence {
    #[command(subcommand)]
    pub(crate) action: Silencing,

    /// The namespace in which the cluster stores silences [default: refloat]
    #[arg(long, global = true, env = "REFLOAT_STATE_NAMESPACE", value_name = "NAMESPACE")]
    pub(crate) state_namespace: Option<String>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Silencing {
    /// Store a silence for one cause in the cluster, where everyone's refloat and the service find it
    #[command(group = ArgGroup::new("expiry").required(true))]
    Add {
        /// The cause's id, which `diagnose` prints
        id: String,
        /// Why the fault is accepted
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// How long the silence lasts, such as 12h or 7d
        #[arg(long = "for", value_name = "DURATION", value_parser = parse_duration, group = "expiry")]
        lasts: Option<Duration>,
        /// Its last day in UTC, such as 2027-01-31, or a time
        #[arg(long, value_name = "DATE", value_parser = parse_expiry, group = "expiry")]
        until: Option<Timestamp>,
    },
    /// List the silences of the cluster and of the settings
    List,
    /// Remove a silence from the cluster
    Remove {
        /// The cause's id
        id: String,
    },
}
