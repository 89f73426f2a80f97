//! The command line.

pub(crate) mod measuring;
pub(crate) mod serving;
pub(crate) mod versions;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use model::time::parse_duration;

const EXIT_STATUS: &str = "Exit status: 0 fine, 1 errors found (with --strict, warnings too), 2 could not run.\n\
                           Try it with no cluster: refloat diagnose --demo";
const CHANGE_STATUS: &str = "The plan is shown first, and runs once it is confirmed.\n\
                             Exit status: 0 done (or a dry run), 1 goal not reached, 2 could not run.";
const CLUSTER: &str = "Cluster";
const CHANGING: &str = "Changing things";

/// Gets stuck OpenShift GitOps rollouts moving again.
#[derive(Debug, Parser)]
#[command(name = "refloat", version, after_help = EXIT_STATUS, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,

    /// Only what concerns this namespace [default: all; for `owner` and `wait`, the context's]
    #[arg(short, long, global = true)]
    pub(crate) namespace: Option<String>,

    /// All namespaces, which is the default; accepted out of habit
    #[arg(short = 'A', long, global = true, hide = true, conflicts_with = "namespace")]
    all_namespaces: bool,

    /// How to print the result
    #[arg(short, long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    pub(crate) output: Format,

    /// Show in full what is otherwise summed up
    #[arg(short, long, global = true)]
    pub(crate) verbose: bool,

    /// The settings file [default: ./refloat.yaml, if there is one]
    #[arg(long, global = true, env = "REFLOAT_CONFIG", value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,

    /// The kubeconfig [default: KUBECONFIG, else ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE", help_heading = CLUSTER)]
    pub(crate) kubeconfig: Option<PathBuf>,

    /// The kubeconfig context; `diagnose` takes several
    #[arg(long, global = true, value_name = "NAME", help_heading = CLUSTER)]
    pub(crate) context: Vec<String>,

    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER", help_heading = CLUSTER)]
    pub(crate) as_user: Option<String>,

    /// A group to impersonate; may be repeated
    #[arg(long = "as-group", global = true, value_name = "GROUP", requires = "as_user", help_heading = CLUSTER)]
    pub(crate) as_groups: Vec<String>,

    /// The time allowed for one request [default: 30s]
    #[arg(long, global = true, env = "REFLOAT_REQUEST_TIMEOUT", value_name = "DURATION", value_parser = parse_duration, help_heading = CLUSTER)]
    pub(crate) request_timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Yaml,
    /// Only for `diagnose`: one page that needs nothing else
    Html,
    /// Only for `check`
    Sarif,
    /// Only for `check`
    Github,
    /// Only for `check`
    Junit,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Name the root cause of whatever is stuck
    #[command(after_help = EXIT_STATUS)]
    Diagnose {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        judging: Judging,
        #[command(flatten)]
        sources: Sources,
        /// Keep running, and print the report again whenever it changes
        #[arg(short, long, conflicts_with_all = ["from", "demo", "repo"])]
        watch: bool,
    },
    /// Repair what is stuck, through whichever system owns it
    #[command(after_help = CHANGE_STATUS)]
    Fix {
        /// Only the causes with these ids, as `diagnose` prints them [default: all that hold up a rollout]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// The highest risk to take
        #[arg(long, value_enum, default_value_t, value_name = "RISK")]
        allow: Allow,
        #[command(flatten)]
        sources: Sources,
        #[command(flatten)]
        judging: Judging,
        #[command(flatten)]
        changing: Changing,
    },
    /// Find in a repository what would stall its rollout; needs no cluster
    #[command(after_help = EXIT_STATUS)]
    Check(Check),
    /// Bring a repository's whole tree up, from a bare cluster to every app ready
    #[command(after_help = CHANGE_STATUS)]
    Up(Up),
    /// Remove an app, a namespace, an operator or a whole tree, in an order that cannot deadlock
    #[command(after_help = CHANGE_STATUS)]
    Down(Down),
    /// Wait until objects are really ready, or gone
    #[command(
        after_help = "Exit status: 0 reached, 1 timed out or failed for good, 2 could not run (a missing right, too)."
    )]
    Wait {
        /// An object, such as nicclusterpolicy/nic-cluster-policy or sub/nfd; it need not exist yet
        #[arg(value_name = "KIND/NAME", required = true)]
        objects: Vec<String>,
        /// The state to wait for
        #[arg(long = "for", value_enum, default_value_t, value_name = "STATE")]
        until: Until,
        /// How long to wait; 0 means a day [default: 15m]
        #[arg(long, env = "REFLOAT_TIMEOUT", value_name = "DURATION", value_parser = parse_duration)]
        timeout: Option<Duration>,
    },
    /// Pin a catalog's image to its digest in the working tree, or say whether its tag has moved
    Pin(versions::Pin),
    /// Upgrade an operator: pin, push, approve, wait until all is ready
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
        /// Sync even an app that is in sync, and stream the logs of its hooks
        #[arg(long)]
        rerun: bool,
        /// Also delete what Git no longer declares
        #[arg(long)]
        prune: bool,
        #[command(flatten)]
        changing: Changing,
    },
    /// Turn auto-sync off, so that no parent or ApplicationSet turns it on again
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
        /// Also end the pauses that others hold on these apps
        #[arg(long)]
        force: bool,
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
    },
    /// Save a redacted dump that gives the same diagnosis
    Snapshot {
        /// Where to write it; a name ending in .gz is compressed, and - is standard output
        file: PathBuf,
        #[command(flatten)]
        input: Input,
    },
    /// Find what is unusual in a metric, by its own past
    Anomalies {
        #[command(flatten)]
        measuring: measuring::Measuring,
        /// Exit with 1 if there is an anomaly
        #[arg(long)]
        strict: bool,
    },
    /// Say when disks, volumes and memory limits run out, or when any metric reaches a limit
    Forecast {
        #[command(flatten)]
        measuring: measuring::Measuring,
        /// The value at which it runs out [default: 1, which for disks, volumes and memory is full]
        #[arg(long, value_name = "NUMBER")]
        limit: Option<f64>,
    },
    /// Serve an assistant over MCP, on standard input and output; read-only without --allow
    Mcp(serving::Serving),
    /// Run the service: a live diagnosis, incidents and guarded repairs, as a page, an HTTP API and MCP
    Serve(serving::Serve),
    /// List the service's incidents, or show one
    Incidents(serving::Incidents),
    /// Print a rule's page, or list the rules
    Explain {
        /// The rule's id, as in error[hook-forbidden]
        rule: Option<String>,
    },
}

