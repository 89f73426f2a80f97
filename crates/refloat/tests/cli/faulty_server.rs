//! A scripted API server gives the answers that the real one does not give on demand. Like an old server, it has no
//! aggregated discovery.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::run::{Outcome, refloat};

/// With this status the server never answers.
const SILENCE: u16 = 0;

fn pods(names: &[&str], next: &str) -> (u16, Value) {
    let pod = |name| json!({"metadata": {"name": name, "namespace": "a"}, "status": {"phase": "Failed"}});
    (
        200,
        json!({"apiVersion": "v1", "kind": "PodList", "metadata": {"continue": next}, "items": names.iter().map(pod).collect::<Vec<_>>()}),
    )
}

/// Diagnoses a server that gives the answers in turn to requests for pods, and then repeats the last. Returns
/// the heads of all requests too.
fn diagnose(script: Vec<(u16, Value)>) -> (Outcome, Vec<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let heads = Arc::new(Mutex::new(Vec::<String>::new()));
    let seen = heads.clone();
    std::thread::spawn(move || {
        let (mut turn, mut held) = (0, Vec::new());
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            let resource = |name, kind, namespaced| json!({"name": name, "kind": kind, "namespaced": namespaced, "verbs": ["list"]});
            let (status, body) = match head.split([' ', '?']).nth(1).unwrap_or_default() {
                "/api" => (200, json!({"versions": ["v1"]})),
                "/apis" => (200, json!({"groups": [{"name": "dead.example", "versions": [{"version": "v1"}]}]})),
                "/apis/dead.example/v1" => (503, json!({})),
                "/api/v1" => (
                    200,
                    json!({"resources": [resource("pods", "Pod", true), resource("nodes", "Node", false), resource("secrets", "Secret", true)]}),
                ),
                path if path.ends_with("/log") => (200, json!("password MARKER; exec /app: exec format error")),
                "/api/v1/pods" => {
                    turn += 1;
                    script[turn.min(script.len()) - 1].clone()
                }
                _ => (200, json!({"apiVersion": "v1", "kind": "List", "items": []})),
            };
            seen.lock().unwrap().push(head);
            if status == SILENCE {
                held.push(stream);
            } else {
                let body = body.to_string();
                _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        }
    });
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    let settings = json!({"current-context": "c", "clusters": [{"name": "c", "cluster": {"server": server}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}], "users": [{"name": "u", "user": {}}]});
    std::fs::write(&kubeconfig, settings.to_string()).unwrap();
    let outcome = refloat(&[
        "diagnose",
        "-o",
        "json",
        "--request-timeout",
        "10s",
        "--kubeconfig",
        kubeconfig.path().to_str().unwrap(),
    ]);
    (outcome, heads.lock().unwrap().clone())
}

fn reported(outcome: &Outcome) -> Vec<String> {
    outcome.headlines().iter().map(|headline| headline.rsplit(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn an_expired_list_goes_on_from_the_token_that_is_offered() {
    let (outcome, heads) =
        diagnose(vec![pods(&["a"], "old"), (410, json!({"metadata": {"continue": "new"}})), pods(&["b"], "")]);
    assert_eq!(reported(&outcome), ["a", "b"]);
    assert!(heads.iter().any(|head| head.contains("continue=new")));
}

#[test]
fn without_such_a_token_it_starts_again() {
    let (outcome, _) =
        diagnose(vec![pods(&["deleted"], "old"), (410, json!({})), pods(&["a"], "next"), pods(&["b"], "")]);
    assert_eq!(reported(&outcome), ["a", "b"]);
}

#[test]
fn throttling_is_retried_and_secrets_are_asked_for_as_metadata_only() {
    let (outcome, heads) = diagnose(vec![(429, json!({})), (500, json!({})), pods(&["a"], "")]);
    assert_eq!(reported(&outcome), ["a"]);
    let secrets = heads.iter().find(|head| head.contains("/secrets")).unwrap();
    assert!(
        secrets.lines().any(|line| line == "accept: application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"),
        "{secrets}"
    );
}

#[test]
fn a_cluster_whose_pods_could_not_be_read_is_never_called_healthy() {
    for (answer, why) in [
        ((SILENCE, json!({})), "no answer within"),
        ((500, json!({"message": "etcd is down"})), "etcd is down"),
        ((410, json!({})), "410 Gone"),
        ((200, json!({"a": "login page"})), "not a list"),
        (pods(&[], "for-ever"), "does not end"),
    ] {
        let (outcome, _) = diagnose(vec![answer]);
        let gap = &outcome.json()["gaps"][0];
        assert_eq!((outcome.code, &gap["what"]), (2, &json!("pods")), "{outcome:#?}");
        assert!(gap["why"].as_str().unwrap().contains(why), "{gap}");
    }
}

#[test]
fn the_log_of_one_replica_is_read_for_all_and_is_masked() {
    let status = json!({"containerStatuses": [{"name": "c", "restartCount": 5, "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 1}}}]});
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-5f", "controller": true});
    let pod = |index| json!({"status": status, "metadata": {"name": format!("web-5f-{index}"), "namespace": "a", "ownerReferences": [owner]}});
    let items: Vec<_> = (0..30).map(pod).collect();
    let (outcome, heads) = diagnose(vec![(200, json!({"apiVersion": "v1", "kind": "PodList", "items": items}))]);
    assert_eq!(outcome.headlines(), ["error crash-loop Pod web-5f-0"]);
    assert!(
        outcome.stdout.contains("exit code 1: exec format error") && !outcome.stdout.contains("MARKER"),
        "{outcome:#?}"
    );
    assert_eq!(heads.iter().filter(|head| head.contains("/log?container=c&previous=true")).count(), 1);
}
