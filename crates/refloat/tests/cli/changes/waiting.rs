//! `wait`.

use std::process::Stdio;

use serde_json::json;
use testbed::TENANT;

use super::stage::*;

#[test]
fn it_waits_for_what_is_not_there_yet_and_ends_for_what_never_will_be() {
    let stage = Stage::new();
    let arguments = ["wait", "deploy/web", "nicclusterpolicy/nic-cluster-policy", "-n", "default"];
    let waiting = stage.command(&arguments).stdout(Stdio::piped()).spawn().unwrap();
    stage.apply(&within("default", web("1")));
    stage.bed.define_version("mellanox.com", "v1alpha1", "NicClusterPolicy", false).unwrap();
    let policy = id("mellanox.com/v1alpha1", "NicClusterPolicy", "", "nic-cluster-policy");
    stage.apply(&policy);
    stage.expect(&["wait", "ncp/nic-cluster-policy", "--timeout", "1s"], 1, "not reconciled");
    stage.rest.set_status(&policy, json!({"state": "ready"})).unwrap();
    assert!(waiting.wait_with_output().unwrap().status.success());

    stage.apply(&within("default", hook("fails")));
    stage.expect(&["wait", "job/migrate", "-n", "default"], 1, "failed");
    stage.expect(&["wait", "deploy/web", "-n", "default", "--for", "gone", "--timeout", "1s"], 1, "to go");
    stage.rest.delete(&within("default", web("1"))).unwrap();
    assert_eq!(
        stage.expect(&["wait", "deploy/web", "-n", "default", "--for=gone", "-o", "json"], 0, "").json()["reached"],
        true
    );

    stage.deploy("manual", &[settings("a", "")], by_hand());
    stage.expect(&["wait", "app/manual", "-n", "argocd", "--timeout", "1s"], 1, "the first sync of manual");

    stage.expect(&["wait", "deploymnet/web"], 2, "did you mean deployment");
    let rule = r#"a ClusterRole with the rule {apiGroups: ["mellanox.com"], resources: ["nicclusterpolicies"], verbs: ["get"]}"#;
    stage.expect(&["wait", "ncp/nic-cluster-policy", "--as", TENANT], 2, rule);
}
