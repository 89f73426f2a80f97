//! Why an expression or a script gave no answer.

use objects::mask::scrub;
use objects::text::brief;

use crate::MAX_MEMORY_MIB;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is not valid: {0}")]
    Syntax(String),
    #[error("it uses {name}, which does not exist{hint}")]
    Undeclared { name: String, hint: String },
    #[error("it is too long or too deeply nested")]
    TooLarge,
    #[error("the object has no field {0}")]
    MissingField(String),
    #[error("it failed: {0}")]
    Failed(String),
    #[error("it was stopped after too many steps")]
    TooManySteps,
    #[error("it was stopped after a second")]
    TooSlow,
    #[error("it was stopped for using over {MAX_MEMORY_MIB} MiB")]
    TooGreedy,
}

/// An interpreter's message, fit to be shown. It may quote the source or a value.
pub(crate) fn shown(message: &str) -> String {
    brief(&scrub(message.lines().next().unwrap_or_default()), 200)
}
