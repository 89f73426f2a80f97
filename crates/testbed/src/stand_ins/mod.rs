//! What the stand-ins for controllers do in one pass. They know a cluster only through [`Api`], so the same code
//! runs against the real API server and in the simulation.

mod api;
pub mod argocd;
pub mod bare_metal;
pub mod catalogs;
pub mod flux;
pub mod gitops;
pub mod kubelet;
pub mod machine_config;
pub mod olm;
pub mod operators;
pub(crate) mod packages;

use anyhow::Result;
use serde_json::{Value, json};

pub use crate::crds::{STANDARD_KINDS, minimal as minimal_crd};
pub use crate::rest::{items, text};
pub use api::Api;

/// The owner reference by which `owner` controls another object.
pub fn reference(owner: &Value) -> Value {
    json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"], "controller": true})
}

pub fn is_deleted(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

fn set_finalizer(api: &dyn Api, object: &Value, finalizer: Option<&str>) -> Result<()> {
    let wanted = json!(finalizer.map(|name| [name]));
    if object["metadata"]["finalizers"] == wanted {
        return Ok(());
    }
    api.patch(object, json!({"metadata": {"finalizers": wanted}}))
}
