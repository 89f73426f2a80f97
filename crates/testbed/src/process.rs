//! A child process that cannot outlive the test.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The shell holds the read end of a pipe from this process. However this process ends, by a panic, an abort or
/// SIGKILL, the pipe closes, `read` returns, and the shell kills the program. It also ends when the program does.
pub(crate) const WATCHDOG: &str = r#"
    exec 3<&0
    "$@" 3<&- & program=$!
    { read -r _ <&3; kill -9 "$program"; } & reader=$!
    wait "$program"; status=$?
    kill "$reader" 2>/dev/null
    wait
    exit "$status"
"#;

pub(crate) struct Process {
    watchdog: Child,
    log: PathBuf,
}

pub(crate) fn program(name: &str) -> Result<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.with_context(|| format!("{name} is not on PATH; `cargo xtask test` installs it and runs the tests"))
}

impl Process {
    /// Starts a program from PATH in `folder`. Its output goes to `<name>.log` there.
    pub(crate) fn start(name: &str, arguments: &[String], folder: &Path) -> Result<Self> {
        // These Go programs live for a minute, and would spend much of it collecting garbage.
        let mut environment = vec![("GOGC", "400".into()), ("GOMEMLIMIT", "1GiB".into())];
        // With one thread at work, none spins in search of more. But one long request would then hold up all others
        // in the API server, and a benchmark must not be held up at all.
        if cfg!(debug_assertions) && name != "kube-apiserver" {
            environment.push(("GOMAXPROCS", "1".into()));
        }
        Process::start_with(name, &program(name)?, arguments, &environment, folder)
    }

    pub(crate) fn start_with(
        name: &str,
        program: &Path,
        arguments: &[String],
        environment: &[(&str, OsString)],
        folder: &Path,
    ) -> Result<Self> {
        let path = folder.join(format!("{name}.log"));
        let log = File::create(&path)?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "watchdog"])
            .arg(program)
            .args(arguments)
            // No proxy or cloud setting of the caller may send a request off this machine.
            .env_clear()
            .envs(environment.iter().cloned())
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(log.try_clone()?)
            .stderr(log)
            // Ctrl-C must reach the test, and not the watchdog before it has done its job.
            .process_group(0)
            .spawn()?;
        Ok(Process { watchdog, log: path })
    }

    /// The id of the program itself, which is the watchdog's first child.
    fn id(&self) -> Result<String> {
        let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.watchdog.id()))?;
        Ok(children.split_whitespace().next().context("it has ended")?.into())
    }

    pub(crate) fn signal(&self, name: &str) -> Result<()> {
        let status = Command::new("/bin/sh").args(["-c", &format!("kill -{name} {}", self.id()?)]).status()?;
        ensure!(status.success(), "it could not be sent {name}");
        Ok(())
    }

    /// The highest resident size so far, as Linux reports it.
    pub(crate) fn peak_megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id()?))?;
        let kibibytes = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).context("no peak")?;
        Ok(kibibytes.parse::<f64>()? * 1024.0 / 1e6)
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.log.file_stem().is_some_and(|stem| stem == name)
    }

    /// The last line of the program's log, if the program has exited.
    pub(crate) fn last_words(&mut self) -> Option<String> {
        self.watchdog.try_wait().ok()??;
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        Some(format!("{} ends with: {}", self.log.display(), log.lines().last().unwrap_or_default()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // `wait` first closes the watchdog's pipe, upon which the watchdog kills the program.
        _ = self.watchdog.wait();
    }
}
