//! What `sync`, `pause` and `resume` plan for Flux's Kustomizations and HelmReleases.

pub(crate) mod pause;
mod pruning;
pub(crate) mod sync;
