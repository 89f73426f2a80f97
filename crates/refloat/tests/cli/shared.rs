//! Real must-gathers and recordings that are other people's data, and so are read in place.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use crate::run::{blocked, diagnose_dump, refloat};

pub(crate) fn dump(name: &str) -> Option<PathBuf> {
    shared(&format!("dumps/{name}"))
}

fn shared(name: &str) -> Option<PathBuf> {
    let path = testbed::shared().map(|shared| shared.join(name));
    if path.is_none() {
        // The test harness captures `eprintln!` but not a direct write, and the skip must be seen.
        _ = writeln!(std::io::stderr(), "skipped: {name} needs REFLOAT_SHARED");
    }
    path
}

#[test]
fn a_healthy_must_gather_prints_one_line() {
    let Some(path) = dump("must-gather-aws") else { return };
    assert_eq!(diagnose_dump(&path).headlines(), Vec::<String>::new());
    let text = refloat(&["diagnose", "--strict", "--from", path.to_str().unwrap()]);
    assert_eq!((text.code, text.stdout.lines().count()), (0, 1), "{text:#?}");
}

#[test]
fn the_metal_must_gather_has_one_error_and_a_young_install() {
    let Some(path) = dump("must-gather-metal") else { return };
    let expected = [
        "error plan-failed InstallPlan install-b8pzk",
        "info operator-not-running ClusterServiceVersion projectrequestlimits.v0.0.1",
    ];
    assert_eq!(diagnose_dump(&path).headlines(), expected);
}

#[test]
fn the_olm_recordings_give_the_answers_of_their_readme() {
    let Some(folder) = dump("olm") else { return };
    let report = |name: &str| diagnose_dump(&folder.join(format!("{name}.json")));
    assert_eq!(report("healthy").headlines(), Vec::<String>::new());
    for (name, expected, says) in [
        ("pinned-on-purpose", "info upgrade-on-offer InstallPlan install-xsl6x", "nfd.v1.0.0 to nfd.v1.1.0"),
        ("approval-pending", "error plan-awaiting-approval InstallPlan install-d4xr6", "nfd.v1.1.0"),
        ("no-group", "error operator-group-missing Subscription nfd", "cannot prove that there is none"),
        ("wrong-channel", "error channel-not-found Subscription nfd", "stabel"),
        ("dead-catalog", "error catalog-unreachable CatalogSource unused-nightly", "no Subscription uses it"),
        ("orphan-csv", "error csv-orphaned ClusterServiceVersion nfd.v1.1.0", "belongs to no Subscription"),
    ] {
        assert_eq!(report(name).headlines(), [expected]);
        assert!(report(name).json()["causes"][0]["summary"].as_str().unwrap().contains(says), "{name}");
    }
    assert_eq!(blocked(&report("dead-catalog").json()["causes"][0]), ["Subscription nfd", "Subscription sriov"]);
}

#[test]
fn each_case_that_a_dump_can_decide_is_right() {
    let Some(folder) = shared("cases") else { return };
    for set in ["node", "opsbench", "incidents", "upstream"] {
        let cases: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.join(set).join("cases.json")).unwrap()).unwrap();
        let cases = cases.as_object().unwrap().iter().filter(|(_, case)| case["command"] != "check");
        let decidable = cases.filter(|(_, case)| case["needs_metrics"] != true && case["needs_host"] != true);
        let names = Vec::from_iter(decidable.map(|(name, _)| name.as_str()));
        let mut scorer = Command::new("python");
        scorer.arg(folder.join("score.py")).args([
            "--program",
            env!("CARGO_BIN_EXE_refloat"),
            "--only",
            &names.join("|"),
        ]);
        let output = scorer.arg(folder.join(set)).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{set}: {0}/{0} right\n", names.len()));
    }
}

#[test]
fn an_outage_is_one_cause_beside_an_unrelated_fault() {
    let Some(script) = shared("shapes.py") else { return };
    let dump = tempfile::NamedTempFile::new().unwrap();
    for (shape, outage) in
        [("registry-down", "image-pull-failed Deployment web-0"), ("nodes-down", "node-not-ready Node node-20")]
    {
        std::fs::write(&dump, Command::new("python").arg(&script).args([shape, "30"]).output().unwrap().stdout)
            .unwrap();
        let expected = [format!("error {outage}"), "error config-missing Deployment bystander".into()];
        assert_eq!(diagnose_dump(dump.path()).headlines(), expected);
    }
}
