//! The CRDs of Argo CD, OLM and the Machine Config Operator: upstream's if `REFLOAT_SHARED` is set, else minimal
//! ones of our own that accept any field.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::etcd::{Etcd, StoredObject};
use crate::rest::{items, text};
use crate::{Bed, eventually};

/// Group, version, kind, whether it is namespaced, and upstream's file under `crds/`.
pub const STANDARD_KINDS: [(&str, &str, &str, bool, &str); 9] = [
    ("argoproj.io", "v1alpha1", "Application", true, "argocd/application-crd.yaml"),
    ("argoproj.io", "v1alpha1", "AppProject", true, "argocd/appproject-crd.yaml"),
    ("argoproj.io", "v1alpha1", "ApplicationSet", true, "argocd/applicationset-crd.yaml"),
    ("operators.coreos.com", "v1alpha1", "Subscription", true, "olm/subscriptions.operators.coreos.com.yaml"),
    ("operators.coreos.com", "v1alpha1", "InstallPlan", true, "olm/installplans.operators.coreos.com.yaml"),
    (
        "operators.coreos.com",
        "v1alpha1",
        "ClusterServiceVersion",
        true,
        "olm/clusterserviceversions.operators.coreos.com.yaml",
    ),
    ("operators.coreos.com", "v1alpha1", "CatalogSource", true, "olm/catalogsources.operators.coreos.com.yaml"),
    ("operators.coreos.com", "v1", "OperatorGroup", true, "olm/operatorgroups.operators.coreos.com.yaml"),
    (
        "machineconfiguration.openshift.io",
        "v1",
        "MachineConfigPool",
        false,
        "openshift/machineconfigpools.machineconfiguration.openshift.io.yaml",
    ),
];

/// The CRDs above as the first bed of this process stored them, by their key in etcd.
///
/// To admit upstream's costs an API server about as much as all the rest of its start. So only the first
/// bed sends them to its API server, and later beds get a copy of the result in their etcd.
static STORED: Mutex<BTreeMap<String, StoredObject>> = Mutex::new(BTreeMap::new());

impl Bed {
    pub fn install_crds(&self) -> Result<()> {
        self.install_crds_but("")
    }

    /// Installs all but those of the API group `absent`.
    pub fn install_crds_but(&self, absent: &str) -> Result<()> {
        let wanted: Vec<_> = STANDARD_KINDS.into_iter().filter(|(group, ..)| *group != absent).collect();
        let etcd = Etcd::connect(&self.etcd)?;
        for &(group, version, kind, namespaced, file) in &wanted {
            let own = minimal(group, version, kind, namespaced);
            let key =
                format!("/registry/apiextensions.k8s.io/customresourcedefinitions/{}", text(&own["metadata"]["name"]));
            let mut stored = STORED.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(object) = stored.get(&key) {
                etcd.create(&key, object)?;
                continue;
            }
            match crate::shared() {
                Some(_) => self.install_shared_crd(file)?,
                None => self.establish(&own)?,
            }
            let object = etcd.read(&key)?;
            stored.insert(key, object);
        }
        wanted.iter().try_for_each(|(group, version, kind, ..)| self.wait_until_served(group, version, kind))
    }

    /// Defines a namespaced kind that a test has made up, at version `v1`.
    pub fn define(&self, group: &str, kind: &str) -> Result<()> {
        self.establish(&minimal(group, "v1", kind, true))
    }

    /// Defines a kind that a real cluster would have, but with a schema that accepts any field.
    pub fn define_version(&self, group: &str, version: &str, kind: &str, namespaced: bool) -> Result<()> {
        self.establish(&minimal(group, version, kind, namespaced))
    }

    pub(crate) fn install_shared_crd(&self, file: &str) -> Result<()> {
        self.install_crd_from(&crate::shared().unwrap_or_default().join("crds").join(file))
    }

    pub(crate) fn install_crd_from(&self, path: &Path) -> Result<()> {
        let yaml = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut crd: Value = serde_saphyr::from_str(&yaml)?;
        lighten(&mut crd["spec"]["versions"], false);
        self.establish(&crd)
    }

    /// Makes the API server drop `automated.enabled` from Applications, as it does with the CRD of Argo CD before 3.1.
    pub fn drop_enabled_flag(&self) -> Result<()> {
        let open = |key: &str, below: Value| json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {key: below}});
        let flag = json!({"type": "boolean"});
        let automated = json!({"type": "object", "properties": {"prune": flag, "selfHeal": flag, "allowEmpty": flag}});
        let mut crd = minimal("argoproj.io", "v1alpha1", "Application", true);
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
            open("spec", open("syncPolicy", open("automated", automated)));
        self.establish(&crd)
    }

    fn establish(&self, crd: &Value) -> Result<()> {
        self.own_client.apply(crd)?;
        let spec = &crd["spec"];
        self.wait_until_served(text(&spec["group"]), text(&spec["versions"][0]["name"]), text(&spec["names"]["kind"]))
    }

    /// Waits until a kind is in aggregated discovery, which is the last place where the API server announces it.
    fn wait_until_served(&self, group: &str, version: &str, kind: &str) -> Result<()> {
        eventually(|| {
            let discovery = self.own_client.aggregated_discovery()?;
            let groups = items(&discovery["items"]).iter().filter(|item| item["metadata"]["name"] == group);
            let versions = groups.flat_map(|item| items(&item["versions"])).filter(|item| item["version"] == version);
            let mut resources = versions.flat_map(|item| items(&item["resources"]));
            ensure!(resources.any(|item| item["responseKind"]["kind"] == kind), "{kind} of {group} is not served");
            Ok(())
        })
    }
}

/// Takes out of a schema what no test needs: the descriptions, and the copy of an app's whole schema that each
/// generator of an ApplicationSet has as its `template`, which then accepts any field. Those are four fifths of
/// upstream's CRDs, and the API server decodes all CRDs again for each list of them.
fn lighten(schema: &mut Value, is_in_generators: bool) {
    match schema {
        Value::Array(parts) => parts.iter_mut().for_each(|part| lighten(part, is_in_generators)),
        Value::Object(fields) => {
            fields.retain(|name, value| name != "description" || !value.is_string());
            for (name, value) in fields {
                if is_in_generators && name == "template" {
                    *value = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
                }
                lighten(value, is_in_generators || name == "generators");
            }
        }
        _ => {}
    }
}

/// A CRD whose schema accepts any field.
pub fn minimal(group: &str, version: &str, kind: &str, namespaced: bool) -> Value {
    let plural = format!("{}s", kind.to_lowercase()).replace("cys", "cies").replace("rys", "ries");
    // Like upstream's, an Application has no status subresource.
    let subresources = if kind == "Application" { json!({}) } else { json!({"status": {}}) };
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        // The server demands this annotation of a group under k8s.io.
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {"group": group, "scope": if namespaced { "Namespaced" } else { "Cluster" }, "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema, "subresources": subresources}]}})
}
