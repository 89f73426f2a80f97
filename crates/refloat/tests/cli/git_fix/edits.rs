//! The cases of `tests/git_fix/cases.yaml`, whose head lists their keys.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::site::{Replacement, Site, Symptoms, data};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    #[serde(flatten)]
    symptoms: Symptoms,
    arguments: Vec<String>,
    says: Vec<String>,
    renders: Option<(String, String, Value)>,
    kustomize: Option<Story>,
    helm: Option<Story>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Story {
    before: Vec<Replacement>,
    synced: Vec<Replacement>,
    later: Vec<Replacement>,
    edit: Vec<Replacement>,
    says: Vec<String>,
}

fn play(layout: &str, case: &Case, story: &Story) -> anyhow::Result<()> {
    let apps = ["apps/prod.yaml", "apps/staging.yaml"].map(|file| (file.to_owned(), None, String::new()));
    let before = story.before.iter().chain(apps.iter().filter(|_| case.symptoms.undeclared));
    let mut site = Site::new(layout, &before.cloned().collect::<Vec<_>>());
    if !story.synced.is_empty() {
        site.sync(&story.synced);
    }
    site.dump(&case.symptoms);
    if !story.later.is_empty() {
        site.push(&story.later);
    }
    let arguments = ["--yes", "-o", "json"].into_iter().chain(case.arguments.iter().map(String::as_str));
    let outcome = site.fix(&arguments.collect::<Vec<_>>());
    let shown = format!("{}{}", outcome.stderr, outcome.stdout);
    anyhow::ensure!(outcome.code == i32::from(story.edit.is_empty()), "exit status {}: {shown}", outcome.code);
    let answer = outcome.json().to_string();
    for part in case.says.iter().chain(&story.says) {
        anyhow::ensure!(answer.contains(part), "{part} is not said in {shown}");
    }
    anyhow::ensure!(!shown.contains("hunter2") && !shown.contains("careful"), "a value is shown in {shown}");
    if story.edit.is_empty() {
        anyhow::ensure!(site.git("branch --list repair").is_empty(), "a branch was made: {shown}");
        return Ok(());
    }

    let message = site.git("log -1 --format=%B repair");
    anyhow::ensure!(message == outcome.json()["message"], "{message}");
    anyhow::ensure!(case.symptoms.log.is_empty() || !message.contains(&case.symptoms.log), "the log is in {message}");
    let is_shared = case.symptoms.in_staging_too || case.arguments.iter().any(|flag| flag == "--shared");
    let staging = site.render("staging");
    site.replace(&story.edit);
    site.git("add --all");
    let unexpected = site.git("diff --cached -R repair");
    anyhow::ensure!(unexpected.is_empty(), "the commit differs from the expected one:\n{unexpected}");
    anyhow::ensure!((site.render("staging") != staging) == is_shared, "staging");
    if let Some((kind, pointer, value)) = &case.renders {
        let objects = site.render("prod");
        let has_it = |object: &Value| object["kind"] == *kind && object.pointer(pointer) == Some(value);
        anyhow::ensure!(objects.iter().any(has_it), "{objects:#?}");
    }
    Ok(())
}

/// `REFLOAT_ONLY` may hold a pattern for the names of the cases to play.
fn play_all(layout: &str, story_of: fn(&Case) -> Option<&Story>) {
    let text = std::fs::read_to_string(data().join("cases.yaml")).unwrap();
    let cases: BTreeMap<String, Case> = serde_json::from_value(serde_saphyr::from_str(&text).unwrap()).unwrap();
    let only = regex::Regex::new(&std::env::var("REFLOAT_ONLY").unwrap_or_default()).unwrap();
    let played = cases.iter().filter(|(name, _)| only.is_match(name));
    let failures =
        played.filter_map(|(name, case)| Some(format!("{name}: {}", play(layout, case, story_of(case)?).err()?)));
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn on_kustomize() {
    play_all("kustomize", |case| case.kustomize.as_ref());
}

#[test]
fn on_helm() {
    play_all("helm", |case| case.helm.as_ref());
}
