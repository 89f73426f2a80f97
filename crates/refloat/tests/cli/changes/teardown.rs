//! `down`.

use std::process::Stdio;

use serde_json::{Value, json};
use testbed::Olm;

use super::gpu_stack::{annotated, child, operator};
use super::interruption::kill_after_each_write;
use super::stage::*;

fn namespace(name: &str) -> Value {
    id("v1", "Namespace", "", name)
}

fn host(site: &str, name: &str) -> Value {
    id("metal3.io/v1alpha1", "BareMetalHost", site, name)
}

/// A Namespace with a detached host and one that is slow to deprovision.
fn site(name: &str) -> Vec<Value> {
    let mut objects = vec![annotated(namespace(name), "sync-wave", "-1")];
    for (host_name, mark) in [("detached", "baremetalhost.metal3.io/detached"), ("slow", "testbed/slow")] {
        let mut host = host(name, host_name);
        (host["metadata"]["annotations"], host["spec"]) =
            (json!({mark: "yes"}), json!({"bmc": {"credentialsName": host_name}}));
        objects.extend([id("v1", "Secret", name, host_name), host]);
    }
    objects
}

fn until_provisioned(stage: &Stage, site: &str) {
    for name in ["detached", "slow"] {
        stage.until(&host(site, name), "/status/provisioning/state", "provisioned");
        stage.until(&id("v1", "Secret", site, name), "/metadata/finalizers/0", "baremetalhost.metal3.io/secret");
    }
}

fn finish_deprovisioning(stage: &Stage, site: &str) {
    stage.rest.patch(&host(site, "slow"), json!({"metadata": {"annotations": {"testbed/slow": null}}})).unwrap();
}

fn deploy(stage: &Stage, name: &str, objects: &[Value]) {
    stage.apply(&child(stage, name, 0, objects, automatic()));
    stage.until_synced(name);
}

#[test]
fn hosts_go_before_their_namespace_which_would_deadlock() {
    let mut stage = Stage::new();
    stage.controllers.push(stage.bed.run_bare_metal().unwrap());
    site("direct").iter().for_each(|object| stage.apply(object));
    deploy(&stage, "fleet", &[site("leaving"), site("staying")].concat());
    ["direct", "leaving", "staying"].iter().for_each(|site| until_provisioned(&stage, site));

    stage.rest.delete(&namespace("direct")).unwrap();
    stage.until(&id("metal3.io/v1alpha1", "PreprovisioningImage", "direct", "slow"), "/metadata", Value::Null);
    finish_deprovisioning(&stage, "direct");
    stage.until_diagnosed(&["-n", "direct"], "host-deprovision-deadlock");

    // Argo CD has not seen this commit when the command starts.
    stage.commit("fleet", &site("staying"));
    let down = |timeout| ["down", "app/fleet", "--pruned", "--yes", "--timeout", timeout];
    // Longer than any error may stand in the way of a wait.
    let text = stage.expect(&down("45s"), 1, "Timed out").stdout;
    assert!(
        text.contains("wiped, which takes many minutes: leaving/slow.")
            && text.contains("leaving/detached is not wiped")
    );
    assert!(!stage.has(&host("leaving", "detached")));
    stage.expect(&down("15s"), 1, "still paused");
    let mut run = stage.command(&down("4m")).stdout(Stdio::null()).spawn().unwrap();
    for waiting in [namespace("leaving"), id("v1", "Secret", "leaving", "slow")] {
        assert!(stage.has(&waiting) && stage.field(&waiting, "/metadata/deletionTimestamp").is_null());
    }
    finish_deprovisioning(&stage, "leaving");
    assert!(run.wait().unwrap().success());
    assert!(!stage.has(&namespace("leaving")) && stage.has(&host("staying", "slow")));
    assert_eq!(stage.field(&app("fleet"), "/spec/syncPolicy/automated"), json!({"selfHeal": true}));
    stage.assert_no_records();

    stage.expect(&["down", "namespace/direct", "--yes"], 1, "--allow destructive");
    assert!(stage.has(&namespace("direct")));
    stage.expect(&["down", "namespace/direct", "--yes", "--allow", "destructive"], 0, "Turn off disk cleaning");
    assert!(!stage.has(&namespace("direct")));
}

