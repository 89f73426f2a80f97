//! The programs that a node takes from Debian's packages, whether those are installed or merely unpacked.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::program;

pub(super) struct Debian {
    /// The folder that holds the packages' `usr`.
    root: PathBuf,
    /// The links that installing iptables would have made.
    links: PathBuf,
}

impl Debian {
    /// Finds the packages by way of the `containerd` on PATH.
    pub(super) fn find(scratch: &Path) -> Result<Self> {
        let containerd = program("containerd")?.canonicalize()?;
        let root = containerd.ancestors().nth(3).context("containerd is not in a folder usr/bin")?.to_owned();
        let debian = Debian { root, links: scratch.join("links") };
        std::fs::create_dir(&debian.links)?;
        let iptables = debian.file(&["usr/sbin/xtables-nft-multi"])?;
        for family in ["iptables", "ip6tables"] {
            for ending in ["", "-save", "-restore"] {
                std::os::unix::fs::symlink(&iptables, debian.links.join(format!("{family}{ending}")))?;
            }
        }
        Ok(debian)
    }

    /// The first of `places` that exists.
    fn file(&self, places: &[&str]) -> Result<PathBuf> {
        let found = places.iter().map(|place| self.root.join(place)).find(|path| path.exists());
        found.with_context(|| format!("{} has none of {places:?}; `cargo xtask test` unpacks it", self.root.display()))
    }

    pub(super) fn busybox(&self) -> Result<PathBuf> {
        self.file(&["bin/busybox", "usr/bin/busybox"])
    }

    pub(super) fn network_plugins(&self) -> Result<PathBuf> {
        self.file(&["usr/lib/cni"])
    }

    /// Runs one of busybox's commands, and returns what it printed.
    pub(super) fn run_busybox(&self, arguments: &str) -> Result<String> {
        let output = Command::new(self.busybox()?).args(arguments.split(' ')).output()?;
        ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// What a program needs to find the packages' programs and libraries.
    pub(super) fn environment(&self) -> Result<Vec<(&'static str, OsString)>> {
        let own = [self.links.clone(), self.root.join("usr/bin"), self.root.join("usr/sbin")];
        let path = std::env::join_paths(own.into_iter().chain(["/usr/bin", "/bin"].map(PathBuf::from)))?;
        let libraries = self.root.join(format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH));
        let extensions = libraries.join("xtables");
        Ok(vec![("PATH", path), ("LD_LIBRARY_PATH", libraries.into()), ("XTABLES_LIBDIR", extensions.into())])
    }
}
