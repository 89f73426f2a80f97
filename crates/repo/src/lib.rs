//! Runs the programs that own charts and repositories.

pub mod helm;
