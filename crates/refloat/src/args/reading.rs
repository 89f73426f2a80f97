//! The arguments of the commands that only read a cluster or a dump.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use objects::time::parse_duration;

#[derive(Debug, Args)]
pub(crate) struct Input {
    /// Read a dump instead of a cluster: a must-gather, a snapshot, or the output of `get -o yaml|json`. It may be a
    /// file, a folder, an archive, or - for standard input; may be repeated
    #[arg(long, value_name = "PATH", num_args = 1, conflicts_with = "demo")]
    pub(crate) from: Vec<PathBuf>,

    /// Read the built-in dump of a stalled GPU rollout
    #[arg(long)]
    pub(crate) demo: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Judging {
    /// Show only what concerns this Application, Kustomization or HelmRelease and its children, given as
    /// [KIND/][NAMESPACE/]NAME; may be repeated
    #[arg(long = "app", value_name = "APP")]
    pub(crate) apps: Vec<String>,

    /// How long something that may still be starting is reported only as info [default: 5m]
    #[arg(long, env = "REFLOAT_GRACE", value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) grace: Option<Duration>,

    /// Exit with 1 for warnings too
    #[arg(long)]
    pub(crate) strict: bool,

    #[command(flatten)]
    pub(crate) following: super::fleet::Following,
}
