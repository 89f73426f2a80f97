//! From a kubeconfig to a client, by kubectl's rules.

use std::path::PathBuf;
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use model::text::did_you_mean;

use super::api::Api;
use crate::{Error, root_cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Which cluster, and as whom.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
    /// For one request, from sending it to the end of its answer.
    pub request_timeout: Duration,
    pub layers: model::Layers,
}

/// The client, and the context's namespace and name.
pub(super) async fn connect(target: &Target) -> Result<(Api, String, Option<String>), Error> {
    let (mut config, context) = config(target).await?;
    config.connect_timeout = Some(CONNECT_TIMEOUT.min(target.request_timeout));
    config.read_timeout = None;
    // Its retries of 503 would wait for minutes on a dead APIService.
    config.default_retry = false;
    if let Some(user) = &target.as_user {
        config.auth_info.impersonate = Some(user.clone());
        config.auth_info.impersonate_groups = Some(target.as_groups.clone()).filter(|groups| !groups.is_empty());
    }
    let server = model::reduce::scrub(config.cluster_url.to_string().trim_end_matches('/')).into_owned();
    let namespace = config.default_namespace.clone();
    let proxy = config.proxy_url.as_ref().map(|url| model::reduce::scrub(&url.to_string()).into_owned());
    let plugin = config.auth_info.exec.as_ref().and_then(|exec| exec.command.clone());
    let client = Client::try_from(config).map_err(|error| match (&error, plugin) {
        // The library's own text quotes the plugin's environment and output.
        (kube::Error::Auth(_), Some(plugin)) => {
            Error::Kubeconfig(format!("its credential plugin {plugin} failed or is not installed"))
        }
        _ => Error::Kubeconfig(root_cause(&error)),
    })?;
    Ok((Api::new(client, server, proxy, target.request_timeout), namespace, context))
}

async fn config(target: &Target) -> Result<(Config, Option<String>), Error> {
    let Some(kubeconfig) = kubeconfig(target)? else {
        return Config::incluster()
            .ok()
            .filter(|_| target.context.is_none())
            .map(|config| (config, None))
            .ok_or(Error::NoCluster);
    };
    let names = || kubeconfig.contexts.iter().map(|context| context.name.as_str());
    match target.context.as_deref().or(kubeconfig.current_context.as_deref()).filter(|name| !name.is_empty()) {
        None if kubeconfig.contexts.is_empty() => return Err(Error::NoCluster),
        None => return Err(Error::Kubeconfig("it has no current context; choose one with --context".into())),
        Some(name) if !names().any(|known| known == name) => {
            return Err(Error::Kubeconfig(format!("it has no context {name}{}", did_you_mean(name, names()))));
        }
        Some(_) => {}
    }
    let context = target.context.clone().or(kubeconfig.current_context.clone());
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
    let explain = |error| match error {
        kube::config::KubeconfigError::LoadClusterOfContext(name) => {
            format!("its context names the cluster {name}, which it lacks")
        }
        error => error.to_string(),
    };
    Ok((config.map_err(|error| Error::Kubeconfig(explain(error)))?, options.context))
}

/// `--kubeconfig`, else the files of `KUBECONFIG` that exist, else `~/.kube/config`.
fn kubeconfig(target: &Target) -> Result<Option<Kubeconfig>, Error> {
    let paths: Vec<PathBuf> = match (&target.kubeconfig, std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()))
    {
        (Some(path), _) => vec![path.clone()],
        (None, Some(list)) => {
            let existing: Vec<_> = std::env::split_paths(&list).filter(|path| path.exists()).collect();
            if existing.is_empty() {
                return Err(Error::Kubeconfig(format!("KUBECONFIG names {}, which does not exist", list.display())));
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
        let unusable = |error: KubeconfigError| {
            let why = match &error {
                // The parser's message quotes the lines around the fault, and they may hold a token.
                KubeconfigError::Parse(error) => {
                    format!(
                        "not a valid kubeconfig{}",
                        error.location().map(|place| format!(" at line {}", place.line())).unwrap_or_default()
                    )
                }
                error => root_cause(error),
            };
            Error::Kubeconfig(format!("{}: {why}", path.display()))
        };
        let next = Kubeconfig::read_from(&path).map_err(unusable)?;
        merged = Some(match merged {
            Some(earlier) => earlier.merge(next).map_err(unusable)?,
            None => next,
        });
    }
    Ok(merged)
}
