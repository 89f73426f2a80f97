//! Nothing in a repository makes `check` fetch, run a program or read outside it.

use std::net::TcpListener;
use std::sync::mpsc;

use super::Site;

const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: a\n";
const CHART: &str = "apiVersion: v2\nname: c\nversion: 1.0.0\n";

fn site(files: &[(&str, &str)], url: &str) -> Site {
    let site = Site::new([("other/a.yaml", ACCOUNT)]);
    for (name, text) in files {
        let path = site.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text.replace("URL", url)).unwrap();
    }
    site
}

/// The URL of a server on loopback, which reports each connection before it closes it.
fn server() -> (String, mpsc::Receiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, receiver)) = (format!("http://{}/a", listener.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || listener.incoming().try_for_each(|_connection| sender.send(())));
    (url, receiver)
}

#[test]
fn a_kustomization_fetches_nothing() {
    let (url, connections) = server();
    for kustomization in [
        "Resources: ['URL']",
        "{resources: [a.yaml], patches: [{Path: 'URL'}]}",
        "{resources: [a.yaml], transformers: [t.yaml]}",
        "configMapGenerator: [{name: a, env: 'URL'}]",
        "helmCharts: [{name: c, releaseName: c, additionalValuesFiles: ['URL']}]",
    ] {
        let files = [
            ("k/kustomization.yaml", kustomization),
            ("k/a.yaml", ACCOUNT),
            ("k/t.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, Path: 'URL'}"),
            ("k/charts/c/Chart.yaml", CHART),
        ];
        let said = site(&files, &url).check("").stdout;
        assert!(connections.try_recv().is_err() && said.contains("not read"), "{kustomization}: {said}");
    }
}

#[test]
fn a_schema_of_values_fetches_nothing() {
    let (url, connections) = server();
    for schema in ["{\"$ref\":\n\"URL\"}", r#"{"$schema": "URL"}"#, r#"{"\u0024ref": "URL"}"#] {
        let files = [
            ("k/kustomization.yaml", "helmCharts: [{name: c, releaseName: c}]"),
            ("k/charts/c/Chart.yaml", CHART),
            ("k/charts/c/templates/a.yaml", ACCOUNT),
            ("k/charts/c/values.yaml", "a: 1"),
            ("k/charts/c/values.schema.json", schema),
            ("outer/Chart.yaml", "apiVersion: v2\nname: outer\nversion: 1.0.0\n"),
            ("outer/charts/.keep", ""),
        ];
        let site = site(&files, &url);
        let packed = std::fs::File::create(site.path().join("outer/charts/c-1.0.0.tgz")).unwrap();
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(packed, flate2::Compression::fast()));
        archive.append_dir_all("c", site.path().join("k/charts/c")).unwrap();
        archive.into_inner().unwrap().finish().unwrap();
        let outcome = site.check("");
        assert!(connections.try_recv().is_err() && outcome.code == 0, "{schema}: {}", outcome.stdout);
    }
}

#[test]
fn the_name_of_a_release_is_no_flag() {
    let kustomization = "helmCharts: [{name: c, releaseName: --version}]";
    let said = site(&[("k/kustomization.yaml", kustomization), ("k/charts/c/Chart.yaml", CHART)], "").check("").stdout;
    assert!(said.contains("Helm would take it for a flag"), "{said}");
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_repository_is_not_read() {
    let outside = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&outside, "resources: [from-outside]").unwrap();
    let site = site(&[("k/kustomization.yaml", "resources: [base]"), ("k/base/a.yaml", ACCOUNT)], "");
    std::os::unix::fs::symlink(&outside, site.path().join("k/base/kustomization.yaml")).unwrap();
    let outcome = site.check("");
    assert!(outcome.code == 1 && !outcome.stdout.contains("from-outside"), "{}", outcome.stdout);
}
