//! The fronts of [`engine::service::Service`].
//!
//! ```text
//! MCP on stdio ─┐
//! /mcp ─────────┼─► one table of operations ─► the service ─► an answer that fits
//! /api/v1 ──────┘
//! ```

mod fit;
mod http;
mod mcp;
mod notify;
mod operations;
mod reference;

pub use http::{Listening, listen};
pub use mcp::on_stdio;
pub use notify::{Format, Webhook, notify};
pub use reference::{openapi, reference};
