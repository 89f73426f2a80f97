//! Makes each fault of `faults.yaml` in a namespace of its own, and diagnoses it until the answer is right.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::ensure;
use serde::Deserialize;
use serde_json::{Value, json};
use testbed::{Flux, eventually};

use super::super::stage::Stage;
use super::{commit_chart, object, reconcile, start, until_ready};

const KINDS: &str = "gitrepositories,ocirepositories,buckets,helmrepositories,helmcharts,externalartifacts,\
                     kustomizations,helmreleases,deployments,replicasets,jobs,pods,events,mirrors";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fault {
    #[serde(default)]
    before: State,
    #[serde(default)]
    given: State,
    #[serde(default)]
    deleted: Vec<String>,
    cause: Option<String>,
    #[serde(default)]
    says: String,
}

#[derive(Default, Deserialize)]
struct State {
    #[serde(default)]
    folders: BTreeMap<String, Vec<Value>>,
    #[serde(flatten)]
    objects: BTreeMap<String, Value>,
}

#[test]
fn each_fault_is_named() {
    let Some((flux, stage)) = start() else { return };
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let text = include_str!("faults.yaml").replace("$closed", &closed.to_string());
    let faults: BTreeMap<String, Fault> = serde_saphyr::from_str(&text).unwrap();
    let git = |namespace: &str| object(&flux, namespace, "GitRepository git", &json!({}));
    commit_chart(&flux);
    stage.bed.define("copy.example", "Mirror").unwrap();
    faults.iter().for_each(|(name, fault)| commit(&flux, name, &fault.before));
    for (name, fault) in &faults {
        stage.add_namespace(name);
        stage.apply(&git(name));
        objects(&flux, name, &fault.before).for_each(|one| stage.apply(&one));
    }
    for (name, fault) in &faults {
        objects(&flux, name, &fault.before).for_each(|one| until_ready(&stage, &one));
    }
    faults.iter().for_each(|(name, fault)| commit(&flux, name, &fault.given));
    for (name, fault) in &faults {
        // What is to be suspended must not see the new commit, and all else must not see the old one.
        let (first, last): (Vec<_>, Vec<_>) =
            objects(&flux, name, &fault.given).partition(|one| one["spec"]["suspend"] == true);
        first.iter().for_each(|one| stage.apply(one));
        reconcile(&stage, &git(name), "second-commit");
        last.iter().for_each(|one| stage.apply(one));
        fault.deleted.iter().for_each(|title| stage.rest.delete(&object(&flux, name, title, &json!({}))).unwrap());
    }
    let mut open = Vec::from_iter(&faults);
    let judge_all = || {
        let mut wrong = Vec::new();
        open.retain(|(name, fault)| judge(&stage, name, fault).map_err(|why| wrong.push(why.to_string())).is_err());
        ensure!(wrong.is_empty(), "{}", wrong.join("\n"));
        Ok(())
    };
    eventually(judge_all).unwrap();
}

/// This needs no controller. The rule and the object of each recording are checked in `recordings.rs`.
#[test]
fn each_fault_has_a_recording_that_says_the_same() {
    let faults: BTreeMap<String, Fault> = serde_saphyr::from_str(include_str!("faults.yaml")).unwrap();
    for (name, fault) in faults {
        let path = format!("{}/tests/recordings/flux/{name}.json", env!("CARGO_MANIFEST_DIR"));
        let outcome = crate::run::diagnose_dump(Path::new(&path));
        assert!(outcome.code < 2 && outcome.stdout.contains(&fault.says), "{name}: {outcome:#?}");
    }
}

fn commit(flux: &Flux, namespace: &str, state: &State) {
    for (folder, manifests) in &state.folders {
        let place = flux.repository.folder().join(namespace).join(folder);
        std::fs::create_dir_all(&place).unwrap();
        for (index, manifest) in manifests.iter().enumerate() {
            let is_kustomization = manifest["resources"].is_array();
            let name = if is_kustomization { "kustomization.yaml".into() } else { format!("{index}.yaml") };
            std::fs::write(place.join(name), manifest.to_string()).unwrap();
        }
    }
    flux.repository.commit("empty", &[]).unwrap();
}

fn objects<'a>(flux: &'a Flux, namespace: &'a str, state: &'a State) -> impl Iterator<Item = Value> + 'a {
    state.objects.iter().map(move |(title, spec)| object(flux, namespace, title, spec))
}

/// The answer must be right both live and in a dump. That is kept in the folder that `REFLOAT_RECORD` names.
fn judge(stage: &Stage, name: &str, fault: &Fault) -> anyhow::Result<()> {
    let folder =
        std::env::var_os("REFLOAT_RECORD").map_or(stage.bed.folder().into(), |folder| Path::new(&folder).to_owned());
    let path = folder.join(format!("{name}.json"));
    let list = stage.bed.get(name, KINDS)?;
    let items = list["items"].as_array().into_iter().flatten().filter(|item| item["type"] != "Normal");
    let lines = Vec::from_iter(items.map(Value::to_string)).join(",\n");
    std::fs::write(&path, format!("{{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n{lines}\n]}}\n"))?;
    for source in [["--from", &path.display().to_string()], ["-n", name]] {
        let outcome = stage.run(&[&["diagnose", "-o", "json"], &source[..]].concat());
        let is_right =
            outcome.headlines() == Vec::from_iter(fault.cause.clone()) && outcome.stdout.contains(&fault.says);
        ensure!(is_right, "{name} with {}: {:?} in {}", source[0], outcome.headlines(), outcome.json()["causes"]);
    }
    Ok(())
}
