//! A stand-in for the OpenShift GitOps operator. The Argo CD that it starts may be the real one.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::{API_VERSION, ArgoCd};
use crate::operators::is_installed;
use crate::{Background, Bed};

impl ArgoCd {
    /// Once the operator's CSV has succeeded it makes the default instance, and Argo CD runs as long as that exists.
    pub fn operate(self: &Arc<Self>, bed: &Arc<Bed>) -> Background {
        let (argo, bed, mut has_begun) = (self.clone(), bed.clone(), false);
        Background::every(Duration::from_millis(200), move || {
            if !is_installed(&argo.rest, "openshift-gitops-operator")? {
                has_begun = false;
                return Ok(());
            }
            if !has_begun {
                argo.make_instance(&bed)?;
                has_begun = true;
            }
            argo.rest
                .list("argoproj.io/v1beta1", "ArgoCD", ArgoCd::NAMESPACE)?
                .iter()
                .try_for_each(|one| argo.run(&bed, one))
        })
    }

    fn make_instance(&self, bed: &Bed) -> Result<()> {
        bed.install_crds()?;
        self.rest.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": Self::NAMESPACE}}))?;
        let service = json!({"apiVersion": "pipelines.openshift.io/v1alpha1", "kind": "GitopsService", "metadata": {"name": "cluster"}});
        let owner = crate::operators::reference(&self.rest.apply(&service)?);
        self.rest
            .apply(&json!({"apiVersion": "argoproj.io/v1beta1", "kind": "ArgoCD", "metadata": {"name": "argocd",
            "namespace": Self::NAMESPACE, "ownerReferences": [owner], "finalizers": ["argoproj.io/finalizer"]}}))
            .map(drop)
    }

    fn run(&self, bed: &Bed, instance: &Value) -> Result<()> {
        if instance["metadata"]["deletionTimestamp"].is_null() {
            if self.programs().is_none() {
                self.launch(bed)?;
            }
            return self.rest.set_status(instance, json!({"phase": "Available"}));
        }
        self.programs().take();
        for (api_version, kind) in [("v1", "ConfigMap"), ("v1", "Secret"), (API_VERSION, "AppProject")] {
            self.rest.list(api_version, kind, Self::NAMESPACE)?.iter().try_for_each(|own| self.rest.delete(own))?;
        }
        self.rest.patch(instance, json!({"metadata": {"finalizers": null}}))
    }
}
