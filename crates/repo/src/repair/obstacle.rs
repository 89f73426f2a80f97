//! Why a field could not be given its value.

use objects::ObjectRef;
use objects::text::{enumerate, enumerate_up_to};

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the repository does not declare {0}")]
    Undeclared(ObjectRef),
    #[error("{app} cannot be rendered from this repository: {why}")]
    Unrendered { app: String, why: String },
    #[error("{app} is not declared in the repository and has values of its own, so it cannot be rendered from Git")]
    OwnValues { app: String },
    #[error("{} each declare it; choose with --root", enumerate_up_to(8, .roots))]
    SeveralRoots { roots: Vec<String> },
    #[error(
        "{file} decides that for {} too, and this app has no place to override it; --shared edits it for all",
        enumerate(.others)
    )]
    Shared { file: String, others: Vec<String> },
    #[error("the edit in {file} would also change {}", enumerate(.fields))]
    Spills { file: String, fields: Vec<String> },
    #[error("no edit was found that gives it that value and changes nothing else")]
    NoPlace,
    #[error("no place was found to add {0} for this app alone; `refloat diagnose --verbose` prints the manifests")]
    NoPlaceToAdd(ObjectRef),
    #[error(transparent)]
    Draft(#[from] crate::Error),
    #[error(transparent)]
    Git(#[from] crate::git::Error),
}
