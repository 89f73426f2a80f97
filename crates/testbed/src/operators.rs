//! Stand-ins for the operators of a GPU stack, the Machine Config Operator and the bare-metal operator.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::olm::REAL_KINDS;
use crate::rest::{items, now, text};
use crate::{Background, Bed, Rest};

const MCO: &str = "machineconfiguration.openshift.io/v1";
const METAL3: &str = "metal3.io/v1alpha1";

pub(crate) fn is_installed(rest: &Rest, package: &str) -> Result<bool> {
    let csvs = rest.list("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "")?;
    let is_it = |csv: &Value| text(&csv["metadata"]["name"]).starts_with(&format!("{package}.")) && !is_deleted(csv);
    Ok(csvs.iter().any(|csv| is_it(csv) && csv["status"]["reason"] == "InstallSucceeded"))
}

pub(crate) fn reference(owner: &Value) -> Value {
    json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"], "controller": true})
}

fn is_deleted(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

fn set_finalizer(rest: &Rest, object: &Value, finalizer: Option<&str>) -> Result<()> {
    let wanted = json!(finalizer.map(|name| [name]));
    if object["metadata"]["finalizers"] == wanted {
        Ok(())
    } else {
        rest.patch(object, json!({"metadata": {"finalizers": wanted}}))
    }
}

impl Bed {
    /// While a package's CSV is there, its resources get a finalizer and a status, and lose the finalizer when deleted.
    pub fn run_operators(&self) -> Result<Background> {
        let rest = self.rest()?;
        Ok(Background::every(Duration::from_millis(300), move || {
            for (package, group, version, kind, _) in REAL_KINDS.iter().filter(|kind| !kind.0.contains("gitops")) {
                let objects = rest.list(&format!("{group}/{version}"), kind, "")?;
                if !objects.is_empty() && is_installed(&rest, package)? {
                    objects.iter().for_each(|object| _ = operate(&rest, group, object));
                }
            }
            Ok(())
        }))
    }

    /// One pool, which renders every MachineConfig and takes a few passes to roll it out.
    pub fn run_machine_config(&self) -> Result<Background> {
        self.define_version("machineconfiguration.openshift.io", "v1", "MachineConfig", false)?;
        let rest = self.rest()?;
        let pool = json!({"apiVersion": MCO, "kind": "MachineConfigPool", "metadata": {"name": "worker"}, "spec": {}});
        rest.apply(&pool)?;
        let (mut rendered, mut passes) = (String::new(), 0);
        Ok(Background::every(Duration::from_millis(300), move || {
            let names: Vec<_> = rest
                .list(MCO, "MachineConfig", "")?
                .iter()
                .map(|one| json!({"name": one["metadata"]["name"]}))
                .collect();
            let target = format!("rendered-worker-{}", names.len());
            let mut pool = pool.clone();
            pool["spec"]["configuration"] = json!({"name": target, "source": names});
            let generation = rest.apply(&pool)?["metadata"]["generation"].clone();
            passes = if rendered == target { 0 } else { passes + 1 };
            if passes > 8 || rendered.is_empty() {
                rendered = target.clone();
            }
            let (is_done, count) = (rendered == target, u8::from(rendered == target));
            let condition = |name, is_so| json!({"type": name, "status": if is_so { "True" } else { "False" }});
            rest.set_status(&pool, json!({"observedGeneration": generation, "configuration": {"name": rendered}, "machineCount": 1,
                "updatedMachineCount": count, "readyMachineCount": count, "unavailableMachineCount": 1 - count, "degradedMachineCount": 0,
                "conditions": [condition("Updated", is_done), condition("Updating", !is_done)]}))
        }))
    }

    /// Hosts are provisioned at once. Deprovisioning needs the host's image, and lasts while it has the annotation
    /// `testbed/slow`.
    pub fn run_bare_metal(&self) -> Result<Background> {
        self.define_version("metal3.io", "v1alpha1", "BareMetalHost", true)?;
        self.define_version("metal3.io", "v1alpha1", "PreprovisioningImage", true)?;
        let rest = self.rest()?;
        Ok(Background::every(Duration::from_millis(200), move || {
            rest.list(METAL3, "BareMetalHost", "")?.iter().for_each(|host| _ = tend(&rest, host));
            Ok(())
        }))
    }
}

fn operate(rest: &Rest, group: &str, object: &Value) -> Result<()> {
    set_finalizer(rest, object, (!is_deleted(object)).then_some(&format!("{group}/clean-up")))?;
    let state = |is_ready| json!({"state": if is_ready { "ready" } else { "notReady" }});
    match text(&object["kind"]) {
        _ if is_deleted(object) => Ok(()),
        "NicClusterPolicy" => {
            let labels = json!({"nvidia.com/ofed-driver": ""});
            let image = format!("registry.example/doca-driver:{}", text(&object["spec"]["ofedDriver"]["version"]));
            let driver = rest.apply(&json!({"apiVersion": "apps/v1", "kind": "Deployment",
                "metadata": {"name": "mofed", "namespace": "network", "ownerReferences": [reference(object)]},
                "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": image}]}}}}))?;
            rest.set_status(object, state(driver["status"]["readyReplicas"] == 1))
        }
        "DSCInitialization" | "DataScienceCluster" => operate_data_science(rest, object),
        "ClusterPolicy" => {
            let policies = rest.list("mellanox.com/v1alpha1", "NicClusterPolicy", "")?;
            rest.set_status(object, state(policies.iter().any(|policy| policy["status"]["state"] == "ready")))
        }
        _ => rest.set_status(object, json!({"conditions": [{"type": "Available", "status": "True"}]})),
    }
}

