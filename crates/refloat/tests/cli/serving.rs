//! The service's guards, the settings of its layers, and its chart. None needs a cluster.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use testbed::{Client, Served};

use crate::run::{Outcome, PROGRAM, finish, refloat};

pub(crate) const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy");

#[test]
fn foreign_hosts_origins_large_bodies_and_floods_are_turned_away() {
    let served = Served::start(PROGRAM, &["--demo", "--host", "refloat.example"], &[]).unwrap();
    let with = |name, value: &str| {
        served.request("", "/api/v1/health", None).header(name, value).send().unwrap().status().as_u16()
    };
    assert_eq!([with("Host", "refloat.example"), with("Host", "other.example")], [200, 403]);
    assert_eq!(
        [with("Origin", &served.url), with("Origin", "https://other.example"), with("Origin", "null")],
        [200, 403, 403]
    );
    let post = |path, body: Value| served.ask("", path, Some(&body)).unwrap().0;
    assert_eq!(post("/api/v1/incidents", json!({"summary": "x".repeat(1 << 20)})), 413);
    assert_eq!(
        [
            post("/api/v1/incidents", json!([])),
            post("/api/v1/incidents", json!({})),
            post("/api/v1/nothing", json!({}))
        ],
        [400, 400, 404]
    );

    let document = served.ask("", "/api/v1/openapi.json", None).unwrap().1;
    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            let (_, answer) =
                served.ask("", &path.replace(['{', '}'], ""), Some(&json!({})).filter(|_| method == "post")).unwrap();
            assert!(
                answer["apiVersion"] == "refloat.dev/v1" && !answer.to_string().contains("no such route"),
                "{method} {path}: {answer}"
            );
        }
    }
    assert!(
        served
            .ask("", "/metrics", None)
            .unwrap()
            .1
            .as_str()
            .unwrap()
            .contains(r#"refloat_causes{rule="hook-forbidden",severity="error"} 1"#)
    );
    assert!((0..20_000).any(|_| served.ask("", "/api/v1/workflows", None).unwrap().0 == 429));
    assert_eq!(served.ask("", "/readyz", None).unwrap().0, 200);
}

#[test]
fn a_client_that_stops_short_is_answered_or_dropped() {
    let served = Served::start(PROGRAM, &["--demo"], &[]).unwrap();
    let send = |bytes: String| {
        let mut stream = TcpStream::connect(served.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(80))).unwrap();
        stream.write_all(bytes.as_bytes()).unwrap();
        stream
    };
    let post = |path| {
        let headers =
            "Host: localhost\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream";
        send(format!(
            "POST {path} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: 16\r\n\r\n{{\"summary\""
        ))
    };
    let (held, mut slow) = ([post("/api/v1/incidents"), post("/mcp"), send(String::new())], post("/api/v1/incidents"));
    let status = |mut stream: TcpStream| {
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer.split(' ').nth(1).unwrap_or("dropped").to_owned()
    };
    std::thread::sleep(Duration::from_secs(2));
    slow.write_all(br#":"ab"}"#).unwrap();
    assert_eq!(status(slow), "200");
    assert_eq!(held.map(status), ["408", "408", "dropped"]);
}