#[test]
fn what_is_marked_shared_or_the_platforms_stays() {
    let stage = Stage::new();
    let mut release = namespace("of-the-release");
    release["metadata"]["annotations"] = json!({"include.release.openshift.io/self-managed-high-availability": "true"});
    let mut by_helm = within("default", settings("by-helm", ""));
    by_helm["metadata"]["annotations"] = json!({"helm.sh/resource-policy": "keep"});
    let (mut volume, mut claim) =
        (id("v1", "PersistentVolume", "", "data"), id("v1", "PersistentVolumeClaim", "openshift-shop", "data"));
    let modes = json!(["ReadWriteOnce"]);
    volume["spec"] = json!({"capacity": {"storage": "1Gi"}, "accessModes": modes, "persistentVolumeReclaimPolicy": "Delete", "csi": {"driver": "disk.example", "volumeHandle": "1"}});
    claim["spec"] = json!({"accessModes": modes, "volumeName": "data", "resources": {"requests": {"storage": "1Gi"}}});
    stage.apply(&volume);
    let staying = [
        release,
        namespace("marked"),
        annotated(within("marked", settings("marked", "")), "sync-options", "Delete=false"),
        by_helm,
        namespace("shared"),
    ];
    let going = [
        namespace("openshift-shop"),
        within("openshift-shop", web("1")),
        claim,
        within("of-the-release", settings("own", "")),
        within("shared", settings("own", "")),
    ];
    let shop = child(&stage, "shop", 0, &[&staying[..], &going].concat(), automatic());
    deploy(&stage, "root", &[shop]);
    stage.until_synced("shop");
    deploy(&stage, "neighbour", &[within("shared", settings("theirs", ""))]);

    stage.expect(&["down", "namespace/kube-system", "--yes"], 1, "belongs to the platform");
    stage.expect(&["down", "namespace/marked", "--yes"], 1, "which stays");
    stage.expect(&["down", "--all", "--yes"], 2, "neighbour and root");
    stage.expect(&["down", "app/shop", "--dry-run"], 0, "go by cascade");
    stage.expect(&["down", "app/shop"], 2, "--yes");
    stage.expect(&["down", "app/shop", "--yes", "--as", testbed::TENANT], 2, "");
    assert_eq!(stage.changes(), Vec::<String>::new());

    stage.expect(
        &["down", "app/shop", "--yes"],
        0,
        "Git still declares Application shop, so Application root stays paused",
    );
    assert!(
        staying.iter().all(|object| stage.has(object))
            && !going.iter().any(|object| stage.has(object))
            && !stage.has(&app("shop"))
    );
    assert_eq!(stage.field(&volume, "/spec/persistentVolumeReclaimPolicy"), "Retain");
    stage.expect(&["down", "app/shop", "--yes"], 0, "There is no Application shop");
    stage.expect(&["resume", "root", "--yes"], 0, "resumed");
    stage.assert_no_records();
}

