//! Runs CEL expressions and Lua scripts that come from a cluster or a repository.
//!
//! They see the values that they are given, and no file, network or environment. Each run has a budget of steps and of
//! memory, so that the same input is stopped at the same place on every machine. A deadline catches the few steps that
//! are slow in themselves.

mod error;
mod expression;
mod meter;
mod script;

use std::time::Duration;

pub use error::Error;
pub use expression::{Expression, Variables};
pub use script::run_script;

const DEADLINE: Duration = Duration::from_secs(1);
const MAX_MEMORY_MIB: usize = 16;
const MAX_MEMORY: usize = MAX_MEMORY_MIB << 20;
