//! What changed: on a cause, as a timeline, and between two snapshots.

use std::process::Command;

use serde_json::{Value, json};
use testbed::{Bed, Client, Controllers, eventually};

use crate::mcp::call;
use crate::run::{PROGRAM, on, refloat};
use crate::story::{COMMITS, Desk, assert_says, broken_shop, merge, object, revision, shop};

fn changed(objects: &[Value]) -> Value {
    let desk = Desk::new();
    desk.dump("dump", "12:00", objects);
    let outcome = desk.run("diagnose --from dump -o json");
    assert_eq!(outcome.headlines(), ["error crash-loop Deployment web"]);
    outcome.json()["causes"][0]["changed"].clone()
}

fn kinds(changes: &Value) -> Vec<&str> {
    changes.as_array().into_iter().flatten().map(|change| change["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_cause_names_the_sync_and_the_fields_and_no_secret() {
    let desk = Desk::new();
    desk.dump("dump", "12:00", &broken_shop());
    let line = "15m ago, by the sync to 4f2a9c1e: variable DB_ADDR, postgres:5432 → postgress:5432; variable \
                DB_PASSWORD changed\n";
    assert_says(&desk.run("diagnose --from dump"), &[line]);
    assert_eq!(desk.run("snapshot stored.json --from dump").code, 0);
    assert_says(&desk.run("diagnose --from stored.json"), &[line]);
    let changed = changed(&broken_shop());
    assert_eq!((kinds(&changed), &changed[0]["via"]["to"]), (vec!["rollout"], &json!(COMMITS[1])));
    assert_eq!(changed[0]["differences"][1], json!({"field": "variable DB_PASSWORD", "how": "changed"}));
    assert!(!desk.run("history --from dump -o json").stdout.contains("MARKER"));
}

#[test]
fn a_change_is_blamed_only_if_it_plausibly_precedes_the_fault() {
    assert_eq!(changed(&shop(COMMITS, "03:00", "11:45")), Value::Null, "it ran well for hours");
    assert_eq!(changed(&shop(COMMITS, "11:45", "09:00")), Value::Null, "the fault came first");

    let mut crashing_since = shop(COMMITS, "03:00", "11:55");
    crashing_since[4]["status"]["containerStatuses"][0]["restartCount"] = 105.into();
    assert_eq!(kinds(&changed(&crashing_since)), ["rollout"]);
    let mut old_one_works = shop(COMMITS, "03:00", "11:45");
    old_one_works[2] = revision(1, "01:00", "postgres:5432", "MARKER-one", 1);
    assert_eq!(changed(&old_one_works)[0]["earlierWorks"], true);

    let mut rebooted = shop(COMMITS, "03:00", "11:45");
    let boot = |node: &str| {
        let rest = format!(
            "{{type: Warning, reason: Rebooted, lastTimestamp: @11:44, involvedObject: {{kind: Node, name: {node}}}}}"
        );
        let ready = "status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: @11:44}]}";
        [object("v1", "Event", &format!("default/{node}"), "11:44", &rest), object("v1", "Node", node, "00:00", ready)]
    };
    rebooted.extend(boot("worker-8"));
    assert_eq!(changed(&rebooted), Value::Null, "another node");
    rebooted.extend(boot("worker-7"));
    assert_eq!(kinds(&changed(&rebooted)), ["nodeBoot"]);
}

#[test]
fn a_hand_edit_is_not_put_down_to_a_sync() {
    let mut objects = shop(COMMITS, "11:44", "11:45");
    merge(&mut objects[3], "metadata: {creationTimestamp: @11:45}");
    assert_eq!(changed(&objects)[0]["via"]["kind"], "sync");
    merge(&mut objects[1], "metadata: {managedFields: [{manager: kubectl-set, time: @11:45}]}");
    assert_eq!(changed(&objects)[0]["via"]["by"], "kubectl-set");
}

#[test]
fn a_sync_whose_revision_still_works_is_cleared() {
    let mut objects = shop(COMMITS, "11:20", "11:45");
    objects[2] = revision(1, "11:20", "postgres:5432", "MARKER-one", 1);
    merge(&mut objects[3], "metadata: {creationTimestamp: @11:45}");
    merge(&mut objects[1], "metadata: {managedFields: [{manager: kubectl-set, time: @11:45}]}");
    assert_eq!(kinds(&changed(&objects)), ["rollout"]);
}

#[test]
fn an_old_edit_of_settings_is_blamed_while_only_older_pods_work() {
    let mut objects = shop(COMMITS, "03:00", "11:45");
    merge(&mut objects[4], "spec: {containers: [{name: web, envFrom: [{configMapRef: {name: settings}}]}]}");
    let edited = "metadata: {managedFields: [{manager: kubectl-edit, time: @05:00}]}";
    let mut replica = objects[4].clone();
    let ready =
        "{metadata: {name: web-2-y}, status: {conditions: [{type: Ready, status: 'True'}], containerStatuses: []}}";
    merge(&mut replica, ready);
    objects.extend([replica, object("v1", "ConfigMap", "shop/settings", "01:00", edited)]);
    assert_eq!(kinds(&changed(&objects)), ["edit"]);
    merge(&mut objects[5], "metadata: {creationTimestamp: @06:00}");
    assert_eq!(changed(&objects), Value::Null);
}

#[test]
fn a_new_node_is_a_change_unless_a_rollout_explains_the_fault() {
    let node = object("v1", "Node", "worker-7", "11:40", "status: {conditions: [{type: Ready, status: 'True'}]}");
    let on_new_node = |synced| changed(&[shop(COMMITS, synced, "11:45"), vec![node.clone()]].concat());
    assert_eq!((kinds(&on_new_node("03:00")), kinds(&on_new_node("11:45"))), (vec!["nodeJoined"], vec!["rollout"]));
}

#[test]
fn an_operator_s_update_is_a_change_of_its_resource_s_workloads() {
    let mut objects = shop(COMMITS, "03:00", "11:45").split_off(1);
    let owner = "[{apiVersion: acme.example/v1, kind: Shop, name: shop, controller: true}]";
    merge(&mut objects[0], &format!("metadata: {{ownerReferences: {owner}}}"));
    let csv = "{spec: {customresourcedefinitions: {owned: [{name: shops.acme.example, kind: Shop}]}}, status: {phase: Succeeded}}";
    objects.extend([
        object("acme.example/v1", "Shop", "shop/shop", "01:00", "{}"),
        object("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "acme/acme.v2", "11:40", csv),
    ]);
    assert_eq!(kinds(&changed(&objects)), ["operatorUpdate"]);
}

#[test]
fn the_repository_adds_the_commit_that_changed_the_line() {
    let desk = Desk::new();
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(desk.path("repo")).args(["-c", "user.name=Ann", "-c", "user.email=ann@acme.example"]);
        String::from_utf8(git.args(arguments).output().unwrap().stdout).unwrap().trim().to_owned()
    };
    let commit = |address: &str, subject: &str| {
        let manifest = format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web, namespace: shop}}\nspec:\n  template:\n    \
             spec:\n      containers:\n      - name: web\n        env:\n        - name: DB_ADDR\n          value: \
             {address}\n"
        );
        desk.write("repo/web/web.yaml", &manifest);
        for arguments in [&["init"][..], &["add", "."], &["commit", "--allow-empty", "-m", subject]] {
            git(arguments);
        }
        git(&["rev-parse", "HEAD"])
    };
    let (old, bad) = (commit("postgres:5432", "Start"), commit("postgress:5432", "Move the database"));
    let synced = commit("postgress:5432", "Something else");
    desk.dump("dump", "12:00", &shop([&old, &synced], "11:45", "11:45"));
    let line = format!("commit {} by Ann, \"Move the database\", web/web.yaml:11", bad.get(..8).unwrap());
    assert_says(&desk.run("diagnose --from dump --repo repo"), &[&line]);
    assert_says(&desk.run("history --from dump --repo repo"), &[&line, "\"Something else\""]);
}

