//! The kinds of the platform and of NVIDIA's operators are found on a live cluster, although no app leads to them. The
//! scheduler is real. The CRDs accept any field, and the statuses are written here.

use serde_json::{Value, json};
use testbed::Bed;

use crate::live_faults::{bed, deployment};
use crate::run::{blocked, on, only_cause};

/// Defines a kind, and makes one object of it called `it`. The kind is cluster-scoped if the namespace is empty.
fn make(bed: &Bed, (api_version, kind): (&str, &str), namespace: &str, spec: Value, status: Value) -> String {
    let (group, version) = api_version.split_once('/').unwrap();
    bed.define_version(group, version, kind, !namespace.is_empty()).unwrap();
    let metadata = json!({"name": "it", "namespace": namespace});
    bed.apply(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}).to_string())
        .unwrap();
    let object = format!("{}.{group}/it", kind.to_lowercase());
    bed.set_status("shop", &object, status).unwrap();
    object
}

#[test]
fn machines_drivers_and_maintenances_are_read_without_being_asked_for() {
    let bed = bed();
    let remove = |object: &str| bed.kubectl(&["delete", object, "-n", "shop"]).unwrap();

    let policy = make(&bed, ("mellanox.com/v1alpha1", "NicNodePolicy"), "", json!({}), json!({"state": "notReady"}));
    only_cause(&bed, &[], "error nic-policy-not-ready NicNodePolicy it");
    assert_eq!(on(&bed, &["wait", "nicnodepolicy/it", "--timeout", "1s"]).code, 1);
    bed.set_status("shop", &policy, json!({"state": "ready"})).unwrap();
    assert_eq!(on(&bed, &["wait", "nicnodepolicy/it", "--timeout", "60s"]).code, 0);

    let driver = make(&bed, ("nvidia.com/v1alpha1", "NVIDIADriver"), "", json!({}), json!({"state": "notReady"}));
    only_cause(&bed, &[], "error gpu-policy-not-ready NVIDIADriver it");
    remove(&driver);

    let mut indexer = deployment("shop", "indexer", 1);
    indexer["spec"]["template"]["spec"]["nodeSelector"] = json!({"pool": "infra"});
    bed.apply(&indexer.to_string()).unwrap();
    let spec = json!({"metadata": {"labels": {"pool": "infra"}}});
    let status = json!({"phase": "Failed", "errorMessage": "no such subnet"});
    let machine = make(&bed, ("machine.openshift.io/v1beta1", "Machine"), "shop", spec, status);
    bed.wait_for("shop", "pods", "Unschedulable").unwrap();
    let cause = only_cause(&bed, &[], "error machine-failed Machine it");
    assert!(blocked(&cause).contains(&"Deployment indexer".to_owned()), "{cause}");
    remove(&machine);
    remove("deployment/indexer");

    bed.kubectl(&["cordon", "n1"]).unwrap();
    let kind = ("nodemaintenance.medik8s.io/v1beta1", "NodeMaintenance");
    make(&bed, kind, "", json!({"nodeName": "n1"}), json!({"phase": "Succeeded"}));
    only_cause(&bed, &[], "info node-updating Node n1");
}
