//! Rules, the graph and ownership, on small made-up clusters. `fixture.rs` says how those are written.
#![cfg(test)]

mod cases;
mod conventions;
mod fixture;
mod fleet;
mod graph;
mod health;
mod ownership;
mod platform;
mod reduction;
mod registry;
mod upgrade;
