//! Makes a client from a kubeconfig, by the same rules as kubectl.

use std::path::PathBuf;
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError as LibraryError};
use kube::{Client, Config};
use objects::text::did_you_mean;

use super::client::Api;
use crate::{Error, root_cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Which cluster to connect to, and as which user.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
    /// The time allowed for one request, from sending it to the end of its answer.
    pub request_timeout: Duration,
    pub layers: api::Layers,
}

/// Why the kubeconfig cannot be used. Where the library's error could quote a credential, it is not kept.
#[derive(Debug, thiserror::Error)]
pub enum KubeconfigError {
    #[error("KUBECONFIG names {}, which does not exist", .0.display())]
    NoFile(std::ffi::OsString),
    #[error("{}: {}", .path.display(), root_cause(.source.as_ref()))]
    Unreadable { path: PathBuf, source: Box<LibraryError> },
    #[error("{}: not a valid kubeconfig{}", .path.display(), .line.map(|line| format!(" at line {line}")).unwrap_or_default())]
    Malformed { path: PathBuf, line: Option<u64> },
    #[error("it has no current context; choose one with --context")]
    NoCurrentContext,
    #[error("it has no context {name}{hint}")]
    UnknownContext { name: String, hint: String },
    #[error("its context names the cluster {name}, which it lacks")]
    UnknownCluster { name: String },
    #[error(transparent)]
    Context(Box<LibraryError>),
    #[error("its credential plugin {command} failed or is not installed")]
    CredentialPlugin { command: String },
    #[error("{}", root_cause(.0.as_ref()))]
    Client(#[source] Box<kube::Error>),
}

/// A context of the kubeconfig, without its credentials.
#[derive(Clone, Debug)]
pub struct KnownContext {
    pub name: String,
    /// The kubeconfig's name for its cluster.
    pub cluster: String,
    pub server: String,
    pub is_current: bool,
}

/// The contexts of the target's kubeconfig, in its order. None is connected to.
pub fn known_contexts(target: &Target) -> Result<Vec<KnownContext>, Error> {
    let Some(kubeconfig) = kubeconfig(target)? else { return Ok(Vec::new()) };
    let known = kubeconfig.contexts.iter().filter_map(|context| {
        let cluster = context.context.as_ref()?.cluster.clone();
        let server = kubeconfig.clusters.iter().find(|one| one.name == cluster)?.cluster.as_ref()?.server.clone()?;
        let is_current = kubeconfig.current_context.as_ref() == Some(&context.name);
        Some(KnownContext { name: context.name.clone(), cluster, server, is_current })
    });
    Ok(known.collect())
}

/// Returns the client, the context's namespace, and the context's name.
pub(super) async fn connect(target: &Target) -> Result<(Api, String, Option<String>), Error> {
    let (mut config, context) = config(target).await?;
    config.connect_timeout = Some(CONNECT_TIMEOUT.min(target.request_timeout));
    config.read_timeout = None;
    // The library's own retries of a 503 would wait for minutes on a dead APIService.
    config.default_retry = false;
    if let Some(user) = &target.as_user {
        config.auth_info.impersonate = Some(user.clone());
        config.auth_info.impersonate_groups = Some(target.as_groups.clone()).filter(|groups| !groups.is_empty());
    }
    let server = objects::mask::scrub(config.cluster_url.to_string().trim_end_matches('/')).into_owned();
    let namespace = config.default_namespace.clone();
    let proxy = config.proxy_url.as_ref().map(|url| objects::mask::scrub(&url.to_string()).into_owned());
    let plugin = config.auth_info.exec.as_ref().and_then(|exec| exec.command.clone());
    if let Some(command) = &plugin {
        tracing::debug!(command, "the kubeconfig gets its credentials from a program");
    }
    let client = Client::try_from(config).map_err(|error| match (&error, plugin) {
        // The library's own text quotes the plugin's environment and output.
        (kube::Error::Auth(_), Some(command)) => KubeconfigError::CredentialPlugin { command },
        _ => KubeconfigError::Client(error.into()),
    })?;
    Ok((Api::new(client, server, proxy, target.request_timeout), namespace, context))
}

async fn config(target: &Target) -> Result<(Config, Option<String>), Error> {
    let Some(kubeconfig) = kubeconfig(target)? else {
        return match Config::incluster() {
            Ok(config) if target.context.is_none() => Ok((config, None)),
            _ => Err(Error::NoCluster),
        };
    };
    let names = || kubeconfig.contexts.iter().map(|context| context.name.as_str());
    match target.context.as_deref().or(kubeconfig.current_context.as_deref()).filter(|name| !name.is_empty()) {
        None if kubeconfig.contexts.is_empty() => return Err(Error::NoCluster),
        None => return Err(KubeconfigError::NoCurrentContext.into()),
        Some(name) if !names().any(|known| known == name) => {
            return Err(KubeconfigError::UnknownContext { name: name.into(), hint: did_you_mean(name, names()) }.into());
        }
        Some(_) => {}
    }
    let context = target.context.clone().or(kubeconfig.current_context.clone());
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
    let config = config.map_err(|error| match error {
        LibraryError::LoadClusterOfContext(name) => KubeconfigError::UnknownCluster { name },
        error => KubeconfigError::Context(error.into()),
    })?;
    Ok((config, options.context))
}

/// Reads the file of `--kubeconfig`, else the files in `KUBECONFIG` that exist, else `~/.kube/config`.
fn kubeconfig(target: &Target) -> Result<Option<Kubeconfig>, Error> {
    let paths: Vec<PathBuf> = match (&target.kubeconfig, std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()))
    {
        (Some(path), _) => vec![path.clone()],
        (None, Some(list)) => {
            let existing: Vec<_> = std::env::split_paths(&list).filter(|path| path.exists()).collect();
            if existing.is_empty() {
                return Err(KubeconfigError::NoFile(list).into());
            }
            existing
        }
        (None, None) => std::env::home_dir()
            .map(|home| home.join(".kube/config"))
            .filter(|path| path.exists())
            .into_iter()
            .collect(),
    };
    let mut merged: Option<Kubeconfig> = None;
    for path in paths {
        let unusable = |error| match error {
            // The parser's message quotes the lines around the fault, and they may hold a token.
            LibraryError::Parse(error) => {
                KubeconfigError::Malformed { path: path.clone(), line: error.location().map(|place| place.line()) }
            }
            error => KubeconfigError::Unreadable { path: path.clone(), source: error.into() },
        };
        let next = Kubeconfig::read_from(&path).map_err(unusable)?;
        merged = Some(match merged {
            Some(earlier) => earlier.merge(next).map_err(unusable)?,
            None => next,
        });
    }
    Ok(merged)
}
