//! The kinds of Argo CD and of its operator, and what other products tell Argo CD about their own kinds.

use analysis::Extension;
use objects::Kind;

pub const APPLICATION: Kind<'static> = Kind::new("argoproj.io", "Application");
pub const APPLICATION_SET: Kind<'static> = Kind::new("argoproj.io", "ApplicationSet");
pub const APP_PROJECT: Kind<'static> = Kind::new("argoproj.io", "AppProject");
pub const ARGO_CD: Kind<'static> = Kind::new("argoproj.io", "ArgoCD");

pub const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";

/// On a kind: Argo CD has a health check for it, so a sync waits for such an object before its next wave.
pub(crate) struct AwaitedBySync;
impl Extension for AwaitedBySync {}

/// On a kind: Argo CD waits until such an object has been given an address or admitted, which to refloat is no fault.
pub(crate) struct AwaitsAddress;
impl Extension for AwaitsAddress {}

/// On a kind: such an object takes so long to be of use that a later wave which does not wait for it is a mistake.
pub(crate) struct SlowToStart;
impl Extension for SlowToStart {}

/// On a kind: such an object is of no use before those of these other kinds are ready.
pub(crate) struct ComesAfter(pub(crate) &'static [Kind<'static>]);
impl Extension for ComesAfter {}

/// The kinds that are of no use before another is ready, each with that other.
pub fn kind_order() -> impl Iterator<Item = (Kind<'static>, Kind<'static>)> + Clone {
    crate::registry().kinds_with().flat_map(|(then, ComesAfter(firsts))| firsts.iter().map(move |&first| (then, first)))
}
