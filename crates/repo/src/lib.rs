//! A GitOps repository: its roots, its app tree as Argo CD would render it, and the source line of each field.
//!
//! ```text
//! checkout ─roots─► walk ─► render (kustomize, helm, folders) ─► tree ─► locate, edit
//! ```
//!
//! Nothing of the repository is ever run, and only `edit` and `git` change it.

mod appset;
pub mod bootstrap;
mod bystanders;
mod checkout;
pub mod commits;
mod draft;
pub mod edit;
mod error;
mod failure;
pub mod field;
pub mod git;
pub mod helm;
mod locate;
pub mod overlay;
pub mod pin;
mod process;
mod redact;
pub mod registry;
pub mod remote;
mod render;
pub mod repair;
pub mod revision;
mod roots;
mod values;
mod walk;
mod yaml;

pub use appset::{TemplateError, execute_template};
pub use checkout::{Checkout, Options};
pub use draft::Draft;
pub use error::{Collision, Error, OverlayError};
pub use locate::Sources;
pub use process::ProcessError;
pub use roots::trees;
pub use values::read_values;
pub use yaml::{ReadError, SyntaxError, SyntaxFault, parse_values};
