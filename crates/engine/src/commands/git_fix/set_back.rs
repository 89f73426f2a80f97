//! Finds the change that broke an object, by rendering its app at the commits that were synced before.
//!
//! The old values thus come from Git, and none has to be kept from the cluster.

use std::sync::Arc;

use api::correction::{Deployment, Suspects};
use api::report::Cause;
use jiff::SignedDuration;
use objects::ObjectRef;
use objects::field::{Difference, FieldPath, differences, scalars};
use products::kubernetes::CONFIG_MAP;
use repo::repair::{AppId, Objects, Past, Workshop};

use super::reason::Reason;

/// Argo CD keeps this many syncs by default.
const MAX_SYNCS: usize = 10;
/// A fault that begins later than this after a sync may well have another cause.
const AFTERMATH: SignedDuration = SignedDuration::from_mins(30);
/// How far the clocks of Argo CD and of a cluster may differ.
const SKEW: SignedDuration = SignedDuration::from_secs(2);

/// What has changed in the suspect fields since a commit.
pub(super) struct Found {
    pub(super) commit: String,
    pub(super) past: Arc<Past>,
    /// Each difference leads from the value that is deployed to the one that was.
    pub(super) changes: Vec<(ObjectRef, Difference)>,
    /// Whether that commit is known to have worked, and the fault began with the sync after it.
    pub(super) is_linked: bool,
}

pub(super) struct Search<'a> {
    pub(super) cause: &'a Cause,
    pub(super) app: AppId,
    /// The index of the app's source in this repository.
    pub(super) source: usize,
    pub(super) object: &'a ObjectRef,
    pub(super) suspects: &'a Suspects,
}

impl Search<'_> {
    fn changes(&self, newer: &Objects, older: &Objects) -> Vec<(ObjectRef, Difference)> {
        let Some(((id, new), (_, old))) = newer.find(self.object).zip(older.find(self.object)) else {
            return Vec::new();
        };
        let fields = self.suspects.fields.iter().filter(|field| field.has_items_in(old));
        let own = fields.flat_map(|field| differences(field, field.get(new), field.get(old)));
        let mut found: Vec<_> = own.map(|difference| (id.clone(), difference)).collect();
        let names: Vec<&str> = scalars(new).into_iter().map(|(_, value)| value.as_str()).collect();
        let is_used = |other: &ObjectRef| other.as_kind() == CONFIG_MAP && names.contains(&other.name.as_str());
        for (id, new) in newer.iter().filter(|(other, _)| self.suspects.with_config_maps && is_used(other)) {
            let Some((_, old)) = older.find(id) else { continue };
            let data = differences(&FieldPath::of("data"), new.get("data"), old.get("data"));
            found.extend(data.into_iter().map(|difference| (id.clone(), difference)));
        }
        if let Some(name) = &self.suspects.naming {
            found.retain(|(_, difference)| scalars(&difference.old).iter().any(|(_, value)| value.as_str() == name));
        }
        found
    }

    /// What has changed since a commit that the user names.
    pub(super) fn since(&self, workshop: &mut Workshop<'_>, commit: &str) -> Result<Found, Reason> {
        let past = workshop.past(self.app, commit)?;
        let changes = self.changes(&workshop.original(self.app), &past.objects);
        if changes.is_empty() {
            return Err(Reason::NoChange);
        }
        Ok(Found { commit: commit.into(), past, changes, is_linked: true })
    }

    pub(super) fn in_history(&self, workshop: &mut Workshop<'_>) -> Result<Found, Reason> {
        let syncs = self.cause.remedy.deployer.iter().flat_map(|deployer| &deployer.syncs).take(MAX_SYNCS + 1);
        let mut syncs: Vec<(&str, &Deployment)> =
            syncs.filter_map(|sync| Some((sync.revisions.get(self.source)?.as_str(), sync))).collect();
        syncs.retain(|(commit, _)| commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let Some(((latest, _), earlier)) = syncs.split_first().filter(|(_, earlier)| !earlier.is_empty()) else {
            return Err(Reason::NoHistory);
        };
        let deployed = workshop.past(self.app, latest)?;

        // Pods of an earlier revision that still work show which commit was good.
        let made_it = |sync: &Deployment| {
            sync.started
                .zip(self.suspects.worked_at)
                .is_some_and(|(started, made)| started.duration_since(made) <= SKEW)
        };
        if let Some((commit, _)) = syncs.iter().find(|(_, sync)| made_it(sync)) {
            let past = workshop.past(self.app, commit)?;
            let changes = self.changes(&deployed.objects, &past.objects);
            if !changes.is_empty() {
                return Ok(Found { commit: (*commit).into(), past, changes, is_linked: true });
            }
        }
        for (at, ((commit, _), (_, after))) in earlier.iter().zip(&syncs).enumerate() {
            let past = workshop.past(self.app, commit)?;
            let changes = self.changes(&deployed.objects, &past.objects);
            if changes.is_empty() {
                continue;
            }
            let delay = self.cause.since.zip(after.started).map(|(since, started)| since.duration_since(started));
            let mut is_linked = delay.is_some_and(|delay| (-SKEW..=AFTERMATH).contains(&delay));
            // Fields that were changed twice in a short time may have been broken the first time already.
            if let Some([(_, own), (before, _)]) = earlier.get(at..at + 2)
                && own.started.zip(after.started).is_none_or(|(own, after)| after.duration_since(own) < AFTERMATH * 2)
            {
                let before = workshop.past(self.app, before);
                is_linked &= before.is_ok_and(|before| self.changes(&past.objects, &before.objects).is_empty());
            }
            return Ok(Found { commit: (*commit).into(), past, changes, is_linked });
        }
        Err(Reason::NoChange)
    }
}
