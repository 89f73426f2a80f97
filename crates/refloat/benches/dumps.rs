//! `diagnose --from` on 15,000 and on 150,000 pods, as one JSON list and as a must-gather.
//! Run it with `cargo xtask bench dumps`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

#[expect(dead_code, reason = "its objects are written to files here, and no server is started")]
mod fleet;
mod program;
mod timing;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write as _};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::Write;

use fleet::{BROKEN_EVERY, NAMESPACES, REPLICAS};
use timing::{RUNS, measure};

const PODS: [usize; 2] = [15_000, 150_000];
const MAX_RATIO: f64 = 12.0;
const MAX_MB: f64 = 1000.0;

fn main() -> Result<()> {
    println!("median time and highest peak of {RUNS} runs");
    let mut is_met = true;
    for (form, write) in [("JSON", as_json as fn(_, &Path) -> _), ("must-gather", as_must_gather)] {
        let [small, large] = PODS.map(|pods| {
            let (folder, apps) = (tempfile::tempdir()?, pods / REPLICAS);
            write(apps, folder.path())?;
            let mut refloat = Command::new(program::path());
            refloat.args(["diagnose", "-o", "json", "--from"]).arg(folder.path());
            let report: Value = serde_json::from_slice(&refloat.output()?.stdout)?;
            ensure!(report["causes"].as_array().map(Vec::len) == Some(apps / BROKEN_EVERY), "the diagnosis is wrong");
            Ok((refloat, folder))
        });
        let dumps = [small?, large?];
        // The machine's speed drifts, and a short run catches only a moment of that.
        let [(short, _), (long, _)] = &dumps;
        let (first, second, large) = (measure(short)?, measure(short)?, measure(long)?);
        let around = [first, second, measure(short)?, measure(short)?];
        let small = around.iter().fold((0.0, 0.0), |(mean, peak), run| (mean + run.0 / 4.0, run.1.max(peak)));
        for ((pods, (_, folder)), (seconds, peak)) in PODS.iter().zip(&dumps).zip([small, large]) {
            let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(|file| file.metadata().ok());
            let size = files.map(|file| file.len()).sum::<u64>() / 1_000_000;
            println!("{form:12} {pods:7} pods, {size:4} MB: {seconds:6.2} s {peak:5.0} MB");
        }
        println!("{form}: ten times the input takes {:.1} times as long", large.0 / small.0);
        is_met &= large.0 / small.0 <= MAX_RATIO && large.1 < MAX_MB;
    }
    ensure!(is_met, "a target is missed");
    Ok(())
}

/// One namespace's objects as a server would store them, by the group and plural of their kind.
fn namespace(number: usize, apps: usize) -> Result<BTreeMap<String, Vec<Value>>> {
    let mut lists = BTreeMap::new();
    for write in (number..apps).step_by(NAMESPACES).flat_map(fleet::app) {
        store(write, &format!("team-{number}"), None, &mut lists)?;
    }
    Ok(lists)
}

fn store(write: Write, namespace: &str, owner: Option<&Value>, lists: &mut BTreeMap<String, Vec<Value>>) -> Result<()> {
    let (plural, mut object) = (write.collection.rsplit('/').next().context("no kind")?, write.object);
    let (group, api_version, kind) = match plural {
        "pods" => ("core", "v1", "Pod"),
        "replicasets" => ("apps", "apps/v1", "ReplicaSet"),
        "deployments" => ("apps", "apps/v1", "Deployment"),
        _ => ("argoproj.io", "argoproj.io/v1alpha1", "Application"),
    };
    let name = object["metadata"]["name"].clone();
    let uid = objects::text::stable_hash([kind, name.as_str().unwrap_or_default()]).repeat(3);
    (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
    (object["metadata"]["namespace"], object["metadata"]["uid"]) = (namespace.into(), uid.as_str().into());
    object["metadata"]["ownerReferences"] = json!(Vec::from_iter(owner));
    object["status"] = write.status.unwrap_or(object["status"].take());
    lists.entry(format!("{group}/{plural}")).or_default().push(object);
    let reference = json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": uid, "controller": true});
    write.dependents.into_iter().try_for_each(|dependent| store(dependent, namespace, Some(&reference), lists))
}

fn as_json(apps: usize, folder: &Path) -> Result<()> {
    let (mut file, mut before) =
        (BufWriter::new(File::create(folder.join("all.json"))?), r#"{"apiVersion": "v1", "items": ["#);
    for number in 0..NAMESPACES {
        for object in namespace(number, apps)?.into_values().flatten() {
            writeln!(file, "{}{object:#}", std::mem::replace(&mut before, ","))?;
        }
    }
    writeln!(file, r#"], "kind": "List"}}"#)?;
    Ok(file.flush()?)
}

fn as_must_gather(apps: usize, folder: &Path) -> Result<()> {
    for number in 0..NAMESPACES {
        for (kind, items) in namespace(number, apps)? {
            let path = folder.join(format!("image/namespaces/team-{number}/{kind}.yaml"));
            fs::create_dir_all(path.parent().context("no folder")?)?;
            fs::write(path, serde_saphyr::to_string(&json!({"apiVersion": "v1", "items": items, "kind": "List"}))?)?;
        }
    }
    Ok(())
}
