//! Packs and the cluster's own health checks, on files.

use std::path::Path;

use crate::run::{Outcome, capped, finish};

const GUIDE: &str = include_str!("../../../../docs/packs.md");

/// One of the guide's blocks of YAML.
fn from_guide(index: usize) -> String {
    textwrap::dedent(GUIDE.split("```yaml\n").nth(index + 1).unwrap().split("```").next().unwrap())
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Folder(folder)
    }

    fn run(&self, line: &str) -> Outcome {
        finish(capped(&Vec::from_iter(line.split(' '))).current_dir(self.0.path()), b"")
    }
}

#[test]
fn the_built_in_packs_pass_their_cases() {
    let packs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../packs/packs");
    let outcome = crate::run::refloat(&["pack", "test", packs.to_str().unwrap(), "-o", "json"]);
    assert_eq!(
        outcome.code,
        0,
        "{}",
        crate::run::refloat(&["pack", "test", packs.to_str().unwrap()]).stdout + &outcome.stderr
    );
    let tested = outcome.json()["cases"].to_string();
    let listed = crate::run::refloat(&["pack", "list", "-o", "json"]).json();
    assert_eq!(listed["packs"].as_array().unwrap().len(), packs.read_dir().unwrap().count());
    for pack in listed["packs"].as_array().unwrap() {
        assert!(tested.contains(&format!("/{}.yaml", pack["name"].as_str().unwrap())), "{pack} has no case");
    }
}

#[test]
fn the_pack_of_the_guide_works_as_it_says() {
    let (queue, pack) = (from_guide(0), from_guide(1));
    let manifest = queue.replace("copies: 3", "copies: 1");
    let folder = Folder::with(&[("dump.yaml", &queue), ("queues.yaml", &pack), ("repo/queue.yaml", &manifest)]);
    assert_eq!(folder.run("pack test queues.yaml").stdout, "1 case passed.\n");
    assert!(folder.run("diagnose --from dump.yaml").stdout.contains("1 object of 1 kind has no status to judge"));
    let found = folder.run("diagnose --from dump.yaml --pack queues.yaml -o json");
    assert_eq!(found.headlines(), ["error not-ready Queue orders"]);
    assert!(found.stdout.contains("takes no messages: the disk of copy 2") && found.stdout.contains("Free space"));

    // A snapshot keeps the results, and no pack looks at what is left of its objects.
    assert_eq!(folder.run("snapshot with.json --from dump.yaml --pack queues.yaml").code, 0);
    assert_eq!(folder.run("diagnose --from with.json -o json").json(), found.json());
    assert_eq!(folder.run("snapshot without.json --from dump.yaml").code, 0);
    assert_eq!(folder.run("diagnose --from without.json --pack queues.yaml -o json").headlines(), [""; 0]);

    std::fs::write(folder.0.path().join("refloat.yaml"), "packs: queues.yaml").unwrap();
    let checked = folder.run("check repo -o json").json();
    let cause =
        checked["causes"].as_array().unwrap().iter().find(|cause| cause["rule"] == "queue-single-copy").unwrap();
    assert_eq!((&cause["location"]["file"], &cause["location"]["line"]), (&"queue.yaml".into(), &4.into()));
    assert!(folder.run("explain queue-single-copy").stdout.contains("Set spec.copies to 3"));
}

#[test]
fn a_pack_hides_no_failure() {
    let headlines = |pack: String, dump: String| {
        Folder::with(&[("p.yaml", &pack), ("dump.yaml", &dump)])
            .run("diagnose --from dump.yaml --pack p.yaml -o json")
            .headlines()
    };
    let with_warning = from_guide(1).replace("[repository]", "[cluster]");
    let found = headlines(with_warning, from_guide(0).replace("copies: 3", "copies: 1"));
    assert_eq!(found, ["error not-ready Queue orders", "warning queue-single-copy Queue orders"]);
    let crashed =
        from_guide(0).replace("mode: ReadOnly, copiesInSync: 1", "mode: ReadWrite, copiesInSync: all, phase: Failed");
    assert_eq!(headlines(from_guide(1), crashed), ["warning not-ready Queue orders"]);
    Folder::with(&[("packs/old/p.yaml", "")]).run("pack test packs").assert_refused("has no pack");
}

