//! A cluster to try refloat on by hand, with Argo CD, OLM and a Git repository. It lasts as long as the command that
//! it is given, or else a shell.

use std::process::Command;

use refloat_testbed::{ArgoCd, Bed, Controllers, Olm};

fn main() -> anyhow::Result<()> {
    let bed = Bed::start(Controllers::Running)?;
    bed.install_crds()?;
    let (_kubelet, argo, _olm) =
        (bed.run_kubelet("n1")?, ArgoCd::start(&bed)?, Olm::start(&bed, &["widget", "gadget"])?);
    let api = argo.serve_api(&bed)?;
    let mut words = std::env::args_os().skip(1);
    let mut command = Command::new(words.next().or(std::env::var_os("SHELL")).unwrap_or("sh".into()));
    command.args(words).env("KUBECONFIG", bed.kubeconfig()).env("REPOSITORY", argo.repository.url());
    command.env("ARGOCD_URL", &api.url).env("ARGOCD_WRITER", &api.writer).env("ARGOCD_READER", &api.reader).status()?;
    Ok(())
}
