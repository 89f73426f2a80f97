//! `fix --branch`, on dumps and with the real Git, kustomize and Helm.

mod delivery;
mod edits;
mod lines;
mod site;
mod spokes;
