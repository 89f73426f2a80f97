//! Installs the real programs that the tests run.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const ENVIRONMENT: &str = "crates/testbed/environment.yml";
const PROGRAMS: [&str; 7] =
    ["etcd", "git", "helm", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"];
const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// A `PATH` that has them all: the pinned ones from the cache, installed if need be, or else the user's own.
pub(crate) fn path() -> Result<OsString> {
    let inherited: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let is_on_path = |name: &&str| inherited.iter().any(|folder| folder.join(name).is_file());
    let file = crate::root().join(ENVIRONMENT);
    let wanted = fs::read_to_string(&file)?;
    let cache = cache_folder()?;
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    // Two checkouts may get here at once.
    let lock = File::create(cache.join("lock"))?;
    lock.lock()?;

    let (prefix, stamp) = (cache.join("test-tools"), cache.join("test-tools.yml"));
    let is_whole = PROGRAMS.iter().all(|name| prefix.join("bin").join(name).is_file());
    if !is_whole || fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        let missing: Vec<_> = PROGRAMS.into_iter().filter(|name| !is_on_path(name)).collect();
        match INSTALLERS.into_iter().find(is_on_path) {
            Some(installer) => install(installer, &file, &prefix)?,
            None if missing.is_empty() => return Ok(std::env::join_paths(inherited)?),
            None => bail!("install micromamba, mamba or conda, or put these on PATH: {}", missing.join(", ")),
        }
        fs::write(stamp, wanted)?;
    }
    Ok(std::env::join_paths([prefix.join("bin")].into_iter().chain(inherited))?)
}

fn cache_folder() -> Result<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Ok(named
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        .context("there is no home folder for the cache")?
        .join("refloat"))
}

fn install(installer: &str, file: &Path, prefix: &Path) -> Result<()> {
    eprintln!("Installing the test programs into {} with {installer}", prefix.display());
    if prefix.exists() {
        fs::remove_dir_all(prefix)?;
    }
    let verb: &[&str] = if installer == "micromamba" { &["create", "--yes"] } else { &["env", "create"] };
    let mut command = Command::new(installer);
    command.args(verb).arg("--quiet").arg("--prefix").arg(prefix).arg("--file").arg(file);
    ensure!(
        command.env("CONDA_ALWAYS_YES", "true").env("MAMBA_ALWAYS_YES", "true").status()?.success(),
        "{installer} could not install {ENVIRONMENT}"
    );
    Ok(())
}
