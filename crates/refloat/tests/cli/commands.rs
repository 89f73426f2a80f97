//! Flags, exit statuses and the JSON that scripts rely on.

use serde_json::{Value, json};

use crate::run::{command, finish, refloat};

#[test]
fn the_demo_has_three_independent_errors_and_a_pin() {
    let outcome = refloat(&["diagnose", "--demo", "-o", "json"]);
    assert_eq!(outcome.code, 1);
    let mut headlines = outcome.headlines();
    headlines.sort();
    assert_eq!(
        headlines,
        [
            "error drain-blocked PodDisruptionBudget model-cache",
            "error hook-forbidden Job wait-for-mofed",
            "error ofed-version-invalid NicClusterPolicy nic-cluster-policy",
            "info upgrade-on-offer InstallPlan install-q8z4d",
        ]
    );
}

#[test]
fn the_json_keeps_its_promised_fields() {
    let report = refloat(&["diagnose", "--demo", "--app", "openshift-gitops/gpu-operator", "-o", "json"]).json();
    assert_eq!((&report["apiVersion"], &report["gaps"]), (&json!("refloat.dev/v1"), &json!([])));
    let [cause] = report["causes"].as_array().unwrap().as_slice() else { panic!("{report:#}") };
    assert_eq!(cause["id"], "94773e27d1", "ids are stable across releases");
    assert_eq!(
        cause["object"],
        json!({"group": "batch", "kind": "Job", "namespace": "nvidia-gpu-operator", "name": "wait-for-mofed"})
    );
    assert_eq!(
        cause["blocks"][0],
        json!({"group": "argoproj.io", "kind": "Application", "namespace": "openshift-gitops", "name": "gpu-operator"})
    );
    for (pointer, expected) in [
        ("/summary", "hook Job wait-for-mofed may not get nicclusterpolicies.mellanox.com"),
        ("/evidence/0/object/kind", "Pod"),
        ("/evidence/0/field", "log"),
        ("/owner/method", "argocd"),
        ("/owner/name", "gpu-operator"),
        ("/owner/source", "https://git.example.com/platform/gpu-stack.git"),
        ("/remedy/route", "git"),
        ("/remedy/risk", "disruptive"),
        ("/remedy/steps/2", "Sync gpu-operator again: `argocd app sync gpu-operator`"),
    ] {
        assert_eq!(cause.pointer(pointer).unwrap(), expected);
    }
}

#[test]
fn yaml_says_the_same_as_json() {
    for arguments in
        [&["diagnose", "--demo"][..], &["status", "--demo"], &["owner", "po/model-cache-0", "--demo"], &["explain"]]
    {
        let yaml: Value = serde_saphyr::from_str(&refloat(&[arguments, &["-o", "yaml"]].concat()).stdout).unwrap();
        assert_eq!(yaml, refloat(&[arguments, &["-o", "json"]].concat()).json());
    }
}

#[test]
fn owner_prints_the_whole_chain() {
    let owner = refloat(&["owner", "deployments.apps", "nfd", "--demo", "-o", "json"]).json();
    let chain: Vec<_> = owner["chain"].as_array().unwrap().iter().map(crate::run::title).collect();
    assert_eq!(
        chain,
        [
            "Deployment nfd",
            "ClusterServiceVersion nfd.v4.19.0",
            "Subscription nfd",
            "Application nfd",
            "Application root"
        ]
    );
    assert_eq!((&owner["owner"]["method"], &owner["object"]["name"]), (&json!("operator"), &json!("nfd")));
}

#[test]
fn warnings_fail_only_with_strict_and_text_is_escaped() {
    let dump = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n\u{1b}[2J"},
        "status": {"conditions": [{"type": "DiskPressure", "status": "True"}]}});
    let run = |flags: &[&str]| {
        finish(
            command(&[&["diagnose", "--from", "-"], flags].concat()).env("CLICOLOR_FORCE", "1"),
            dump.to_string().as_bytes(),
        )
    };
    assert_eq!((run(&[]).code, run(&["--strict"]).code), (0, 1));
    let text = run(&[]).stdout;
    assert!(
        text.contains("\u{1b}[33m")
            && text.contains(r"node n\u{1b}[2J has DiskPressure")
            && !text.contains("\u{1b}[2J"),
        "{text}"
    );
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("refloat.yaml"), "\u{feff}grace: 3h\r\n").unwrap();
    let errors = |flags: &[&str], grace: Option<&str>| {
        let mut command = command(&[&["status", "--demo", "-o", "json"], flags].concat());
        finish(command.current_dir(folder.path()).envs(grace.map(|grace| ("REFLOAT_GRACE", grace))), b"").json()["errors"].clone()
    };
    assert_eq!([errors(&[], None), errors(&[], Some("1m")), errors(&["--grace", "3h"], Some("1m"))], [1, 3, 1]);
}

#[test]
fn what_cannot_be_asked_is_refused_in_one_line() {
    refloat(&["diagnose"]).assert_refused("no cluster is configured");
    refloat(&["diagnose", "--kubeconfig", "/no/such/file"]).assert_refused("/no/such/file: No such file");
    refloat(&["diagnose", "--demo", "--app", "gpu-opertor"]).assert_refused("did you mean gpu-operator?");
    refloat(&["diagnose", "--demo", "-n", "model"]).assert_refused("did you mean models?");
    refloat(&["diagnose", "--demo", "--config", "/no/such/file"]).assert_refused("cannot use /no/such/file");
    refloat(&["owner", "nfd", "--demo"]).assert_refused("not KIND/NAME");
    refloat(&["owner", "deploymnet/nfd", "--demo"]).assert_refused("did you mean deployment?");
    refloat(&["explain", "hook-forbiden"]).assert_refused("did you mean hook-forbidden?");
}

#[test]
fn a_broken_kubeconfig_is_not_quoted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "users:\n- user: {token: MARKER\nclusters: [").unwrap();
    let outcome = refloat(&["diagnose", "--kubeconfig", file.path().to_str().unwrap()]);
    outcome.assert_refused("not a valid kubeconfig");
    assert!(!outcome.stderr.contains("MARKER"));
}
