//! Takes programs out of Debian's packages. To install those would need root, and would start their daemons.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

/// Unpacks `packages` into `folder`, which then looks like the root of a machine that has only those.
pub(crate) fn unpack(packages: &str, folder: &Path) -> Result<()> {
    eprintln!("Unpacking from Debian: {packages}");
    // It lies beside `folder`, so that the files can be moved there all at once.
    let scratch = tempfile::tempdir_in(folder.parent().unwrap_or(folder))?;
    fs::create_dir_all(scratch.path().join("lists/partial"))?;
    let script = r#"apt() { apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache" -o APT::Sandbox::User= "$@"; }
        apt update; apt download "$@" || exit
        for package in *.deb; do dpkg-deb --extract "$package" files || exit; done"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "sh"]).args(packages.split_whitespace()).current_dir(&scratch);
    ensure!(shell.status()?.success(), "apt-get could not fetch them");
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::rename(scratch.path().join("files"), folder)?)
}