#[test]
fn an_operator_takes_its_tenants_resources_only_when_allowed() {
    let stage = Stage::new();
    let _olm = Olm::start(&stage.bed, &["widget"]).unwrap();
    operator("widgets", "widget", "Automatic").iter().for_each(|object| stage.apply(object));
    stage.expect(&["wait", "sub/widget", "-n", "widgets"], 0, "ready");
    stage.add_namespace("tenant");
    let (own, mut database) =
        (id("widget.example/v1", "Widget", "widgets", "own"), id("widget.example/v1", "Widget", "tenant", "database"));
    database["metadata"]["finalizers"] = json!(["widget.example/drop"]);
    [&own, &database].into_iter().for_each(|object| stage.apply(object));
    let mut webhook = id("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "made-at-run-time");
    webhook["webhooks"] = json!([{"name": "v.widget.example", "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Ignore",
        "clientConfig": {"service": {"namespace": "widgets", "name": "gone"}}}]);
    stage.apply(&webhook);

    stage.expect(&["down", "operator/widget", "--yes"], 1, "Widget tenant/database would go with it");
    assert_eq!(stage.changes(), Vec::<String>::new());
    let down = ["down", "operator/widget", "--yes", "--allow", "destructive"];
    stage.expect(&[&down[..], &["--timeout", "8s"]].concat(), 1, "Timed out");
    assert!(
        stage.has(&database) && stage.has(&id("operators.coreos.com/v1alpha1", "Subscription", "widgets", "widget"))
    );
    stage.rest.patch(&database, json!({"metadata": {"finalizers": null}})).unwrap();
    stage.expect(&down, 0, "CRDs stay without --crds");
    assert_eq!(
        stage.rest.list("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "widgets").unwrap(),
        Vec::<Value>::new()
    );
    assert!(!stage.has(&own) && stage.has(&namespace("widgets")));

    stage.expect(&["down", "namespace/widgets", "--yes"], 0, "");
    assert!(!stage.has(&webhook) && !stage.has(&namespace("widgets")));
    stage.assert_no_records();
}

#[test]
fn a_generated_app_is_emptied_and_its_set_can_go() {
    let stage = Stage::new();
    let config = |name| within("default", settings(name, ""));
    ["east", "west"].iter().for_each(|name| _ = stage.commit(name, &[config(name)]));
    let mut template = child(&stage, "template", 0, &[], automatic());
    (template["metadata"], template["spec"]["source"]["path"]) = (json!({"name": "{{name}}"}), "{{name}}".into());
    let mut set = id("argoproj.io/v1alpha1", "ApplicationSet", "argocd", "sites");
    set["spec"] = json!({"generators": [{"list": {"elements": [{"name": "east"}, {"name": "west"}]}}],
        "template": {"metadata": template["metadata"], "spec": template["spec"]}});
    deploy(&stage, "root", &[set.clone()]);
    ["east", "west"].iter().for_each(|name| stage.until_synced(name));

    stage.expect(&["down", "app/east", "--yes"], 0, "would generate it again");
    assert!(!stage.has(&config("east")) && stage.has(&config("west")) && stage.has(&app("east")));
    stage.expect(&["down", "--all", "--yes"], 0, "");
    assert!(
        ![set, config("east"), config("west"), app("east"), app("west"), app("root")]
            .iter()
            .any(|object| stage.has(object))
    );
    stage.assert_no_records();
}

#[test]
fn a_teardown_can_be_killed_after_any_write() {
    let stage = Stage::new();
    let config = |count| within("default", settings(&format!("c{count}"), ""));
    let set_up = |count| {
        let inner = child(&stage, &format!("inner{count}"), 0, &[config(count)], automatic());
        deploy(&stage, &format!("outer{count}"), &[inner]);
        stage.until_synced(&format!("inner{count}"));
        vec!["down".into(), format!("app/outer{count}")]
    };
    let check = |count| {
        assert!(
            ![config(count), app(&format!("inner{count}")), app(&format!("outer{count}"))]
                .iter()
                .any(|object| stage.has(object))
        );
        stage.assert_no_records();
    };
    assert!(kill_after_each_write(&stage, set_up, check) > 8);
}

#[test]
fn what_an_app_only_names_or_a_broken_app_uses_stays() {
    let stage = Stage::new();
    stage.add_namespace("theirs");
    stage.apply(&child(&stage, "claimant", 0, &[namespace("theirs")], by_hand()));
    stage.until(&app("claimant"), "/status/resources/0/name", "theirs");
    stage.expect(&["down", "app/claimant", "--yes"], 0, "has never applied it");
    assert!(!stage.has(&app("claimant")) && stage.field(&namespace("theirs"), "/status/phase") == "Active");

    deploy(&stage, "landlord", &[namespace("shared")]);
    deploy(&stage, "lodger", &[within("shared", settings("own", ""))]);
    stage.rest.patch(&app("lodger"), json!({"spec": {"source": {"path": "nowhere"}}})).unwrap();
    stage.until(&app("lodger"), "/status/sync/status", "Unknown");
    stage.expect(&["down", "app/landlord", "--yes"], 0, "lodger still uses it");
    assert!(stage.has(&within("shared", settings("own", ""))));
}

#[test]
fn a_namespace_does_not_take_along_what_has_moved_is_protected_or_is_a_strangers() {
    let stage = Stage::new();
    let moved = within("default", settings("moved", ""));
    stage.apply(&child(&stage, "to", 0, &[], by_hand()));
    stage.until(&app("to"), "/status/sync/status", "Synced");
    deploy(&stage, "from", &[namespace("shop"), within("shop", settings("own", "")), moved.clone()]);
    stage.commit("from", &[namespace("shop"), within("shop", settings("own", ""))]);
    stage.commit("to", std::slice::from_ref(&moved));
    stage.expect(&["down", "app/from", "--pruned", "--yes"], 0, "");
    assert!(stage.has(&moved));

    let config = stage.bed.folder().join("refloat.yaml").display().to_string();
    std::fs::write(&config, "protected: [ConfigMap/shop/own]").unwrap();
    stage.expect(&["down", "app/from", "--yes", "--config", &config], 1, "ConfigMap shop/own is protected");
    stage.expect(&["down", "app/from", "--yes", "-n", "shop"], 2, "which is argocd");
    stage.apply(&within("shop", web("1")));
    stage.expect(&["down", "app/from", "--yes"], 0, "Deployment shop/web still uses it");
    assert!(stage.has(&within("shop", web("1"))) && !stage.has(&within("shop", settings("own", ""))));
}

#[test]
fn policy_covers_what_would_go_without_a_step_of_its_own() {
    let stage = Stage::with(|bed| {
        bed.define_version("machineconfiguration.openshift.io", "v1", "MachineConfig", false).unwrap()
    });
    let config = stage.bed.folder().join("refloat.yaml").display().to_string();
    let refused = |setting: &str, target: &str, why: &str| {
        std::fs::write(&config, setting).unwrap();
        stage.expect(&["down", target, "--volumes", "--yes", "--config", &config], 1, why);
    };
    stage.add_namespace("shop");
    stage.apply(&yaml(
        "{apiVersion: v1, kind: PersistentVolume, metadata: {name: data}, spec: {capacity: {storage: 1Gi},
          accessModes: [ReadWriteOnce], persistentVolumeReclaimPolicy: Delete, csi: {driver: a.example, volumeHandle: a}}}",
    ));
    stage.apply(&yaml(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db, namespace: shop},
          spec: {volumeName: data, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
    ));
    refused("protected: pv/data", "namespace/shop", "PersistentVolume data is protected");
    refused("protected: project/shop", "project/shop", "Namespace shop is protected");

    let owner = within("shop", settings("owner", ""));
    deploy(
        &stage,
        "team",
        &[owner.clone(), id("machineconfiguration.openshift.io/v1", "MachineConfig", "", "99-team")],
    );
    let mut owned = id("v1", "PodTemplate", "shop", "owned");
    owned["template"] = json!({"spec": {"containers": [{"name": "a", "image": "a"}]}});
    owned["metadata"]["ownerReferences"] = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": stage.field(&owner, "/metadata/uid")}]);
    stage.apply(&owned);
    refused("protected: podtemplate/owned", "app/team", "PodTemplate shop/owned is protected");
    refused("namespaces: [shop, default]", "app/team", "Argo CD would delete it with its app");
    assert_eq!(stage.changes(), Vec::<String>::new());
}

#[test]
fn a_finalizer_is_stripped_only_when_allowed() {
    let stage = Stage::new();
    stage.add_namespace("held");
    let mut held = within("held", settings("held", ""));
    held["metadata"]["finalizers"] = json!(["nobody.example/hold"]);
    stage.apply(&held);
    stage.expect(&["down", "namespace/held", "--yes"], 1, "--allow destructive");
    assert!(stage.has(&held));
    stage.expect(&["down", "namespace/held", "--yes", "--allow", "destructive"], 0, "Remove finalizer");
    assert!(!stage.has(&namespace("held")));
}
