//! The commands that change things, on a real control plane: one path through each, and what only a real API server
//! can show. The scenarios of the crate `simulation` cover their other paths.
//!
//! Argo CD and OLM are stand-ins, or with `REFLOAT_REAL_BIN` the real programs.

/// Skips a test of how Argo CD or OLM behave unless they are real. On the stand-ins, a scenario proves the same.
macro_rules! only_on_real_programs {
    () => {
        if std::env::var_os("REFLOAT_REAL_BIN").is_none_or(|folder| folder.is_empty()) {
            return eprintln!("skipped: REFLOAT_REAL_BIN is not set");
        }
    };
}

mod bad_network;
mod consent;
mod cutting_short;
mod deletion;
mod flux;
mod gpu_stack;
mod hooks;
mod interruption;
mod losses;
mod operators;
mod pausing;
mod rest_api;
mod restraint;
mod rollout;
mod secrets;
mod service;
mod service_access;
mod service_assistant;
mod service_trail;
mod settings;
mod stage;
mod stored_formats;
mod syncing;
mod teardown;
mod upgrading;
mod waiting;
mod workloads;
