//! What can be read from a custom resource that nobody has described, by the habits that most operators share.
//!
//! When an object is reduced, `kept` picks the parts of its status that could tell its health, and `spec` notes what
//! its spec refers to and whether it is switched off. Later `signs` reads each part of the status that was kept.

pub(crate) mod kept;
pub mod signs;
pub mod spec;
pub mod words;
