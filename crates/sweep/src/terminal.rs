//! Results go to standard output, and progress and the question to standard error.

use std::io::{self, IsTerminal, Write};

pub(crate) fn print(text: &str) {
    // A reader that has gone must not stop a sweep halfway.
    _ = anstream::stdout().write_all(text.as_bytes());
}

pub(crate) fn note(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub(crate) fn progress(line: &str) {
    note(&format!("{}\n", output::clean(line)));
}

/// `None` if there is nobody to ask. `plan` is shown again unless it has just been printed to this terminal.
pub(crate) fn confirm(plan: &str, is_printed: bool) -> Option<bool> {
    (io::stdin().is_terminal() && io::stderr().is_terminal()).then(|| {
        if !(is_printed && io::stdout().is_terminal()) {
            note(plan);
        }
        note("Go ahead? [y/N] ");
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    })
}
