//! Installs the real programs that the tests run.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::debian;

const ENVIRONMENT: &str = "crates/testbed/environment.yml";
const PACKAGES: [&str; 2] = ["crates/testbed/clients/pip.txt", "crates/testbed/clients/npm.txt"];
const PROGRAMS: [&str; 13] = [
    "conformance",
    "etcd",
    "git",
    "helm",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-proxy",
    "kube-scheduler",
    "kubectl",
    "kubelet",
    "node",
    "prometheus",
    "python",
];
const BROWSER: &str = "chromium";
/// conda-forge has no image registry, so this one comes from Debian.
const REGISTRY: &str = "docker-registry";
/// What a real node needs besides the kubelet and kube-proxy. The test bed finds the others by way of containerd.
const NODE_PACKAGES: &str = "busybox-static containerd containernetworking-plugins iptables runc \
                             libmnl0 libnetfilter-conntrack3 libnfnetlink0 libnftnl11 libseccomp2 libxtables12";
const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// A `PATH` that has every test program: the pinned ones from the cache, installed if need be, or else the user's own.
pub(crate) fn path() -> Result<OsString> {
    let inherited: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let is_on_path = |name: &&str| inherited.iter().any(|folder| folder.join(name).is_file());
    let file = crate::root().join(ENVIRONMENT);
    let lists = [ENVIRONMENT].iter().chain(&PACKAGES).map(|list| fs::read_to_string(crate::root().join(list)));
    let wanted = lists.collect::<Result<String, _>>()?;
    let cache = cache_folder()?;
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    // Two checkouts may try to install into the cache at the same time.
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
        install_packages(&prefix, &inherited)?;
        fs::write(stamp, wanted)?;
    }
    if !is_on_path(&BROWSER) && !install_browser() {
        eprintln!("warning: {BROWSER} is not on PATH and apt-get could not install it, so the page's test will fail");
    }
    if !is_on_path(&REGISTRY) {
        unpack(REGISTRY, REGISTRY, &prefix)
            .context("install the registry of the Distribution project, as docker-registry on PATH")?;
    }
    // For anyone but root, the test on a real node is skipped.
    if is_root()
        && let Err(error) = unpack("containerd", NODE_PACKAGES, &prefix)
    {
        eprintln!("warning: the test on a real node will fail without Debian's packages: {error:#}");
    }
    Ok(std::env::join_paths([prefix.join("bin")].into_iter().chain(inherited))?)
}

fn install_packages(prefix: &Path, inherited: &[PathBuf]) -> Result<()> {
    let path = std::env::join_paths([&prefix.join("bin")].into_iter().chain(inherited))?;
    let [from_pypi, from_npm] = PACKAGES.map(|list| crate::root().join(list));
    let mut pip = Command::new(prefix.join("bin/python"));
    pip.args(["-m", "pip", "install", "--quiet", "--root-user-action=ignore", "--requirement"]).arg(from_pypi);
    let mut npm = Command::new(prefix.join("bin/npm"));
    npm.args(["install", "--global", "--ignore-scripts", "--loglevel=error", "--prefix"]).arg(prefix);
    npm.args(fs::read_to_string(from_npm)?.lines().filter(|line| !line.starts_with('#')));
    for mut installer in [pip, npm] {
        ensure!(installer.env("PATH", &path).status()?.success(), "{:?} failed", installer.get_program());
    }
    Ok(())
}

/// Installs Debian's Chromium. conda-forge has none, and it needs too many libraries to be merely unpacked.
fn install_browser() -> bool {
    eprintln!("Installing {BROWSER} with apt-get");
    let script = r#"apt() { if [ "$(id -u)" = 0 ]; then apt-get -qq "$@"; else sudo -n apt-get -qq "$@"; fi; }
        apt update; apt install --yes --no-install-recommends chromium fonts-dejavu-core >/dev/null"#;
    Command::new("sh")
        .args(["-c", script])
        .env("DEBIAN_FRONTEND", "noninteractive")
        .status()
        .is_ok_and(|status| status.success())
}

/// Unpacks Debian's `packages` below `prefix` unless that has been done, and links `program` into its `bin`.
fn unpack(program: &str, packages: &str, prefix: &Path) -> Result<()> {
    let (link, folder) = (prefix.join("bin").join(program), prefix.join(format!("debian-{program}")));
    if !link.is_file() {
        debian::unpack(packages, &folder)?;
        _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(folder.join("usr/bin").join(program), link)?;
    }
    Ok(())
}

fn is_root() -> bool {
    fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0)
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
