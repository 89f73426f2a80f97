//! A stand-in for the kubelet. It runs nothing, and writes only the statuses that a test asks for.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{Bed, eventually};

impl Bed {
    /// A Ready node. It has no address, so that the API server never tries to call it.
    pub fn add_node(&self, name: &str, labels: Value) -> Result<()> {
        self.apply(
            &json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}}).to_string(),
        )?;
        let room = json!({"cpu": "8", "memory": "32Gi", "pods": "100"});
        let ready = json!({"type": "Ready", "status": "True", "reason": "KubeletReady"});
        self.set_status(
            "default",
            &format!("node/{name}"),
            json!({"capacity": room, "allocatable": room, "conditions": [ready]}),
        )
    }

    /// Waits until the namespace has `count` scheduled pods, and reports them all as running and ready.
    pub fn start_pods(&self, namespace: &str, count: usize) -> Result<()> {
        self.report_pods(namespace, count, "True", json!({"ready": true, "restartCount": 0, "state": {"running": {}}}))
    }

    /// The same, with every container in a crash loop.
    pub fn crash_pods(&self, namespace: &str, count: usize) -> Result<()> {
        let state = json!({"ready": false, "restartCount": 7, "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": {"exitCode": 1, "reason": "Error"}}});
        self.report_pods(namespace, count, "False", state)
    }

    fn report_pods(&self, namespace: &str, count: usize, ready: &str, container_state: Value) -> Result<()> {
        let pods = eventually(|| {
            let mut pods = self.get(namespace, "pods")?["items"].as_array().cloned().unwrap_or_default();
            pods.retain(|pod| pod["spec"]["nodeName"].is_string());
            ensure!(pods.len() == count, "{} pods are scheduled in {namespace}, not {count}", pods.len());
            Ok(pods)
        })?;
        for pod in pods {
            let status_of = |container: &Value| {
                let mut status = container_state.clone();
                status["name"] = container["name"].clone();
                status["image"] = container["image"].clone();
                status["imageID"] = "".into();
                status
            };
            let containers: Vec<_> =
                pod["spec"]["containers"].as_array().into_iter().flatten().map(status_of).collect();
            let conditions = json!([{"type": "PodScheduled", "status": "True"}, {"type": "Ready", "status": ready}]);
            let name = format!("pod/{}", pod["metadata"]["name"].as_str().unwrap_or_default());
            self.set_status(
                namespace,
                &name,
                json!({"phase": "Running", "conditions": conditions, "containerStatuses": containers}),
            )?;
        }
        Ok(())
    }
}
