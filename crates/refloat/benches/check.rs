//! `check` on a library of kustomizations, beside the bare builds of all that it builds.
//! Run it with `cargo xtask bench check`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

mod program;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::Value;

const ROUNDS: usize = 5;
/// The targets, as shares of the time of the bare builds.
const MAX_COLD: f64 = 1.25;
const MAX_EDITED: f64 = 0.1;
const RENDERERS: [&str; 2] = ["kustomize", "helm"];

/// One run of a renderer as `check` makes it, with a copy of the scratch folder that it ran in.
struct Build {
    program: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
}

fn main() -> Result<()> {
    let Some(original) = testbed::shared().map(|shared| shared.join("corpus/gitops-catalog")) else {
        println!("skipped: REFLOAT_SHARED is not set");
        return Ok(());
    };
    let scratch = tempfile::tempdir()?;
    let home = scratch.path().canonicalize()?;
    let (library, warm) = (home.join("library"), home.join("cache"));
    commit_copy(&original, &library)?;
    let recorder = Recorder::new(&home)?;
    let (report, builds) = recorder.record(check(&library, &warm))?;
    let edited = file_to_edit(&library, &builds)?;
    let edit = |number: usize| -> Result<()> {
        Ok(writeln!(std::fs::File::options().append(true).open(&edited)?, "\nnameSuffix: -edit{number}")?)
    };
    let undo = || git(&library, &["checkout", "--quiet", "."]);

    // Some builds fail, and those are run every time.
    let failing = recorder.record(check(&library, &warm))?.1.len();
    edit(0)?;
    let (compared, again) = recorder.record(with_base(check(&library, &warm)))?;
    ensure!(compared["push"]["differences"].as_array().is_some_and(|all| !all.is_empty()), "the edit is not seen");
    ensure!(again.len() <= 2 * failing + 1, "with --base, one edit has led to {} builds", again.len());
    undo()?;
    run(check(&library, &warm))?;

    let mut times: [Vec<f64>; 4] = Default::default();
    for round in 0..ROUNDS {
        // The sides take turns, and each round starts with another, so that a change in the machine's speed hits all.
        for side in (0..times.len()).map(|side| (side + round) % 4) {
            let empty = tempfile::tempdir()?;
            if side >= 2 {
                edit(1 + 2 * round + side % 2)?;
            }
            let start = Instant::now();
            match side {
                0 => builds.par_iter().with_max_len(1).try_for_each(Build::run)?,
                1 => _ = run(check(&library, empty.path()))?,
                2 => _ = run(check(&library, &warm))?,
                _ => _ = run(with_base(check(&library, &warm)))?,
            }
            times[side].push(start.elapsed().as_secs_f64());
            undo()?;
        }
    }
    println!("{} builds, {} objects; median of {ROUNDS} rounds", builds.len(), report["objects"]);
    let medians = times.map(median);
    let names = ["bare builds, on all cores", "check, cold", "check, after one edit", "check --base, after one edit"];
    for (name, seconds) in names.iter().zip(medians) {
        println!("{name:30} {seconds:6.2} s {:6.3}", seconds / medians[0]);
    }
    let [bare, cold, after_edit, _] = medians;
    ensure!(cold <= MAX_COLD * bare && after_edit < MAX_EDITED * bare, "a target is missed");
    Ok(())
}

fn commit_copy(original: &Path, copy: &Path) -> Result<()> {
    ensure!(
        Command::new("cp").args(["-RH", "--no-preserve=mode"]).args([original, copy]).status()?.success(),
        "cp failed"
    );
    _ = std::fs::remove_dir_all(copy.join(".git"));
    git(copy, &["init", "--quiet"])?;
    git(copy, &["add", "--all", "--force"])?;
    git(copy, &["-c", "user.name=a", "-c", "user.email=a@a.example", "commit", "--quiet", "--message", "start"])
}