#[derive(Debug, Args)]
pub(crate) struct Input {
    /// Read a dump instead of a cluster: a must-gather, a snapshot, or `get -o yaml|json` output, as a file, a
    /// folder, an archive, or - for standard input; may be repeated
    #[arg(long, value_name = "PATH", num_args = 1, conflicts_with = "demo")]
    pub(crate) from: Vec<PathBuf>,

    /// Read the built-in dump of a stalled GPU rollout
    #[arg(long)]
    pub(crate) demo: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Judging {
    /// Only what concerns this Application and its children, as NAME or NAMESPACE/NAME; may be repeated
    #[arg(long = "app", value_name = "APP")]
    pub(crate) apps: Vec<String>,

    /// How long something that may still be on its way counts as info [default: 5m]
    #[arg(long, env = "REFLOAT_GRACE", value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) grace: Option<Duration>,

    /// Exit with 1 for warnings too
    #[arg(long)]
    pub(crate) strict: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Allow {
    /// Refresh, sync an automatic app, release a finished hook, approve a first install
    #[default]
    Safe,
    /// Also restart, reinstall, uncordon, or end a running hook
    Disruptive,
    /// Also lose data, or skip a clean-up or a control
    Destructive,
}

#[derive(Debug, Args)]
#[group(required = true, multiple = false)]
pub(crate) struct AppNames {
    /// An Application, as NAME or NAMESPACE/NAME
    #[arg(value_name = "APP")]
    pub(crate) names: Vec<String>,

    /// All Applications, or with -n all that are in that namespace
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

    /// Return once the requests are made, where their order allows
    #[arg(long)]
    pub(crate) no_wait: bool,

    /// The time allowed for the whole run; 0 means a day [default: 15m; 2h for `up`, `down`, `upgrade` and `rollback`]
    #[arg(long, env = "REFLOAT_TIMEOUT", value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) timeout: Option<Duration>,

    #[command(flatten)]
    pub(crate) routing: Routing,
}

/// The ways by which a change goes.
#[derive(Debug, Args)]
pub(crate) struct Routing {
    /// Where journals, Leases and Incidents are kept; all who work on one cluster must use the same [default: refloat]
    #[arg(long, env = "REFLOAT_STATE_NAMESPACE", value_name = "NAMESPACE")]
    pub(crate) state_namespace: Option<String>,

    /// Change Applications through this Argo CD server and its RBAC, with the token in ARGOCD_AUTH_TOKEN
    #[arg(long, env = "REFLOAT_ARGOCD_SERVER", value_name = "URL", hide_env_values = true)]
    pub(crate) argocd_server: Option<String>,

    /// The certificates to trust for that server [default: the system's]
    #[arg(long, env = "REFLOAT_ARGOCD_CA", value_name = "FILE")]
    pub(crate) argocd_ca: Option<PathBuf>,
}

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

    /// The file or folder that installs OpenShift GitOps [default: what the repository has for that]
    #[arg(long, value_name = "PATH")]
    pub(crate) prerequisites: Option<PathBuf>,

    /// An app to leave out, with all below it; may be repeated
    #[arg(long, value_name = "APP")]
    pub(crate) skip: Vec<String>,

    /// First remove what an earlier attempt left
    #[arg(long, conflicts_with = "skip")]
    pub(crate) clean: bool,

    /// Go on although `check` finds errors
    #[arg(long)]
    pub(crate) no_check: bool,

    /// Go on although the remote differs from the checkout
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
    /// app/NAME, namespace/NAME or operator/PACKAGE
    #[arg(value_name = "TARGET", required_unless_present = "all")]
    pub(crate) target: Option<String>,

    /// One root app's whole tree, and what `up` installed for it; of several roots, TARGET names one
    #[arg(long)]
    pub(crate) all: bool,

    /// Only what Git has dropped from the app, which goes on running
    #[arg(long, conflicts_with = "all")]
    pub(crate) pruned: bool,

    /// Also delete CRDs
    #[arg(long)]
    pub(crate) crds: bool,

    /// Also delete claims, and the data of their volumes
    #[arg(long)]
    pub(crate) volumes: bool,

    #[command(flatten)]
    pub(crate) clearing: Clearing,

    #[command(flatten)]
    pub(crate) changing: Changing,
}

/// How a long command treats what gets in its way.
#[derive(Debug, Args)]
pub(crate) struct Clearing {
    /// The highest risk to take beyond what the command is for
    #[arg(long, value_enum, default_value_t, value_name = "RISK")]
    pub(crate) allow: Allow,