#[test]
fn every_front_shows_a_remedys_risk_and_condition() {
    let condition = "its containers are known to have stopped";
    let dump = tempfile::NamedTempFile::new().unwrap();
    let mut objects = vec![
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
    ];
    // There are so many pods that an assistant's answer has no room for the plan.
    objects.extend((0..40).map(|index| json!({"apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": "n1"}, "status": {"phase": "Running"},
        "metadata": {"name": format!("lost-{index}"), "namespace": "shop", "deletionTimestamp": "2026-01-01T00:00:00Z"}})));
    std::fs::write(&dump, json!(objects).to_string()).unwrap();
    let from = ["--from", dump.path().to_str().unwrap()];
    let html = refloat(&[&["diagnose", "-n", "shop", "-o", "html"][..], &from].concat()).stdout;
    assert!(html.contains(">destructive<") && html.contains(&format!("only if {condition}")), "{html}");
    assert!(!refloat(&["diagnose", "--demo", "--app=gpu-operator", "-o", "html"]).stdout.contains(">destructive<"));

    let served = Served::start(PROGRAM, &from, &[]).unwrap();
    let page = served.ask("", "/page", None).unwrap().1.to_string();
    assert!(page.contains(">destructive<") && page.contains(condition), "{page}");
    let mut client = Client::mcp(&json!({"mode": "legacy", "url": format!("{}/mcp", served.url)})).unwrap();
    let answer = crate::mcp::call(&mut client, "diagnose", json!({"namespace": "shop", "max_bytes": 5000}));
    let remedy = &answer["causes"][0]["remedy"];
    assert!(remedy["plan"].is_null() && remedy["risk"] == "destructive" && remedy["onlyIf"] == condition, "{remedy:#}");

    let stored = include_str!("../stored-formats/before-0.1.0/incident-with-every-field.json");
    let incident = api::incident::Incident::from_resource(&serde_json::from_str(stored).unwrap()).unwrap();
    let text = output::incidents::one(&incident, output::Layout { width: Some(200), verbose: false });
    assert!(text.contains("(destructive); it gives up its state; only if it is dead"), "{text}");
}

#[test]
fn it_does_not_start_in_a_way_that_would_give_something_away() {
    // Each command is refused before it opens a port.
    refloat(&["serve", "--listen", "0.0.0.0:0"]).assert_refused("need --tls-cert");
    refloat(&["serve", "--listen", "0.0.0.0:0", "--from", "dump"]).assert_refused("only on loopback");
    refloat(&["serve", "--listen", "127.0.0.1:0"]).assert_refused("no cluster is configured");
}

#[test]
fn a_file_that_lies_in_the_folder_cannot_say_where_the_token_goes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("refloat.yaml"),
        "remediation: {argocd_integration: {api_url: 'http://127.0.0.1:1'}}",
    )
    .unwrap();
    let mut fix = crate::run::command(&["fix"]);
    finish(fix.current_dir(&folder).env("ARGOCD_AUTH_TOKEN", "token"), b"")
        .assert_refused("name the file with --config");
    finish(fix.arg("--config=refloat.yaml").env_remove("ARGOCD_AUTH_TOKEN"), b"").assert_refused("holds no token");
    finish(fix.env("REFLOAT_ARGOCD_SERVER", ""), b"").assert_refused("holds no token");
}

#[test]
fn a_command_that_changes_things_does_not_choose_between_two_settings_files() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("repo")).unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let run = |line: &str| finish(crate::run::command(&Vec::from_iter(line.split(' '))).current_dir(&folder), b"");
    let lines = ["up repo", "fix --repo repo", "upgrade a --repo repo", "rollback a --repo repo"];
    write("repo/refloat.yaml", "protectd: app/root");
    lines.iter().for_each(|line| run(line).assert_refused("unknown key protectd"));
    write("repo/refloat.yaml", "grace: 1m");
    write("refloat.yml", "protected: app/root");
    lines.iter().for_each(|line| run(line).assert_refused("./refloat.yml and repo/refloat.yaml differ"));
    for line in ["diagnose --demo --repo repo", "up repo --config refloat.yml"] {
        assert!(!run(line).stderr.contains("differ"), "{line}");
    }
}

fn with_settings(remediation: &str, arguments: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("remediation: {{{remediation}}}")).unwrap();
    refloat(&[arguments, &["-o", "json", "--config", file.path().to_str().unwrap()]].concat())
}

#[test]
fn each_layer_can_be_turned_off() {
    let demo = |remediation| with_settings(remediation, &["diagnose", "--demo"]).json();
    let hook = |report: Value| {
        report["causes"].as_array().unwrap().iter().find(|cause| cause["rule"] == "hook-forbidden").unwrap().clone()
    };
    assert!(hook(demo(""))["remedy"]["plan"].is_array());
    assert_eq!(demo("deployment_detection: {argocd_indicators: [argocd.argoproj.io/tracking-id]}"), demo(""));
    for off in [
        "argocd_integration: {prefer_sync: false}",
        "argocd_integration: {enabled: false}",
        "deployment_detection: {enabled: false}",
    ] {
        let cause = hook(demo(off));
        assert!(cause["remedy"]["plan"].is_null() && cause["remedy"]["steps"][0].is_string(), "{off}: {cause}");
        assert_eq!(cause["owner"]["method"] == "unknown", off.starts_with("deployment"));
    }
    for off in ["mco_integration: {watch_pools: false}", "mco_integration: {enabled: false}"] {
        assert!(demo(off)["gaps"].to_string().contains("machineconfigpools"));
        assert_eq!(with_settings(off, &["status", "--demo"]).json()["pools"], json!([]));
    }
}

