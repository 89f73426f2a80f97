//! Reads and writes the API server's storage directly, through the JSON gateway of etcd.

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::Rest;

pub(crate) struct Etcd {
    gateway: Rest,
}

/// An object exactly as an API server stored it. It stays in the gateway's base64, since nothing here looks inside.
pub(crate) struct StoredObject(Value);

impl Etcd {
    pub(crate) fn connect(url: &str) -> Result<Self> {
        Ok(Etcd { gateway: Rest::plain(url, None)? })
    }

    pub(crate) fn read(&self, key: &str) -> Result<StoredObject> {
        let mut answer = self.call("range", &json!({"key": BASE64_STANDARD.encode(key)}))?;
        let value = answer.pointer_mut("/kvs/0/value").with_context(|| format!("etcd has no key {key}"))?;
        Ok(StoredObject(value.take()))
    }

    /// Leaves a key that already exists as it is.
    pub(crate) fn create(&self, key: &str, object: &StoredObject) -> Result<()> {
        let key = BASE64_STANDARD.encode(key);
        let is_absent = json!({"key": key, "target": "CREATE", "result": "EQUAL", "create_revision": 0});
        let put = json!({"request_put": {"key": key, "value": object.0}});
        self.call("txn", &json!({"compare": [is_absent], "success": [put]})).map(drop)
    }

    fn call(&self, method: &str, body: &Value) -> Result<Value> {
        self.gateway.call("POST", &format!("/v3/kv/{method}"), "json", body)?.context("etcd has no JSON gateway")
    }
}
