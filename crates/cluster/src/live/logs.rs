//! A container's log, as it is written.

use http_body_util::BodyExt;
use model::reduce::scrub;

use super::Cluster;
use super::listing::segment;
use crate::root_cause;

/// A longer line is handed over in parts.
const MAX_LINE_BYTES: usize = 16 * 1024;

impl Cluster {
    /// Hands over each line, with known forms of secrets masked, until the container ends.
    pub async fn follow_log(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        mut on_line: impl FnMut(String),
    ) -> Result<(), String> {
        let (namespace, pod, container) = (segment(namespace), segment(pod), segment(container));
        let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}/log?container={container}&follow=true");
        let response = self.api.open(&path, "*/*").await.map_err(|failure| failure.to_string())?;
        if !response.status().is_success() {
            return Err(response.status().to_string());
        }
        let mut hand_over = |line: &[u8]| on_line(scrub(String::from_utf8_lossy(line).trim_end()).into_owned());
        let (mut body, mut pending) = (response.into_body(), Vec::new());
        while let Some(frame) = body.frame().await {
            for &byte in frame.map_err(|error| root_cause(&error))?.data_ref().map_or(&[][..], |data| data) {
                pending.push(byte);
                if byte == b'\n' || pending.len() >= MAX_LINE_BYTES {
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