#[test]
fn a_case_lacks_even_the_kinds_that_it_does_not_give() {
    let pack = from_guide(1).replace("broker }}\"", "broker }}\"\n        required: true");
    let pack = pack.replace("says: disk of copy 2", "rule: reference-missing");
    assert_eq!(Folder::with(&[("p.yaml", &pack)]).run("pack test p.yaml").stdout, "1 case passed.\n");
}

#[test]
fn a_failing_case_shows_the_field_that_is_missing() {
    let folder = Folder::with(&[("queues.yaml", &from_guide(1).replace("status.mode", "status.mood"))]);
    let outcome = folder.run("pack test queues.yaml");
    assert!(outcome.code == 1 && outcome.stdout.contains("line 11: the object has no field mood"), "{outcome:#?}");
}

#[test]
fn a_mistake_in_a_pack_is_named_with_its_line() {
    for (right, wrong, expected) in [
        ("holdsData", "holdData", ":6: unknown field `holdData`"),
        ("state: failed", "state: broken", ":10: unknown variant `broken`"),
        ("copies == 0", "copies ==", ":9: the expression `self.spec.copies ==` cannot be used"),
        (
            "self.status.mode == 'ReadWrite'",
            "has(obj.status)",
            ":18: the expression `has(obj.status)` cannot be used: it uses obj",
        ),
        ("self.spec.copies == 0", "!has(self.spec)", ":9: the expression is empty; put quotes"),
        ("kind: Queue", "kind: queues", ":4: the kind is \"queues\""),
        ("status.detail }}", "status.detail }", ":12: a {{ has no }}"),
        ("\"{{ self.spec.broker }}\"", "{{ self.spec.broker }}", ":21: "),
        ("id: queue-single-copy", "id: not-ready", ":23: there is another rule with the id not-ready"),
        ("[repository]", "[git]", ":24: `in` takes cluster and repository"),
        ("group: acme.example", "group: acme.example/v1", ":3: the group is"),
        ("group: acme.example\n    kind: Queue", "group: ''\n    kind: Secret", ":4: a pack never sees a Secret"),
        (
            "group: acme.example\n    kind: Queue",
            "group: apps\n    kind: Deployment",
            ":4: Deployment is a kind of Kubernetes",
        ),
        ("group: acme.example\n    kind: Queue", "group: argoproj.io\n    kind: Application", ":4: refloat judges"),
    ] {
        let folder = Folder::with(&[("queues.yaml", &from_guide(1).replacen(right, wrong, 1))]);
        folder.run("pack test queues.yaml").assert_refused(&format!("queues.yaml{expected}"));
    }
}

#[test]
fn a_pack_shows_no_secret_and_never_has_a_finalizer_stripped_that_it_wants_kept() {
    let pack = r#"{name: p, kinds: [
        {group: "*", kind: "*", rules: [{id: nosy, summary: "it has {{ self.?spec.orValue('') }} {{ self.?data.orValue('') }}", remedy: x,
            when: "!has(self.metadata.deletionTimestamp)"}]},
        {group: x.example, kind: Vault, finalizers: [{name: "x.example/*", does: seals the vault, keep: true}]}]}"#;
    let dump = "{kind: List, apiVersion: v1, items: [
        {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: a}, data: {key: marker-one}},
        {apiVersion: x.example/v1, kind: Login, metadata: {name: l, namespace: a, uid: u}, spec: {auth: {value: marker-two}}},
        {apiVersion: x.example/v1, kind: Vault, metadata: {name: v, namespace: a, finalizers: [x.example/seal], deletionTimestamp: '2026-01-01T00:00:00Z'}}]}";
    let folder = Folder::with(&[("p.yaml", pack), ("dump.yaml", dump)]);
    let outcome = folder.run("diagnose --from dump.yaml --pack p.yaml -o json");
    assert_eq!(outcome.headlines().len(), 2, "{outcome:#?}");
    assert!(outcome.stdout.contains("seals the vault") && outcome.stdout.contains("\"nosy\""));
    assert!(!outcome.stdout.contains("/metadata/finalizers") && !outcome.stdout.contains("removeFinalizer"));
    assert!(!(outcome.stdout + &folder.run("snapshot - --from dump.yaml --pack p.yaml").stdout).contains("marker"));
}

