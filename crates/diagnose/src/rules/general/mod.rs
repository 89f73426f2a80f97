//! What is said when no other rule speaks.

super::rules! {
    pub(crate) deadlock,
    pub(crate) not_ready,
}
