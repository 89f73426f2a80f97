//! Records one namespace of a bed in the layout of a must-gather.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::Bed;
use crate::rest::{items, text};

/// Each `apiVersion`, with those of its kinds that are recorded.
const NAMESPACED: [(&str, &str); 7] = [
    (
        "v1",
        "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod ResourceQuota Secret Service ServiceAccount",
    ),
    ("apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
    ("batch/v1", "CronJob Job"),
    ("discovery.k8s.io/v1", "EndpointSlice"),
    ("networking.k8s.io/v1", "Ingress NetworkPolicy"),
    ("policy/v1", "PodDisruptionBudget"),
];
const CLUSTER_SCOPED: [(&str, &str); 2] = [("v1", "Node PersistentVolume"), ("storage.k8s.io/v1", "StorageClass")];

impl Bed {
    /// Writes the namespace's objects and logs into `folder`, with the nodes, volumes and storage classes.
    pub fn must_gather(&self, namespace: &str, folder: &Path) -> Result<()> {
        let (rest, home) = (&self.own_client, folder.join("namespaces").join(namespace));
        let id = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
        write_yaml(&home.join(format!("{namespace}.yaml")), &recorded(rest.get(&id)?.context("no such namespace")?))?;
        for (api_version, kind) in each_kind(&NAMESPACED) {
            let objects = Vec::from_iter(rest.list(api_version, kind, namespace)?.into_iter().map(recorded));
            if kind == "Pod" {
                objects.iter().try_for_each(|pod| self.gather_logs(pod, &home))?;
            }
            let list = json!({"apiVersion": api_version, "kind": format!("{kind}List"), "items": objects});
            write_yaml(&home.join(self.place_of(api_version, kind)? + ".yaml"), &list)?;
        }
        for (api_version, kind) in each_kind(&CLUSTER_SCOPED) {
            let place = folder.join("cluster-scoped-resources").join(self.place_of(api_version, kind)?);
            for object in rest.list(api_version, kind, "")? {
                write_yaml(&place.join(format!("{}.yaml", text(&object["metadata"]["name"]))), &recorded(object))?;
            }
        }
        let time = jiff::Timestamp::now().strftime("%F %T.%9f +0000 UTC m=+0.000000001\n").to_string();
        write(&folder.join("timestamp"), &time)
    }

    /// A kind's group and plural, such as `core/pods`.
    fn place_of(&self, api_version: &str, kind: &str) -> Result<String> {
        let collection = self.own_client.collection(api_version, kind, "")?.context("no such kind")?;
        let group = api_version.split_once('/').map_or("core", |(group, _)| group);
        Ok(format!("{group}/{}", collection.rsplit('/').next().unwrap_or_default()))
    }

    /// As in a must-gather, each line starts with its time, and a log that the kubelet refuses is an empty file.
    fn gather_logs(&self, pod: &Value, home: &Path) -> Result<()> {
        let containers = items(&pod["spec"]["initContainers"]).iter().chain(items(&pod["spec"]["containers"]));
        for container in containers.map(|container| text(&container["name"])) {
            let logs = home.join(format!("pods/{}/{container}/{container}/logs", text(&pod["metadata"]["name"])));
            for (file, previous) in [("current.log", false), ("previous.log", true)] {
                let query = format!("container={container}&previous={previous}&timestamps=true");
                let (status, log) = self.own_client.log(pod, &query)?;
                write(&logs.join(file), if status == 200 { &log } else { "" })?;
            }
        }
        Ok(())
    }
}

fn each_kind<'a>(table: &'a [(&str, &str)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    table.iter().flat_map(|(api_version, kinds)| kinds.split(' ').map(move |kind| (*api_version, kind)))
}

/// An object without its field managers, and a Secret without its values.
fn recorded(mut object: Value) -> Value {
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("managedFields");
    }
    if object["kind"] == "Secret" {
        let values =
            object.get_mut("data").and_then(Value::as_object_mut).into_iter().flat_map(|data| data.values_mut());
        values.for_each(|value| *value = "".into());
    }
    object
}

fn write_yaml(path: &Path, object: &Value) -> Result<()> {
    write(path, &serde_saphyr::to_string(object)?)
}

fn write(path: &Path, content: &str) -> Result<()> {
    fs::create_dir_all(path.parent().context("no folder")?)?;
    fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))
}
