//! Runs the real source, kustomize and helm controllers of Flux, with a Git repository.

use std::net::TcpStream;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use crate::process::Process;
use crate::real::{free_port, program, start};
use crate::{Background, Bed, Repository, eventually};

const CONTROLLERS: [&str; 3] = ["source-controller", "kustomize-controller", "helm-controller"];

pub struct Flux {
    pub repository: Repository,
    /// The address by which a GitRepository reaches the repository.
    pub url: String,
    _processes: Vec<Process>,
    _server: Background,
}

impl Flux {
    pub const NAMESPACE: &str = "flux-system";

    /// Installs the CRDs and starts the controllers, if `REFLOAT_REAL_BIN` holds them. The CRDs are the files in the
    /// folder `crds` there.
    pub fn start(bed: &Bed) -> Result<Self> {
        let programs = Flux::programs()?.context("REFLOAT_REAL_BIN does not hold the controllers of Flux")?;
        let crds = programs.first().and_then(|path| path.parent()).unwrap_or(Path::new(".")).join("crds");
        for entry in std::fs::read_dir(&crds).with_context(|| format!("cannot read {}", crds.display()))? {
            bed.install_crd_from(&entry?.path())?;
        }
        bed.rest()?.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": Flux::NAMESPACE}}))?;
        let repository = Repository::create(&bed.folder().join("flux-git"))?;
        let (_server, url) = repository.serve()?;
        let artifacts = bed.folder().join("artifacts");
        std::fs::create_dir(&artifacts)?;

        let start_one = |(name, path): (&str, PathBuf)| start_controller(bed, name, &path, &artifacts);
        let _processes = CONTROLLERS.into_iter().zip(programs).map(start_one).collect::<Result<_>>()?;
        Ok(Flux { repository, url, _processes, _server })
    }

    /// Whether `REFLOAT_REAL_BIN` holds all three controllers.
    pub fn is_at_hand() -> Result<bool> {
        Ok(Flux::programs()?.is_some())
    }

    fn programs() -> Result<Option<Vec<PathBuf>>> {
        CONTROLLERS.into_iter().map(program).collect()
    }
}

/// Starts a controller, and waits until it listens. Each of its addresses is on every interface unless it is given.
/// Without `--events-addr`, its Events go only to the API server.
fn start_controller(bed: &Bed, name: &str, path: &Path, artifacts: &Path) -> Result<Process> {
    let local = || anyhow::Ok(format!("127.0.0.1:{}", free_port()?));
    let (metrics, health, storage) = (local()?, local()?, local()?);
    // A worker is taken for as long as a health check waits, so there are many.
    let mut arguments =
        format!("--metrics-addr {metrics} --health-addr {health} --requeue-dependency 2s --concurrent 16");
    let mut last_to_open = &metrics;
    if name == "source-controller" {
        let folder = artifacts.display();
        arguments += &format!(" --storage-path {folder} --storage-addr {storage} --storage-adv-addr {storage}");
        last_to_open = &storage;
    }
    let mut process = start(bed, name, path, &arguments, &[("RUNTIME_NAMESPACE", Flux::NAMESPACE.into())])?;
    let last_words = eventually(|| match process.last_words() {
        Some(words) => Ok(Some(words)),
        None => Ok(TcpStream::connect(last_to_open).map(|_| None)?),
    })?;
    last_words.map_or(Ok(process), |words| Err(anyhow!(words)))
}
