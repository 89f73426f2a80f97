//! The terminal's side of a command that changes things: the plan, the question, progress and Ctrl-C.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};

use api::change::Plan;
use api::outcome::Progress;
use api::report::Checked;
use engine::Front;
use futures::future::BoxFuture;
use output::Layout;
use tokio::sync::{oneshot, watch};

use crate::board::Board;
use crate::terminal;

pub(crate) struct Console {
    pub(crate) layout: Layout,

    /// Whether the output is text. If not, standard output is reserved for the one JSON or YAML document.
    pub(crate) is_text: bool,
    pub(crate) yes: bool,
    pub(crate) dry_run: bool,
    pub(crate) board: Mutex<Board>,
}

impl Console {
    pub(crate) fn end_progress(&self) {
        self.board.lock().unwrap_or_else(PoisonError::into_inner).close();
    }

    pub(crate) fn present(&self, text: &str) {
        self.end_progress();
        if self.is_text {
            // A closed pipe must not stop a repair halfway.
            _ = terminal::print(text);
        }
        // A user who is asked to confirm must see the plan, even if standard output is redirected.
        if self.will_ask() && !(self.is_text && io::stdout().is_terminal()) {
            terminal::note(text);
        }
    }

    fn will_ask(&self) -> bool {
        !self.yes && !self.dry_run && io::stdin().is_terminal() && io::stderr().is_terminal()
    }
}

impl Front for Console {
    fn show(&self, plan: &Plan, place: &str) {
        self.present(&output::change::plan(plan, place, self.layout));
    }

    fn show_diff(&self, diff: &str) {
        self.present(&format!("{}\n", output::checked::diff(diff)));
    }

    fn show_findings(&self, checked: &Checked) {
        self.present(&format!("{}\n", output::checked::text(checked, self.layout)));
    }

    fn confirm(&self) -> BoxFuture<'_, Option<bool>> {
        Box::pin(async {
            if !self.will_ask() {
                return self.yes.then_some(true);
            }
            terminal::note("Go ahead? [y/N] ");
            let (sender, answer) = oneshot::channel();
            // Read on a separate thread, so that the program need not wait for it after Ctrl-C.
            std::thread::spawn(|| sender.send(io::stdin().lines().next().and_then(Result::ok).unwrap_or_default()));
            Some(matches!(answer.await.unwrap_or_default().trim().to_lowercase().as_str(), "y" | "yes"))
        })
    }

    fn is_attended(&self) -> bool {
        self.will_ask()
    }

    fn progress(&self, news: Progress) {
        self.board.lock().unwrap_or_else(PoisonError::into_inner).show(news, self.layout);
    }
}

/// Runs `work`. The first Ctrl-C, SIGTERM or hang-up asks it to stop cleanly. A second signal drops it, and gives
/// `None`.
pub(crate) async fn interruptible<T>(work: impl AsyncFnOnce(watch::Receiver<bool>) -> T) -> Option<T> {
    let (interrupt, interrupted) = watch::channel(false);
    let signals = async {
        signal().await;
        terminal::note("\nStopping in good order. Press Ctrl-C again to quit at once.\n");
        interrupt.send_replace(true);
        // A second hang-up does not count: when a terminal closes, both the kernel and the shell send one.
        interruption().await;
    };
    tokio::select! {
        biased;
        () = signals => None,
        result = work(interrupted) => Some(result),
    }
}

/// Waits for a request to stop.
pub(crate) async fn signal() {
    tokio::select! { () = interruption() => {}, () = hang_up() => {} }
}

#[cfg(unix)]
async fn hang_up() {
    use tokio::signal::unix::{SignalKind, signal};
    match (!ignores_hang_up()).then(|| signal(SignalKind::hangup())) {
        Some(Ok(mut hang_up)) => _ = hang_up.recv().await,
        _ => std::future::pending().await,
    }
}

/// Whether hang-ups are ignored, as under `nohup`. Installing a handler would undo that. Only on Linux can this be read
/// without unsafe code.
#[cfg(unix)]
fn ignores_hang_up() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|signals| signals & 1 == 1)
}

#[cfg(not(unix))]
async fn hang_up() {
    std::future::pending().await
}

#[cfg(unix)]
async fn interruption() {
    use tokio::signal::unix::{SignalKind, signal};
    match (signal(SignalKind::interrupt()), signal(SignalKind::terminate())) {
        (Ok(mut interrupt), Ok(mut terminate)) => {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        }
        _ => std::future::pending().await,
    }
}

#[cfg(not(unix))]
async fn interruption() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}
