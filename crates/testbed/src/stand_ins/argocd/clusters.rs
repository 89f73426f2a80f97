//! Finds the cluster to which an app deploys, by Argo CD's cluster Secrets.

use std::collections::HashMap;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::NAMESPACE;
use crate::rest::Rest;
use crate::stand_ins::{Api, text};

pub(crate) const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// The two sides of an app. They are the same cluster unless it deploys to another.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    /// Where the Application is.
    pub(super) hub: &'a dyn Api,
    /// Where its objects are.
    pub(super) target: &'a dyn Api,
}

/// A client for each server and the settings with which it is reached.
#[derive(Clone, Default)]
pub(super) struct Clusters(HashMap<(String, String), Rest>);

fn decoded(secret: &Value, key: &str) -> String {
    String::from_utf8_lossy(&BASE64_STANDARD.decode(text(&secret["data"][key])).unwrap_or_default()).into()
}

impl Clusters {
    /// The client for an app's destination, or `None` if that is Argo CD's own cluster.
    pub(super) fn of(&mut self, hub: &dyn Api, app: &Value) -> Result<Option<Rest>> {
        let destination = &app["spec"]["destination"];
        let key = if destination["name"].is_null() { "server" } else { "name" };
        let wanted = text(&destination[key]);
        if matches!(wanted, "" | "in-cluster" | "https://kubernetes.default.svc") {
            return Ok(None);
        }
        let is_it =
            |secret: &Value| secret["metadata"]["labels"][SECRET_TYPE] == "cluster" && decoded(secret, key) == wanted;
        let secret = hub.list("v1", "Secret", NAMESPACE)?.into_iter().find(is_it);
        let secret = secret.with_context(|| format!("there are no clusters with this {key}: {wanted}"))?;
        let way = (decoded(&secret, "server"), decoded(&secret, "config"));
        if !self.0.contains_key(&way) {
            self.0.insert(way.clone(), connect(&way.0, &serde_json::from_str(&way.1)?)?);
        }
        Ok(self.0.get(&way).cloned())
    }
}

fn connect(server: &str, config: &Value) -> Result<Rest> {
    let cluster = json!({"server": server, "certificate-authority-data": config["tlsClientConfig"]["caData"]});
    Rest::with_kubeconfig(serde_json::from_value(json!({"current-context": "it",
        "clusters": [{"name": "it", "cluster": cluster}],
        "users": [{"name": "it", "user": {"token": config["bearerToken"]}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}]}))?)
}
