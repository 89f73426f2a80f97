//! What is kept of an operator's last upgrade, so that it can be finished or undone.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Record;
use crate::ObjectRef;
use crate::text::stable_hash;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Upgrade {
    pub subscription: ObjectRef,
    pub package: String,
    pub catalog: ObjectRef,
    pub stage: UpgradeStage,
    /// The flags that say where to go. A later run with the same goes on, whatever a tag stands for by then.
    pub asked: String,
    pub before: Release,
    /// The catalog's new image, pinned.
    pub image: Option<String>,
    pub channel: Option<String>,
    /// The UIDs of the catalog's pods that are to make way for a fresh pull.
    pub stale_pods: BTreeSet<String>,
    /// The root in the repository, if Git is involved.
    pub root: Option<String>,
    pub commit: Option<String>,
    /// The commit that undoes it.
    pub revert: Option<String>,
    pub backup: Option<String>,
    /// The Subscription as it was before a rollback deleted it, without `spec.config` if Git has that.
    pub manifest: Option<serde_json::Value>,
    /// Who holds its pauses. That is the same for packages that move together, and a rollback takes it over.
    pub holder: String,
    /// Whether a rollback has proved its way, and may have deleted something.
    pub is_removing: bool,
    /// The version that a rollback removes.
    pub leaving: Option<String>,
}

/// An operator as it ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Release {
    pub csv: String,
    pub version: String,
    pub channel: String,
    /// Of its catalog, and the digest that the catalog's pod ran.
    pub image: String,
    pub digest: Option<String>,
    /// The versions that each of its CRDs had.
    pub crds: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UpgradeStage {
    /// On a branch, for review.
    #[default]
    Proposed,
    Begun,
    Done,
    RollingBack,
    RolledBack,
}

impl Record for Upgrade {
    const KIND: &'static str = "upgrade";

    fn name(&self) -> String {
        // A proposal may never be merged, and must not replace the way back from the upgrade before.
        let word = if self.stage == UpgradeStage::Proposed { "proposal" } else { "upgrade" };
        format!("{word}-{}", stable_hash([self.subscription.namespace.as_str(), &self.package]))
    }
}
