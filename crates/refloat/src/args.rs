//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use model::time::parse_duration;

const EXIT_STATUS: &str = "Exit status: 0 fine, 1 errors found (with --strict, warnings too), 2 could not run.\n\
                           Try it with no cluster: refloat diagnose --demo";
const CLUSTER: &str = "Cluster";

/// Gets stuck OpenShift GitOps rollouts moving again.
#[derive(Debug, Parser)]
#[command(name = "refloat", version, after_help = EXIT_STATUS, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,

    /// Only what concerns this namespace [default: all; for `owner`, the context's]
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
        /// Keep running, and print the report again whenever it changes
        #[arg(short, long, conflicts_with_all = ["from", "demo"])]
        watch: bool,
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