fn platform() -> Vec<Value> {
    let mco = "machineconfiguration.openshift.io/v1";
    let rendered = |name: &str, created, text: &str| {
        let rest = format!(
            "{{metadata: {{ownerReferences: [{{apiVersion: {mco}, kind: MachineConfigPool, name: worker}}]}},
              spec: {{config: {{storage: {{files: [{{path: /etc/chrony.conf, contents: {{source: {text}}}}}]}}}}}}}}"
        );
        object(mco, "MachineConfig", name, created, &rest)
    };
    let version = "status: {history: [{state: Completed, version: 4.19.2, startedTime: @08:00, completionTime: @09:00},
        {state: Completed, version: 4.19.1, startedTime: @00:00, completionTime: @00:30}]}";
    let plan = "{spec: {clusterServiceVersionNames: [nfd.v1]}, status: {phase: Complete}}";
    let kustomization = "status: {history: [
        {firstReconciled: @10:35, lastReconciledDuration: 5m, lastReconciledStatus: HealthCheckFailed,
         metadata: {revision: 'main@sha1:2222222222222222222222222222222222222222'}},
        {firstReconciled: @02:00, lastReconciled: @10:25, lastReconciledStatus: ReconciliationSucceeded,
         metadata: {revision: 'main@sha1:1111111111111111111111111111111111111111'}}]}";
    let release = "status: {history: [{chartVersion: 2.0.0, status: deployed, lastDeployed: @10:40},
        {chartVersion: 1.0.0, status: superseded, lastDeployed: @02:00}]}";
    let record = "metadata: {labels: {owner: helm, name: cache, version: '3', status: failed}}";
    let own = "{type: Normal, reason: RefloatUncordon, message: 'ann: Uncordon Node worker-7', eventTime: @11:00,
        involvedObject: {apiVersion: v1, kind: Node, name: worker-7}}";
    let edited = "metadata: {managedFields: [{manager: kubectl-edit, time: @11:10}, {manager: robot, time: @11:11}]}";
    vec![
        object("config.openshift.io/v1", "ClusterVersion", "version", "00:00", version),
        object(mco, "MachineConfigPool", "worker", "00:00", "spec: {configuration: {name: rendered-worker-b}}"),
        rendered("rendered-worker-a", "00:00", "MARKER-one"),
        rendered("rendered-worker-b", "10:10", "MARKER-two"),
        object("operators.coreos.com/v1alpha1", "InstallPlan", "nfd/install-1", "02:00", plan),
        object(
            "operators.coreos.com/v1alpha1",
            "ClusterServiceVersion",
            "nfd/nfd.v2",
            "10:20",
            "spec: {replaces: nfd.v1}",
        ),
        object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system/apps", "02:00", kustomization),
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db/db", "02:00", release),
        object("v1", "Secret", "db/sh.helm.release.v1.cache.v3", "10:50", record),
        object("v1", "Event", "default/refloat.a.0", "11:00", own),
        object("v1", "Service", "db/db", "02:00", edited),
    ]
}

