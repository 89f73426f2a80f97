//! The arguments that have a command follow a hub's apps to other clusters.

use clap::Args;

const FLEET: &str = "Fleet";

#[derive(Debug, Args)]
pub(crate) struct Following {
    /// Follow each Application to the cluster that it deploys to, by the kubeconfig context that reaches it
    #[arg(long, help_heading = FLEET)]
    pub(crate) fleet: bool,

    /// Follow the destination NAME, a cluster's name or URL, to this context or dump; may be repeated
    #[arg(long = "spoke", value_name = "NAME=CONTEXT_OR_DUMP", value_parser = parse_pair, help_heading = FLEET)]
    pub(crate) spokes: Vec<(String, String)>,
}

#[derive(Debug, thiserror::Error)]
#[error("write the destination's name or URL, then =, then where to read it")]
pub(crate) struct NotAPair;

pub(crate) fn parse_pair(text: &str) -> Result<(String, String), NotAPair> {
    let (name, place) =
        text.split_once('=').filter(|(name, place)| !name.is_empty() && !place.is_empty()).ok_or(NotAPair)?;
    Ok((name.into(), place.into()))
}
