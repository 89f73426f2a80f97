//! Things that do not go away.

use serde_json::{Value, json};

use super::stage::*;

fn namespace(name: &str) -> Value {
    id("v1", "Namespace", "", name)
}

fn webhook(name: &str, rules: &str) -> Value {
    yaml(&format!(
        "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: {name}}}, webhooks: [{{
            name: {name}.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 1, rules: [{rules}],
            clientConfig: {{service: {{namespace: guard, name: web}}}}}}]}}"
    ))
}

#[test]
fn a_namespace_is_freed_from_a_dead_api_and_a_finalizer_only_with_leave_and_with_backups() {
    let stage = Stage::with(|bed| bed.define("backup.example", "Vault").unwrap());
    stage.add_namespace("shop");
    stage.apply(&yaml("{apiVersion: backup.example/v1, kind: Vault, metadata: {name: ledger, namespace: shop, finalizers: [backup.example/keep]}, spec: {size: 3}}"));
    let api = yaml("{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.metrics.example},
        spec: {group: metrics.example, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: gone, name: gone}}}");
    stage.apply(&api);
    stage.until(&api, "/status/conditions/0/status", "False");
    stage.rest.delete(&namespace("shop")).unwrap();
    stage.bed.wait_for("default", "namespace/shop", "SomeFinalizersRemain").unwrap();

    let withheld = stage.expect(&["fix", "--yes", "--allow", "disruptive"], 1, "--allow destructive");
    assert!(withheld.stdout.contains("it gives up the clean-up"), "{withheld:#?}");
    assert_eq!(stage.changes(), Vec::<String>::new());

    let outcome = stage.run(&["fix", "--yes", "--allow", "destructive", "-o", "json"]);
    assert_eq!((outcome.code, stage.field(&namespace("shop"), "")), (0, Value::Null));
    assert_eq!(stage.changes(), ["delete apiservices v1.metrics.example", "patch vaults ledger"]);
    stage.add_namespace("shop");
    for task in outcome.json()["tasks"].as_array().unwrap() {
        stage.bed.kubectl(&["create", "-f", task["written"][0]["backup"].as_str().unwrap()]).unwrap();
    }
    assert_eq!(stage.field(&api, "/spec/service/name"), "gone");
    assert_eq!(stage.field(&id("backup.example/v1", "Vault", "shop", "ledger"), "/spec/size"), 3);
}

#[test]
fn a_dead_webhook_gets_its_workload_back_or_else_goes() {
    let stage = Stage::new();
    stage.add_namespace("guard");
    let mut server = within("guard", web("1"));
    server["spec"]["replicas"] = 0.into();
    let service = yaml(
        "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: guard}, spec: {selector: {app: web}, ports: [{port: 443}]}}",
    );
    let narrow = webhook("narrow", "{apiGroups: [''], apiVersions: [v1], operations: [DELETE], resources: [secrets]}");
    for object in [&server, &service, &narrow] {
        stage.apply(object);
    }
    stage.until_diagnosed(&[], "webhook-unreachable");
    stage.expect(&["fix", "--yes", "--allow", "destructive"], 0, "fixed");
    assert_eq!(stage.changes(), ["patch deployments web"]);

    // One that refuses every write, refloat's own Leases too.
    for object in [&server, &service, &narrow] {
        stage.rest.delete(object).unwrap();
    }
    let broad = webhook(
        "broad",
        "{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: [leases, configmaps, events]}",
    );
    stage.apply(&broad);
    testbed::eventually(|| {
        stage
            .bed
            .kubectl(&["create", "configmap", "probe", "--dry-run=server"])
            .err()
            .ok_or(anyhow::anyhow!("not in force"))
    })
    .unwrap();
    stage.expect(&["fix", "--yes", "--allow", "destructive"], 0, "without a lock");
    assert_eq!(stage.field(&broad, ""), Value::Null);
}

#[test]
fn a_host_stops_cleaning_a_lost_pod_is_forced_and_a_node_is_uncordoned() {
    let stage = Stage::with(|bed| {
        bed.define_version("metal3.io", "v1alpha1", "BareMetalHost", true).unwrap();
        bed.define_version("metal3.io", "v1alpha1", "PreprovisioningImage", true).unwrap();
        bed.add_node("silent", json!({})).unwrap();
    });
    stage.add_namespace("metal");
    let host = yaml(
        "{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: h1, namespace: metal, finalizers: [baremetalhost.metal3.io]}, spec: {automatedCleaningMode: metadata}}",
    );
    stage.apply(&host);
    stage.rest.set_status(&host, json!({"provisioning": {"state": "deprovisioning"}})).unwrap();
    stage.rest.delete(&namespace("metal")).unwrap();
    stage.until_diagnosed(&[], "host-deprovision-deadlock");
    // No bare-metal operator runs here to finish the deletion.
    stage.expect(&["fix", "--yes", "--allow", "destructive", "--no-wait"], 0, "gives up the wiping of its disks");
    assert_eq!(stage.field(&host, "/spec/automatedCleaningMode"), "disabled");

    let pod = yaml(
        "{apiVersion: v1, kind: Pod, metadata: {name: lost, namespace: default}, spec: {nodeName: silent, containers: [{name: main, image: x}]}}",
    );
    stage.apply(&pod);
    stage.bed.kubectl(&["delete", "pod/lost", "--grace-period=1", "--wait=false"]).unwrap();
    let cause = stage.until_diagnosed(&["-n", "default"], "pod-stuck-terminating");
    stage.expect(
        &["fix", "-n", "default", "--yes", "--allow", "destructive"],
        1,
        "only you can tell whether its containers",
    );
    stage.expect(&["fix", cause["id"].as_str().unwrap(), "--yes", "--allow", "destructive"], 0, "fixed");
    assert_eq!(stage.field(&pod, ""), Value::Null);

    stage.rest.patch(&host, json!({"metadata": {"finalizers": null}})).unwrap();
    stage.bed.kubectl(&["cordon", "silent"]).unwrap();
    stage.until_diagnosed(&[], "node-cordoned");
    stage.expect(&["fix", "--yes", "--allow", "disruptive"], 0, "fixed");
    assert_eq!(stage.field(&id("v1", "Node", "", "silent"), "/spec/unschedulable"), Value::Null);
}