#[test]
fn the_timeline_has_every_kind_of_change_in_order() {
    let desk = Desk::new();
    desk.dump("dump", "12:00", &[broken_shop(), platform()].concat());
    let expected = "\
2026-03-02 08:00:00  cluster update from 4.19.1 to 4.19.2
2026-03-02 10:10:00  new configuration for MachineConfigPool worker, rendered-worker-b: file /etc/chrony.conf changed
2026-03-02 10:20:00  operator update from nfd.v1 to nfd.v2 in nfd
2026-03-02 10:30:00  sync of Kustomization flux-system/apps from main@11111111 to main@22222222 (failed)
2026-03-02 10:40:00  release of HelmRelease db/db from 1.0.0 to 2.0.0
2026-03-02 10:50:00  Helm release db/cache, revision 3 (failed)
2026-03-02 11:00:00  refloat, for ann: Uncordon Node worker-7
2026-03-02 11:10:00  Service db/db was edited with kubectl-edit
2026-03-02 11:45:00  sync of Application argocd/shop from aaaaaaaa to 4f2a9c1e
2026-03-02 11:45:00  rollout of Deployment shop/web, revision 2";
    let all = desk.run("history --from dump --since 4h");
    assert!(all.code == 0 && all.stdout.starts_with(expected), "{}", all.stdout);
    assert_eq!(desk.run("snapshot stored.json --from dump").code, 0);
    assert_eq!(desk.run("history --from stored.json --since 4h").stdout, all.stdout);
    assert!(!std::fs::read_to_string(desk.path("stored.json")).unwrap().contains("MARKER"));

    let of = |arguments: &str| desk.run(&format!("history --from dump -o json --since 2h {arguments}")).json();
    for narrowed in ["deploy/web", "app/shop", "pod/web-2-x", "-n shop"] {
        assert_eq!(kinds(&of(narrowed)["changes"]), ["rollout", "sync"], "{narrowed}");
    }
    desk.run("history deploy/wbe --from dump").assert_refused("did you mean web?");

    let command = json!([PROGRAM, "mcp", "--from", desk.path("dump")]);
    let mut client = Client::mcp(&json!({"mode": "legacy", "command": command})).unwrap();
    let asked = json!({"object": "deploy/web", "since": "2h"});
    assert_eq!(call(&mut client, "get_history", asked)["changes"], of("deploy/web")["changes"]);
    let compared = call(&mut client, "compare_snapshot", json!({"path": desk.path("stored.json"), "max_bytes": 99999}));
    assert_eq!(compared["comparison"]["new"], json!([]));
}

