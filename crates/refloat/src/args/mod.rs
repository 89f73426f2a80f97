//! The command line.

mod changing;
mod committing;
mod fleet;
mod history;
pub(crate) mod measuring;
mod pipeline;
mod reading;
mod repository;
pub(crate) mod serving;
mod silence;
mod stacks;
pub(crate) mod versions;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum};
use objects::time::parse_duration;

pub(crate) use changing::{Allow, AppNames, Changing, Clearing, Routing};
pub(crate) use committing::{Committing, ForgeProgram};
pub(crate) use fleet::Following;
pub(crate) use history::{History, Reporting};
pub(crate) use reading::{Input, Judging};
pub(crate) use repository::{Check, Sources, Tree};
pub(crate) use silence::{Silence, Silencing};
pub(crate) use stacks::{Down, Until, Up};

const EXIT_STATUS: &str = "Exit status: 0 no errors found, 1 errors found (with --strict, warnings too), 2 could not \
                           run.\nSet REFLOAT_LOG=debug to see each request and program run on stderr.\nTry it \
                           without a cluster: refloat diagnose --demo";
const CHANGE_STATUS: &str = "The plan is shown first, and runs only after you confirm it.\nExit status: 0 done (or a \
                             dry run), 1 goal not reached, 2 could not run.";
const CLUSTER: &str = "Cluster";

