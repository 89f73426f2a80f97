//! Finds and starts the real programs of Argo CD, OLM and Flux, in a run that is to use them.

use std::ffi::OsString;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::Bed;
use crate::process::Process;

/// The program, if the folder that `REFLOAT_REAL_BIN` names holds it.
pub(crate) fn program(name: &str) -> Result<Option<PathBuf>> {
    let Some(folder) = std::env::var_os("REFLOAT_REAL_BIN").filter(|folder| !folder.is_empty()) else {
        return Ok(None);
    };
    // Some of their ports are open on every interface, whatever the flags say. The routes of a node's enclosure lead
    // only to its own bridges.
    let routes = std::fs::read_to_string("/proc/net/route")?;
    ensure!(
        routes.lines().count() <= 1 || crate::node::is_enclosed(),
        "the real programs run only where there is no network; `cargo xtask test` sees to that"
    );
    ensure!(crate::shared().is_some(), "the real programs need their own CRDs: set REFLOAT_SHARED");
    let path = Path::new(&folder).join(name);
    ensure!(path.is_file() || name != "argocd", "REFLOAT_REAL_BIN holds no program argocd");
    Ok(Some(path).filter(|path| path.is_file()))
}

pub(crate) fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// Starts a controller, with the bed as its cluster and its home.
pub(crate) fn start(
    bed: &Bed,
    name: &str,
    program: &Path,
    arguments: &str,
    extra: &[(&str, OsString)],
) -> Result<Process> {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path =
        std::env::join_paths(program.parent().map(PathBuf::from).into_iter().chain(std::env::split_paths(&inherited)))?;
    let mut environment = vec![
        ("PATH", path),
        ("HOME", bed.folder().into()),
        ("TMPDIR", bed.folder().into()),
        ("KUBECONFIG", bed.controller_kubeconfig().into()),
    ];
    environment.extend_from_slice(extra);
    let arguments: Vec<_> = arguments.split_whitespace().map(String::from).collect();
    Process::start_with(name, program, &arguments, &environment, bed.folder())
}
