//! The arguments shared by the commands that change a cluster.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use objects::time::parse_duration;

const CHANGING: &str = "Changing things";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Allow {
    /// Refresh, sync an automatic app, release a finished hook, approve a first install
    #[default]
    Safe,
    /// Also restart, reinstall, uncordon, or end a running hook
    Disruptive,
    /// Also lose data, or skip a clean-up or a safety control
    Destructive,
}

#[derive(Debug, Args)]
#[group(required = true, multiple = false)]
pub(crate) struct AppNames {
    /// An Application, Kustomization or HelmRelease, as [KIND/][NAMESPACE/]NAME
    #[arg(value_name = "APP")]
    pub(crate) names: Vec<String>,

    /// All Applications, Kustomizations and HelmReleases; with -n, all in that namespace
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = CHANGING)]
pub(crate) struct Changing {
    /// Run the plan without asking
    #[arg(short, long)]
    pub(crate) yes: bool,

    /// Print the plan, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,

    /// Do not wait for the result, except where a later step depends on it
    #[arg(long)]
    pub(crate) no_wait: bool,

    /// The time limit for the whole run; 0 means the maximum, one day [default: 15m; 2h for `up`, `down`, `upgrade` and
    /// `rollback`]
    #[arg(long, env = "REFLOAT_TIMEOUT", value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) timeout: Option<Duration>,

    #[command(flatten)]
    pub(crate) routing: Routing,
}

/// Where a change is recorded, and whether it goes through Argo CD's API.
#[derive(Debug, Args)]
pub(crate) struct Routing {
    /// The namespace for refloat's journals, Leases and Incidents; everyone who works on a cluster must use the same
    /// one [default: refloat]
    #[arg(long, env = "REFLOAT_STATE_NAMESPACE", value_name = "NAMESPACE")]
    pub(crate) state_namespace: Option<String>,

    /// Change Applications through this Argo CD server, under its RBAC; the token is read from ARGOCD_AUTH_TOKEN
    #[arg(long, env = "REFLOAT_ARGOCD_SERVER", value_name = "URL", hide_env_values = true)]
    pub(crate) argocd_server: Option<String>,

    /// The certificates to trust for --argocd-server [default: the system's]
    #[arg(long, env = "REFLOAT_ARGOCD_CA", value_name = "FILE")]
    pub(crate) argocd_ca: Option<PathBuf>,
}

/// How a long command repairs the faults that it meets on its way.
#[derive(Debug, Args)]
pub(crate) struct Clearing {
    /// The highest risk to accept for repairs along the way, and for steps beyond the command's own purpose
    #[arg(long, value_enum, default_value_t, value_name = "RISK")]
    pub(crate) allow: Allow,

    /// How long to wait for something that may still be starting, before it counts as a fault [default: 5m]
    #[arg(long, env = "REFLOAT_GRACE", value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) grace: Option<Duration>,
}
