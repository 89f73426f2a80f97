//! Tickets in Markdown, and anonymous snapshots.

use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};
use testbed::Client;

use crate::mcp::call;
use crate::run::{PROGRAM, diagnose_dump, refloat};
use crate::shared::dump;
use crate::story::{Desk, assert_says, broken_shop, merge, object};

#[test]
fn a_ticket_names_the_cluster_and_each_file_and_quotes_no_log() {
    let desk = Desk::new();
    let version = "{spec: {clusterID: c0ffee}, status: {history: [{state: Completed, version: 4.19.2}]}}";
    let platform = [
        object("config.openshift.io/v1", "ClusterVersion", "version", "00:00", version),
        object("config.openshift.io/v1", "Infrastructure", "cluster", "00:00", "status: {platformStatus: {type: AWS}}"),
    ];
    desk.dump("dump", "12:00", &[broken_shop(), platform.into()].concat());
    let log = "namespaces/shop/pods/web-2-x/web/web/logs/current.log";
    desk.write(&format!("dump/{log}"), "FATAL: the customer MARKER is unknown\n");
    let ticket = desk.run("diagnose --from dump -o markdown");
    let cluster = ["`c0ffee`", "`OpenShift 4.19.2`", "`AWS`", "`2026-03-02 12:00:00 UTC`"];
    assert_says(&ticket, &cluster);
    assert_says(&ticket, &["(in `namespaces/shop/all/pods.yaml`)", &format!("left out (in `{log}`)"), "DB_ADDR"]);
    assert!(ticket.code == 1 && !ticket.stdout.contains("MARKER"), "{ticket:#?}");
    assert_says(&desk.run("diagnose --from dump -o markdown --with-logs"), &["MARKER is unknown"]);

    let expected = json!({"id": "c0ffee", "distribution": "OpenShift", "version": "4.19.2", "platform": "AWS",
        "capturedAt": "2026-03-02T12:00:00Z"});
    assert_eq!(desk.run("diagnose --from dump -o json").json()["cluster"], expected);
    desk.run("status --from dump -o markdown").assert_refused("only `diagnose`");

    let command = json!([PROGRAM, "mcp", "--from", desk.path("dump")]);
    let mut client = Client::mcp(&json!({"mode": "legacy", "command": command})).unwrap();
    let lines = call(&mut client, "get_ticket", json!({"max_bytes": 99999}))["markdown"].clone();
    let expected = ticket.stdout.replace("--from=dump", &format!("--from={}", desk.path("dump").display()));
    assert!(expected != ticket.stdout && lines == json!(Vec::from_iter(expected.lines())), "{lines:#}");
}

#[test]
fn text_from_the_cluster_stays_text() {
    let desk = Desk::new();
    let mut widget = object("acme.example/v1", "Widget", "shop/one", "01:00", "{}");
    let message = "``` @team <img src=x> [click](https://evil.example) \n# Heading `";
    widget["status"] = json!({"conditions": [{"type": "Ready", "status": "False", "message": message}]});
    desk.dump("dump", "12:00", &[widget]);
    let ticket = desk.run("diagnose --from dump -o markdown").stdout;
    assert!(ticket.contains("@team"), "{ticket}");
    let (opening_fence, mut in_block) = (Regex::new("^`{3,}[a-z]+$").unwrap(), None);
    for line in ticket.lines() {
        let trimmed = line.trim_start();
        match in_block {
            Some(fence) => in_block = Some(fence).filter(|fence| trimmed != *fence),
            None if opening_fence.is_match(trimmed) => {
                in_block = Some(trimmed.trim_end_matches(char::is_alphabetic));
            }
            None => assert!(!outside_spans(line).contains(['@', '<', '[', '`']), "{line}"),
        }
    }
    assert_eq!(in_block, None);
}

/// A line without its code spans, each of which ends at the next run of as many backquotes as it began with.
fn outside_spans(line: &str) -> String {
    let (mut outside, mut open) = (String::new(), None);
    for piece in Regex::new("`+|[^`]+").unwrap().find_iter(line).map(|piece| piece.as_str()) {
        match open {
            Some(fence) => open = Some(fence).filter(|fence| *fence != piece),
            None if piece.starts_with('`') => open = Some(piece),
            None => outside += piece,
        }
    }
    outside + open.unwrap_or_default()
}

#[test]
fn the_ticket_for_a_failed_plan_goes_to_the_end() {
    let Some(path) = dump("must-gather-metal") else { return };
    let expected = [
        "`1d754610-c657-4a11-ad51-733c3196dc6c`",
        "image-caching-operator-bundle:v0.0.1) from CatalogSource cfe-test-namespace/image-caching-operator-catalog",
        "it stopped at Role image-caching-operator.v0.0.1-",
        "ConfigMap image-caching-operator-manager-config",
        "installplans/install-b8pzk.yaml`)",
        r#"{"spec":{"approved":true}}"#,
        "refloat wait -n cfe-test-namespace",
    ];
    assert_says(&refloat(&["diagnose", "-o", "markdown", "--from", path.to_str().unwrap()]), &expected);
}