/// The settings come last, as they may in any dump.
fn with_lua(script: &str) -> String {
    let settings = serde_json::json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm", "namespace": "argocd"},
        "data": {"resource.customizations.health.acme.example_Queue": script}});
    format!(
        "{}---
{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: shop, namespace: argocd}}, spec: {{destination: {{name: in-cluster}}}},
  status: {{sync: {{status: Synced}}, health: {{status: Degraded}}, resources: [{{group: acme.example, kind: Queue, namespace: shop, name: orders}}]}}}}
---
{settings}",
        from_guide(0)
    )
}

#[test]
fn the_clusters_own_check_judges_an_unknown_kind_and_is_the_cause_where_it_alone_objects() {
    let script = "return {status = obj.status.mode == 'ReadOnly' and 'Degraded' or 'Healthy', message = 'mode ' .. obj.status.mode}";
    let lenient = "{name: p, kinds: [{group: acme.example, kind: Queue, health: [{state: ready}]}]}";
    let folder = Folder::with(&[("dump.yaml", &with_lua(script)), ("p.yaml", lenient)]);
    for (arguments, expected) in
        [("", "error not-ready Queue orders"), (" --pack p.yaml", "error health-check-holds Queue orders")]
    {
        let outcome = folder.run(&format!("diagnose --from dump.yaml -o json{arguments}"));
        assert_eq!(outcome.headlines(), [expected]);
        assert!(outcome.json()["causes"][0]["summary"].as_str().unwrap().ends_with("mode ReadOnly"), "{outcome:#?}");
    }
    let stored = folder.run("snapshot - --from dump.yaml").stdout;
    assert!(stored.contains("mode ReadOnly") && !stored.contains("obj.status"));
}

#[test]
fn the_check_of_a_tenant_judges_nothing_of_another() {
    let headlines = |verdict: &str, status: &str| {
        let dump = with_lua(&format!("return {{status = '{verdict}'}}")).replace("\"argocd\"", "\"tenant\"");
        let dump = dump.replace("mode: ReadOnly", status).replace("status: Degraded", "status: Healthy");
        Folder::with(&[("dump.yaml", &dump)]).run("diagnose --from dump.yaml -o json").headlines()
    };
    assert_eq!(headlines("Healthy", "phase: Failed"), ["warning not-ready Queue orders"]);
    assert_eq!(headlines("Degraded", "mode: ReadOnly"), [""; 0]);
}

#[test]
fn a_condition_that_fails_unmarks_no_data() {
    let pack =
        |when| format!("{{name: p, kinds: [{{group: acme.example, kind: Queue, when: {when:?}, holdsData: true}}]}}");
    let is_marked = |when| {
        let folder = Folder::with(&[("dump.yaml", &from_guide(0)), ("p.yaml", &pack(when))]);
        folder.run("snapshot - --from dump.yaml --pack p.yaml").stdout.contains("holdsData")
    };
    assert_eq!(["self.spec.copies > '0'", "self.spec.copies > 9"].map(is_marked), [true, false]);
}

