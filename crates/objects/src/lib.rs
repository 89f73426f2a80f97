//! Kubernetes objects as refloat holds them: their identity, a compact tree of fields, and the masking of secrets.
//!
//! This crate knows the conventions that all kinds share, and no product. It does no input or output.

pub mod address;
pub mod field;
pub mod fingerprint;
pub mod image;
pub mod kinds;
pub mod mask;
mod number;
mod object;
pub mod quantity;
pub mod reduce;
pub mod schema;
pub mod selector;
pub mod sensitive;
pub mod text;
pub mod time;
mod value;

pub use kinds::{GroupKind, Kind, Resource};
pub use number::number;
pub use object::{Condition, Object, ObjectRef};
pub use value::{Value, pointer_segments};
