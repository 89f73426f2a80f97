//! Faults that are known and accepted: silences, and the baseline of `diagnose`.

use serde_json::json;
use testbed::{Bed, Client, Controllers};

use crate::mcp::call;
use crate::run::{PROGRAM, on};
use crate::story::{Desk, assert_says, broken_shop, object};

fn with_silence(entry: &str) -> Desk {
    let desk = Desk::new();
    desk.dump("dump", "12:00", &broken_shop());
    desk.write("refloat.yaml", &format!("silences:\n- {{{entry}}}\n"));
    desk
}

#[test]
fn a_silenced_cause_is_counted_and_fails_nothing() {
    let desk = with_silence("rule: crash-loop, object: 'deployment/shop/w*', reason: known bug, until: 2999-01-31");
    let outcome = desk.run("diagnose --strict --from dump");
    assert_says(&outcome, &["silenced[crash-loop]", "2999-01-31 23:59:59 UTC", "known bug", "1 cause is silenced."]);
    assert!(outcome.code == 0 && !outcome.stdout.contains("Nothing is stuck"), "{outcome:#?}");
    let status = desk.run("status --from dump");
    assert!(status.code == 0 && !status.stdout.contains("Nothing is stuck"), "{status:#?}");
    assert_says(&status, &["← crash-loop, silenced"]);
    assert_says(&desk.run("diagnose --from dump -o markdown"), &["Silenced until"]);
    let cause = desk.run("diagnose --from dump -o json").json()["causes"][0].clone();
    assert_eq!((&cause["severity"], &cause["silenced"]["reason"]), (&json!("error"), &json!("known bug")));

    let command = json!([PROGRAM, "mcp", "--from", desk.path("dump"), "--config", desk.path("refloat.yaml")]);
    let mut client = Client::mcp(&json!({"mode": "legacy", "command": command})).unwrap();
    assert_eq!(call(&mut client, "diagnose", json!({}))["causes"][0]["silenced"], cause["silenced"]);
    let health = call(&mut client, "get_cluster_health", json!({}));
    assert_eq!((&health["errors"], &health["silenced"]), (&json!(0), &json!(1)));

    let by_id = with_silence(&format!("cause: {}, reason: r, until: 2999-01-31", cause["id"]));
    assert_eq!(by_id.run("diagnose --from dump").code, 0);
}

#[test]
fn a_silence_covers_nothing_else_and_nothing_once_it_has_expired() {
    for entry in [
        "rule: crash-loop, until: 2026-03-01",
        // It was in force when the dump was taken.
        "rule: crash-loop, until: 2026-03-03",
        "rule: out-of-memory, until: 2999-01-31",
        "rule: crash-loop, object: Deployment/bank/web, until: 2999-01-31",
        "cause: '0123456789', until: 2999-01-31",
    ] {
        assert_eq!(with_silence(&format!("{entry}, reason: r")).run("diagnose --from dump").code, 1, "{entry}");
    }
}

#[test]
fn a_silence_needs_a_subject_a_reason_and_an_expiry() {
    for (entry, says) in [
        ("reason: r, until: 2999-01-31", "silence 1: it needs a cause, a rule or an object"),
        ("rule: a, reason: ' ', until: 2999-01-31", "it needs a reason"),
        ("rule: a, reason: r", "it needs an expiry"),
        ("rule: a, reason: r, until: 7d", "is no date"),
        ("cause: web, reason: r, until: 2999-01-31", "not the id of a cause"),
        ("object: web, reason: r, until: 2999-01-31", "neither Kind/name"),
        ("rule: a, raeson: r", "did you mean reason?"),
    ] {
        with_silence(entry).run("diagnose --from dump").assert_refused(says);
    }
}

#[test]
fn a_silence_of_a_rule_that_does_not_exist_is_pointed_out() {
    let outcome = with_silence("rule: crash-lop, reason: r, until: 2999-01-31").run("diagnose --from dump");
    assert!(outcome.code == 1 && outcome.stderr.contains("did you mean crash-loop?"), "{outcome:#?}");
}

#[test]
fn a_baseline_lets_only_new_causes_fail() {
    let desk = Desk::new();
    desk.dump("dump", "12:00", &broken_shop());
    desk.run("diagnose --from dump --baseline known.json").assert_refused("--update-baseline writes one");
    assert_eq!(desk.run("diagnose --from dump --baseline known.json --update-baseline").code, 0);
    let quiet = desk.run("diagnose --from dump --baseline known.json");
    assert_says(&quiet, &["Nothing else is stuck.", "1 cause is in the baseline."]);
    assert_eq!(quiet.code, 0);

    let dead = "status: {conditions: [{type: Ready, status: 'False', lastTransitionTime: @09:00}]}";
    desk.dump("dump", "12:00", &[broken_shop(), vec![object("v1", "Node", "worker-9", "00:00", dead)]].concat());
    let new = desk.run("diagnose --strict --from dump --baseline known.json -o json");
    assert_eq!((new.code, new.headlines().len(), &new.json()["ignored"]), (1, 1, &json!(1)));
    desk.write("notes.txt", "mine");
    desk.run("diagnose --from dump --baseline notes.txt --update-baseline").assert_refused("no baseline");
}

#[test]
fn a_stored_silence_holds_for_everyone_and_keeps_fix_away_until_it_is_removed() {
    let bed = Bed::start(Controllers::Absent).unwrap();
    let (desk, run) = (Desk::new(), |line: &str| on(&bed, &Vec::from_iter(line.split(' '))));
    let create = |manifest: &serde_json::Value| {
        desk.write("manifest.json", &manifest.to_string());
        bed.kubectl(&["create", "-f", desk.path("manifest.json").to_str().unwrap()]).unwrap();
    };
    let cordoned = "{spec: {unschedulable: true}, status: {conditions: [{type: Ready, status: 'True'}]}}";
    create(&object("v1", "Node", "worker-7", "00:00", cordoned));
    let cause = || run("diagnose -o json").json()["causes"][0].clone();
    let id = cause()["id"].as_str().unwrap().to_owned();
    let fix = "fix --allow disruptive --dry-run";
    assert_says(&run(fix), &["Uncordon"]);

    run("silence add 0123456789 --reason r --for 1h").assert_refused("there is no cause 0123456789");
    run(&format!("silence add {id} --reason r --until 2020-01-01")).assert_refused("in the future");
    assert_eq!(run(&format!("silence add {id} --reason r")).code, 2);
    assert_says(&run(&format!("silence add {id} --reason rewiring --for 7d")), &["node-cordoned", "rewiring"]);
    assert_eq!((&cause()["silenced"]["reason"], run("diagnose --strict").code), (&json!("rewiring"), 0));
    assert!(!run(fix).stdout.contains("Uncordon"));
    assert_says(&run(&format!("{fix} {id}")), &["Uncordon"]);
    assert_eq!(run("silence list -o json").json()["silences"][0]["cause"], id);
    let stored = desk.path("stored.json").display().to_string();
    run(&format!("snapshot {stored}"));
    assert_says(&run(&format!("diagnose --from {stored}")), &["rewiring"]);

    assert_says(&run(&format!("silence remove {id}")), &["ended"]);
    run(&format!("silence remove {id}")).assert_refused("stores no silence");
    // Whoever may write to some other namespace must not be able to silence the cluster.
    assert_eq!(run(&format!("silence add {id} --reason r --for 7d --state-namespace tenant")).code, 0);
    assert!(cause()["silenced"].is_null());
    assert_eq!(run("diagnose --strict --state-namespace tenant").code, 0);
}
