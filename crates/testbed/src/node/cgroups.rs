//! Chooses where the cgroups of an enclosure go.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

const ROOT: &str = "/sys/fs/cgroup";

pub(super) struct Cgroup {
    pub(super) mount_point: PathBuf,
    /// It does not exist yet.
    pub(super) folder: PathBuf,
}

/// A new cgroup in each hierarchy. It lies below that of this process, so that the node stays within the same limits.
pub(super) fn plan() -> Result<Vec<Cgroup>> {
    let memberships = fs::read_to_string("/proc/self/cgroup").context("the kernel has no cgroups")?;
    let name = format!("refloat-node-{}-{}", std::process::id(), jiff::Timestamp::now().subsec_nanosecond());
    let mut cgroups = Vec::new();
    for mount in fs::read_to_string("/proc/self/mountinfo")?.lines() {
        let Some((mount_point, mut parent)) = own_cgroup(mount, &memberships) else { continue };
        // Where version 2 is alone, a cgroup that holds processes can give no limits to its children. Its parent can.
        if mount_point == Path::new(ROOT) {
            if parent != mount_point {
                parent.pop();
            }
            let controllers = fs::read_to_string(parent.join("cgroup.subtree_control")).unwrap_or_default();
            ensure!(controllers.contains("memory"), "the cgroup {} hands down no memory limits", parent.display());
        }
        let members = OpenOptions::new().write(true).open(parent.join("cgroup.procs"));
        members.with_context(|| format!("the cgroup {} cannot be written", parent.display()))?;
        cgroups.push(Cgroup { mount_point, folder: parent.join(&name) });
    }
    ensure!(!cgroups.is_empty(), "no cgroups are mounted at {ROOT}");
    Ok(cgroups)
}

/// If a line of `mountinfo` is about a hierarchy of cgroups: its mount point, and the folder of this process there.
fn own_cgroup(mount: &str, memberships: &str) -> Option<(PathBuf, PathBuf)> {
    let (place, source) = mount.split_once(" - ")?;
    let (mut place, mut source) = (place.split(' ').skip(3), source.split(' '));
    let (shown, mount_point) = (place.next()?, Path::new(place.next()?));
    let (file_system, options) = (source.next()?, source.nth(1)?);
    let own = memberships.lines().find_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let is_mounted_here = match file_system {
            "cgroup2" => controllers.is_empty(),
            "cgroup" => controllers.split(',').all(|controller| options.split(',').any(|option| option == controller)),
            _ => false,
        };
        is_mounted_here.then_some(Path::new(path))
    })?;
    let folder = mount_point.join(own.strip_prefix(shown).ok()?);
    mount_point.starts_with(ROOT).then(|| (mount_point.to_owned(), folder))
}