#[test]
fn the_expressions_of_flux_judge_only_what_their_kustomization_applies() {
    let dump = |owner: &str, expressions: &str| {
        format!(
            r#"
{{apiVersion: acme.example/v1, kind: Queue, status: {{mode: ReadOnly}}, metadata: {{name: orders, namespace: shop,
  labels: {{kustomize.toolkit.fluxcd.io/name: {owner}, kustomize.toolkit.fluxcd.io/namespace: flux}}}}}}
---
{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: shop, namespace: flux}},
  spec: {{wait: true, healthCheckExprs: [{{apiVersion: acme.example/v1, {expressions}}}]}},
  status: {{inventory: {{entries: [{{id: shop_orders_acme.example_Queue}}]}}, conditions: [{{type: Ready, status: "False",
    reason: HealthCheckFailed, message: "health check failed after 5s: failed early due to stalled resources: [Queue/shop/orders status: 'Failed']"}}]}}}}"#
        )
    };
    let diagnose = |dump: String, arguments: &str| {
        let lenient = "{name: p, kinds: [{group: acme.example, kind: Queue, health: [{state: ready}]}]}";
        Folder::with(&[("dump.yaml", &dump), ("p.yaml", lenient)])
            .run(&format!("diagnose --from dump.yaml -o json{arguments}"))
    };
    let failed = r#"failed: "status.mode == 'ReadOnly'", current: "true""#;
    for expressions in [failed.to_owned(), format!("kind: Queue, {failed}")] {
        assert_eq!(diagnose(dump("shop", &expressions), "").headlines(), ["error not-ready Queue orders"]);
    }
    let of_another = diagnose(dump("other", failed), "");
    assert_eq!(of_another.headlines(), ["error flux-health-check-failed Kustomization shop"]);
    let alone = diagnose(dump("shop", failed), " --pack p.yaml").json();
    let summary = alone["causes"][0]["summary"].as_str().unwrap();
    assert!(summary.ends_with("call Queue orders Degraded, although it looks ready"), "{summary}");
}

#[test]
fn an_endless_or_greedy_script_or_expression_is_a_gap() {
    let gap = |dump: &str, when: &str| {
        let pack = format!(
            "name: p\nkinds:\n- group: acme.example\n  kind: Queue\n  health:\n  - state: failed\n    when: {when:?}"
        );
        let gaps = Folder::with(&[("dump.yaml", dump), ("p.yaml", &pack)])
            .run("diagnose --from dump.yaml --pack p.yaml -o json")
            .json()["gaps"]
            .clone();
        let stopped =
            gaps.as_array().unwrap().iter().find(|gap| gap["why"].as_str().unwrap().contains("it was stopped"));
        stopped.unwrap_or_else(|| panic!("{gaps:#}"))["what"].as_str().unwrap().to_owned()
    };
    for script in ["while true do end", "local s = 'x' while true do s = s .. s end"] {
        assert_eq!(gap(&with_lua(script), "false"), "the health check for Queue in ConfigMap argocd/argocd-cm");
    }
    let endless = format!("{}true{}", "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(x, ".repeat(9), ")".repeat(9));
    for when in [endless, format!("size(['xxxxxxxx']{}) > 0", ".map(x, x + x + x + x)".repeat(20))] {
        assert_eq!(gap(&from_guide(0), &when), "the expression at p.yaml:7");
    }
}

#[test]
fn the_chart_mounts_packs_and_grants_their_groups_but_never_that_of_secrets() {
    let values = "packs: {other: {name: other, kinds: [{group: ['', '*', '*.wild.example', b.example], kind: '*'}]}}";
    let folder = Folder::with(&[("queues.yaml", &from_guide(1)), ("values.yaml", values)]);
    let mut helm = std::process::Command::new("helm");
    helm.args(["template", "refloat", concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy"), "--values=values.yaml"]);
    let rendered = finish(helm.arg("--set-file=packs.queues=queues.yaml").current_dir(folder.0.path()), b"").stdout;
    let objects: Vec<serde_json::Value> = serde_saphyr::from_multiple(&rendered).unwrap();
    let named = |kind: &str, name: &str| {
        objects.iter().find(|one| one["kind"] == kind && one["metadata"]["name"] == name).unwrap()
    };
    let rules = named("ClusterRole", "refloat-read")["rules"].as_array().unwrap();
    let is_open = |group: &str| rules.iter().any(|rule| rule["apiGroups"][0] == group && rule["resources"][0] == "*");
    assert_eq!(
        ["acme.example", "b.example", "cert-manager.io", "", "*"].map(is_open),
        [true, true, true, false, false]
    );

    let file = |name: &str, key: &str| named("ConfigMap", name)["data"][key].as_str().unwrap();
    let mounted = Folder::with(&[
        ("settings/refloat.yaml", file("refloat", "refloat.yaml")),
        ("packs/queues.yaml", file("refloat-packs", "queues.yaml")),
        ("packs/other.yaml", file("refloat-packs", "other.yaml")),
    ]);
    assert!(mounted.run("pack list --config settings/refloat.yaml").stdout.contains("acme-queues"));
}
