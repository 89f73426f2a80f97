//! One marker, planted wherever clusters keep secrets, is searched for in all that refloat prints or stores.

use std::sync::{Arc, Mutex};

use anyhow::Context;
use serde_json::{Value, json};
use testbed::{Fault, Served, Webhook, eventually};

use super::service::until_incident;
use super::stage::*;
use crate::run::{PROGRAM, finish};

/// Plain, and in Base64.
const MARKERS: [&str; 2] = ["MARKER", "TUFSS0VS"];
const URL: &str = "https://bot:MARKER@127.0.0.1:1/stack.git?token=MARKER";
const REFUSAL: &str = r#"login --password MARKER with password="MARKER" and token: MARKER was refused"#;

fn planted(mut object: Value, name: &str) -> Value {
    object["metadata"]["name"] = name.into();
    object["metadata"]["annotations"]["example.com/key"] = "MARKER".into();
    object["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
        json!({"spec": {"password": "MARKER"}}).to_string().into();
    if let Some(container) = object.pointer_mut("/spec/template/spec/containers/0") {
        container["env"] =
            json!([{"name": "SETTING", "value": "MARKER"}, {"name": "VAULT_TOKEN", "value": "MARKER-vault"}]);
        container["args"] = json!(["MARKER", URL]);
    }
    object
}

fn plant(stage: &Stage) {
    let mut secret = planted(id("v1", "Secret", "shop", ""), "release");
    (secret["metadata"]["labels"], secret["data"]) = (json!({"owner": "helm"}), json!({"key": MARKERS[1]}));
    let objects = [secret, planted(settings("", "MARKER"), "settings"), planted(web("fails"), "leaky")];
    stage.deploy("shop", &objects, automatic());
    stage.deploy("hooked", &[planted(hook("fails"), "leaky-hook"), settings("a", "1")], automatic());
    stage.add_namespace("loose");
    stage.apply(&within("loose", planted(web("wedged"), "leaky")));

    let mut private = planted(stage.declare("private", &[settings("a", "1")], automatic()), "private");
    private["spec"]["source"]["path"] = "absent".into();
    private["spec"]["source"]["repoURL"] = URL.into();
    private["spec"]["source"]["helm"] =
        json!({"values": "key: MARKER", "parameters": [{"name": "key", "value": "MARKER"}]});
    stage.apply(&private);
    stage.until(&private, "/status/conditions/0/type", "ComparisonError");
    let mut refused = stage.declare("refused", &[settings("a", "1")], by_hand());
    refused["status"] = json!({"operationState": {"phase": "Failed", "message": REFUSAL, "operation": {},
        "startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:00:01Z"}});
    stage.apply(&refused);
    stage.until_diagnosed(&["--app", "shop"], "crash-loop");
    stage.until_diagnosed(&["-n", "loose"], "crash-loop");
    stage.until(&app("hooked"), "/status/operationState/phase", "Failed");
}

#[track_caller]
fn assert_clean(what: &str, text: &str) {
    let leak = text.lines().find(|line| MARKERS.iter().any(|marker| line.contains(marker)));
    assert_eq!(leak, None, "in {what}");
}

/// Only the class of a fault is stored or sent on. These words are in its other lines, and around that class.
#[track_caller]
fn assert_no_log_line(what: &str, text: &str) {
    assert!(["this is leaky", "postgres", "API_KEY"].iter().all(|words| !text.contains(words)), "in {what}: {text}");
}

#[test]
fn no_output_snapshot_journal_incident_or_log_holds_a_secret() {
    let stage = Stage::new();
    plant(&stage);
    let dump = stage.bed.kubectl(&["get", "applications,all,secrets,configmaps", "-A", "-o", "yaml"]).unwrap();
    assert!(MARKERS.iter().all(|marker| dump.contains(marker)));
    for arguments in [&["diagnose", "-v", "--from", "-"][..], &["snapshot", "-", "--from", "-"]] {
        let outcome = finish(&mut stage.command(arguments), dump.as_bytes());
        assert!(outcome.stdout.contains("private"), "{outcome:#?}");
        assert_clean(arguments[0], &(outcome.stdout + &outcome.stderr));
    }

    stage.add_namespace("refloat");
    stage.bed.kubectl(&["apply", "-f", &format!("{}/crds", crate::serving::CHART)]).unwrap();
    stage.bed.wait_for("default", "crd/incidents.refloat.dev", "Established").unwrap();
    let (slack, plain) = (Webhook::start().unwrap(), Webhook::start().unwrap());
    let environment = [
        ("KUBECONFIG", stage.bed.kubeconfig().into()),
        ("REFLOAT_SLACK_WEBHOOK", (&slack.url).into()),
        ("REFLOAT_WEBHOOK", (&plain.url).into()),
    ];
    let service = Served::start(PROGRAM, &["--grace=0"], &environment).unwrap();
    let incidents = ["shop", "hooked", "private"].map(|app| until_incident(&stage, app, "opened"));
    let pod = stage.rest.list("v1", "Pod", "shop").unwrap()[0]["metadata"]["name"].as_str().unwrap().to_owned();
    let token = stage.bed.token_of("admin").unwrap();
    let routes = "health diagnosis pods applications/shop applications/private incidents workflows".split(' ');
    let plans = incidents.iter().map(|incident| format!("plans/{}", incident["cause"].as_str().unwrap()));
    let about_pod = [format!("logs?namespace=shop&pod={pod}"), format!("owner?namespace=shop&object=pod/{pod}")];
    for route in routes.map(String::from).chain(plans).chain(about_pod).map(|route| format!("/api/v1/{route}")) {
        let (status, answer) = service.ask(&token, &route, None).unwrap();
        assert!(
            status == 200 && answer.to_string().contains("postgres") == route.contains("logs"),
            "{route}: {answer}"
        );
        assert_clean(&route, &format!("{answer:#}"));
    }
    for webhook in [slack, plain] {
        let news = || json!(webhook.received()).to_string();
        let has_all = || ["was refused", "exec format error"].iter().all(|part| news().contains(part));
        eventually(|| has_all().then_some(()).with_context(news)).unwrap();
        assert_clean("the news", &news());
        assert_no_log_line("the news", &news());
    }
    assert_clean("the service's log", &service.log());
    drop(service);

    // Journals are gone when a run ends, so they are looked at before each write.
    let (rest, journals) = (stage.rest.clone(), Arc::new(Mutex::new(String::new())));
    let seen = journals.clone();
    let proxy = stage.bed.proxy(move |method, _| {
        if method != "GET" {
            let all = eventually(|| rest.list("v1", "ConfigMap", "refloat")).unwrap();
            seen.lock().unwrap().push_str(&format!("{:#}", json!(all)));
        }
        Fault::None
    });
    let proxy = proxy.unwrap();
    for command in [
        "diagnose -v",
        "diagnose -o json",
        "diagnose -o html",
        "status -v",
        "owner deploy/leaky -n shop",
        "owner application/private -n argocd -o yaml",
        "snapshot -",
        "incidents -o json",
        "fix -n loose --allow disruptive --yes -v -o json",
        "fix --allow destructive --dry-run -v -o json",
        "sync hooked --rerun --yes -v",
        "pause private shop --yes -v -o json",
        "resume --all --yes -v",
        "down app/shop --yes -v -o json",
    ] {
        let arguments: Vec<_> = command.split(' ').collect();
        let outcome = finish(stage.command(&arguments).env("KUBECONFIG", proxy.kubeconfig()), b"");
        assert!(outcome.code < 2 && !outcome.stdout.is_empty(), "{command}: {outcome:#?}");
        // A report on the user's own terminal may quote a log.
        if !["diagnose", "fix", "sync"].contains(&arguments[0]) {
            assert_no_log_line(command, &outcome.stdout);
        }
        assert_clean(command, &(outcome.stdout + &outcome.stderr));
    }

    let journals = journals.lock().unwrap();
    assert!(journals.contains("pause-"));
    assert_clean("the journals", &journals);
    let stored = stage.bed.kubectl(&["get", "events,leases,incidents", "-A", "-o", "yaml"]).unwrap();
    assert_clean("Events, Leases and Incidents", &stored);
    let audit = std::fs::read_to_string(stage.bed.folder().join(".local/state/refloat/audit.jsonl")).unwrap();
    assert_clean("the audit log", &audit);
    assert_no_log_line("what is stored", &format!("{journals}{stored}{audit}"));
}
