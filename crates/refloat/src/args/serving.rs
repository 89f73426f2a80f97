//! The arguments of `mcp`, `serve` and `incidents`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use objects::time::parse_duration;

use super::{Allow, Input, Routing, measuring};

const LISTENING: &str = "Listening";

#[derive(Debug, Args)]
pub(crate) struct Serving {
    #[command(flatten)]
    pub(crate) input: Input,

    /// Run approved plans up to this risk [default: only recommend]
    #[arg(long, value_enum, value_name = "RISK", conflicts_with_all = ["from", "demo"])]
    pub(crate) allow: Option<Allow>,

    /// How long something that may still be starting is reported only as info [default: 5m]
    #[arg(long, env = "REFLOAT_GRACE", value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) grace: Option<Duration>,

    #[command(flatten)]
    pub(crate) following: super::fleet::Following,

    /// Watch the destination NAME through the current context of this kubeconfig; may be repeated
    #[arg(long = "spoke-kubeconfig", value_name = "NAME=FILE", value_parser = super::fleet::parse_pair, help_heading = "Fleet")]
    pub(crate) spoke_kubeconfigs: Vec<(String, String)>,

    #[command(flatten)]
    pub(crate) routing: Routing,

    #[command(flatten)]
    pub(crate) metrics: measuring::Server,
}

#[derive(Debug, Args)]
#[command(after_help = "Incidents are announced to the URLs in REFLOAT_SLACK_WEBHOOK and REFLOAT_WEBHOOK.\n\
                        REFLOAT_LOG sets the log's level, and REFLOAT_LOG_FORMAT=json makes it JSON.\n\
                        Try it without a cluster: refloat serve --demo")]
pub(crate) struct Serve {
    #[command(flatten)]
    pub(crate) serving: Serving,

    /// The address and port to listen on; port 0 picks a free one
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "ADDRESS", help_heading = LISTENING)]
    pub(crate) listen: SocketAddr,

    /// A host name to accept in requests, besides localhost and IP addresses; may be repeated
    #[arg(long = "host", value_name = "NAME", help_heading = LISTENING)]
    pub(crate) hosts: Vec<String>,

    /// The TLS certificate, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = LISTENING)]
    pub(crate) tls_cert: Option<PathBuf>,

    /// The certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = LISTENING)]
    pub(crate) tls_key: Option<PathBuf>,

    /// Accept tokens without TLS on a non-loopback address; use it only if a mesh or a proxy encrypts the connection
    #[arg(long, conflicts_with = "tls_cert", help_heading = LISTENING)]
    pub(crate) plain_http: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Incidents {
    /// An incident to show in full
    pub(crate) name: Option<String>,

    /// Also list resolved incidents
    #[arg(long)]
    pub(crate) all: bool,

    /// The service's namespace; -n sets it too [default: refloat]
    #[arg(long, env = "REFLOAT_STATE_NAMESPACE", value_name = "NAMESPACE")]
    pub(crate) state_namespace: Option<String>,
}
