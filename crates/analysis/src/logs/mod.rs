//! What a container's log says about a fault.
//!
//! A log can hold anything, secrets included. So it is boiled down to a [`Digest`] as soon as it is read. The few lines
//! in a digest are only ever shown to a reader who may read the log. What is stored is the class of the fault, the
//! addresses that it is about, and the phrases that a product lists.

mod addresses;
mod class;
mod digest;
mod line;
pub(crate) mod phrases;
#[cfg(test)]
mod tests;

pub use addresses::{Address, Listener};
pub use class::{Class, Protocol};
pub use digest::{Digest, Trouble};
pub use line::Level;

/// How much of a log's end is read.
pub const TAIL_BYTES: usize = 64 * 1024;
pub const TAIL_LINES: usize = 400;
/// How the kubelet's answer starts when it no longer has a log.
pub const GONE: &str = "unable to retrieve container logs";

/// One run of one container.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// Whether it is the run before the latest restart.
    pub previous: bool,
}

impl Source {
    pub fn new(namespace: &str, pod: &str, container: &str, previous: bool) -> Self {
        Source { namespace: namespace.into(), pod: pod.into(), container: container.into(), previous }
    }

    /// The key of the container's known phrases in a snapshot. All of its runs share one.
    pub fn container_key(&self) -> String {
        format!("{}/{}/{}", self.namespace, self.pod, self.container)
    }

    /// The key of this run's digest in a snapshot.
    pub fn key(&self) -> String {
        self.container_key() + if self.previous { "/previous" } else { "" }
    }
}
