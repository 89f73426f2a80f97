//! Files that are made from the source must not go stale. `cargo xtask docs` rewrites them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::run::{command, finish, refloat};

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
    engine::load_packs(&[]).unwrap();
    assert_current("docs/rules.md", &output::rules_markdown(&engine::rules()));
}

#[test]
fn configuration_schema() {
    assert_current("docs/refloat.schema.json", &format!("{:#}\n", engine::Config::schema()));
}

#[test]
fn commands() {
    assert_current("docs/commands.md", &refloat(&["manual"]).stdout);
}

#[test]
fn settings() {
    fn rows(prefix: &str, schema: &Value) -> String {
        let row = |(key, field): (&String, &Value)| {
            let kind = match (field["enum"].as_array(), field["type"].as_str().or(field["type"][0].as_str()).unwrap()) {
                (Some(all), _) => all.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
                (_, "object") if field["properties"].is_null() => "map".into(),
                (_, "object") => return rows(&format!("{prefix}{key}."), field),
                (_, "array") => "list".into(),
                (_, "string") if field["pattern"].is_string() => "duration".into(),
                (_, kind) => kind.into(),
            };
            format!("| `{prefix}{key}` | {kind} | {} |\n", field["description"].as_str().unwrap().replace('\n', " "))
        };
        schema["properties"].as_object().unwrap().iter().map(row).collect()
    }
    // What stands above the table of keys is written by hand.
    let (page, heading) =
        (std::fs::read_to_string(path("docs/settings.md")).unwrap(), "| Key | Value | Meaning |\n|---|---|---|\n");
    let head = page.split_once(heading).unwrap().0;
    assert_current("docs/settings.md", &format!("{head}{heading}{}", rows("", &engine::Config::schema())));
}

#[test]
fn tools_and_routes() {
    assert_current("docs/api.md", &serve::reference());
}

/// Only the keys that the chart shares with the settings file are generated. The others are written by hand.
#[test]
fn schema_of_the_chart() {
    let file = "deploy/values.schema.json";
    let mut schema: Value = serde_json::from_slice(&std::fs::read(path(file)).unwrap()).unwrap();
    for key in ["remediation", "incidents", "grace", "timeout", "requestTimeout", "namespaces", "protected"] {
        schema["properties"][key] = engine::Config::schema()["properties"][key].clone();
    }
    assert_current(file, &format!("{schema:#}\n"));
}

#[test]
fn read_rights_of_the_chart() {
    engine::load_packs(&[]).unwrap();
    let file = "deploy/templates/rbac-read.yaml";
    let template = std::fs::read_to_string(path(file)).unwrap();
    let (head, rest) = template.split_once("and are left out.\n").unwrap();
    let tail = rest.split_once("{{-").unwrap().1;
    let mut rules = String::new();
    for (group, resources) in products::registry().read_rights() {
        rules += &format!(
            "  - {{apiGroups: [{group:?}], resources: {:?}, verbs: [get, list, watch]}}\n",
            Vec::from_iter(resources)
        );
    }
    assert_current(file, &format!("{head}and are left out.\n{rules}{{{{-{tail}"));
}

#[test]
fn what_the_demo_prints() {
    let commands: [&[&str]; 3] = [&["diagnose", "--demo"], &["status", "--demo"], &["owner", "deploy/nfd", "--demo"]];
    let transcript =
        commands.map(|arguments| format!("$ refloat {}\n{}", arguments.join(" "), refloat(arguments).stdout));
    assert_current("docs/demo.txt", &transcript.join("\n"));
}

#[test]
fn the_picture_in_the_readme() {
    let arguments = ["diagnose", "--demo", "--app", "gpu-operator"];
    let printed = finish(command(&arguments).env("CLICOLOR_FORCE", "1").env("COLUMNS", "110"), b"").stdout;
    let screen = format!("$ refloat {}\n{printed}", arguments.join(" "));
    assert_current("docs/demo.svg", &anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE).render_svg(&screen));
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let all = std::fs::read_dir(path("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([path("README.md")]);
    let pages = all.filter(|file| file.extension().is_some_and(|ending| ending == "md"));
    pages.map(|page| (page.clone(), std::fs::read_to_string(page).unwrap()))
}

#[test]
fn every_link_leads_somewhere() {
    for (page, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
        }
    }
}

/// `--help` checks a command without running it, since all arguments before it must be accepted first. That does not
/// hold for `sweep`, which hands its arguments on unread.
#[test]
fn every_example_has_only_flags_that_exist() {
    let mut count = 0;
    for (page, text) in pages() {
        let examples = text.lines().filter_map(|line| line.strip_prefix("refloat ")?.split(" #").next());
        for example in examples.filter(|example| example.contains(" -") && !example.starts_with("sweep")) {
            let mut shell = std::process::Command::new("sh");
            let outcome = finish(shell.args(["-c", &format!(r#""$0" {example} --help"#), crate::run::PROGRAM]), b"");
            assert_eq!(outcome.code, 0, "{}: {example}: {}", page.display(), outcome.stderr);
            count += 1;
        }
    }
    assert!(count > 10);
}
