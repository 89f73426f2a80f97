//! Which other clusters a user has asked to follow.

use std::path::PathBuf;

use cluster::live::Target;

#[derive(Clone, Debug, Default)]
pub struct Fleet {
    /// Whether each destination is looked up in the kubeconfig.
    pub searches: bool,
    /// Destinations, each with a context or a dump.
    pub named: Vec<(String, String)>,
    /// Destinations, each with a kubeconfig of its own.
    pub kubeconfigs: Vec<(String, PathBuf)>,
    /// How the hub is connected to. A spoke is connected to in the same way, under another context.
    pub target: Target,
}

impl Fleet {
    pub fn is_followed(&self) -> bool {
        self.searches || !self.named.is_empty() || !self.kubeconfigs.is_empty()
    }
}