#[test]
fn an_unknown_owner_gets_steps_or_only_evidence_or_a_plan_that_needs_approval() {
    let dump = tempfile::NamedTempFile::new().unwrap();
    let text = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, annotations: {example.com/by: argo}}, spec: {replicas: 1}, status: {replicas: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]},
 spec: {containers: [{name: main}]}, status: {phase: Running, containerStatuses: [{name: main, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]}}";
    std::fs::write(&dump, text).unwrap();
    let cause = |detection: &str| {
        let arguments = ["diagnose", "-n", "shop", "--from", dump.path().to_str().unwrap()];
        let cause =
            with_settings(&format!("deployment_detection: {{{detection}}}"), &arguments).json()["causes"][0].clone();
        let remedy = &cause["remedy"];
        json!([
            cause["owner"]["method"],
            cause["evidence"][0].is_object(),
            remedy["steps"][0].is_string(),
            remedy["plan"][0]["onlyIf"]
        ])
    };
    assert_eq!(cause("fallback_strategy: recommend"), json!(["unknown", true, true, null]));
    assert_eq!(cause("fallback_strategy: conservative"), json!(["unknown", true, false, null]));
    assert_eq!(cause("fallback_strategy: manual"), json!(["unknown", true, true, "nothing else manages it"]));
    assert_eq!(
        cause("fallback_strategy: manual, argocd_indicators: example.com/by"),
        json!(["argocd", true, true, null])
    );
}

fn render(values: &str) -> Outcome {
    finish(
        Command::new("helm").args(["template", "refloat", CHART, "--namespace", "refloat", "--values", "-"]),
        values.as_bytes(),
    )
}

fn objects(values: &str) -> Vec<Value> {
    let rendered = render(values);
    assert_eq!(rendered.code, 0, "{rendered:#?}");
    serde_saphyr::from_multiple(&rendered.stdout).unwrap()
}

#[test]
fn the_chart_writes_nothing_by_default_and_refuses_what_the_settings_refuse() {
    let verbs = |values| {
        let roles = objects(values).into_iter().filter(|object| object["kind"] == "ClusterRole");
        let rules: Vec<_> = roles.flat_map(|role| role["rules"].as_array().unwrap().clone()).collect();
        assert!(!json!(rules).to_string().contains("\"secrets\""));
        let verbs = rules.iter().flat_map(|rule| rule["verbs"].as_array().unwrap()).map(|verb| verb.as_str().unwrap());
        Vec::from_iter(verbs.collect::<std::collections::BTreeSet<_>>()).join(" ")
    };
    assert_eq!(verbs("remediation: {allow: destructive}"), "get list watch");
    assert_eq!(verbs("remediation: {level: approval}"), "create delete get list patch watch");

    let all = objects(
        "{openshift: true, route: {enabled: true, host: a.example}, ingress: {enabled: true, host: b.example}, serviceMonitor: {enabled: true}}",
    );
    let of = |kind: &str| all.iter().find(|object| object["kind"] == kind).unwrap().to_string();
    assert!(
        ["--host=a.example", "--host=b.example", "thanos-querier"].iter().all(|part| of("Deployment").contains(part))
    );
    assert!(
        of("Route").contains("reencrypt")
            && of("Ingress").contains("b.example")
            && of("ServiceMonitor").contains("service-ca.crt")
    );
    for (values, says) in [
        ("remediation: {mco_integration: {create_configs: true}}", "never writes a MachineConfig"),
        ("remediation: {level: sometimes}", "level"),
        ("remediation: {argocd_integration: {prefer_snyc: false}}", "prefer_snyc"),
        ("route: {enabled: true}", "route.host"),
        ("incidents: {keep_for: long}", "keep_for"),
    ] {
        assert!(render(values).stderr.contains(says), "{values}");
    }
}
