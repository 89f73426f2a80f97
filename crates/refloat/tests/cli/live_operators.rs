//! Custom kinds on a real API server: which are read, which are watched, and that a dump of them gives the same chains.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};
use testbed::{Bed, Controllers, TENANT, eventually, minimal_crd};

use crate::run::{command, diagnose_dump, on};

fn add(bed: &Bed, group: &str, kind: &str, name: &str, rest: Value) {
    let mut object =
        json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": {"name": name, "namespace": "default"}});
    json_patch::merge(&mut object, &rest);
    eventually(|| bed.apply(&object.to_string())).unwrap();
    let target = format!("{kind}.{group}/{name}");
    if bed.get("default", &target).unwrap()["status"] != object["status"] {
        bed.set_status("default", &target, object["status"].clone()).unwrap();
    }
}

fn define_without_status(bed: &Bed, group: &str, kind: &str) {
    let mut crd = minimal_crd(group, "v1", kind, true);
    crd["spec"]["versions"][0]["subresources"] = json!({});
    bed.apply(&crd.to_string()).unwrap();
}

fn not_ready(message: &str) -> Value {
    json!({"conditions": [{"type": "Ready", "status": "False", "message": message}]})
}

#[test]
fn every_kind_with_a_status_is_read_and_gives_the_chains_of_its_dump() {
    let bed = Bed::start(Controllers::Absent).unwrap();
    bed.install_crds().unwrap();
    for (group, kind) in
        [("web.example", "Site"), ("db.example", "Database"), ("db.example", "Gauge"), ("db.example", "ScanReport")]
    {
        bed.define(group, kind).unwrap();
    }
    define_without_status(&bed, "disks.example", "Disk");
    define_without_status(&bed, "disks.example", "Note");
    add(
        &bed,
        "web.example",
        "Site",
        "front",
        json!({"spec": {"storeRef": {"kind": "Database", "name": "main"}}, "status": not_ready("")}),
    );
    add(&bed, "db.example", "Database", "main", json!({"status": not_ready("waiting for disk d1")}));
    add(&bed, "disks.example", "Disk", "d1", json!({"status": {"state": "Failed", "message": "cannot attach"}}));
    add(&bed, "db.example", "Gauge", "g", json!({"status": {"level": 99}}));
    add(&bed, "db.example", "ScanReport", "r", json!({"status": {"phase": "Failed"}}));
    let note = |number| {
        format!("{{apiVersion: disks.example/v1, kind: Note, metadata: {{name: n{number}, namespace: default}}}}")
    };
    eventually(|| bed.apply(&Vec::from_iter((0..30).map(note)).join("\n---\n"))).unwrap();
    let script = "if obj.status.level > 90 then return {status = 'Degraded', message = 'too full'} end return {status = 'Healthy'}";
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm", "namespace": "default"},
        "data": {"resource.customizations.health.db.example_Gauge": script}});
    bed.apply(&settings.to_string()).unwrap();

    let live = on(&bed, &["diagnose", "-o", "json"]);
    assert_eq!(live.headlines(), ["warning not-ready Disk d1", "warning not-ready Gauge g"]);
    assert_eq!(live.json()["causes"][0]["chain"].as_array().unwrap().len(), 3);
    assert_eq!(live.json()["unjudged"], json!({"objects": 30, "kinds": 1, "unreadKinds": 0}));
    let requests = bed.requests_by("refloat").unwrap();
    let count = |part: &str| requests.iter().filter(|(_, uri)| uri.contains(part)).count();
    assert_eq!(["/sites?", "/disks?", "/notes?", "/scanreports"].map(count), [1, 1, 1, 0]);

    let dump = bed.folder().join("dump.yaml");
    let kinds = "sites,databases,disks,gauges,scanreports,configmaps";
    std::fs::write(&dump, bed.kubectl(&["get", kinds, "-A", "-o", "yaml", "--show-managed-fields"]).unwrap()).unwrap();
    let chains =
        |report: Value| Vec::from_iter(report["causes"].as_array().unwrap().iter().map(|cause| cause["chain"].clone()));
    assert_eq!(chains(diagnose_dump(&dump).json()), chains(live.json()));

    // All the kinds that a user may not read are one gap.
    bed.kubectl(&["create", "clusterrolebinding", "basics", "--clusterrole=system:kube-scheduler", "--user", TENANT])
        .unwrap();
    let partial = on(&bed, &["diagnose", "--as", TENANT]).stdout;
    assert!(partial.contains(" custom kinds (") && partial.contains("kinds could not be read."), "{partial}");
}

#[test]
fn only_kinds_with_objects_are_watched_and_later_ones_are_noticed() {
    let bed = Bed::start(Controllers::Absent).unwrap();
    bed.define("db.example", "Database").unwrap();
    bed.define("db.example", "Unused").unwrap();
    let mut watch = command(&["diagnose", "--watch", "--grace", "0", "-o", "json"]);
    let mut watch =
        watch.env("KUBECONFIG", bed.kubeconfig()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (sender, reports) = std::sync::mpsc::channel();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let reaches = |causes: usize| {
        let mut next = std::iter::from_fn(|| reports.recv_timeout(std::time::Duration::from_secs(120)).ok());
        next.any(|line| serde_json::from_str::<Value>(&line).unwrap()["causes"].as_array().unwrap().len() == causes)
    };

    let mut seen = vec![reaches(0)];
    add(&bed, "db.example", "Database", "main", json!({"status": not_ready("no quorum")}));
    seen.push(reaches(1));
    bed.set_status("default", "database/main", json!({"conditions": [{"type": "Ready", "status": "True"}]})).unwrap();
    seen.push(reaches(0));
    bed.define("later.example", "Newcomer").unwrap();
    add(&bed, "later.example", "Newcomer", "n", json!({"status": {"phase": "Failed"}}));
    seen.push(reaches(1));
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!(seen, [true; 4]);
    let requests = bed.requests_by("refloat").unwrap();
    let is_watched = |part: &str| requests.iter().any(|(verb, uri)| verb == "watch" && uri.contains(part));
    assert_eq!(["/databases", "/unuseds"].map(is_watched), [true, false]);
}
