//! One state, saved in every way that people save things, gives one report.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::run::{Outcome, capped, diagnose_dump, finish, refloat};

fn items() -> Vec<Value> {
    let list: Value = serde_json::from_str(include_str!("../recordings/olm/operator-crashloop.json")).unwrap();
    list["items"].as_array().unwrap().clone()
}

fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "items": items, "kind": "List"})
}

fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap()
}

fn each(separator: &str, write: impl Fn(&Value) -> String) -> String {
    items().iter().map(write).collect::<Vec<_>>().join(separator)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(files: &[(String, String)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip(files: &[(String, String)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        archive.start_file(path.replace('/', "\\"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A dump with one object in each file, mixed with the other files that such folders hold.
fn files() -> Vec<(String, String)> {
    let objects =
        items().into_iter().enumerate().map(|(index, item)| (format!("dump/{index}/object.yaml"), yaml(&item)));
    let clutter = [
        ("dump/README.md", "# apiVersion: ["),
        ("dump/etcd.json", "[1, 2"),
        ("__MACOSX/dump/._a.yaml", "\0apiVersion"),
    ];
    objects.chain(clutter.map(|(path, content)| (path.into(), content.into()))).collect()
}

fn write_all(folder: &Path, files: &[(String, String)]) {
    for (path, content) in files {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), content).unwrap();
    }
}

fn piped(bytes: impl AsRef<[u8]>) -> Outcome {
    finish(&mut capped(&["diagnose", "-o", "json", "--from", "-"]), bytes.as_ref())
}

#[test]
fn every_form_gives_the_same_report() {
    let (json, text) = (format!("{:#}\n", list(&items())), yaml(&list(&items())));
    let expected = piped(&json);
    assert_eq!(expected.headlines(), ["error crash-loop Deployment nfd-operator"]);
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> { text.encode_utf16().flat_map(bytes).collect() };
    let typed_list = |item: &Value| {
        let mut bare = item.clone();
        bare.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
        json!({"apiVersion": item["apiVersion"], "items": [bare], "kind": format!("{}List", item["kind"].as_str().unwrap())})
    };
    let log = "\n==== START logs for container c of pod a/b ====\n{not: [json\n==== END logs for container c of pod a/b ====\n";
    let forms: Vec<(&str, Vec<u8>)> = vec![
        ("a YAML list", text.clone().into()),
        ("a JSON array", json!(items()).to_string().into()),
        ("a YAML array", yaml(&json!(items())).into()),
        ("an array of lists", json!([list(&items())]).to_string().into()),
        ("JSON lines", each("\n", Value::to_string).into()),
        ("documents, some empty", format!("---\n{}\n---\n", each("\n---\n# note\n---\n", yaml)).into()),
        ("outputs joined with cat", each("", yaml).into()),
        ("typed lists", each("---\n", |item| yaml(&typed_list(item))).into()),
        ("cluster-info dump", each(log, |item| format!("{:#}", typed_list(item))).into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("a BOM", format!("\u{feff}{json}").into()),
        ("PowerShell", utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)),
        ("UTF-16 with no mark", utf16(&json, u16::to_be_bytes)),
        ("prompts around JSON", format!("[me@bastion ~]$ oc get all -o json\n{json}[me@bastion ~]$ ").into()),
        ("prompts between YAML", each("me@host:~$ oc get x -o yaml\n", yaml).into()),
        ("warnings", format!("Warning: v1 is deprecated: use v2\nW0102 03:04:05.6 1 x.go:7] slow: yes\n{text}").into()),
        ("a chat message", format!("Here is the dump, as asked\n```yaml\n{text}```\n").into()),
        ("gzip", gzip(json.as_bytes())),
        ("tar.gz", gzip(&tar(&files()))),
        ("a zip from Windows", zip(&files())),
        ("larger than what is read at once", json.replacen('[', &format!("[{}", " \n".repeat(5 << 20)), 1).into()),
    ];
    for (form, bytes) in forms {
        let outcome = piped(bytes);
        assert_eq!((outcome.code, &outcome.stdout), (1, &expected.stdout), "{form}: {}", outcome.stderr);
    }
    let folder = tempfile::tempdir().unwrap();
    write_all(folder.path(), &files());
    assert_eq!(diagnose_dump(folder.path()).stdout, expected.stdout);
}

#[test]
fn anchors_and_merge_keys_are_followed() {
    let dump = "- &node {apiVersion: v1, kind: Node, metadata: {name: a}, spec: {unschedulable: true}, status: {}}
- {<<: *node, metadata: {name: b}}";
    assert_eq!(piped(dump).headlines(), ["warning node-cordoned Node a", "warning node-cordoned Node b"]);
}

#[test]
fn one_bad_object_or_document_is_a_gap_with_its_line() {
    let good = each("---\n", yaml);
    let outcome = piped(format!("apiVersion: v1\nkind: Pod\n---\nkind: Pod\n\tname: [\n---\n{good}"));
    assert_eq!(outcome.headlines(), ["error crash-loop Deployment nfd-operator"]);
    assert!(outcome.stdout.contains("the object at line 1 (Pod) was skipped: it has no metadata.name"), "{outcome:#?}");
    assert!(outcome.stdout.contains("line 4: invalid YAML"), "{outcome:#?}");
}

#[test]
fn what_is_no_dump_is_refused_in_one_line() {
    let (json, text) = (format!("{:#}", list(&items())), yaml(&list(&items())));
    let laughs: String = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
    let cases: Vec<(Vec<u8>, &str)> = vec![
        (vec![], "it is empty"),
        ("Dear team,\nit broke again.\n".into(), "no Kubernetes objects"),
        (vec![0x89, b'P', b'N', b'G', 0, 0, 0xff, 0xfe], "no Kubernetes objects"),
        (r#"{"name": "package.json"}"#.into(), "no Kubernetes objects"),
        ("NAME   READY   STATUS\nweb    0/1     Pending\n".into(), "-o yaml"),
        (list(&[]).to_string().into(), "only empty lists"),
        (json.as_bytes()[..json.len() / 2].to_vec(), "cut off at line"),
        (text.replace("\nkind: List", "").into(), "seems to be cut off"),
        (gzip(&tar(&files()))[..900].to_vec(), "cut off"),
        ("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}".into(), "manifests, not a dump"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, uid: b}}".into(), "nothing that has a state"),
        (format!("a0: &a0 x\n{laughs}").into(), "aliases expand"),
        (format!("{}1", r#"{"a":"#.repeat(5000)).into(), "nested more than 128"),
        (format!("a: {}", "[".repeat(200)).into(), "line 1"),
        ((0..5).fold(json.into_bytes(), |bytes, _| gzip(&bytes)), "layers deep"),
        (
            gzip(&tar(&[("namespaces/a/pods/b/c/c/logs/current.log".into(), "\0".repeat(256 << 20))])),
            "300 times its size",
        ),
        (r#"{"apiVersion":"refloat.dev/v1","kind":"Snapshot","formatVersion":2,"items":[]}"#.into(), "use a newer one"),
    ];
    for (bytes, cause) in cases {
        piped(bytes).assert_refused(cause);
    }
    let empty = tempfile::tempdir().unwrap();
    diagnose_dump(empty.path()).assert_refused("no Kubernetes objects");
    diagnose_dump(&empty.path().join("absent")).assert_refused("absent: No such file");
}

#[test]
fn a_must_gather_is_aged_by_its_capture_time_and_proves_its_empty_lists() {
    let subscription = "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription,
        metadata: {name: nfd, namespace: a, creationTimestamp: '2021-05-01T10:00:00Z'}}";
    let at = |time: &str| {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("timestamp", time),
            ("image/namespaces/a/operators.coreos.com/subscriptions/nfd.yaml", subscription),
            (
                "image/namespaces/a/operators.coreos.com/operatorgroups.yaml",
                "apiVersion: operators.coreos.com/v1\nitems: []\nkind: OperatorGroupList",
            ),
        ];
        write_all(folder.path(), &files.map(|(path, content)| (path.into(), content.into())));
        diagnose_dump(folder.path())
    };
    assert_eq!(
        at("2021-05-01 12:02:00.5 +0200 CEST m=+1").headlines(),
        ["info operator-group-missing Subscription nfd"]
    );
    let late = at("2021-05-01 12:20:00.5 +0200 CEST m=+1");
    assert_eq!(late.headlines(), ["error operator-group-missing Subscription nfd"]);
    assert!(late.stdout.contains("namespace a has no OperatorGroup"));
}

#[test]
fn a_snapshot_gives_its_sources_report_and_replaces_only_a_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.json", "a.json", "a.json.gz", "a.json.gz"] {
        let path = folder.path().join(name);
        assert_eq!(refloat(&["snapshot", "--demo", path.to_str().unwrap()]).code, 0);
        assert_eq!(
            refloat(&["diagnose", "--from", path.to_str().unwrap()]).without_source(),
            refloat(&["diagnose", "--demo"]).stdout
        );
    }
    let notes = folder.path().join("notes.txt");
    fs::write(&notes, "keep me").unwrap();
    refloat(&["snapshot", "--demo", notes.to_str().unwrap()]).assert_refused("is not a snapshot");
    assert_eq!(fs::read_to_string(notes).unwrap(), "keep me");
}

/// The stored snapshot must never be regenerated, because it is the record of what format 1 looked like.
#[test]
fn a_snapshot_of_format_1_still_opens_whole() {
    let outcome = piped(include_str!("../stored-formats/before-0.1.0/snapshot.json"));
    assert_eq!(outcome.headlines().iter().filter(|headline| headline.starts_with("error")).count(), 3);
    assert!(outcome.stdout.contains("may not get nicclusterpolicies.mellanox.com"));
    assert_eq!(outcome.json()["gaps"], json!([]));
}
