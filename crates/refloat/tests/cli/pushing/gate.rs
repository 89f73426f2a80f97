//! What a pull request must not get past `check`, and what `check` must not give away or misplace.

use super::{BROKEN, Site, WEB, overlays};

fn assert_says(site: &Site, arguments: &str, code: i32, parts: &[&str]) {
    let outcome = site.check(arguments);
    let said = format!("{} {}", outcome.stdout, outcome.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(outcome.code == code && !said.contains("MARKER"), "{outcome:#?}");
    parts.iter().for_each(|part| assert!(said.contains(part), "{part}: {said}"));
}

#[test]
fn what_a_push_excludes_or_ignores_counts_only_once_it_is_merged() {
    let site = overlays();
    site.replace("base/web.yaml", "envFrom", "envFron");
    site.write([("refloat.yaml", "exclude: [root, base, eu, us]\nignore: [field-misspelt]")]);
    let parts = ["Restarts", "adds base to exclude", "the changes to base/web.yaml", "adds field-misspelt to ignore"];
    assert_says(&site, "--base main", 1, &parts);
    site.commit();
    site.write([("base/more.yaml", BROKEN)]);
    assert_says(&site, "--base main", 0, &["No new finding"]);
}

#[test]
fn no_secret_shows_from_a_wrong_place() {
    let site = overlays();
    site.replace("chart/templates/a.yaml", "stringData:", "lost: MARKER5\nstringdata:");
    site.write([
        ("chart/own.yaml", "db: {password: MARKER6}"),
        (
            "chart/templates/b.yaml",
            "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: b\n  labels:\n    a: {{ .Values.db.password }}!\n  \
             annotations:\n    snippet: proxy_set_header Authorization \"Basic MARKER7\";",
        ),
        ("base/kustomization.yaml", "resources: [web.yaml]\nsecretGenerator: [{name: db, envs: [db.env]}]"),
        ("base/db.env", "A=b\nrest/MARKER8"),
    ]);
    assert_says(&site, "--base main", 1, &["+ lost: …", "+ a: …!", "Basic …", "base/db.env:2"]);
    assert!(!site.cached().concat().contains("MARKER5"));
}

#[test]
fn scaling_down_is_destructive_if_it_deletes_claims() {
    let more = "spec: {replicas: 3, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, \
                volumeClaimTemplates: [{metadata: {name: data}}], selector";
    let set = WEB.replace("Deployment", "StatefulSet").replace("spec: {selector", more);
    let site = Site::new([("a.yaml", set.as_str())]);
    site.replace("a.yaml", "replicas: 3", "replicas: 4");
    assert_says(&site, "--base main --fail-on destructive", 0, &["from 3 to 4"]);
    site.replace("a.yaml", "replicas: 4", "replicas: 1");
    assert_says(&site, "--base main --fail-on destructive", 1, &["deletes the claims"]);
}

#[test]
fn a_repeated_key_is_found_in_what_steers_a_build() {
    let site = overlays();
    site.write([
        ("eu/kustomization.yaml", "resources: [../base]\npatches: [{path: p.yaml}]"),
        (
            "eu/p.yaml",
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 2\n  replicas: 3",
        ),
        ("us/kustomization.yaml", "resources: [../base]\nnamePrefix: a-\nnamePrefix: b-"),
        ("chart/own.yaml", "word: a\nword: b"),
    ]);
    assert_says(&site, "", 1, &["p.yaml has the key spec.replicas", "us/kustomization.yaml:3", "chart/own.yaml:2"]);
}

#[test]
fn a_slip_in_the_name_of_a_generated_secret_is_an_error() {
    let site = overlays();
    site.replace("base/kustomization.yaml", "name: db", "name: login");
    site.replace("base/web.yaml", "name: db", "name: logn");
    site.replace("root/apps.yaml", "namespace: default", "namespace: shop");
    assert_says(&site, "", 1, &["error[dependency-absent]", "did you mean login?"]);
}

#[test]
fn only_a_new_gap_fails_a_strict_comparison() {
    let remote = "resources: ['https://git.example/a/b//c']";
    let site = overlays();
    site.write([("eu/kustomization.yaml", remote)]);
    assert_says(&site, "--base main --strict", 1, &["is remote"]);
    site.commit();
    assert_says(&site, "--base main --strict", 0, &["is remote"]);
}

#[test]
fn a_flag_or_a_setting_that_does_nothing_is_named() {
    let site = overlays();
    site.write([("refloat.yaml", "exclude: [nope]\nhelm: [{chart: gone}]")]);
    assert_says(&site, "--fail-on destructive", 0, &["without --base", "exclude: nope", "helm: gone"]);
}

#[test]
fn a_failed_build_points_at_the_faulty_file() {
    let site = overlays();
    site.write([
        ("eu/kustomization.yaml", "resources: [../base]\npatches: [{path: p.yaml}]"),
        ("eu/p.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: webb"),
        ("us/kustomization.yaml", "resources: [a.yaml]"),
        ("us/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: b\n  a: c"),
    ]);
    assert_says(&site, "", 1, &["eu/p.yaml:4", "kustomize fails: a.yaml has the key a twice"]);
}

#[test]
fn an_annotation_that_one_line_misspells_is_reported_once() {
    let site = overlays();
    let text = "resources: [../base]\ncommonAnnotations:\n  argocd.argoproj.io/sync-wav: '1'";
    site.write([("eu/kustomization.yaml", text)]);
    assert_eq!(site.check("").stdout.matches("[annotation-misspelt]").count(), 1);
}
