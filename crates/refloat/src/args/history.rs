//! The arguments of `history`, and those by which `diagnose` looks back.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use objects::time::parse_duration;

use super::reading::Input;
use super::repository::Sources;

#[derive(Debug, Args)]
pub(crate) struct History {
    /// An object, such as deploy/web, app/shop or node/worker-0 [default: the whole cluster, or the namespace]
    #[arg(value_name = "KIND/NAME", num_args = 0..=2)]
    pub(crate) object: Vec<String>,

    /// How far to look back; 0 shows all that is on record
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "24h")]
    pub(crate) since: Duration,

    #[command(flatten)]
    pub(crate) input: Input,

    #[command(flatten)]
    pub(crate) sources: Sources,
}

/// What `diagnose` holds its result against, and what it hands on.
#[derive(Debug, Args)]
pub(crate) struct Reporting {
    /// An earlier snapshot or dump of the cluster; the report then says which causes are new or gone, and what changed
    #[arg(long, value_name = "SNAPSHOT", conflicts_with_all = ["watch", "fleet", "spokes"])]
    pub(crate) compare: Option<PathBuf>,

    /// Leave out the causes that this file lists
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub(crate) baseline: Option<PathBuf>,

    /// Write all current errors and warnings to the --baseline file
    #[arg(long, requires = "baseline")]
    pub(crate) update_baseline: bool,

    /// The namespace in which the cluster stores silences [default: refloat]
    #[arg(long, env = "REFLOAT_STATE_NAMESPACE", value_name = "NAMESPACE")]
    pub(crate) state_namespace: Option<String>,

    /// With -o markdown, quote the lines of logs; the other formats always do
    #[arg(long)]
    pub(crate) with_logs: bool,
}
