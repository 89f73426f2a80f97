//! The lines that `diagnose --repo` names for a sync, and those that the preview of an edit shows.

use serde_json::{Value, json};

use super::site::{Replacement, Site};

const VALUES: &str = "chart/values-prod.yaml";
const TEMPLATE: &str = "chart/templates/shop.yaml";

fn replacement(file: &str, old: &str, new: &str) -> Replacement {
    (file.into(), Some(old.into()), new.into())
}

/// A shop that has had these symptoms since a sync of two commits, the first of which made the replacements.
fn broken(layout: &str, before: &[Replacement], bad: &[Replacement], symptoms: Value) -> Site {
    let mut site = Site::new(layout, before);
    site.push(bad);
    site.sync(&[replacement("README.md", "", "The shop.\n")]);
    site.dump(&serde_json::from_value(symptoms).unwrap());
    site
}

/// A chart that puts `DB_ADDR` together, and whose host has been misspelt. Its password is the right host's name.
fn misspelt_host() -> Site {
    let variables =
        "env:\n            - name: DB_ADDR\n              value: {{ .Values.db.host }}:{{ .Values.db.port }}";
    let before = [
        replacement(TEMPLATE, "env: {{ toJson .Values.env }}", variables),
        replacement("chart/values.yaml", "env: []", "db: {host: postgres, port: 5432}"),
        replacement(VALUES, "\nimage:", "db:\n  host: postgres\n  password: postgres\nimage:"),
    ];
    let symptoms = json!({"pod": "crashing", "log": "wget: bad address 'postgress:5432'"});
    broken("helm", &before, &[replacement(VALUES, "host: postgres", "host: postgress")], symptoms)
}

/// Asserts that the one cause is put down to the bad commit and to this line alone, and returns the cause.
#[track_caller]
fn assert_blames(site: &Site, file: &str, text: &str) -> Value {
    let cause = site.run(&["diagnose", "--repo", ".", "-o", "json"]).json()["causes"][0].take();
    let (change, content) = (&cause["changed"][0], std::fs::read_to_string(site.folder.join(file)).unwrap());
    let line = content.lines().position(|line| line.contains(text)).unwrap() + 1;
    let place = |one: &Value| json!([one["location"]["file"], one["location"]["line"]]);
    let places = Vec::from_iter(change["differences"].as_array().into_iter().flatten().map(place));
    assert_eq!(places, [json!([file, line])], "{cause:#}");
    assert_eq!(change["commit"]["id"], site.git("rev-parse HEAD~1"), "{cause:#}");
    cause
}

#[test]
fn a_part_of_a_value_is_traced_to_the_line_that_the_sync_changed() {
    let cause = assert_blames(&misspelt_host(), VALUES, "host:");
    assert_eq!(cause["location"], cause["changed"][0]["differences"][0]["location"]);

    // Staging's tag and production's replicas change in the same commit, and neither is the image's line.
    let bad = [
        replacement("chart/values-staging.yaml", "defaults.\n", "defaults.\nimage: {tag: '3'}\n"),
        replacement(VALUES, "replicaCount: 2", "replicaCount: 3"),
        replacement(VALUES, "\"1.4\"", "\"3\""),
    ];
    assert_blames(&broken("helm", &[], &bad, json!({"pod": "unpulled"})), VALUES, "tag:");

    let overlay = "overlays/prod/kustomization.yaml";
    let site = broken("kustomize", &[], &[replacement(overlay, "1.4", "1.5")], json!({"pod": "unpulled"}));
    assert_blames(&site, overlay, "newTag:");
}

#[test]
fn a_value_that_reaches_the_pod_through_a_config_map_gets_its_line() {
    let crashing = || json!({"pod": "crashing", "log": "panic: boom"});
    let inline =
        replacement("apps/prod.yaml", "values-prod.yaml]\n", "values-prod.yaml]\n      valuesObject: {workers: 0}\n");
    for (layout, bad, text) in [
        ("helm", replacement(VALUES, "\nimage:", "workers: 0\nimage:"), "workers:"),
        ("helm", inline, "workers:"),
        ("kustomize", replacement("base/kustomization.yaml", "WORKERS=4", "WORKERS=0"), "WORKERS"),
    ] {
        let cause = assert_blames(&broken(layout, &[], std::slice::from_ref(&bad), crashing()), &bad.0, text);
        let field = cause["changed"][0]["differences"][0]["field"].as_str().unwrap();
        assert!(field.starts_with("key WORKERS of ConfigMap shop-settings"), "{cause:#}");
    }

    // The number of workers is 4 too, but that line does not set it.
    let site = broken("helm", &[], &[replacement(VALUES, "replicaCount: 2", "replicaCount: 4")], crashing());
    let report = site.run(&["diagnose", "--repo", "."]).stdout;
    assert!(report.contains("up to commit") && !report.contains("WORKERS"), "{report}");
}

#[test]
fn the_preview_shows_the_value_that_changes_and_no_other() {
    let preview = misspelt_host().fix(&["--dry-run"]).stdout;
    assert!(preview.contains("-  host: postgress\n+  host: postgres\n   password: …\n"), "{preview}");

    let bad = [replacement("chart/values.yaml", "128Mi", "64Mi")];
    let preview = broken("helm", &[], &bad, json!({"pod": "starved"})).fix(&["--dry-run", "--shared"]).stdout;
    assert!(preview.contains("-    memory: 64Mi\n+    memory: 128Mi\n"), "{preview}");

    let bad = [replacement(VALUES, "value: careful", "value: hasty")];
    let preview =
        broken("helm", &[], &bad, json!({"pod": "crashing", "log": "panic: boom"})).fix(&["--dry-run"]).stdout;
    assert!(
        preview.contains("+    value: …") && !preview.contains("careful") && !preview.contains("hasty"),
        "{preview}"
    );
}
