//! `up` on an Argo CD that is there.

use serde_json::{Value, json};

use super::gpu_stack::{annotated, child, commit_root};
use super::stage::*;

fn folder(stage: &Stage) -> String {
    stage.argo.repository.folder().display().to_string()
}

fn config(name: &str) -> Value {
    within("default", settings(name, "1"))
}

#[test]
fn a_fault_for_a_person_stops_only_what_depends_on_it() {
    let stage = Stage::new();
    stage.deploy("elsewhere", &[web("missing")], automatic());
    let children = [
        child(
            &stage,
            "broken",
            0,
            &[annotated(config("typo"), "sync-wave", "0"), id("gone.example/v1", "Thing", "default", "one")],
            automatic(),
        ),
        child(&stage, "sound", 0, &[config("sound")], by_hand()),
        child(&stage, "later", 1, &[config("later")], by_hand()),
    ];
    let mut secret = id("v1", "Secret", "default", "token");
    secret["stringData"] = json!({"token": "MARKER"});
    commit_root(&stage, &children, &[secret.clone()]);
    let outcome = stage.expect(&["up", &folder(&stage), "--yes", "--no-check"], 1, "error[unknown-kind]");
    assert!(outcome.stderr.contains("error[unknown-kind]") && !outcome.stdout.contains("elsewhere"), "{outcome:#?}");
    assert!(stage.has(&config("sound")) && !stage.has(&config("later")));
    assert_eq!(stage.field(&secret, "/data/token"), "TUFSS0VS");
    let log = std::fs::read_to_string(stage.bed.folder().join(".local/state/refloat/audit.jsonl")).unwrap();
    assert!(!format!("{log}{outcome:?}").contains("MARKER"));

    stage.expect(&["up", &folder(&stage), "--yes", "--skip", "brokn"], 2, "did you mean broken");
    stage.expect(&["up", &folder(&stage), "--yes", "--skip", "broken"], 0, "skipped");
    assert!(stage.has(&config("later")));
}

#[test]
fn it_stops_for_errors_and_for_what_is_not_pushed() {
    let stage = Stage::new();
    let mut lost = child(&stage, "lost", 0, &[config("lost")], automatic());
    lost["spec"]["source"]["path"] = "lots".into();
    commit_root(&stage, &[lost], &[]);
    stage.expect(&["up", &folder(&stage), "--yes"], 1, "path-missing");

    commit_root(&stage, &[child(&stage, "shop", 0, &[config("shop")], automatic())], &[]);
    let clone = stage.bed.folder().join("clone").display().to_string();
    let git = |arguments: &[&str]| stage.argo.repository.git(&[&["-C", &clone], arguments].concat()).unwrap();
    stage.argo.repository.git(&["clone", &stage.argo.repository.url(), &clone]).unwrap();
    std::fs::write(format!("{clone}/shop/all.yaml"), within("default", settings("shop", "2")).to_string()).unwrap();
    stage.expect(&["up", &clone, "--yes"], 1, "shop/all.yaml are not committed");
    git(&["commit", "--all", "--message", "Raise the value"]);
    stage.expect(&["up", &clone, "--yes"], 1, "(Raise the value)");
    assert_eq!(stage.changes(), Vec::<String>::new());

    stage.expect(&["up", &clone, "--yes", "--deploy-remote"], 0, "not pushed");
    assert_eq!(stage.field(&config("shop"), "/data/value"), "1");
    stage.argo.repository.git(&["pull", &clone]).unwrap();
    stage.expect(&["up", &clone, "--yes"], 0, "");
    assert_eq!(stage.field(&config("shop"), "/data/value"), "2");
}

#[test]
fn clean_up_cronjobs_are_suspended_and_a_finished_job_stays_done() {
    let stage = Stage::new();
    let mut sweeper = id("batch/v1", "CronJob", "default", "sweeper");
    sweeper["spec"] = json!({"schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"template": {"spec": {"restartPolicy": "Never",
        "containers": [{"name": "main", "image": "registry.example/cli:1", "command": ["sh", "-c", "oc delete csv --all"]}]}}}}});
    let mut once = within("default", hook("1"));
    (once["metadata"]["annotations"], once["spec"]["ttlSecondsAfterFinished"]) = (json!({}), 4.into());
    let children = [
        child(&stage, "tools", 0, &[sweeper.clone()], automatic()),
        child(&stage, "once", 1, &[once.clone()], by_hand()),
    ];
    commit_root(&stage, &children, &[]);
    let up = ["up", &folder(&stage), "--yes", "--no-check"];
    stage.expect(&up, 0, "End the suspension of CronJob default/sweeper");
    assert_eq!(stage.changes().iter().filter(|change| *change == "patch cronjobs sweeper").count(), 2);
    assert_eq!(stage.field(&sweeper, "/spec/suspend"), false);

    stage.until(&once, "/metadata", Value::Null);
    stage.until(&app("once"), "/status/sync/status", "OutOfSync");
    stage.expect(&up, 0, "Nothing was changed");
}

