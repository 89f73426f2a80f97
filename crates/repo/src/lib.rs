//! A GitOps repository: its roots, its app tree as Argo CD would render it, and the source line of each field.
//!
//! ```text
//! checkout ─roots─► walk ─► render (kustomize, helm, folders) ─► tree ─► locate, edit
//! ```
//!
//! Nothing of the repository is ever run, and only `edit` changes it.

mod appset;
pub mod bootstrap;
mod checkout;
pub mod edit;
pub mod helm;
mod locate;
pub mod remote;
mod render;
mod roots;
mod walk;
mod yaml;

pub use checkout::{Checkout, Options, is_same_repository};
pub use locate::Sources;
pub use roots::trees;
pub use yaml::read_values;