fn git(folder: &Path, arguments: &[&str]) -> Result<()> {
    let output =
        Command::new("git").arg("-C").arg(folder).args(arguments).env("GIT_CONFIG_GLOBAL", "/dev/null").output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// The kustomization of the first overlay that builds.
fn file_to_edit(library: &Path, builds: &[Build]) -> Result<PathBuf> {
    let mut folders: Vec<_> =
        builds.iter().filter_map(|build| Some((PathBuf::from(build.arguments.last()?), build))).collect();
    folders.retain(|(folder, _)| folder.starts_with(library) && folder.iter().any(|part| part == "overlays"));
    folders.sort_by(|one, other| one.0.cmp(&other.0));
    let builds_objects = |build: &Build| build.command().output().is_ok_and(|output| !output.stdout.is_empty());
    let (folder, _) = folders.into_iter().find(|(_, build)| builds_objects(build)).context("no overlay builds")?;
    Ok(folder.join("kustomization.yaml"))
}

fn check(library: &Path, cache: &Path) -> Command {
    let mut command = Command::new(program::path());
    command.args(["check", "-o", "json"]).arg(library).env("XDG_CACHE_HOME", cache);
    command
}

fn with_base(mut check: Command) -> Command {
    check.args(["--base", "HEAD"]);
    check
}

fn run(mut command: Command) -> Result<Output> {
    let output = command.output()?;
    ensure!(output.status.code().is_some_and(|code| code < 2), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(output)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

impl Build {
    /// With no PATH for git, nothing can be fetched.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder).env_clear().env("PATH", "").env("HOME", &self.folder);
        command
    }

    fn run(&self) -> Result<()> {
        Ok(self.command().output().map(drop)?)
    }
}

/// Stands in front of the renderers on PATH and writes down each run, so that the baseline is exactly what `check`
/// builds. No run through it is timed.
struct Recorder {
    path: OsString,
    log: PathBuf,
}

impl Recorder {
    fn new(home: &Path) -> Result<Self> {
        let (bin, log) = (home.join("bin"), home.join("log"));
        std::fs::create_dir(&bin)?;
        std::fs::create_dir(&log)?;
        let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        for name in RENDERERS {
            let real = folders.iter().map(|folder| folder.join(name)).find(|program| program.is_file());
            let real = real.with_context(|| format!("{name} is not on PATH"))?;
            // Kustomize runs Helm for a chart, which is part of kustomize's own build.
            let script = format!(
                r#"#!/bin/sh
if [ -z "$IS_RECORDED" ]; then (
  PATH=/usr/bin:/bin
  own=$(mktemp -d '{log}/XXXXXXXX') && cp -R . "$own/folder" && printf '%s\0' '{real}' "$PWD" "$@" > "$own/words"
) fi
IS_RECORDED=1 exec '{real}' "$@"
"#,
                log = log.display(),
                real = real.display()
            );
            std::fs::write(bin.join(name), script)?;
            std::fs::set_permissions(bin.join(name), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        Ok(Recorder { path: std::env::join_paths([bin].into_iter().chain(folders))?, log })
    }

    /// The report of one run, and its builds.
    fn record(&self, mut check: Command) -> Result<(Value, Vec<Build>)> {
        check.env("PATH", &self.path);
        let report = serde_json::from_slice(&run(check)?.stdout)?;
        let mut builds = Vec::new();
        for entry in self.log.read_dir()? {
            let own = entry?.path();
            let Ok(words) = std::fs::read_to_string(own.join("words")) else { continue };
            std::fs::remove_file(own.join("words"))?;
            let mut words = words.split_terminator('\0');
            let (program, scratch) = words.next().zip(words.next()).context("a record is cut short")?;
            let folder = own.join("folder");
            let real_helm = Path::new(program).with_file_name("helm");
            let argument = |word: &str| match word.ends_with("/bin/helm") {
                true => real_helm.display().to_string(),
                false => word.replace(scratch, &folder.to_string_lossy()),
            };
            let arguments = words.map(argument).collect();
            builds.push(Build { program: program.into(), arguments, folder });
        }
        Ok((report, builds))
    }
}
