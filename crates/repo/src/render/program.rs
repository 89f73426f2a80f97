//! Runs a renderer with none of the caller's environment, a deadline and a cap on its output.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use model::reduce::scrub;

use super::Failure;

const DEADLINE: Duration = Duration::from_secs(120);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// What fetching needs, and gets only with `--fetch`.
const FOR_FETCHING: [&str; 10] = [
    "PATH",
    "HOME",
    "SSH_AUTH_SOCK",
    "SSL_CERT_FILE",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// Only in absolute folders of PATH: a relative one could lie in the repository.
pub(super) fn find(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&folders)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(&name))
        .find(|path| path.is_file())
}

/// Its standard output. If it fails, `Broken` with its standard error.
pub(super) fn run(program: &Path, arguments: &[OsString], scratch: &Path, fetch: bool) -> Result<String, Failure> {
    let name = program.file_name().unwrap_or_default().display();
    let mut command = Command::new(program);
    // Ctrl-C must not end it halfway, which would read as a build that fails.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // With no PATH, kustomize finds no git.
    command.args(arguments).current_dir(scratch).env_clear().env("PATH", "");
    for setting in ["HOME", "TMPDIR", "HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "XDG_CONFIG_HOME"] {
        command.env(setting, scratch);
    }
    if fetch {
        command
            .envs(FOR_FETCHING.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .env("GIT_TERMINAL_PROMPT", "0");
    }
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| Failure::Gap(format!("{name} cannot be run: {error}")))?;
    let collect = |pipe: Option<Box<dyn Read + Send>>| {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            _ = pipe.map(|pipe| pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes));
            sender.send(String::from_utf8_lossy(&bytes).into_owned())
        });
        receiver
    };
    let errors = collect(child.stderr.take().map(|pipe| Box::new(pipe) as _));
    let output = collect(child.stdout.take().map(|pipe| Box::new(pipe) as _)).recv_timeout(DEADLINE);
    let Some(output) = output.ok().filter(|output| (output.len() as u64) < MAX_OUTPUT_BYTES) else {
        _ = (child.kill(), child.wait());
        return Err(Failure::Broken(format!("{name} did not end within two minutes and 64 MiB of output"), None));
    };
    if child.wait().is_ok_and(|status| status.success()) {
        return Ok(output);
    }
    let errors = errors.recv_timeout(DEADLINE).unwrap_or_default();
    let complaints = errors.lines().filter(|line| {
        !line.starts_with("# Warning") && !line.starts_with("Use --debug") && !line.contains("level=WARN")
    });
    let complaint = complaints.collect::<Vec<_>>().join(" ");
    Err(Failure::Broken(
        scrub(complaint.trim().trim_start_matches("Error: ").trim_start_matches("error: ")).into_owned(),
        None,
    ))
}

pub(super) fn scratch() -> Result<tempfile::TempDir, Failure> {
    tempfile::Builder::new()
        .prefix("refloat-")
        .tempdir()
        .map_err(|error| Failure::Gap(format!("no temporary folder can be made: {error}")))
}

/// The place of a file's copy in a scratch folder. Copies keep their relative positions.
pub(super) fn mirrored(scratch: &Path, path: &Path) -> PathBuf {
    scratch.join(path.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect::<PathBuf>())
}

pub(super) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Failure> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, content));
    written.map_err(|error| Failure::Gap(format!("the temporary folder cannot be written to: {error}")))
}

pub(super) fn copy(from: &Path, to: &Path) -> Result<(), Failure> {
    write(to, std::fs::read(from).map_err(|error| Failure::Gap(format!("{} cannot be read: {error}", from.display())))?)
}
