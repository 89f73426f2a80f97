//! A blocking client of the API server. It is much cheaper than kubectl, which matters to stand-ins and to tests that
//! poll.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::answers::Answers;

#[derive(Clone)]
pub struct Rest {
    pub(crate) client: Client,
    pub(crate) runtime: Arc<Runtime>,
    /// The plural of each `apiVersion` and kind, and whether it is namespaced.
    discovered: Arc<Mutex<HashMap<String, (String, bool)>>>,
    /// Only the client of a stand-in keeps answers.
    answers: Option<Arc<Mutex<Answers>>>,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Rest {
    pub(crate) fn from_kubeconfig(path: &Path) -> Result<Self> {
        Rest::with_kubeconfig(Kubeconfig::read_from(path)?)
    }

    pub(crate) fn with_kubeconfig(kubeconfig: Kubeconfig) -> Result<Self> {
        Rest::new(async { Ok(Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?) })
    }

    pub(crate) fn plain(url: &str, token: Option<&str>) -> Result<Self> {
        let mut config = Config::new(url.parse()?);
        config.auth_info.token = token.map(|token| token.to_owned().into());
        Rest::new(async { Ok(config) })
    }

    fn new(config: impl Future<Output = Result<Config>>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let client = runtime.block_on(async {
            let mut config = config.await?;
            (config.proxy_url, config.default_retry) = (None, false);
            // Compression only costs time on loopback, and a proxy must pass on what its own client has asked for.
            config.disable_compression = true;
            anyhow::Ok(Client::try_from(config)?)
        })?;
        Ok(Rest { client, runtime: Arc::new(runtime), discovered: Arc::default(), answers: None })
    }

    pub(crate) fn keeping(self, answers: Answers) -> Self {
        Rest { answers: Some(Arc::new(Mutex::new(answers))), ..self }
    }

    fn answers(&self) -> Option<MutexGuard<'_, Answers>> {
        self.answers.as_ref().map(|answers| answers.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Reads `path`, which is `collection` or an object in it.
    fn read(&self, collection: &str, path: &str) -> Result<Option<Value>> {
        let ask = || self.call("GET", path, "json", &Value::Null);
        match self.answers() {
            Some(mut answers) => answers.read(collection.rsplit('/').next().unwrap_or_default(), path, ask),
            None => ask(),
        }
    }

    /// Sends one request. A 404 gives `None`, and any other refusal is an error with the server's message.
    pub(crate) fn call(&self, method: &str, path: &str, content: &str, body: &Value) -> Result<Option<Value>> {
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request =
            http::Request::builder().method(method).uri(path).header("Content-Type", format!("application/{content}"));
        let answer = self.runtime.block_on(async {
            let (head, body) = self.client.send(request.body(body.into())?).await?.into_parts();
            let answer: Value = serde_json::from_slice(&body.collect_bytes().await?).unwrap_or_default();
            match head.status.as_u16() {
                404 => Ok(None),
                300.. => bail!("{}", text(&answer["message"])),
                _ => Ok(Some(answer)),
            }
        });
        // A stand-in must see its own write at once, and etcd may not have reported it yet.
        if method != "GET"
            && let Some(mut answers) = self.answers()
        {
            answers.note_change(path);
        }
        answer
    }

    /// The status and the text of the answer to a request for a pod's log. A refusal's text is its message.
    pub fn log(&self, pod: &Value, query: &str) -> Result<(u16, String)> {
        let path = self.path(pod)?.context("no such kind")?;
        let request = http::Request::get(format!("{path}/log?{query}")).body(Vec::new().into())?;
        self.runtime.block_on(async {
            let (head, body) = self.client.send(request).await?.into_parts();
            let body = body.collect_bytes().await?;
            let refusal = serde_json::from_slice::<Value>(&body).ok().filter(|_| !head.status.is_success());
            let answer =
                refusal.map_or(String::from_utf8_lossy(&body).into(), |status| text(&status["message"]).into());
            Ok((head.status.as_u16(), answer))
        })
    }

    /// Every API group but the core one, with its versions and kinds.
    pub(crate) fn aggregated_discovery(&self) -> Result<Value> {
        let format = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
        let request = http::Request::get("/apis").header("Accept", format).body(Vec::new())?;
        Ok(self.runtime.block_on(self.client.request(request))?)
    }

    /// The path of a kind in a namespace, or in all if that is empty. `None` if the server has no such kind.
    pub(crate) fn collection(&self, api_version: &str, kind: &str, namespace: &str) -> Result<Option<String>> {
        let root = format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" });
        let mut discovered = self.discovered.lock().unwrap_or_else(PoisonError::into_inner);
        let key = |kind: &str| format!("{api_version} {kind}");
        if !discovered.contains_key(&key(kind)) {
            let list = self.call("GET", &root, "json", &Value::Null)?.unwrap_or_default();
            for resource in items(&list["resources"]).iter().filter(|resource| !text(&resource["name"]).contains('/')) {
                discovered.insert(
                    key(text(&resource["kind"])),
                    (text(&resource["name"]).into(), resource["namespaced"] == true),
                );
            }
        }
        Ok(discovered.get(&key(kind)).map(|(plural, namespaced)| match *namespaced && !namespace.is_empty() {
            true => format!("{root}/namespaces/{namespace}/{plural}"),
            false => format!("{root}/{plural}"),
        }))
    }

    pub(crate) fn path(&self, object: &Value) -> Result<Option<String>> {
        let metadata = &object["metadata"];
        let collection =
            self.collection(text(&object["apiVersion"]), text(&object["kind"]), text(&metadata["namespace"]))?;
        Ok(collection.map(|collection| format!("{collection}/{}", text(&metadata["name"]))))
    }

    pub(crate) fn is_namespaced(&self, object: &Value) -> Result<bool> {
        let collection = self.collection(text(&object["apiVersion"]), text(&object["kind"]), "x")?;
        Ok(collection.is_none_or(|path| path.contains("/namespaces/x/")))
    }

    fn on(&self, method: &str, object: &Value, suffix: &str, content: &str, body: &Value) -> Result<Option<Value>> {
        self.path(object)?.map_or(Ok(None), |path| self.call(method, &format!("{path}{suffix}"), content, body))
    }

    pub fn list(&self, api_version: &str, kind: &str, namespace: &str) -> Result<Vec<Value>> {
        let Some(path) = self.collection(api_version, kind, namespace)? else { return Ok(Vec::new()) };
        let mut objects = items(&self.read(&path, &path)?.unwrap_or_default()["items"]).to_vec();
        for object in &mut objects {
            (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        }
        Ok(objects)
    }

    /// The live object that a manifest names.
    pub fn get(&self, object: &Value) -> Result<Option<Value>> {
        let Some(path) = self.path(object)? else { return Ok(None) };
        self.read(path.rsplit_once('/').unwrap_or_default().0, &path)
    }

    /// Creates an object of a kind that has no namespace.
    pub fn create(&self, object: &Value) -> Result<Value> {
        let path = self.collection(text(&object["apiVersion"]), text(&object["kind"]), "")?.context("no such kind")?;
        self.call("POST", &path, "json", object)?.context("no answer")
    }

    /// Asks whether the server would create the object in the namespace `default`, with unknown fields refused.
    pub fn try_out(&self, object: &Value) -> Result<()> {
        let path = self.collection(text(&object["apiVersion"]), text(&object["kind"]), "default")?;
        let path = format!("{}?dryRun=All&fieldValidation=Strict", path.context("no such kind")?);
        self.call("POST", &path, "json", object)?.map(drop).context("no answer")
    }

    pub fn apply(&self, object: &Value) -> Result<Value> {
        let applied = self.on("PATCH", object, "?fieldManager=stand-in&force=true", "apply-patch+yaml", object)?;
        applied.context("the server could not find the requested resource")
    }

    pub fn patch(&self, object: &Value, patch: Value) -> Result<()> {
        self.on("PATCH", object, "", "merge-patch+json", &patch).map(drop)
    }

    pub fn set_status(&self, object: &Value, status: Value) -> Result<()> {
        self.on("PATCH", object, "/status", "merge-patch+json", &json!({"status": status})).map(drop)
    }

    /// Replaces an object. The server refuses if the object has changed since it was read.
    pub fn replace(&self, object: &Value) -> Result<()> {
        self.on("PUT", object, "", "json", object).map(drop)
    }

    pub fn delete(&self, object: &Value) -> Result<()> {
        let options = json!({"propagationPolicy": "Background", "gracePeriodSeconds": 0});
        self.on("DELETE", object, "", "json", &options).map(drop)
    }
}
