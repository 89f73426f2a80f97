//! What `fix` and `down` do when they follow a hub's apps to its spokes.

pub(super) mod down;
pub(super) mod fix;
