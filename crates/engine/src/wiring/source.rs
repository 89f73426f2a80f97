//! Where a snapshot comes from: a live cluster, a dump or the demo.

use std::collections::BTreeSet;
use std::path::PathBuf;

use analysis::{Snapshot, Want};
use api::Layers;
use api::report::Report;
use cluster::live::{Cluster, Target};
use executor::ClusterApi;
use objects::Kind;

use super::live::LiveCluster;
use crate::error::Error;

const DEMO: [(&str, &[u8]); 5] = [
    (
        "cluster-scoped-resources/nvidia.com/clusterpolicies.yaml",
        b"{apiVersion: nvidia.com/v1, kind: ClusterPolicyList}",
    ),
    (
        "namespaces/nvidia-gpu-operator/operators.coreos.com/subscriptions.yaml",
        b"{apiVersion: operators.coreos.com/v1alpha1, kind: SubscriptionList}",
    ),
    ("timestamp", include_bytes!("../../demo/timestamp")),
    ("cluster.yaml", include_bytes!("../../demo/cluster.yaml")),
    (
        "namespaces/nvidia-gpu-operator/pods/wait-for-mofed-x7k2p/wait/wait/logs/current.log",
        include_bytes!("../../demo/wait-for-mofed.log"),
    ),
];

#[derive(Clone, Debug)]
pub enum Source {
    /// The dump that is built into the program.
    Demo(Layers),
    Dump(Vec<PathBuf>, Layers),
    Live(Target),
}

pub(crate) struct Reading {
    pub(crate) snapshot: Snapshot,
    pub(crate) cluster: Option<Cluster>,
}

impl Source {
    /// The name of what `snapshot` was read from.
    pub(crate) fn title(&self, snapshot: &Snapshot) -> String {
        match self {
            Source::Demo(_) => "the demo".into(),
            Source::Dump(paths, _) => objects::text::enumerate(
                paths.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy()),
            ),
            Source::Live(_) => snapshot.facts.server.clone().unwrap_or_default(),
        }
    }
    /// `kinds` and `namespace` guide the first lists of a live cluster; a dump is read whole.
    pub(crate) async fn read(&self, kinds: &[Kind<'static>], namespace: Option<&str>) -> Result<Reading, Error> {
        let dump = |mut snapshot: Snapshot, layers: &Layers| {
            snapshot.apply_settings(layers);
            Reading { snapshot, cluster: None }
        };
        Ok(match self {
            Source::Demo(layers) => dump(cluster::dump::read_files("the demo", &DEMO)?, layers),
            Source::Dump(paths, layers) => {
                let mut snapshot = cluster::dump::read(paths)?;
                snapshot.facts.read_from = paths.iter().map(|path| path.display().to_string()).collect();
                dump(snapshot, layers)
            }
            Source::Live(target) => {
                let mut cluster = Cluster::connect(target).await?;
                Reading { snapshot: cluster.read(kinds, namespace).await?, cluster: Some(cluster) }
            }
        })
    }
}

/// Asks a pure question, fetches what more it wants, and asks again, until it wants nothing new.
pub(crate) async fn settle<T>(
    cluster: Option<&Cluster>,
    snapshot: &mut Snapshot,
    ask: impl Fn(&Snapshot) -> (T, BTreeSet<Want>),
) -> T {
    let live = cluster.map(LiveCluster::of);
    executor::settle(live.as_deref().map(|live| live as &dyn ClusterApi), snapshot, ask).await
}

/// Diagnoses the snapshot, with all that the rules want added to it.
pub(crate) async fn report(cluster: Option<&Cluster>, snapshot: &mut Snapshot, options: &analysis::Options) -> Report {
    let live = cluster.map(LiveCluster::of);
    executor::report(live.as_deref().map(|live| live as &dyn ClusterApi), snapshot, options).await
}
