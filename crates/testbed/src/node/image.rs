//! The node's registry, and the one image in it, which is made of busybox.

use std::path::Path;

use anyhow::{Context, Result};
use reqwest::blocking::Client;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

use super::debian::Debian;
use crate::eventually;
use crate::process::Process;

/// The one image that a real node can pull. It has every command of busybox, and sleeps unless it is given another.
pub const IMAGE: &str = "registry.example/busybox:1";
pub(super) const REGISTRY_NAME: &str = "registry.example";
pub(super) const REGISTRY_URL: &str = "http://127.0.0.1:5000";

pub(super) fn start_registry(debian: &Debian, folder: &Path) -> Result<Process> {
    let settings = json!({"version": "0.1", "http": {"addr": REGISTRY_URL.trim_start_matches("http://")},
        "storage": {"filesystem": {"rootdirectory": folder.join("registry")}}});
    std::fs::write(folder.join("registry.yaml"), settings.to_string())?;
    let registry = Process::start("docker-registry", &["serve".into(), "registry.yaml".into()], folder)?;
    #[expect(deprecated, reason = "ring is the provider that kube brings, and this is loopback")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
    let client = Client::builder().no_proxy().tls_certs_only([]).build()?;
    eventually(|| Ok(client.get(format!("{REGISTRY_URL}/v2/")).send()?.error_for_status()?))?;

    let layer = upload(&client, "layer.v1.tar", files(debian)?)?;
    let architecture = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    let config = json!({"os": "linux", "architecture": architecture, "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
        "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "1000d"]}});
    let config = upload(&client, "config.v1+json", config.to_string().into())?;
    let kind = "application/vnd.oci.image.manifest.v1+json";
    let manifest = json!({"schemaVersion": 2, "mediaType": kind, "config": config, "layers": [layer]});
    let request = client.put(format!("{REGISTRY_URL}/v2/busybox/manifests/1")).header("Content-Type", kind);
    request.body(manifest.to_string()).send()?.error_for_status()?;
    Ok(registry)
}

/// Stores a blob, and returns its descriptor.
fn upload(client: &Client, kind: &str, blob: Vec<u8>) -> Result<Value> {
    let hash: String = Sha256::digest(&blob).iter().map(|byte| format!("{byte:02x}")).collect();
    let (digest, size) = (format!("sha256:{hash}"), blob.len());
    let opened = client.post(format!("{REGISTRY_URL}/v2/busybox/blobs/uploads/")).send()?.error_for_status()?;
    let place = opened.headers().get("location").context("no place to upload to")?.to_str()?;
    client.put(format!("{place}&digest={digest}")).body(blob).send()?.error_for_status()?;
    Ok(json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": digest, "size": size}))
}

fn files(debian: &Debian) -> Result<Vec<u8>> {
    let header = |kind, mode, size: usize| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size as u64);
        header
    };
    let mut archive = Builder::new(Vec::new());
    for (folder, mode) in [("bin", 0o755), ("etc", 0o755), ("var", 0o755), ("tmp", 0o1777)] {
        archive.append_data(&mut header(EntryType::Directory, mode, 0), folder, std::io::empty())?;
    }
    let busybox = std::fs::read(debian.busybox()?)?;
    archive.append_data(&mut header(EntryType::Regular, 0o755, busybox.len()), "bin/busybox", busybox.as_slice())?;
    for command in debian.run_busybox("--list")?.lines().filter(|command| *command != "busybox") {
        archive.append_link(&mut header(EntryType::Symlink, 0o777, 0), format!("bin/{command}"), "busybox")?;
    }
    Ok(archive.into_inner()?)
}
