//! Small, tolerant views that say what the fields of each kind mean.

mod container;
mod job;
mod node;
mod pod;
mod secret;
mod service;

pub use container::*;
pub use job::*;
pub use node::*;
pub use pod::*;
pub use secret::*;
pub use service::*;

/// Declares a view: a copyable reference to an object of one kind, which still offers the object's own methods.
macro_rules! view {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[allow(unreachable_pub, reason = "some views are used only inside their product")]
        pub struct $name<'a>(pub &'a objects::Object);

        impl<'a> std::ops::Deref for $name<'a> {
            type Target = &'a objects::Object;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    };
}
pub(crate) use view;
