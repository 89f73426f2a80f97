//! The bed leaves no process behind, however its test ends.
#![cfg(test)]

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use refloat_testbed::{Bed, Controllers, eventually};

/// The processes whose working folder is the bed's.
fn processes_in(folder: &Path) -> usize {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let folders = processes.filter_map(|process| std::fs::read_link(process.path().join("cwd")).ok());
    folders.filter(|cwd| cwd.to_string_lossy().starts_with(&*folder.to_string_lossy())).count()
}

#[test]
#[cfg(target_os = "linux")]
fn a_panic_ends_every_process() {
    let bed = Bed::start(Controllers::Running).unwrap();
    let folder = bed.folder().to_owned();
    assert_eq!(processes_in(&folder), 12, "four programs, each with two shells");
    let test = std::thread::spawn(move || {
        let _bed = bed;
        panic!("a test fails");
    });
    assert!(test.join().is_err());
    assert_eq!(processes_in(&folder), 0);
    assert!(!folder.exists());
}

#[test]
#[cfg(target_os = "linux")]
fn so_does_being_killed() -> Result<()> {
    const AS_VICTIM: &str = "REFLOAT_TESTBED_VICTIM";
    if std::env::var_os(AS_VICTIM).is_some() {
        let bed = Bed::start(Controllers::Absent)?;
        eprintln!("{}", bed.folder().display());
        std::io::stdin().read_line(&mut String::new())?;
        return Ok(());
    }
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["--exact", "so_does_being_killed", "--nocapture"]).env(AS_VICTIM, "1");
    let mut victim = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let folder = PathBuf::from(BufReader::new(victim.stderr.take().unwrap()).lines().next().unwrap()?);
    assert_eq!(processes_in(&folder), 6);
    victim.kill()?;
    victim.wait()?;
    eventually(|| {
        ensure!(processes_in(&folder) == 0, "processes are left");
        Ok(())
    })?;
    Ok(std::fs::remove_dir_all(folder)?)
}
