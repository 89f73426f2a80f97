//! One fault on the spokes of a fleet.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use objects::ObjectRef;
use schemars::JsonSchema;
use serde::Serialize;

use super::Cause;

/// The spokes that have a fault, and how they differ from those that do not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Spread {
    /// The cause's chain, evidence and remedy are those of the first.
    pub affected: Vec<Affected>,
    /// The spokes on which the same object has no fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub healthy: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
    /// The whole cause on each of `affected`.
    #[serde(skip)]
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Affected {
    pub cluster: String,
    /// The id of the fault on this cluster alone.
    pub id: String,
    pub object: ObjectRef,
    pub summary: String,
    /// The command that repairs it there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

/// Something in which no affected cluster is like any healthy one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Difference {
    pub what: String,
    /// The values on the affected clusters.
    pub affected: Vec<String>,
    /// The values on the healthy ones.
    pub healthy: Vec<String>,
}

impl Cause {
    /// One cause for the same fault on several clusters, each given with its name. The most severe speaks for all, and
    /// the objects of the others count as blocked. `id` is used only if there are several.
    pub fn across(id: &str, mut members: Vec<(String, Cause)>) -> Option<Cause> {
        members.sort_by_cached_key(|(name, cause)| (Reverse(cause.severity), cause.background, name.clone()));
        let mut whole = members.first()?.1.clone();
        let all = || members.iter().map(|(_, cause)| cause);
        if members.len() > 1 {
            let blocks: BTreeSet<_> = all().flat_map(Cause::objects).filter(|id| **id != whole.object).collect();
            whole.blocks = blocks.into_iter().cloned().collect();
            whole.since = all().filter_map(|cause| cause.since).min();
            whole.id = id.into();
        }
        let affected = |(name, cause): &(String, Cause)| Affected {
            cluster: name.clone(),
            id: cause.id.clone(),
            object: cause.object.clone(),
            summary: cause.summary.clone(),
            command: cause.remedy.command.clone(),
        };
        let (affected, causes) = (members.iter().map(affected).collect(), all().cloned().collect());
        whole.fleet = Some(Spread { affected, causes, ..Spread::default() });
        Some(whole)
    }

    /// The cause as it is on each of its clusters.
    pub fn on_each_cluster(&self) -> &[Cause] {
        self.fleet.as_ref().map_or(std::slice::from_ref(self), |spread| &spread.causes)
    }

    /// The name of the cluster on which a repair is made. It is empty for the cluster at hand.
    pub fn place_of_repair(&self) -> &str {
        &self.remedy.plan.first().map_or(&self.object, |step| &step.object).cluster
    }
}
