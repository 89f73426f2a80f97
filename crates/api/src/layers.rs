//! The settings that turn a layer's detection or actions off. They travel with the snapshot, so every command obeys.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::change::{Action, DEFAULT_STATE_NAMESPACE, Step};
use crate::silence::Silence;

/// What is offered for an object whose owner is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fallback {
    #[default]
    Recommend,
    Conservative,
    Manual,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layers {
    pub detects_owners: bool,
    /// If false, repairs are only recommended. The settings that turn the detection of owners off turn this off too.
    pub repairs: bool,
    /// Further names of labels and annotations that mean Argo CD.
    pub argocd_marks: Vec<String>,
    pub fallback: Fallback,
    pub acts_through_argocd: bool,
    /// Whether a repair may start a sync.
    pub syncs: bool,
    pub acts_on_nodes: bool,
    pub reads_pools: bool,
    /// The silences of the settings.
    pub silences: Vec<Silence>,
    /// The one namespace whose stored silences count.
    pub state_namespace: String,
}

impl Default for Layers {
    fn default() -> Self {
        Layers {
            detects_owners: true,
            repairs: true,
            argocd_marks: Vec::new(),
            fallback: Fallback::Recommend,
            acts_through_argocd: true,
            syncs: true,
            acts_on_nodes: true,
            reads_pools: true,
            silences: Vec::new(),
            state_namespace: DEFAULT_STATE_NAMESPACE.into(),
        }
    }
}

impl Layers {
    /// Why no command may change an object of Argo CD's.
    pub fn forbids_app_changes(&self) -> Option<String> {
        (!self.acts_through_argocd).then(|| "the setting remediation.argocd_integration.enabled is false".into())
    }

    /// Why no command may change a node.
    pub fn forbids_node_changes(&self) -> Option<String> {
        (!self.acts_on_nodes).then(|| "the setting remediation.mco_integration.enabled is false".into())
    }

    /// Why a repair only recommends the step, although a person may ask for it with another command.
    pub fn withholds(&self, step: &Step) -> Option<String> {
        let setting = match step.action {
            Action::Sync { .. } if !self.syncs => "argocd_integration.prefer_sync",
            _ if !self.repairs => "deployment_detection.enabled",
            _ => return None,
        };
        Some(format!("the setting remediation.{setting} is false, so refloat only recommends"))
    }
}
