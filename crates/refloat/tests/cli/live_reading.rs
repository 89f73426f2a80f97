//! What is read from a real API server, by whom, and what is kept.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};
use testbed::{Bed, Controllers, TENANT, Write};

use crate::live_faults::{add_namespace, bed, deployment};
use crate::run::{command, diagnose_dump, on, only_cause, refloat};

#[test]
fn a_snapshot_gives_the_clusters_report_and_holds_no_secret() {
    let bed = bed();
    let mut web = deployment("shop", "web", 2);
    web["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{"name": "PASSWORD", "value": "MARKER"}]);
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"key": "MARKER"},
        "metadata": {"name": "release", "namespace": "shop", "labels": {"owner": "helm"}}});
    // The apply is client-side, so that each object gets a last-applied annotation.
    let manifests = bed.folder().join("manifests.json");
    std::fs::write(&manifests, format!("{web}{secret}")).unwrap();
    bed.kubectl(&["apply", "-f", manifests.to_str().unwrap()]).unwrap();
    bed.crash_pods("shop", 2).unwrap();
    only_cause(&bed, &[], "error crash-loop Deployment web");

    let path = bed.folder().join("snapshot.json");
    assert_eq!(on(&bed, &["snapshot", path.to_str().unwrap()]).code, 0);
    let stored = std::fs::read_to_string(&path).unwrap();
    assert!(stored.contains(r#""name":"release""#));
    for secret in ["MARKER", "TUFSS0VS", "last-applied"] {
        assert!(!stored.contains(secret), "{secret}");
    }
    let undated = |arguments: &[&str]| {
        let mut report = on(&bed, arguments).json();
        assert!(report["cluster"]["capturedAt"].take().is_string());
        report
    };
    assert_eq!(
        undated(&["diagnose", "-o", "json", "--from", path.to_str().unwrap()]),
        undated(&["diagnose", "-o", "json"])
    );

    let folder = bed.folder().join("cluster-info");
    bed.kubectl(&[
        "cluster-info",
        "dump",
        "--namespaces=shop",
        "--pod-running-timeout=1s",
        "--output-directory",
        folder.to_str().unwrap(),
    ])
    .unwrap();
    assert_eq!(diagnose_dump(&folder).headlines(), ["error crash-loop Deployment web"]);
    assert!(bed.requests_by("refloat").unwrap().iter().all(|(verb, _)| verb == "get" || verb == "list"));
}

#[test]
fn large_lists_come_compressed_unless_the_kubeconfig_forbids_it() {
    let bed = bed();
    // The server compresses only answers over 128 KB.
    for name in ["a", "b", "c", "d", "e"] {
        let metadata = json!({"name": name, "annotations": {"note": "words ".repeat(20_000)}});
        bed.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}).to_string()).unwrap();
    }
    let link = bed.link(1000).unwrap();
    let kubeconfig = format!("--kubeconfig={}", link.kubeconfig.display());
    let diagnose = || (refloat(&["diagnose", "-o", "json", &kubeconfig]).json()["gaps"].clone(), link.take_count());
    let (gaps, compressed) = diagnose();
    let mut settings: Value = serde_json::from_slice(&std::fs::read(&link.kubeconfig).unwrap()).unwrap();
    settings["clusters"][0]["cluster"]["disable-compression"] = true.into();
    std::fs::write(&link.kubeconfig, settings.to_string()).unwrap();
    let (_, plain) = diagnose();
    assert_eq!(gaps, json!([]));
    assert!(compressed + 500_000 < plain, "{compressed} and {plain} bytes");
}

#[test]
fn a_user_with_one_namespace_gets_its_answer_and_the_gaps() {
    let bed = bed();
    add_namespace(&bed, TENANT);
    for namespace in ["shop", TENANT] {
        bed.apply(&deployment(namespace, namespace, 1).to_string()).unwrap();
        bed.crash_pods(namespace, 1).unwrap();
    }
    on(&bed, &["diagnose", "--context", TENANT]).assert_refused("name a namespace that it may read");
    on(&bed, &["diagnose", "--context", "expired"]).assert_refused("refused the credentials");
    on(&bed, &["diagnose", "--context", "admni"]).assert_refused("did you mean admin?");

    bed.kubectl(&["create", "rolebinding", "view", "-n", TENANT, "--clusterrole=view", "--user", TENANT]).unwrap();
    only_cause(&bed, &["--context", TENANT], "error crash-loop Deployment tenant");
    only_cause(&bed, &["--as", TENANT, "-n", TENANT], "error crash-loop Deployment tenant");
    let gaps = on(&bed, &["diagnose", "--context", TENANT, "-o", "json"]).json()["gaps"].clone();
    for (what, why) in
        [("secrets", "forbidden"), ("nodes", "forbidden"), ("pods", "forbidden outside namespace tenant")]
    {
        assert!(gaps.as_array().unwrap().contains(&json!({"what": what, "why": why})), "{gaps:#}");
    }

    let several =
        on(&bed, &["diagnose", "--context", "admin", "--context", TENANT, "--context", "expired", "-o", "json"]).json();
    let mut causes = several["causes"].as_array().unwrap().clone();
    causes.sort_by_key(|cause| cause["context"].to_string());
    let contexts: Vec<_> = causes.iter().map(|cause| cause["context"].as_str().unwrap()).collect();
    assert_eq!(contexts, ["admin", "admin", TENANT]);
    assert!(causes[2]["remedy"]["steps"].to_string().contains("kubectl --context=tenant logs"));
    assert!(
        several["gaps"]
            .as_array()
            .unwrap()
            .iter()
            .any(|gap| gap["context"] == "expired" && gap["what"] == "the whole cluster")
    );
}

