//! Reads a container's log, either its end or as it is written.

use http_body_util::BodyExt;
use objects::mask::{PodSecrets, scrub_log};
use objects::{ObjectRef, Value};

use super::Cluster;
use super::client::{Failure, JSON};
use super::listing::segment;

/// A longer line is handed over in parts.
const MAX_LINE_BYTES: usize = 16 * 1024;
const MAX_LOG_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the log of {pod} cannot be read: {source}")]
pub struct LogError {
    pub pod: Box<ObjectRef>,
    pub source: Failure,
}

impl Cluster {
    /// The secret values in the pod's spec, which are hidden in its log. None are found if the user may read the log
    /// but not the pod.
    async fn secrets_of(&self, namespace: &str, pod: &str) -> PodSecrets {
        let path = format!("/api/v1/namespaces/{}/pods/{}", segment(namespace), segment(pod));
        let pod = self.api.get(&path, JSON).await.and_then(|answer| answer.json());
        pod.map(|pod: Value| PodSecrets::of(pod.get("spec"))).unwrap_or_default()
    }

    /// The last lines, with known forms of secrets masked. A pod with one container needs no `container`.
    pub async fn log(
        &self,
        pod: &ObjectRef,
        container: &str,
        previous: bool,
        lines: usize,
    ) -> Result<Vec<String>, LogError> {
        let (namespace, name, container) = (segment(&pod.namespace), segment(&pod.name), segment(container));
        let query = format!("container={container}&previous={previous}&tailLines={lines}&limitBytes={MAX_LOG_BYTES}");
        let answer = self.api.get(&format!("/api/v1/namespaces/{namespace}/pods/{name}/log?{query}"), "*/*").await;
        let body = answer.map_err(|source| LogError { pod: pod.clone().into(), source })?.body;
        let secrets = self.secrets_of(&pod.namespace, &pod.name).await;
        let mut lines = scrub_log(&secrets.hide_in(&String::from_utf8_lossy(&body)));
        if body.len() >= MAX_LOG_BYTES {
            lines.push("[refloat: the newer lines are cut off at 1 MiB; ask for fewer]".into());
        }
        Ok(lines)
    }

    /// Hands over each line, with known forms of secrets masked, until the container ends.
    pub async fn follow_log(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        mut on_line: impl FnMut(String),
    ) -> Result<(), LogError> {
        let failed =
            |source| LogError { pod: ObjectRef::new(products::kubernetes::POD, namespace, pod).into(), source };
        let secrets = self.secrets_of(namespace, pod).await;
        let (namespace, pod, container) = (segment(namespace), segment(pod), segment(container));
        let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}/log?container={container}&follow=true");
        let response = self.api.open(&path, "*/*").await.map_err(failed)?;
        if !response.status().is_success() {
            return Err(failed(Failure::Status { status: response.status(), message: None }));
        }
        let mut hand_over = |lines: &[u8]| {
            scrub_log(&secrets.hide_in(&String::from_utf8_lossy(lines))).into_iter().for_each(&mut on_line)
        };
        let (mut body, mut pending) = (response.into_body(), Vec::new());
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| failed(Failure::transport(error)))?;
            for &byte in frame.data_ref().map_or(&[][..], |data| data) {
                pending.push(byte);
                if (byte == b'\n' && !is_inside_a_key(&pending)) || pending.len() >= MAX_LINE_BYTES {
                    hand_over(&std::mem::take(&mut pending));
                }
            }
        }
        if !pending.is_empty() {
            hand_over(&pending);
        }
        Ok(())
    }
}

/// A private key is masked as a whole, so its lines are held back until its end.
fn is_inside_a_key(lines: &[u8]) -> bool {
    objects::text::after(&String::from_utf8_lossy(lines), "PRIVATE KEY-----")
        .is_some_and(|rest| !rest.contains("-----"))
}
