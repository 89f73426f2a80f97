//! Catalogs that are images. No container runs here, so this serves what a catalog's pod would.
//!
//! The real OLM makes the pod itself, and is pointed at a real `opm` by `spec.address`. The package server is a
//! stand-in in both cases.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{API_VERSION, Olm, real};
use crate::process::Process;
use crate::registry::{Channel, Contents};
use crate::rest::{items, text};
use crate::{Background, Bed, Registry, Rest};

pub(super) const PACKAGES: &str = "packages.operators.coreos.com/v1";

impl Olm {
    pub fn serve_images(bed: &Arc<Bed>, registry: &Registry) -> Result<Background> {
        bed.define_version("packages.operators.coreos.com", "v1", "PackageManifest", true)?;
        let (bed, rest, contents) = (bed.clone(), bed.rest()?, registry.contents.clone());
        let mut served = HashMap::<String, Option<Process>>::new();
        Ok(Background::every(Duration::from_millis(200), move || {
            for catalog in
                rest.list(API_VERSION, "CatalogSource", "")?.iter().filter(|one| one["spec"]["image"].is_string())
            {
                let Some(pod) = pod(&rest, catalog)?.filter(|pod| !served.contains_key(text(&pod["metadata"]["uid"])))
                else {
                    continue;
                };
                served.insert(text(&pod["metadata"]["uid"]).into(), serve(&bed, &rest, &contents, catalog, &pod)?);
            }
            Ok(())
        }))
    }
}

/// Its pod, once that has started. A changed image replaces it.
fn pod(rest: &Rest, catalog: &Value) -> Result<Option<Value>> {
    let (name, namespace, image) =
        (&catalog["metadata"]["name"], &catalog["metadata"]["namespace"], &catalog["spec"]["image"]);
    let mut pods = rest.list("v1", "Pod", text(namespace))?;
    pods.retain(|pod| pod["metadata"]["labels"]["olm.catalogSource"] == *name);
    let is_current = |pod: &&Value| pod["spec"]["containers"][0]["image"] == *image;
    if !real::is_at_hand() && !pods.iter().any(|pod| is_current(&pod)) {
        pods.iter().try_for_each(|old| rest.delete(old))?;
        let metadata = json!({"name": format!("{}-{:x}", text(name), jiff::Timestamp::now().as_millisecond()), "namespace": namespace,
            "labels": {"olm.catalogSource": name}, "ownerReferences": [crate::operators::reference(catalog)]});
        rest.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [{"name": "registry-server", "image": image}]}}))?;
    }
    Ok(pods.iter().filter(is_current).find(|pod| !items(&pod["status"]["containerStatuses"]).is_empty()).cloned())
}

fn serve(bed: &Bed, rest: &Rest, contents: &Contents, catalog: &Value, pod: &Value) -> Result<Option<Process>> {
    let image = text(&catalog["spec"]["image"]);
    let key = image.split_once('@').or(image.rsplit_once(':')).context("no tag")?.1;
    let (digest, channels) =
        contents.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned().context("no such image")?;
    let server = real::serve(bed, &channels)?;
    match &server {
        Some((_, address)) => rest.patch(catalog, json!({"spec": {"address": address}}))?,
        None => rest.set_status(catalog, json!({"connectionState": {"lastObservedState": "READY"}}))?,
    }
    for package in channels.iter().map(|channel| channel.package) {
        let own: Vec<_> = channels.iter().filter(|channel| channel.package == package).map(described).collect();
        let metadata = &catalog["metadata"];
        let manifest = rest.apply(&json!({"apiVersion": PACKAGES, "kind": "PackageManifest",
            "metadata": {"name": package, "namespace": metadata["namespace"], "labels": {"catalog": metadata["name"]}}}))?;
        let status = json!({"packageName": package, "catalogSourceNamespace": metadata["namespace"], "defaultChannel": own[0]["name"], "channels": own});
        rest.set_status(&manifest, status)?;
    }
    let mut containers = pod["status"]["containerStatuses"].clone();
    containers[0]["imageID"] = format!("registry@{digest}").into();
    rest.set_status(pod, json!({"containerStatuses": containers}))?;
    Ok(server.map(|(process, _)| process))
}

fn described(channel: &Channel) -> Value {
    let entries: Vec<_> = channel
        .versions
        .iter()
        .rev()
        .map(|version| json!({"name": format!("{}.v{version}", channel.package)}))
        .collect();
    json!({"name": channel.name, "currentCSV": entries[0]["name"], "entries": entries})
}