#[test]
fn a_root_from_another_repository_is_not_replaced_and_ours_is_applied_as_kubectl_reads_it() {
    let stage = Stage::new();
    stage.commit("shop", &[config("shop")]);
    let root = |source: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: root, namespace: {}}}\nspec:\n  project: default
  destination: {{server: 'https://kubernetes.default.svc'}}\n  revisionHistoryLimit: 010\n  syncPolicy: {{automated: {{prune: yes, selfHeal: Off}}}}
  sources: [{{repoURL: '{}', targetRevision: main, {source}}}]\n",
            testbed::ArgoCd::NAMESPACE,
            stage.argo.repository.url()
        )
    };
    stage.bed.apply(&root("path: other")).unwrap();
    let by_kubectl = stage.field(&app("root"), "/spec");
    std::fs::write(stage.argo.repository.folder().join("root.yaml"), root("path: shop")).unwrap();
    stage.commit("unused", &[]);
    let up = ["up", &folder(&stage), "--root", "root.yaml", "--yes"];
    stage.expect(&up, 1, "it now deploys other of");
    assert_eq!(stage.changes(), Vec::<String>::new());

    // The stand-in for Argo CD renders only `source`.
    let single = root("path: shop").replace("sources: [", "source: ").replace("}]", "}");
    std::fs::write(stage.argo.repository.folder().join("root.yaml"), single).unwrap();
    stage.commit("unused", &[]);
    stage.rest.delete(&app("root")).unwrap();
    stage.expect(&up, 0, "");
    let ours = stage.field(&app("root"), "/spec");
    assert_eq!((&ours["revisionHistoryLimit"], &ours["syncPolicy"]), (&json!(8), &by_kubectl["syncPolicy"]));
}

#[test]
fn clean_spares_healthy_apps() {
    let stage = Stage::new();
    commit_root(&stage, &[child(&stage, "shop", 0, &[config("shop")], automatic())], &[]);
    let clean = ["up", &folder(&stage), "--yes", "--clean"];
    stage.expect(&clean, 0, "");
    let first = stage.field(&config("shop"), "/metadata/uid");
    stage.expect(&clean, 1, "--allow destructive");
    assert_eq!(stage.field(&config("shop"), "/metadata/uid"), first);
    stage.expect(&[&clean[..], &["--allow", "destructive"]].concat(), 0, "");
    assert!(stage.has(&config("shop")) && stage.field(&config("shop"), "/metadata/uid") != first);
}

#[test]
fn two_real_layouts_are_planned() {
    let Some(corpus) = testbed::shared().map(|shared| shared.join("corpus")) else {
        return eprintln!("skipped: REFLOAT_SHARED is not set");
    };
    let stage = Stage::bare();
    let layouts: [(&str, &str, &[&str]); 2] = [
        (
            "infrabric-deployer",
            "rig/baremetal/bootstrap",
            &[
                "from rig/baremetal/bootstrap/00-prerequisites.yaml",
                "Apply Subscription openshift-operators/openshift-gitops-operator",
                "Apply ClusterRoleBinding gitops-application-controller-cluster-admin",
                "Apply Application openshift-gitops/root-app",
                "Wait until NicClusterPolicy nic-cluster-policy is ready",
                "netobserv/loki-s3",
                "Apply the clean-up CronJobs",
            ],
        ),
        (
            "ai-accelerator",
            "bootstrap/overlays/rhoai-eus-2.25-aws-gpu",
            &[
                "Apply Subscription openshift-gitops-operator/openshift-gitops-operator",
                "Apply ArgoCD openshift-gitops/openshift-gitops",
                "Apply ApplicationSet openshift-gitops/cluster-operators",
                "Wait until DataScienceCluster",
            ],
        ),
    ];
    for (name, root, expected) in layouts {
        // The apps name a host that no test may call.
        let mut command = stage.command(&["up", corpus.join(name).to_str().unwrap(), "--root", root, "--dry-run"]);
        let plan = crate::run::finish(command.env("GIT_DIR", "/nonexistent"), b"");
        eprintln!("{}{}", plan.stderr, plan.stdout);
        assert!(plan.code == 0 && expected.iter().all(|line| plan.stdout.contains(line)), "{plan:#?}");
    }
    assert!(stage.bed.writes_by(AGENT).unwrap().is_empty());
}
