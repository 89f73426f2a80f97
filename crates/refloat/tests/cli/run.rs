//! Runs refloat, with nothing of the caller's environment.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use testbed::{Bed, eventually};

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_refloat");

pub(crate) fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(arguments).env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

/// Like [`command`], but limited to 1 GiB of memory and two minutes of processor time. A refusal takes far less.
pub(crate) fn capped(arguments: &[&str]) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"ulimit -d 1048576 && ulimit -t 120 && exec "$@""#, "sh", PROGRAM]).args(arguments);
    // Each thread's stack counts as memory.
    command.env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR")).env("RAYON_NUM_THREADS", "2");
    command
}

pub(crate) fn finish(command: &mut Command, input: &[u8]) -> Outcome {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The write fails if refloat refuses the input before it has read all of it.
    _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let code = output.status.code().unwrap_or_else(|| panic!("{}: {}", output.status, output.stderr.escape_ascii()));
    Outcome { code, stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub(crate) fn refloat(arguments: &[&str]) -> Outcome {
    finish(&mut command(arguments), b"")
}

pub(crate) fn diagnose_dump(path: &Path) -> Outcome {
    refloat(&["diagnose", "-o", "json", "--from", path.to_str().unwrap()])
}

pub(crate) fn on(bed: &Bed, arguments: &[&str]) -> Outcome {
    finish(command(arguments).env("KUBECONFIG", bed.kubeconfig()).env("REFLOAT_GRACE", "0"), b"")
}

/// Diagnoses until the real controllers have caught up and `expected` is the only cause, which it returns.
pub(crate) fn only_cause(bed: &Bed, arguments: &[&str], expected: &str) -> Value {
    let attempt = || {
        let outcome = on(bed, &[&["diagnose", "-o", "json"], arguments].concat());
        anyhow::ensure!(outcome.code < 2 && outcome.headlines() == [expected], "{outcome:#?}");
        Ok(outcome.json()["causes"][0].clone())
    };
    eventually(attempt).unwrap()
}

/// Names an object of a report as `Kind name`.
pub(crate) fn title(object: &Value) -> String {
    format!("{} {}", object["kind"].as_str().unwrap(), object["name"].as_str().unwrap())
}

pub(crate) fn blocked(cause: &Value) -> Vec<String> {
    cause["blocks"].as_array().unwrap().iter().map(title).collect()
}

impl Outcome {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// The output without the path of the dump, which suggested commands repeat.
    pub(crate) fn without_source(&self) -> String {
        regex::Regex::new(r#" (?:'--from=[^']*'|--from=[^\s"]+)"#).unwrap().replace_all(&self.stdout, "").into()
    }

    /// Each cause as `severity rule Kind name`.
    pub(crate) fn headlines(&self) -> Vec<String> {
        let headline = |cause: &Value| {
            format!(
                "{} {} {}",
                cause["severity"].as_str().unwrap(),
                cause["rule"].as_str().unwrap(),
                title(&cause["object"])
            )
        };
        self.json()["causes"].as_array().unwrap().iter().map(headline).collect()
    }

    /// Asserts exit status 2, an empty standard output, and one line on standard error that names the cause.
    #[track_caller]
    pub(crate) fn assert_refused(&self, cause: &str) {
        assert_eq!((self.code, self.stdout.as_str(), self.stderr.lines().count()), (2, "", 1), "{self:#?}");
        assert!(self.stderr.contains(cause), "expected {cause:?} in {self:#?}");
    }
}
