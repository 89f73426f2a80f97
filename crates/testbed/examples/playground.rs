//! A cluster to try refloat on by hand, with Argo CD, OLM, a registry and a Git repository. It lasts as long as the command that
//! it is given, or else a shell.

use std::process::Command;

use refloat_testbed::{ArgoCd, Bed, Channel, Controllers, Olm, Registry};

fn main() -> anyhow::Result<()> {
    let bed = std::sync::Arc::new(Bed::start(Controllers::Running)?);
    bed.install_crds()?;
    let (_kubelet, argo, _olm) =
        (bed.run_kubelet("n1")?, ArgoCd::start(&bed)?, Olm::start(&bed, &["widget", "gadget"])?);
    let api = argo.serve_api(&bed)?;
    let (registry, logins) = (Registry::start()?, bed.folder().join("auth.json"));
    let releases: [&[&str]; 3] = [&["3.0.0"], &["3.0.0", "3.1.0"], &["3.0.0", "3.1.0", "3.2.0"]];
    for (minor, versions) in releases.into_iter().enumerate() {
        let channels = ["rhods-operator", "widget"].map(|package| Channel { package, name: "stable", versions });
        registry.push(&format!("3.{minor}"), &format!("2026-0{}-15", minor + 1), &channels)?;
    }
    std::fs::write(&logins, registry.login("open-sesame").to_string())?;
    let _operators = (Olm::serve_images(&bed, &registry)?, bed.run_operators()?);
    let mut words = std::env::args_os().skip(1);
    let mut command = Command::new(words.next().or(std::env::var_os("SHELL")).unwrap_or("sh".into()));
    command.args(words).env("KUBECONFIG", bed.kubeconfig()).env("REPOSITORY", argo.repository.url());
    command.env("CATALOG_IMAGE", registry.image()).env("REGISTRY_AUTH_FILE", logins);
    command.env("ARGOCD_URL", &api.url).env("ARGOCD_WRITER", &api.writer).env("ARGOCD_READER", &api.reader).status()?;
    Ok(())
}
