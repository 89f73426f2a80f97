//! The arguments with which `fix` repairs in Git.

use std::convert::Infallible;

use clap::{Args, ValueEnum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum ForgeProgram {
    Gh,
    Glab,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Repairing in Git")]
pub(crate) struct Committing {
    /// Commit the repair on this new branch of --repo, and change neither the cluster nor the working tree
    #[arg(long, value_name = "NAME", requires = "repo")]
    pub(crate) branch: Option<String>,

    /// Push the branch
    #[arg(long, requires = "branch")]
    pub(crate) push: bool,

    /// Push the branch, and open a pull request with gh or glab [default: the one for the remote's host]
    #[arg(long, value_enum, value_name = "PROGRAM", num_args = 0..=1, require_equals = true, requires = "branch")]
    pub(crate) pull_request: Option<Option<ForgeProgram>>,

    /// The value for a field that has no one right value, such as a memory limit; may be repeated
    #[arg(long = "value", value_name = "[ID=]VALUE", value_parser = parse_value, requires = "branch")]
    pub(crate) values: Vec<(Option<String>, String)>,

    /// Take back what changed in the failing object, even if the fault cannot be tied to one change [default commit:
    /// the one that was synced before]
    #[arg(long, value_name = "COMMIT", num_args = 0..=1, require_equals = true)]
    #[arg(requires = "branch", conflicts_with = "values")]
    pub(crate) set_back: Option<Option<String>>,

    /// Allow an edit of a base or a chart that changes other apps in the same way
    #[arg(long, requires = "branch")]
    pub(crate) shared: bool,
}

/// A value may hold `=` itself, so only what has the form of a cause's id is taken for one.
fn parse_value(text: &str) -> Result<(Option<String>, String), Infallible> {
    let is_id = |id: &str| id.len() == 10 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let pair = text.split_once('=').filter(|(id, _)| is_id(id));
    Ok(pair.map_or((None, text.into()), |(id, value)| (Some(id.into()), value.into())))
}
