//! A workload that does not come up, under each kind of owner.

use std::process::Stdio;

use serde_json::{Value, json};

use super::stage::*;

const IMAGE: &str = "/spec/template/spec/containers/0/image";

fn fix(stage: &Stage, cause: &Value, code: i32, says: &str) {
    stage.expect(&["fix", cause["id"].as_str().unwrap(), "--yes", "--allow", "disruptive"], code, says);
}

#[test]
fn what_nothing_manages_is_restarted_or_rolled_back_and_what_git_declares_is_not() {
    let stage = Stage::new();
    stage.add_namespace("loose");
    let loose = |tag| within("loose", web(tag));
    stage.apply(&loose("wedged"));
    let cause = stage.until_diagnosed(&["-n", "loose"], "crash-loop");
    // It holds up no rollout, so it has to be asked for.
    stage.expect(&["fix", "--yes", "--allow", "destructive"], 0, "Nothing was changed");
    fix(&stage, &cause, 0, "Restart Deployment loose/web");

    stage.apply(&loose("missing"));
    let cause = stage.until_diagnosed(&["-n", "loose"], "image-pull-failed");
    stage.expect(&["fix", "-n", "loose", "--yes", "--allow", "destructive"], 1, "only you can tell");
    fix(&stage, &cause, 0, "back from revision 3 to 2");
    assert_eq!(stage.field(&loose(""), IMAGE), "registry.example/web:wedged");

    let before = stage.changes();
    stage.deploy("declared", &[web("wedged")], automatic());
    fix(&stage, &stage.until_diagnosed(&["-n", "declared"], "crash-loop"), 1, "a commit to file://");
    assert_eq!(stage.changes(), before);
}

#[test]
fn helm_rolls_its_own_release_back_and_unlocks_it() {
    let stage = Stage::new();
    stage.add_namespace("shop");
    let chart = stage.bed.folder().join("chart");
    std::fs::create_dir_all(chart.join("templates")).unwrap();
    std::fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: web, version: 1.0.0}").unwrap();
    std::fs::write(
        chart.join("templates/web.yaml"),
        serde_saphyr::to_string(&web("TAG")).unwrap().replace("TAG", "{{ .Values.tag }}"),
    )
    .unwrap();
    let helm = |tag: &str| {
        let mut helm = stage.bed.client("helm").unwrap();
        helm.args(["upgrade", "--install", "shop", "-n", "shop", "--set", &format!("tag={tag}")])
            .arg(&chart)
            .stdout(Stdio::null());
        helm
    };
    for tag in ["good", "missing"] {
        assert!(helm(tag).status().unwrap().success());
    }
    let cause = stage.until_diagnosed(&["-n", "shop"], "image-pull-failed");
    let config = stage.bed.folder().join("refloat.yaml").display().to_string();
    std::fs::write(&config, "protected: deploy/web").unwrap();
    let guarded = ["fix", cause["id"].as_str().unwrap(), "--yes", "--allow", "disruptive", "--config", &config];
    stage.expect(&guarded, 1, "Deployment shop/web is protected");
    fix(&stage, &cause, 0, "back from revision 2 to 1");
    assert_eq!(stage.field(&within("shop", web("")), IMAGE), "registry.example/web:good");

    // A helm that is killed while it waits leaves its release locked.
    let mut waiting = helm("missing").arg("--wait").spawn().unwrap();
    stage.until(&within("shop", web("")), IMAGE, "registry.example/web:missing");
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    assert!(!helm("good").stderr(Stdio::null()).status().unwrap().success());
    let report = stage.run(&["diagnose", "-n", "shop", "-o", "json"]).json();
    let lock =
        report["causes"].as_array().unwrap().iter().find(|cause| cause["rule"] == "helm-release-pending").unwrap();
    fix(&stage, lock, 0, "fixed");
    assert!(helm("good").status().unwrap().success());
    assert_eq!(stage.changes(), Vec::<String>::new(), "only helm writes");
}

#[test]
fn flux_is_asked_to_reconcile_and_an_operator_is_only_watched() {
    let stage = Stage::with(|bed| {
        bed.define("kustomize.toolkit.fluxcd.io", "Kustomization").unwrap();
        bed.define("backup.example", "Vault").unwrap();
    });
    stage.add_namespace("flux");
    let source = id("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux", "apps");
    let mut fluxed = within("flux", web("missing"));
    fluxed["metadata"]["labels"] =
        json!({"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux"});
    stage.apply(&source);
    stage.apply(&fluxed);
    let cause = stage.until_diagnosed(&["-n", "flux"], "image-pull-failed");
    std::thread::scope(|both| {
        both.spawn(|| fix(&stage, &cause, 0, "Ask Flux to reconcile"));
        // The test plays Flux.
        let asked = || {
            Some(stage.field(&source, "/metadata/annotations/reconcile.fluxcd.io~1requestedAt"))
                .filter(Value::is_string)
        };
        let asked = testbed::eventually(|| asked().ok_or(anyhow::anyhow!("not asked"))).unwrap();
        fluxed["spec"] = web("good")["spec"].clone();
        stage.apply(&fluxed);
        stage.rest.set_status(&source, json!({"lastHandledReconcileAt": asked})).unwrap();
    });

    stage.add_namespace("operated");
    let vault = stage.rest.apply(&id("backup.example/v1", "Vault", "operated", "ledger")).unwrap();
    let mut operand = within("operated", web("wedged"));
    operand["metadata"]["ownerReferences"] = json!([{"apiVersion": "backup.example/v1", "kind": "Vault", "name": "ledger", "uid": vault["metadata"]["uid"], "controller": true}]);
    stage.apply(&operand);
    let cause = stage.until_diagnosed(&["-n", "operated"], "crash-loop");
    let mut watching = stage.command(&["fix", cause["id"].as_str().unwrap()]).stdout(Stdio::piped()).spawn().unwrap();
    let mut said =
        std::io::BufRead::lines(std::io::BufReader::new(watching.stdout.take().unwrap())).map(Result::unwrap);
    assert!(said.any(|line| line.contains("Watch Deployment operated/web")));
    operand["spec"] = web("good")["spec"].clone();
    stage.apply(&operand);
    assert!(said.any(|line| line.starts_with("cleared")));
    assert!(watching.wait().unwrap().success());
    assert_eq!(stage.changes(), ["patch kustomizations apps"]);
}
