//! Which cluster a report is about.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

/// What could not be read is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterInfo {
    /// OpenShift's cluster id, or else the UID of the namespace `kube-system`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// `OpenShift` or `Kubernetes`. The version of the latter is that of its newest kubelet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distribution: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The infrastructure, such as `AWS` or `BareMetal`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub captured_at: Option<Timestamp>,
}
