//! One container of a pod.

use std::time::Duration;

use jiff::Timestamp;
use objects::Value;
use objects::time::elapsed;

/// A container's status and spec.
#[derive(Clone, Copy, Debug)]
pub struct Container<'a> {
    pub status: &'a Value,
    pub spec: &'a Value,
    pub is_init: bool,
}

impl<'a> Container<'a> {
    pub const PULL_FAILURES: [&'static str; 7] = [
        "ImageInspectError",
        "RegistryUnavailable",
        "ImagePullBackOff",
        "ErrImagePull",
        "InvalidImageName",
        "ErrImageNeverPull",
        "SignatureValidationFailed",
    ];

    pub fn name(self) -> &'a str {
        self.status.str("name")
    }

    pub fn image(self) -> &'a str {
        self.spec.str("image")
    }

    pub fn waiting_reason(self) -> &'a str {
        self.status.str("state.waiting.reason")
    }

    pub fn waiting_message(self) -> &'a str {
        self.status.str("state.waiting.message")
    }

    pub fn is_running(self) -> bool {
        self.status.has("state.running")
    }

    pub fn restarts(self) -> i64 {
        self.status.count("restartCount")
    }

    /// How the container's last run ended.
    pub fn last_exit(self) -> &'a Value {
        self.status.at(if self.status.has("state.terminated") { "state.terminated" } else { "lastState.terminated" })
    }

    /// When the container's present run began.
    pub(crate) fn started(self) -> Option<Timestamp> {
        self.status.time("state.running.startedAt")
    }

    /// How long the container's last run took.
    pub(crate) fn last_run(self) -> Option<Duration> {
        Some(elapsed(self.last_exit().time("startedAt")?, self.last_exit().time("finishedAt")?))
    }

    /// Whether this is an init container that runs for as long as the pod does.
    pub(crate) fn is_sidecar(self) -> bool {
        self.is_init && self.spec.str("restartPolicy") == "Always"
    }

    /// Whether the container is not running, and its last run has failed.
    pub(crate) fn is_down(self) -> bool {
        !self.is_running() && self.last_exit().count("exitCode") != 0
    }

    /// Whether the state of the container is its program's doing, and not that of the runtime or the kernel.
    pub(crate) fn has_failed_by_itself(self) -> bool {
        let is_outside = matches!(self.last_exit().str("reason"), "OOMKilled" | "StartError" | "ContainerCannotRun");
        !is_outside || (self.is_running() && !self.may_be_restarting())
    }

    /// Whether the container runs again after a short run. A restart of the node leaves the reason `Unknown`.
    pub(crate) fn may_be_restarting(self) -> bool {
        const LONGEST_RUN: Duration = Duration::from_secs(1800);
        self.restarts() >= 2
            && self.is_running()
            && self.last_exit().str("reason") != "Unknown"
            && self.last_run().is_some_and(|run| run < LONGEST_RUN)
    }

    /// Whether the container is caught between two restarts: it runs, but has yet to outlive its last run by much.
    pub(crate) fn is_restarting(self, now: Option<Timestamp>) -> bool {
        const MARGIN: Duration = Duration::from_secs(10);
        let present_run = || self.started().zip(now).map(|(started, now)| elapsed(started, now));
        self.may_be_restarting()
            && present_run().zip(self.last_run()).is_some_and(|(present, last)| present <= last * 2 + MARGIN)
    }

    pub(crate) fn has_run(self) -> bool {
        self.is_running() || !self.last_exit().is_null()
    }

    pub(crate) fn has_succeeded(self) -> bool {
        self.status.int("state.terminated.exitCode") == Some(0)
    }

    /// Whether the container keeps exiting. Between two back-offs it shows as terminated or running.
    pub fn is_crashing(self) -> bool {
        let between_back_offs =
            self.restarts() >= 2 && !self.status.flag("ready") && self.status.has("state.terminated");
        self.waiting_reason() == "CrashLoopBackOff" || (between_back_offs && !(self.is_init && self.has_succeeded()))
    }

    /// The path of a field of the container's status, for evidence.
    pub fn field(self, name: &str) -> String {
        let list = if self.is_init { "initContainerStatuses" } else { "containerStatuses" };
        format!("status.{list}[{}].{name}", self.name())
    }
}