/// Anonymizes a dump, checks that its diagnosis stays, and returns the plain and the anonymous snapshot.
fn anonymized(path: &Path) -> [String; 2] {
    let desk = Desk::new();
    let files = ["plain.json", "anonymous.json"].map(|name| desk.path(name));
    for (file, flag) in files.iter().zip([None, Some("--anonymize")]) {
        let arguments = ["snapshot", file.to_str().unwrap(), "--from", path.to_str().unwrap()];
        let outcome = refloat(&[&arguments[..], flag.as_slice()].concat());
        assert!(outcome.code == 0 && !outcome.stderr.contains("differs"), "{path:?}: {outcome:#?}");
    }
    let gist = |file: &Path| {
        let report = diagnose_dump(file).json();
        let of_cause = |cause: &Value| {
            let count = |field: &str| cause[field].as_array().map(Vec::len);
            let counts = ["blocks", "evidence", "changed"].map(count);
            json!([cause["rule"], cause["severity"], cause["object"]["kind"], cause["owner"]["method"], counts])
                .to_string()
        };
        let mut causes = Vec::from_iter(report["causes"].as_array().unwrap().iter().map(of_cause));
        causes.sort();
        (causes, report["fine"].clone(), report["unjudged"].clone(), report["gaps"].as_array().unwrap().len())
    };
    assert_eq!(gist(&files[0]), gist(&files[1]), "{path:?}");
    files.map(|file| std::fs::read_to_string(file).unwrap())
}

#[track_caller]
fn assert_gone([plain, anonymous]: &[String; 2], names: &[&str]) {
    for name in names {
        assert!(plain.contains(name), "the test needs {name}");
        assert!(!anonymous.to_lowercase().contains(&name.to_lowercase()), "{name} is left");
    }
    for address in Regex::new(r"\b\d+\.\d+\.\d+\.\d+\b").unwrap().find_iter(anonymous).map(|found| found.as_str()) {
        assert!(["198.18.", "127.", "0.0.0.0", "169.254."].iter().any(|start| address.starts_with(start)), "{address}");
    }
}

#[test]
fn neither_a_country_that_ends_like_a_file_nor_a_disguised_address_is_left() {
    let desk = Desk::new();
    let message =
        "Get https://git.initech.pl/to/%2F10.55.1.2 and lookup 10-44-3-2.shop.pod.cluster.local failed in main.py";
    let status = format!("status: {{phase: Failed, message: '{message}'}}");
    desk.dump("dump", "12:00", &[broken_shop(), vec![object("x.example/v1", "Thing", "a", "00:00", &status)]].concat());
    let both = anonymized(&desk.path("dump"));
    assert_gone(&both, &["initech", "10.55.1.2", "10-44-3-2"]);
    assert!(both[1].contains("main.py"));
}

#[test]
fn an_anonymous_snapshot_has_no_host_address_or_domain_in_any_place() {
    let desk = Desk::new();
    let message = "dial tcp 203.0.113.9:443 and [fd12:3456::7]:80 via aa:bb:cc:00:11:22: lookup vault.hq.initech on \
                   10.1.2.3:53, ask Bob@Globex.co.uk, ip-10-9-8-7 is gone, 127.0.0.1 is fine, see metadata.name";
    let node = format!(
        "{{metadata: {{labels: {{kubernetes.io/hostname: tiger, team.umbrella.com/rack: a}}}},
          status: {{conditions: [{{type: Ready, status: 'False', lastTransitionTime: @09:00,
            message: '{message}'}}]}}}}"
    );
    let mut objects = broken_shop();
    merge(&mut objects[4], "spec: {containers: [{name: web, image: 'harbor.hooli:5000/web:1'}]}");
    objects.extend([
        object("v1", "Node", "tiger.dc1.wonka", "00:00", &node),
        object("v1", "Pod", "kube-system/etcd-tiger.dc1.wonka", "00:00", "spec: {nodeName: tiger.dc1.wonka}"),
        object("v1", "Secret", "shop/www.umbrella.com-tls", "00:00", "{}"),
        object("tools.umbrella.com/v1", "Widget", "shop/one", "00:00", "status: {phase: Failed}"),
    ]);
    desk.dump("dump", "12:00", &objects);
    let both = anonymized(&desk.path("dump"));
    let names = "tiger dc1 wonka umbrella hooli harbor initech vault Globex acme worker-7 fd12 aa:bb 10-9-8-7";
    assert_gone(&both, &Vec::from_iter(names.split(' ')));
    let node = Regex::new(r#""nodeName":"(machine\d\.[^"]+)""#).unwrap().captures(&both[1]).unwrap()[1].to_owned();
    for kept in [&format!(r#""name":"{node}""#), &format!("etcd-{node}"), "127.0.0.1 is fine, see metadata.name"] {
        assert!(both[1].contains(kept), "{kept}");
    }
}

#[test]
fn the_real_must_gathers_lose_their_names_and_keep_their_diagnosis() {
    for (name, private) in [
        ("must-gather-aws", &["rhcloud", "origin-ci", "ci-ln-", "ip-10-", "ec2.internal", "elb.amazonaws"][..]),
        ("must-gather-metal", &["rhcloud", "origin-ci", "xj8t7ct", "master-0", "worker-1", "jkarasek.com"]),
    ] {
        let Some(path) = dump(name) else { return };
        assert_gone(&anonymized(&path), private);
    }
}

#[test]
fn recordings_that_turn_on_names_and_addresses_keep_their_diagnosis() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings"));
    for name in [
        "argocd/repo-unreachable.json",
        "argocd/webhook-dead.json",
        "flux/expression-objects.json",
        "node/calls-container-port.tar.gz",
        "node/listens-on-loopback.tar.gz",
        "node/volume-in-other-zone.tar.gz",
    ] {
        anonymized(&folder.join(name));
    }
}