#[test]
fn a_comparison_tells_new_from_gone_and_gone_from_unread() {
    let desk = Desk::new();
    let service =
        |port: u16| object("v1", "Service", "db/db", "02:00", &format!("spec: {{ports: [{{port: {port}}}]}}"));
    let node = |status: &str| {
        let rest = format!("status: {{conditions: [{{type: Ready, status: '{status}', lastTransitionTime: @09:00}}]}}");
        object("v1", "Node", "worker-9", "00:00", &rest)
    };
    desk.dump("before", "11:00", &[service(80), node("False"), object("v1", "Service", "db/old", "02:00", "{}")]);
    desk.dump("after", "12:00", &[broken_shop(), vec![service(81), node("True")]].concat());
    let outcome = desk.run("diagnose --from after --compare before");
    let expected = [
        "Since 2026-03-02 11:00:00 UTC: 1 new cause, 1 gone",
        "new         error[crash-loop]",
        "[node-not-ready]",
        "sync of Application argocd/shop",
        "Service db/db: spec.ports[0].port, 80 → 81",
        "Service db/old was removed",
    ];
    assert_says(&outcome, &expected);
    assert_eq!(outcome.code, 1);

    desk.dump("partial", "12:00", &broken_shop());
    let compared = desk.run("diagnose --from partial --compare before -o json").json()["comparison"].clone();
    assert_eq!((&compared["gone"], &compared["objects"]), (&json!([]), &json!([])));
    assert_eq!(compared["unknown"][0]["rule"], "node-not-ready");
    desk.run("diagnose --from before --compare after").assert_refused("name the earlier one");
    desk.run("diagnose --from after --compare nowhere").assert_refused("cannot read nowhere");
}

#[test]
fn what_real_programs_recorded_names_the_change_behind_the_fault() {
    for (name, says) in [
        ("node/quota-leaves-no-surge.tar.gz", "booking:1.8.2 → registry.example/acme/booking:1.9.0"),
        ("argocd/immutable-field.json", "from a64729c0 to 4b78beed (failed)"),
        ("olm/upgrade-stuck-replacing.json", "by the operator's update to nfd.v1.1.0: "),
        ("flux/health-check-of-a-failing-pod.json", "revision 1, by the sync to main@"),
        ("flux/release-upgrade-does-not-render.json", " (failed)"),
    ] {
        let path = format!("{}/tests/recordings/{name}", env!("CARGO_MANIFEST_DIR"));
        assert_says(&refloat(&["diagnose", "--grace=0", "--from", &path]), &[says]);
    }
}

#[test]
fn a_real_api_server_records_edits_rollouts_and_our_own_writes() {
    let bed = Bed::start(Controllers::Running).unwrap();
    let kubectl = |line: &str| bed.kubectl(&Vec::from_iter(line.split(' '))).unwrap();
    let shows = |arguments: &[&str], part: &str| {
        let attempt = || {
            let outcome = on(&bed, arguments);
            anyhow::ensure!(outcome.stdout.contains(part), "expected {part:?} in {outcome:#?}");
            Ok(())
        };
        eventually(attempt).unwrap();
    };
    kubectl("create deployment web --image=web:1");
    shows(&["history", "deploy/web"], "rollout of Deployment default/web, revision 1");
    kubectl("set image deployment/web web=web:2");
    shows(&["history", "deploy/web"], ": image, web:1 → web:2");
    shows(&["history", "-n", "default"], ", with kubectl-");

    let node = bed.folder().join("node.json");
    let ready = "status: {conditions: [{type: Ready, status: 'True'}]}";
    std::fs::write(&node, object("v1", "Node", "worker-7", "00:00", ready).to_string()).unwrap();
    kubectl(&format!("create -f {}", node.display()));
    kubectl("cordon worker-7");
    let causes = on(&bed, &["diagnose", "-o", "json"]).json()["causes"].clone();
    let cordon = causes.as_array().unwrap().iter().find(|cause| cause["rule"] == "node-cordoned").unwrap();
    on(&bed, &["fix", cordon["id"].as_str().unwrap(), "--allow", "disruptive", "--yes", "--no-wait"]);
    shows(&["history", "node/worker-7"], "refloat, for ");
    let stored = bed.folder().join("stored.json").display().to_string();
    assert_eq!(on(&bed, &["snapshot", &stored]).code, 0);
    shows(&["history", "--from", &stored], "refloat, for ");
}
