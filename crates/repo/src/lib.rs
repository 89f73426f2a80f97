//! A GitOps repository: its roots, its app tree as Argo CD would render it, and the source line of each field.
//!
//! ```text
//! checkout ─roots─► walk ─► render (kustomize, helm, folders) ─► tree ─► locate, edit
//! ```
//!
//! Nothing of the repository is run unless the user allows a plugin, and only `edit` and `git` change it.

mod appset;
pub mod bootstrap;
mod bystanders;
mod checkout;
pub mod commits;
mod constraint;
mod cover;
mod definitions;
mod difference;
mod draft;
pub mod edit;
mod error;
mod failure;
pub mod field;
mod flux;
pub mod git;
mod given;
pub mod helm;
mod inputs;
mod instructions;
mod locate;
mod look;
pub mod overlay;
mod passwords;
pub mod pin;
mod process;
mod redact;
pub mod registry;
pub mod remote;
mod render;
pub mod repair;
mod revision;
mod roots;
pub mod synced;
mod template;
mod unused;
mod values;
mod walk;
mod yaml;

pub use checkout::{Checkout, Options};
pub use cover::{Covered, everything};
pub use definitions::definitions;
pub use difference::difference;
pub use draft::Draft;
pub use error::{Collision, Error, OverlayError};
pub use given::{ChartValues, Given, GivenCluster};
pub use locate::Sources;
pub use passwords::Passwords;
pub use process::ProcessError;
pub use roots::trees;
pub use template::{TemplateError, execute_template, template_functions};
pub use values::read_values;
pub use yaml::{ReadError, SyntaxError, SyntaxFault, parse_values};