#[test]
fn lists_are_paged_and_each_kind_is_listed_once() {
    let bed = Bed::start(Controllers::Absent).unwrap();
    bed.install_crds().unwrap();
    bed.define("db.example", "Database").unwrap();
    bed.define("other.example", "Bystander").unwrap();
    bed.apply("{apiVersion: db.example/v1, kind: Database, metadata: {name: main, namespace: default}}").unwrap();
    bed.set_status(
        "default",
        "database/main",
        json!({"conditions": [{"type": "Ready", "status": "False", "message": "no quorum"}]}),
    )
    .unwrap();
    let app = |index: usize| Write {
        collection: "/apis/argoproj.io/v1alpha1/namespaces/default/applications".into(),
        object: json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": format!("app-{index}")},
            "spec": {"project": "default", "destination": {"name": "in-cluster"}},
            "status": {"sync": {"status": "Synced"}, "health": {"status": "Healthy"},
                "resources": [{"group": "db.example", "kind": "Database", "namespace": "default", "name": "main"}]}}),
        status: None,
        dependents: Vec::new(),
    };
    bed.create_all((0..450).map(app)).unwrap();

    let outcome = on(&bed, &["diagnose", "-o", "json"]);
    assert_eq!(outcome.headlines(), ["warning not-ready Database main"]);
    assert_eq!(outcome.json()["causes"][0]["blocks"].as_array().unwrap().len(), 450);
    let requests = bed.requests_by("refloat").unwrap();
    let count = |part: &str| requests.iter().filter(|(_, uri)| uri.contains(part)).count();
    assert_eq!([count("/applications?"), count("/databases?"), count("/bystanders"), count("/events?")], [3, 1, 1, 1]);
    assert!(requests.len() < 70, "{requests:#?}");
}

#[test]
fn watching_prints_a_fault_when_it_comes_and_when_it_goes() {
    let bed = bed();
    let mut watch = command(&["diagnose", "--watch", "--grace", "0", "-o", "json"])
        .env("KUBECONFIG", bed.kubeconfig())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (sender, reports) = std::sync::mpsc::channel();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let next = || {
        reports
            .recv_timeout(std::time::Duration::from_secs(120))
            .map(|line| serde_json::from_str::<Value>(&line).unwrap()["causes"][0]["rule"].clone())
    };

    let mut seen = vec![next()];
    for verb in ["cordon", "uncordon"] {
        bed.kubectl(&[verb, "n1"]).unwrap();
        seen.push(next());
    }
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!(seen, [Ok(Value::Null), Ok(json!("node-cordoned")), Ok(Value::Null)]);
    assert!(bed.requests_by("refloat").unwrap().iter().any(|(verb, uri)| verb == "watch" && uri.contains("/nodes?")));

    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    let settings = std::fs::read_to_string(bed.kubeconfig()).unwrap().replace("certificate-authority", "unused");
    std::fs::write(&kubeconfig, settings).unwrap();
    let arguments = ["diagnose", "--kubeconfig", kubeconfig.path().to_str().unwrap()];
    refloat(&arguments).assert_refused("certificate");
    drop(bed);
    refloat(&arguments).assert_refused("Connection refused");
}

#[test]
fn a_pod_is_the_same_from_protobuf_as_from_json() {
    let bed = Bed::start(Controllers::Absent).unwrap();
    let pod = include_str!("live_reading/pod.yaml");
    bed.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: default}}").unwrap();
    bed.apply(pod).unwrap();
    let path = |name: &str| bed.folder().join(name).display().to_string();
    std::fs::write(path("pod.yaml"), pod).unwrap();
    bed.kubectl(&["patch", "pod/web", "--subresource=status", "--type=merge", "--patch-file", &path("pod.yaml")])
        .unwrap();
    bed.kubectl(&["label", "pod/web", "edited=yes"]).unwrap();
    bed.kubectl(&["delete", "pod/web", "--wait=false"]).unwrap();
    let whole = bed.kubectl(&["get", "pod/web", "--output=json", "--show-managed-fields"]).unwrap();
    std::fs::write(path("pod.json"), whole).unwrap();

    let stored = |arguments: &[&str]| {
        let mut snapshot = on(&bed, arguments).json();
        snapshot["items"].as_array_mut().unwrap().iter_mut().find(|item| item["kind"] == "Pod").unwrap().take()
    };
    let live = stored(&["snapshot", "-"]);
    assert_eq!(live, stored(&["snapshot", "-", "--from", &path("pod.json")]));
    for fact in ["inputs", "probes", "endings", "edits", "devices"] {
        assert!(!live["refloat"][fact].is_null(), "{fact}: {live:#}");
    }
}
