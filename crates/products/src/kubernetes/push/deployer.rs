//! What a deployment tool does when Git changes. Each tool's product describes that for its own kinds of app.

use analysis::Extension;
use objects::Kind;

use crate::kubernetes::rollout::Manifest;

/// What becomes of an object that Git no longer declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Deleted,
    /// It is deleted under this condition, such as "at the next sync with pruning".
    DeletedIf(&'static str),
    /// It stays, for this reason.
    Kept(&'static str),
}

impl Fate {
    /// The fate of an object that meets `next` only if its app is deleted, which has this fate.
    pub(super) fn and_then(self, next: Fate) -> Fate {
        match (self, next) {
            (Fate::Kept(_), _) => Fate::Kept("the app itself is not deleted"),
            (Fate::Deleted, _) | (_, Fate::Kept(_)) => next,
            (Fate::DeletedIf(_), _) => self,
        }
    }
}

/// How a tool treats a change to a field that the API server will not let change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Update {
    Fails,
    /// It deletes the object and creates it again.
    Recreates,
    /// It does not send the change.
    Skips,
}

/// A manifest, with the generator that has made it if no file declares it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declared<'a> {
    pub(crate) manifest: &'a Manifest,
    pub(crate) generator: Option<&'a Manifest>,
}

pub(crate) struct Syncs {
    pub(crate) app_kinds: &'static [Kind<'static>],
    /// The cluster to which an app deploys, unless that is the one which holds the app.
    pub(crate) cluster: fn(app: &Manifest) -> Option<&str>,
    /// Why the app does not apply a push by itself.
    pub(crate) waits: fn(app: &Manifest) -> Option<&'static str>,
    /// The fate of an object that the app has dropped. `is_emptied` says that the app has no object left.
    pub(crate) dropped: fn(app: &Manifest, object: &Manifest, is_emptied: bool) -> Fate,
    /// The fate of an app that its generator no longer makes.
    pub(crate) no_longer_generated: fn(generator: &Manifest) -> Fate,
    /// The fate of an object whose app is deleted.
    pub(crate) app_deleted: fn(app: Declared<'_>, object: Option<&Manifest>) -> Fate,
    /// Whether the app applies the object by deleting it and creating it again, whatever has changed.
    pub(crate) replaces: fn(app: &Manifest, object: &Manifest) -> bool,
    pub(crate) update: fn(app: &Manifest, object: &Manifest, field: &str) -> Update,
}
impl Extension for Syncs {}

pub(super) fn syncs(app: &Manifest) -> Option<&'static Syncs> {
    crate::registry().extensions::<Syncs>().find(|syncs| syncs.app_kinds.contains(&app.kind()))
}
