//! What the commands stand on: live clusters, dumps, repositories, the system's clock and the audit log's files.

mod audit_files;
mod blame;
pub(crate) mod change;
pub(crate) mod live;
pub(crate) mod protection;
pub(crate) mod repository;
pub(crate) mod request;
pub(crate) mod source;
pub(crate) mod source_map;
pub(crate) mod spokes;
pub(crate) mod wrong_field;
