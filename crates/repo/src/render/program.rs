//! Runs a renderer with none of the caller's environment, a deadline and a cap on its output.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use objects::mask::scrub;

use crate::failure::{Broken, Failure, Skipped};
use crate::process::LoggedRun;
use crate::yaml::ReadError;

const DEADLINE: Duration = Duration::from_secs(120);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// The environment variables that a renderer needs for fetching. It gets them only with `--fetch`.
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

/// Finds a program on PATH. Relative folders are skipped, since they could lie in the repository.
pub(crate) fn find(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&folders)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(&name))
        .find(|path| path.is_file())
}

/// The program that builds a kustomization, and its arguments up to the folder.
pub(super) fn kustomize(is_unrestricted: bool, has_charts: bool) -> Result<(PathBuf, Vec<OsString>), Failure> {
    let programs = [("kustomize", "build"), ("kubectl", "kustomize"), ("oc", "kustomize")];
    let found = programs.into_iter().find_map(|(name, verb)| Some((find(name)?, vec![OsString::from(verb)])));
    let (program, mut arguments) = found.ok_or(Skipped::NoKustomize)?;
    arguments.extend(is_unrestricted.then(|| "--load-restrictor=LoadRestrictionsNone".into()));
    if has_charts {
        let helm = find("helm").ok_or(Skipped::NoHelm)?;
        arguments.extend(["--enable-helm".into(), "--helm-command".into(), helm.into()]);
    }
    Ok((program, arguments))
}

/// How a renderer that ran to its end has ended.
pub(super) enum Ending {
    Succeeded {
        stdout: String,
    },
    /// `message` is its standard error, masked and without warnings.
    Failed {
        message: String,
    },
}

/// Runs the renderer in the folder `scratch`. Only with `fetch` does it get what it needs to reach the network.
pub(super) fn run(program: &Path, arguments: &[OsString], scratch: &Path, fetch: bool) -> Result<Ending, Failure> {
    let name = || program.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut command = Command::new(program);
    // The renderer gets a process group of its own. If Ctrl-C ended it halfway, that would look like a broken build.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // With an empty PATH, kustomize finds no `git` and so cannot fetch anything.
    command.args(arguments).current_dir(scratch).env_clear().env("PATH", "");
    for setting in ["HOME", "TMPDIR", "HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "XDG_CONFIG_HOME"] {
        command.env(setting, scratch);
    }
    if fetch {
        command
            .envs(FOR_FETCHING.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .env("GIT_TERMINAL_PROMPT", "0");
    }
    let run = LoggedRun::start(&command);
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| Skipped::CannotRun { program: name(), source: error.into() })?;
    let errors = read_in_background(child.stderr.take());
    let output = read_in_background(child.stdout.take()).recv_timeout(DEADLINE);
    let Some(output) = output.ok().filter(|output| (output.len() as u64) < MAX_OUTPUT_BYTES) else {
        _ = (child.kill(), child.wait());
        return Err(match fetch {
            true => Skipped::FetchStalled { program: name() }.into(),
            false => Broken::Runaway { program: name() }.into(),
        });
    };
    if child.wait().inspect(|status| run.finish(*status)).is_ok_and(|status| status.success()) {
        return Ok(Ending::Succeeded { stdout: output });
    }
    let errors = errors.recv_timeout(DEADLINE).unwrap_or_default();
    let complaints = errors.lines().filter(|line| {
        !line.starts_with("# Warning") && !line.starts_with("Use --debug") && !line.contains("level=WARN")
    });
    let complaint = complaints.collect::<Vec<_>>().join(" ");
    let message = scrub(complaint.trim().trim_start_matches("Error: ").trim_start_matches("error: ")).into_owned();
    Ok(Ending::Failed { message })
}

/// Reads a pipe to its end on another thread, so that a full pipe never blocks the renderer.
fn read_in_background(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = pipe.map(|pipe| pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes));
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}

pub(super) fn scratch() -> Result<tempfile::TempDir, Failure> {
    tempfile::Builder::new().prefix("refloat-").tempdir().map_err(|error| Skipped::Scratch(error.into()).into())
}

/// The place of a file's copy in a scratch folder. Copies keep their relative positions.
pub(super) fn mirrored(scratch: &Path, path: &Path) -> PathBuf {
    scratch.join(path.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect::<PathBuf>())
}

pub(super) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Failure> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, content));
    written.map_err(|error| Skipped::Scratch(error.into()).into())
}

pub(super) fn copy(from: &Path, to: &Path) -> Result<(), Failure> {
    let unreadable =
        |error| Skipped::Unreadable { file: from.display().to_string(), source: ReadError::Io(error).into() };
    write(to, std::fs::read(from).map_err(unreadable)?)
}
