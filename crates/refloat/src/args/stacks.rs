//! The arguments of `up`, `down` and `wait`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Changing, Clearing, Tree};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Until {
    #[default]
    Ready,
    #[value(alias = "delete")]
    Gone,
}

#[derive(Debug, Args)]
pub(crate) struct Up {
    /// The repository
    #[arg(value_name = "DIR", default_value = ".")]
    pub(crate) folder: PathBuf,

    #[command(flatten)]
    pub(crate) tree: Tree,

    /// The file or folder that installs OpenShift GitOps [default: the one found in the repository]
    #[arg(long, value_name = "PATH")]
    pub(crate) prerequisites: Option<PathBuf>,

    /// An app to leave out, together with its children; may be repeated
    #[arg(long, value_name = "APP")]
    pub(crate) skip: Vec<String>,

    /// First remove what an earlier attempt left
    #[arg(long, conflicts_with = "skip")]
    pub(crate) clean: bool,

    /// Continue even if `check` finds errors
    #[arg(long)]
    pub(crate) no_check: bool,

    /// Continue even if the remote differs from the checkout, and so deploy what the remote has
    #[arg(long)]
    pub(crate) deploy_remote: bool,

    /// Do not suspend the repository's own clean-up CronJobs
    #[arg(long)]
    pub(crate) keep_cronjobs: bool,

    #[command(flatten)]
    pub(crate) clearing: Clearing,

    #[command(flatten)]
    pub(crate) changing: Changing,
}

#[derive(Debug, Args)]
pub(crate) struct Down {
    /// app/NAME, kustomization/NAME, helmrelease/NAME, namespace/NAME or operator/PACKAGE
    #[arg(value_name = "TARGET", required_unless_present = "all")]
    pub(crate) target: Option<String>,

    /// Remove a root app's whole tree, and what `up` installed for it; if there are several roots, name one as TARGET
    #[arg(long)]
    pub(crate) all: bool,

    /// Remove only what Git no longer declares for the app, and leave the app running
    #[arg(long, conflicts_with = "all")]
    pub(crate) pruned: bool,

    /// Also delete CRDs
    #[arg(long)]
    pub(crate) crds: bool,

    /// Also delete claims and their volumes' data; with --allow destructive, also snapshots, buckets and cloud
    /// resources
    #[arg(long)]
    pub(crate) volumes: bool,

    /// Also delete objects marked Delete=confirm or Prune=confirm; --yes alone does not
    #[arg(long)]
    pub(crate) confirm_marked: bool,

    #[command(flatten)]
    pub(crate) following: super::fleet::Following,

    #[command(flatten)]
    pub(crate) clearing: Clearing,

    #[command(flatten)]
    pub(crate) changing: Changing,
}