/// Gets stuck OpenShift GitOps rollouts moving again.
#[derive(Debug, Parser)]
#[command(name = "refloat", version, after_help = EXIT_STATUS, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,

    /// Show only what concerns this namespace [default: all; for `owner` and `wait`, the context's namespace]
    #[arg(short, long, global = true)]
    pub(crate) namespace: Option<String>,

    /// All namespaces. This is the default, and is accepted because kubectl has it
    #[arg(short = 'A', long, global = true, hide = true, conflicts_with = "namespace")]
    all_namespaces: bool,

    /// How to print the result
    #[arg(short, long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    pub(crate) output: Format,

    /// Show the details that are normally summarized
    #[arg(short, long, global = true)]
    pub(crate) verbose: bool,

    /// The settings file to use in full; restrictions in the repository's refloat.yaml files still apply
    #[arg(long, global = true, env = "REFLOAT_CONFIG", value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,

    /// A pack that describes an operator, or a folder of packs; may be repeated
    #[arg(long = "pack", global = true, value_name = "FILE")]
    pub(crate) packs: Vec<PathBuf>,

    /// The kubeconfig [default: KUBECONFIG, else ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE", help_heading = CLUSTER)]
    pub(crate) kubeconfig: Option<PathBuf>,

    /// The kubeconfig context; may be repeated for `diagnose`
    #[arg(long, global = true, value_name = "NAME", help_heading = CLUSTER)]
    pub(crate) context: Vec<String>,

    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER", help_heading = CLUSTER)]
    pub(crate) as_user: Option<String>,

    /// A group to impersonate; may be repeated
    #[arg(long = "as-group", global = true, value_name = "GROUP", requires = "as_user", help_heading = CLUSTER)]
    pub(crate) as_groups: Vec<String>,

    /// The time limit for one request [default: 30s]
    #[arg(long, global = true, env = "REFLOAT_REQUEST_TIMEOUT", value_name = "DURATION", value_parser = parse_duration, help_heading = CLUSTER)]
    pub(crate) request_timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Yaml,
    /// Only for `diagnose`: a self-contained web page
    Html,
    /// For `diagnose` a ticket, and for `check` a comment on a pull request
    #[value(alias = "md")]
    Markdown,
    /// Only for `check`
    Sarif,
    /// Only for `check`
    Github,
    /// Only for `check`: a code quality report
    Gitlab,
    /// Only for `check`
    Junit,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Find the root cause of whatever is stuck
    #[command(after_help = EXIT_STATUS)]
    Diagnose {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        judging: Judging,
        #[command(flatten)]
        sources: Sources,
        /// Report only what would stall or break an update of the cluster to this version, such as 4.18.3
        #[arg(long, value_name = "VERSION", conflicts_with_all = ["apps", "baseline", "fleet", "spokes"])]
        upgrade_to: Option<api::readiness::Release>,
        #[command(flatten)]
        reporting: Reporting,
        /// Keep running, and print the report again whenever it changes
        #[arg(short, long, conflicts_with_all = ["from", "demo", "repo", "fleet", "spokes"])]
        watch: bool,
    },
    /// Repair what is stuck, through the system that owns it
    #[command(after_help = CHANGE_STATUS)]
    Fix {
        /// Repair only the causes with these ids, which `diagnose` prints [default: all that block a rollout]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// The highest risk to accept
        #[arg(long, value_enum, default_value_t, value_name = "RISK")]
        allow: Allow,
        #[command(flatten)]
        sources: Sources,
        #[command(flatten)]
        judging: Judging,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        changing: Changing,
        #[command(flatten)]
        committing: Committing,
    },
    /// Check a repository for faults that would stall its rollout; needs no cluster
    #[command(after_help = EXIT_STATUS)]
    Check(Check),
    /// Deploy all of a repository's apps, from a bare cluster until every app is ready
    #[command(after_help = CHANGE_STATUS)]
    Up(Up),
    /// Remove an app, a namespace, an operator or a whole app tree, in an order that cannot deadlock
    #[command(after_help = CHANGE_STATUS)]
    Down(Down),
    /// Wait until objects are really ready, or gone
    #[command(after_help = "Exit status: 0 reached, 1 timed out or failed for good, 2 could not run or lacks a right.")]
    Wait {
        /// An object, such as nicclusterpolicy/nic-cluster-policy or sub/nfd; it need not exist yet
        #[arg(value_name = "KIND/NAME", required = true)]
        objects: Vec<String>,
        /// The state to wait for
        #[arg(long = "for", value_enum, default_value_t, value_name = "STATE")]
        until: Until,
        /// How long to wait; 0 means the maximum, one day [default: 15m]
        #[arg(long, env = "REFLOAT_TIMEOUT", value_name = "DURATION", value_parser = parse_duration)]
        timeout: Option<Duration>,
        #[command(flatten)]
        following: Following,
    },
    /// Pin a catalog's image to its digest in the working tree, or check whether its tag has moved
    Pin(versions::Pin),
    /// Upgrade an operator: pin its catalog, push, approve the install, and wait until it is ready
    #[command(after_help = CHANGE_STATUS)]
    Upgrade(versions::Upgrade),
    /// Undo an operator's last upgrade: revert its commit, and reinstall the old version
    #[command(after_help = CHANGE_STATUS)]
    Rollback(versions::Rollback),
    /// Add a cluster's overlay to the working tree
    #[command(subcommand)]
    Overlay(versions::Overlay),
    /// Sync apps in dependency order, and wait until they are really ready
    #[command(after_help = CHANGE_STATUS)]
    Sync {
        #[command(flatten)]
        apps: AppNames,
        /// Sync even an app that is in sync, and stream the logs of its hooks; upgrade a HelmRelease that is unchanged
        #[arg(long)]
        rerun: bool,
        /// Also delete what Git no longer declares; for Flux, which does so anyway, retain the data at risk first
        #[arg(long)]
        prune: bool,
        /// Erase the data of pruned claims; with --allow destructive, also that of snapshots, buckets and cloud
        /// resources
        #[arg(long, requires = "prune")]
        volumes: bool,
        /// With `destructive`, pruning may also delete objects that the app does not own, or lose data on another
        /// cluster
        #[arg(long, value_enum, default_value_t, value_name = "RISK")]
        allow: Allow,
        #[command(flatten)]
        changing: Changing,
    },
    /// Turn auto-sync off or suspend, and keep parent apps and ApplicationSets from undoing that
    #[command(after_help = CHANGE_STATUS)]
    Pause {
        #[command(flatten)]
        apps: AppNames,
        #[command(flatten)]
        changing: Changing,
    },
    /// Restore what `pause` changed
    #[command(after_help = CHANGE_STATUS)]
    Resume {
        #[command(flatten)]
        apps: AppNames,
        /// Also end the pauses that other people or runs have put on these apps
        #[arg(long)]
        force: bool,
        /// If auto-sync then prunes claims, let it erase their data, as `sync --prune --volumes` does
        #[arg(long)]
        volumes: bool,
        /// With `destructive`, auto-sync may then prune whatever `sync --prune --allow destructive` would
        #[arg(long, value_enum, default_value_t, value_name = "RISK")]
        allow: Allow,
        #[command(flatten)]
        changing: Changing,
    },
    /// Show nodes, pools, the platform, operators and apps on one screen
    Status {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        judging: Judging,
    },
    /// Show who owns an object, and how to change it
    Owner {
        /// The object, such as pod/web-0 or sub/nfd
        #[arg(value_name = "KIND/NAME", required = true, num_args = 1..=2)]
        object: Vec<String>,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        following: Following,
        /// The cluster to look on, if several of the fleet have the object: a spoke's name, or `hub`
        #[arg(long, value_name = "CLUSTER", help_heading = "Fleet")]
        on: Option<String>,
    },
    /// Show what has changed: syncs, rollouts, updates, reboots and hand edits
    History(History),
    /// Accept a known fault for a while, so that it fails no command, opens no incident and is not repaired unasked
    Silence(Silence),
    /// Save the cluster's state as a redacted dump, which gives the same diagnosis
    Snapshot {
        /// Where to write it; a name ending in .gz is compressed, and - is standard output
        file: PathBuf,
        /// Replace host names, addresses and domains, each with the same stand-in throughout
        #[arg(long)]
        anonymize: bool,
        #[command(flatten)]
        input: Input,
    },
    /// Find anomalies in a metric by comparing it with its own history
    Anomalies {
        #[command(flatten)]
        measuring: measuring::Measuring,
        /// Exit with 1 if there is an anomaly
        #[arg(long)]
        strict: bool,
    },
    /// Forecast when disks, volumes and memory run out, or when any metric reaches a limit
    Forecast {
        #[command(flatten)]
        measuring: measuring::Measuring,
        /// The limit to forecast [default: 1, which means full for disks, volumes and memory]
        #[arg(long, value_name = "NUMBER")]
        limit: Option<f64>,
    },
    /// Serve an AI assistant over MCP, on standard input and output; repairs need --allow
    Mcp(serving::Serving),
    /// Run the service: live diagnosis, incidents and guarded repairs, through a web page, an HTTP API and MCP
    Serve(serving::Serve),
    /// List the service's incidents, or show one
    Incidents(serving::Incidents),
    /// Delete what failed installs left in AWS, or check whether the next install fits the quotas
    #[command(disable_help_flag = true)]
    Sweep {
        /// The arguments for the program refloat-sweep; `refloat sweep --help` lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// List the packs that describe operators, or test your own
    #[command(subcommand)]
    Pack(Pack),
    /// Explain a rule, or list the rules
    Explain {
        /// The rule's id, as in error[hook-forbidden]
        rule: Option<String>,
    },
    /// Print the completion script for a shell
    Completion {
        /// The shell; in bash, `eval "$(refloat completion bash)"` loads it
        shell: clap_complete::Shell,
    },
    /// Print the reference of all commands as Markdown, or write it as manual pages
    #[command(hide = true)]
    Manual {
        /// The folder for the manual pages
        folder: Option<PathBuf>,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum Pack {
    /// List the packs that are in force
    List,
    /// Check packs for mistakes, and run their cases
    #[command(after_help = "Exit status: 0 all cases passed, 1 a case failed, 2 a pack has a mistake.")]
    Test {
        /// A pack, or a folder of packs
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
    },
    /// Print the JSON schema of a pack
    Schema,
}