/// Each reports the version that reconciled it. Version 3.9.0 misses an operator that it needs.
fn operate_data_science(rest: &Rest, object: &Value) -> Result<()> {
    let csvs = rest.list("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "redhat-ods-operator")?;
    let [csv] = csvs.as_slice() else { return Ok(()) };
    let (version, namespace) = (text(&csv["spec"]["version"]), "redhat-ods-applications");
    let (mut is_ready, message) = (version != "3.9.0", "the service mesh operator is not installed");
    if object["kind"] == "DataScienceCluster" {
        let labels = json!({"app.opendatahub.io/dashboard": "true"});
        rest.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}))?;
        let dashboard = rest.apply(&json!({"apiVersion": "apps/v1", "kind": "Deployment",
            "metadata": {"name": "dashboard", "namespace": namespace, "ownerReferences": [reference(object)]},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels},
                "spec": {"containers": [{"name": "main", "image": format!("registry.example/dashboard:{version}")}]}}}}))?;
        is_ready &= dashboard["status"]["readyReplicas"].is_number();
    }
    let condition = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }, "message": if version == "3.9.0" { message } else { "" }});
    rest.set_status(object, json!({"phase": if is_ready { "Ready" } else { "Error" }, "conditions": [condition], "release": {"version": version}}))
}

fn tend(rest: &Rest, host: &Value) -> Result<()> {
    let (metadata, annotations) = (&host["metadata"], &host["metadata"]["annotations"]);
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": host["spec"]["bmc"]["credentialsName"], "namespace": metadata["namespace"]}});
    let image = json!({"apiVersion": METAL3, "kind": "PreprovisioningImage",
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"], "ownerReferences": [reference(host)]}});
    let enter = |state: &str| match host["status"]["provisioning"]["state"] == state {
        true => Ok(()),
        false => rest.set_status(
            host,
            json!({"provisioning": {"state": state}, "operationalStatus": "OK", "lastUpdated": now()}),
        ),
    };
    if !is_deleted(host) {
        set_finalizer(rest, host, Some("baremetalhost.metal3.io"))?;
        rest.get(&secret)?
            .map_or(Ok(()), |secret| set_finalizer(rest, &secret, Some("baremetalhost.metal3.io/secret")))?;
        rest.apply(&image)?;
        return enter("provisioned");
    }
    if annotations["baremetalhost.metal3.io/detached"].is_null() && !items(&metadata["finalizers"]).is_empty() {
        enter("deprovisioning")?;
        if !annotations["testbed/slow"].is_null() {
            return Ok(());
        }
        // In a namespace that is being deleted this is refused, for ever.
        if host["spec"]["automatedCleaningMode"] != "disabled" && rest.get(&image)?.is_none() {
            rest.apply(&image)?;
        }
    }
    rest.patch(&secret, json!({"metadata": {"finalizers": null}}))?;
    set_finalizer(rest, host, None)
}
