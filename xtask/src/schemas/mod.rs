//! Makes the tables of types in `crates/schemas/types` from the sources of published crates.
//!
//! The crates are read and never compiled, since they would add many minutes to every first build.

mod kubernetes;
mod operators;
mod rust;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The API groups whose types come from the crates of kube-custom-resources-rs.
const GROUPS: &str = "argoproj.io autoscaling.k8s.io bitnami.com cert-manager.io external-secrets.io \
    fluxcd.controlplane.io gateway.networking.k8s.io grafana.integreatly.org helm.toolkit.fluxcd.io \
    image.toolkit.fluxcd.io keda.sh kustomize.toolkit.fluxcd.io metallb.io monitoring.coreos.com networking.istio.io \
    notification.toolkit.fluxcd.io postgresql.cnpg.io security.istio.io snapshot.storage.k8s.io \
    source.toolkit.fluxcd.io traefik.io volsync.backube";
const HEADING: &str = "# Made by `cargo xtask schemas` from these crates. Do not edit it.\n";
const WIDTH: usize = 160;

pub(crate) fn update() -> Result<()> {
    let folder = crate::root().join("crates/schemas/types");
    let source = download("k8s-openapi")?;
    let text = format!("{HEADING}{}{}", credit(&source, "Apache-2.0"), kubernetes::table(&source.join("src"))?);
    std::fs::write(folder.join("kubernetes.types"), text)?;

    let sources = GROUPS.split_whitespace().map(|group| download(&format!("kcr_{}", group.replace(['.', '-'], "_"))));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let credits: String = sources.iter().map(|source| credit(source, "0BSD")).collect();
    Ok(std::fs::write(folder.join("operators.types"), format!("{HEADING}{credits}{}", operators::table(&sources)?))?)
}

fn credit(source: &Path, licence: &str) -> String {
    format!("#   {} ({licence})\n", source.file_name().unwrap_or_default().display())
}

/// Has Cargo unpack the newest release of a crate, and returns its folder.
fn download(name: &str) -> Result<PathBuf> {
    // Within the workspace, Cargo would choose the release that the lockfile names.
    let output = crate::cargo().args(["info", "--color=never", name]).current_dir(std::env::temp_dir()).output()?;
    ensure!(output.status.success(), "cargo info {name}: {}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.lines().find_map(|line| line.strip_prefix("version: ")?.split(' ').next());
    let folder = format!("{name}-{}", version.with_context(|| format!("cargo info {name} gives no version"))?);
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let registries = std::fs::read_dir(home.context("Cargo has no home")?.join("registry/src"))?;
    let found = registries.flatten().map(|registry| registry.path().join(&folder)).find(|path| path.is_dir());
    found.with_context(|| format!("Cargo has not unpacked {folder}"))
}

/// The Rust files below a folder, sorted.
fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(rust_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// One entry of a table. The lines after its first are indented.
fn entry(name: &str, fields: &str) -> String {
    let mut lines = vec![name.to_owned()];
    for word in fields.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// A field in the notation of the tables, where a string needs no type.
fn field(name: &str, kind: &str, presence: &str) -> String {
    let kind = if kind == "string" { String::new() } else { format!(":{kind}") };
    format!("{name}{kind}{presence}")
}
