//! The real program, run as a user runs it.
#![cfg(test)]

mod changes;
mod checking;
mod commands;
mod dumps;
mod editing;
mod faulty_server;
mod generated;
mod installing;
mod limits;
mod live_chain;
mod live_faults;
mod live_operators;
mod live_platform;
mod live_reading;
mod live_rights;
mod live_service;
mod logging;
mod masking;
mod mcp;
mod measuring;
mod packs;
mod real_node;
mod recordings;
mod remedies;
mod run;
mod serving;
mod settings;
mod shared;
