//! `check` on a generated repository of 200 and of 2,000 apps, beside `kustomize build` of each app in turn.
//! Run it with `cargo xtask bench apps`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

mod program;
mod timing;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use timing::{RUNS, measure};

const APPS: [usize; 2] = [200, 2000];
const MAX_RATIO: f64 = 12.0;

fn main() -> Result<()> {
    println!("median time and highest peak of {RUNS} runs");
    let [small, large] = APPS.map(run);
    let (small, large) = (small?, large?);
    let [cold, edited] = [0, 1].map(|at| large[at] / small[at]);
    println!("ten times the apps take {cold:.1} times as long with an empty cache, and {edited:.1} after an edit");
    ensure!(cold.max(edited) <= MAX_RATIO, "a target is missed");
    Ok(())
}

fn run(apps: usize) -> Result<[f64; 2]> {
    let folder = tempfile::tempdir()?;
    let (repository, cache) = (folder.path().join("repository"), folder.path().join("cache"));
    generate(&repository, apps)?;
    let shell = |script: &str| {
        let mut command = Command::new("sh");
        command.args(["-c", script, &program::path()]).arg(&repository).env("XDG_CACHE_HOME", &cache);
        command
    };
    let check = r#"exec "$0" check "$1" -o json"#;
    let report: Value = serde_json::from_slice(&shell(check).output()?.stdout)?;
    let is_clean = report["causes"] == json!([]) && report["gaps"] == json!([]);
    ensure!(
        is_clean && report["objects"].as_u64() > Some(6 * apps as u64),
        "the result is wrong: {:.2000}",
        report.to_string()
    );

    let in_turn = measure(&shell(r#"for app in "$1"/apps/*; do kustomize build "$app"; done"#))?;
    let cold = measure(&shell(&format!(r#"rm -r "$XDG_CACHE_HOME"; {check}"#)))?;
    let rendered =
        || walkdir::WalkDir::new(&cache).into_iter().flatten().filter(|entry| entry.path().is_file()).count();
    let before = rendered();
    let edited = measure(&shell(&format!(r##"echo "# again" >>"$1/apps/app-7/settings.yaml"; {check}"##)))?;
    ensure!(rendered() - before == RUNS, "{RUNS} edits of one app's file led to {} builds", rendered() - before);
    for (name, (seconds, megabytes)) in
        [("kustomize in turn", in_turn), ("check, cold", cold), ("check, one edit", edited)]
    {
        println!(
            "{apps:5} apps, {name:18} {seconds:6.2} s {megabytes:5.0} MB, {:5.1} times as fast",
            in_turn.0 / seconds
        );
    }
    Ok([cold.0, edited.0])
}

/// A root app over one Application for each overlay of a shared base.
fn generate(repository: &Path, apps: usize) -> Result<()> {
    let write = |path: &str, objects: &[Value]| {
        let path = repository.join(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        anyhow::Ok(fs::write(path, serde_saphyr::to_string_multiple(objects)?)?)
    };
    let application = |name: &str, path: &str| {
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
            "metadata": {"name": name, "namespace": "argocd"},
            "spec": {"project": "default", "source": {"repoURL": "https://git.example/fleet.git", "path": path, "targetRevision": "main"},
                "destination": {"server": "https://kubernetes.default.svc", "namespace": name}, "syncPolicy": {"automated": {}}}})
    };
    let core = |kind: &str, name: &str| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}});
    let (labels, mut service) = (json!({"app": "web"}), core("Service", "web"));
    service["spec"] = json!({"selector": labels, "ports": [{"port": 80}]});
    let container = json!({"name": "main", "image": "registry.example/web:1.2.3", "envFrom": [{"configMapRef": {"name": "settings"}}]});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"serviceAccountName": "web", "containers": [container]}}}});
    write("base/all.yaml", &[core("ServiceAccount", "web"), service, deployment])?;
    write("base/kustomization.yaml", &[json!({"resources": ["all.yaml"]})])?;
    write("bootstrap/root.yaml", &[application("root", "children")])?;
    for number in 0..apps {
        let name = format!("app-{number}");
        write(&format!("children/{name}.yaml"), &[application(&name, &format!("apps/{name}"))])?;
        write(&format!("apps/{name}/settings.yaml"), &[core("Namespace", &name), core("ConfigMap", "settings")])?;
        write(
            &format!("apps/{name}/kustomization.yaml"),
            &[json!({"namespace": name, "resources": ["../../base", "settings.yaml"]})],
        )?;
    }
    Ok(())
}