    /// How long something that may still be on its way is not taken for a fault [default: 5m]
    #[arg(long, env = "REFLOAT_GRACE", value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) grace: Option<Duration>,
}

#[derive(Debug, Args)]
pub(crate) struct Check {
    /// The repository
    #[arg(value_name = "DIR", default_value = ".")]
    pub(crate) folder: PathBuf,

    #[command(flatten)]
    pub(crate) tree: Tree,

    /// A file or folder of CRDs to hold custom resources against; may be repeated
    #[arg(long, value_name = "PATH")]
    pub(crate) crds: Vec<PathBuf>,

    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE")]
    pub(crate) baseline: Option<PathBuf>,

    /// Write all present findings to the baseline
    #[arg(long, requires = "baseline")]
    pub(crate) update_baseline: bool,

    /// Make the mechanical repairs in the working tree
    #[arg(long)]
    pub(crate) fix: bool,

    /// With --fix, only print the diff
    #[arg(long, requires = "fix", conflicts_with = "update_baseline")]
    pub(crate) dry_run: bool,

    /// Exit with 1 for warnings too
    #[arg(long)]
    pub(crate) strict: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Sources {
    /// The checkout that the cluster is deployed from: name source lines, and for `fix` make the edits
    #[arg(long, value_name = "DIR")]
    pub(crate) repo: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) tree: Tree,
}

#[derive(Debug, Args)]
pub(crate) struct Tree {
    /// Where the app tree starts, relative to the repository; may be repeated [default: all that are found]
    #[arg(long = "root", value_name = "PATH")]
    pub(crate) roots: Vec<PathBuf>,

    /// The folder that stands for a repository's URL; may be repeated
    #[arg(long = "map", value_name = "URL=DIR", value_parser = parse_map)]
    pub(crate) maps: Vec<(String, PathBuf)>,

    /// Let kustomize and helm fetch remote bases and charts
    #[arg(long)]
    pub(crate) fetch: bool,
}

fn parse_map(text: &str) -> Result<(String, PathBuf), String> {
    let pair = text.split_once('=').filter(|(url, folder)| !url.is_empty() && !folder.is_empty());
    pair.map(|(url, folder)| (url.into(), folder.into())).ok_or("write it as URL=DIR".into())
}

impl Tree {
    pub(crate) fn repository(&self, folder: &std::path::Path) -> engine::Repository {
        engine::Repository {
            folder: folder.into(),
            roots: self.roots.clone(),
            maps: self.maps.clone(),
            fetch: self.fetch,
        }
    }
}

impl Sources {
    pub(crate) fn map(&self) -> Result<Option<engine::SourceMap>, engine::Error> {
        self.repo.as_ref().map(|folder| engine::SourceMap::of(&self.tree.repository(folder))).transpose()
    }
}
