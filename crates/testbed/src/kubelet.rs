//! A stand-in for the kubelet. It runs no image: it writes the statuses that a test or an image's tag asks for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::background::{Background, read_request, respond};
use crate::rest::text;
use crate::script::Script;
use crate::stand_ins::kubelet::{crash_loop, ended, fate, pod_status, running, tag, warnings};
use crate::{Bed, Rest, eventually, pod_logs};

impl Bed {
    /// Adds a node whose pods start and stop by themselves. The tag of a pod's image decides how it fares: `missing`,
    /// `fails`, `hangs`, `wedged` (it fails until it is restarted) or `script` (its command is really run). With any
    /// other tag the pod runs, or succeeds if it belongs to a Job.
    /// Its log is [`crate::stand_in_log`].
    pub fn run_kubelet(&self, node: &'static str) -> Result<[Background; 2]> {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        let key = rustls::pki_types::PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        #[expect(deprecated, reason = "ring is the provider that kube brings, and this is loopback")]
        let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()?;
        let tls = Arc::new(tls.with_no_client_auth().with_single_cert(vec![identity.cert.der().clone()], key)?);
        let rest = self.own_client.clone();
        let (logs, port) = Background::serve(move |stream| {
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(tls.clone())?, stream);
            let request = read_request(&mut stream)?;
            let (status, body) = pod_logs::answer(&rest, request.uri())?;
            respond(stream, status, &body)
        })?;
        self.add_node(node, json!({"kubernetes.io/os": "linux"}))?;
        let address = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": port}}});
        self.own_client
            .set_status(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node}}), address)?;
        let (rest, kubeconfig, mut scripts) =
            (self.informed_rest()?, self.controller_kubeconfig(), HashMap::<String, Script>::new());
        let pods = self.on_change(Duration::from_millis(150), move || {
            for pod in rest.list("v1", "Pod", "")?.iter().filter(|pod| pod["spec"]["nodeName"] == node) {
                let uid = text(&pod["metadata"]["uid"]);
                if !pod["metadata"]["deletionTimestamp"].is_null() {
                    scripts.remove(uid);
                    _ = rest.delete(pod);
                } else if let Some(code) = scripts.get_mut(uid).and_then(Script::exit_code) {
                    rest.set_status(
                        pod,
                        pod_status(pod, if code == 0 { "Succeeded" } else { "Failed" }, false, &ended(&rest, code)),
                    )?;
                    scripts.remove(uid);
                } else if pod["status"]["containerStatuses"].is_null() {
                    if tag(pod) == "script" {
                        scripts.insert(uid.into(), Script::start(&rest, &kubeconfig, pod)?);
                    }
                    let (phase, is_ready, state) = fate(&rest, pod);
                    _ = report(&rest, pod, pod_status(pod, phase, is_ready, &state));
                }
            }
            Ok(())
        })?;
        Ok([pods, logs])
    }

    /// Adds a node that is Ready. It has no address, so that the API server never tries to call it.
    pub fn add_node(&self, name: &str, labels: Value) -> Result<()> {
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}});
        self.own_client.create(&node)?;
        let room = json!({"cpu": "8", "memory": "32Gi", "pods": "100"});
        let ready = json!({"type": "Ready", "status": "True", "reason": "KubeletReady"});
        self.own_client.set_status(&node, json!({"capacity": room, "allocatable": room, "conditions": [ready]}))
    }

    /// Waits until the namespace has `count` scheduled pods, and reports them all as running and ready.
    pub fn start_pods(&self, namespace: &str, count: usize) -> Result<()> {
        self.report_pods(namespace, count, true, running())
    }

    /// Waits until the namespace has `count` scheduled pods, and reports every container as being in a crash loop.
    pub fn crash_pods(&self, namespace: &str, count: usize) -> Result<()> {
        self.report_pods(namespace, count, false, crash_loop())
    }

    fn report_pods(&self, namespace: &str, count: usize, is_ready: bool, container_state: Value) -> Result<()> {
        let pods = eventually(|| {
            let mut pods = self.own_client.list("v1", "Pod", namespace)?;
            pods.retain(|pod| pod["spec"]["nodeName"].is_string());
            ensure!(pods.len() == count, "{} pods are scheduled in {namespace}, not {count}", pods.len());
            Ok(pods)
        })?;
        for pod in pods {
            report(&self.own_client, &pod, pod_status(&pod, "Running", is_ready, &container_state))?;
        }
        Ok(())
    }
}

/// The Events come first, so that whoever sees the status finds them too.
fn report(rest: &Rest, pod: &Value, status: Value) -> Result<()> {
    // As with the real kubelet, an Event that is refused is lost.
    warnings(rest, pod, &status).iter().for_each(|event| _ = rest.apply(event));
    rest.set_status(pod, status)
}
