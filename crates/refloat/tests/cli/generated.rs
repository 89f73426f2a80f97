//! Files that are made from the source must not go stale. `cargo xtask docs` rewrites them.

use std::path::{Path, PathBuf};

use crate::run::refloat;

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

fn assert_current(relative: &str, expected: &str) {
    if std::env::var_os("REFLOAT_UPDATE").is_some() {
        std::fs::write(path(relative), expected).unwrap();
    }
    let found = std::fs::read_to_string(path(relative)).unwrap_or_default();
    assert!(found == expected, "{relative} is stale; run `cargo xtask docs` and read the difference");
}

#[test]
fn rule_pages() {
    assert_current("docs/rules.md", &output::rules_markdown(&engine::rules()));
}

#[test]
fn configuration_schema() {
    assert_current("docs/refloat.schema.json", &format!("{:#}\n", engine::Config::schema()));
}

#[test]
fn tools_and_routes() {
    assert_current("docs/api.md", &serve::reference());
}

/// The keys that the chart shares with the settings file. The others are written by hand.
#[test]
fn schema_of_the_chart() {
    let file = "deploy/values.schema.json";
    let mut schema: serde_json::Value = serde_json::from_slice(&std::fs::read(path(file)).unwrap()).unwrap();
    for key in ["remediation", "incidents", "grace", "timeout", "requestTimeout", "namespaces", "protected"] {
        schema["properties"][key] = engine::Config::schema()["properties"][key].clone();
    }
    assert_current(file, &format!("{schema:#}\n"));
}

#[test]
fn what_the_demo_prints() {
    let commands: [&[&str]; 3] = [&["diagnose", "--demo"], &["status", "--demo"], &["owner", "deploy/nfd", "--demo"]];
    let transcript =
        commands.map(|arguments| format!("$ refloat {}\n{}", arguments.join(" "), refloat(arguments).stdout));
    assert_current("docs/demo.txt", &transcript.join("\n"));
}

#[test]
fn the_readme_quotes_the_demo_truly() {
    let readme = std::fs::read_to_string(path("README.md")).unwrap();
    let quoted = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(
        refloat(&["diagnose", "--demo"]).stdout.contains(quoted),
        "the README's sample is not what the demo prints"
    );
}
