//! What a shell script asks of the API server, and whether RBAC allows it.
//!
//! ```text
//! script ─shell─► commands ─client─► requests ─names─► resources ─rbac─► allowed, denied or unknown
//! ```
//!
//! Nothing is ever run. What cannot be worked out is unknown, and never allowed or denied.

mod client;
mod names;
mod pod;
mod rbac;
mod shell;
mod syntax;
mod words;

pub use client::{Call, Request};
pub use names::Names;
pub use pod::{Script, scripts};
pub use rbac::{Access, Account, Rbac};
pub use syntax::{Unpaired, left_open};

/// Stands for a part of a word whose value is not known.
pub const UNKNOWN: char = '\u{fffd}';

fn known(word: &str) -> Option<&str> {
    Some(word).filter(|word| !word.contains(UNKNOWN))
}

/// A request that the account may not make.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    pub group: String,
    /// The resource with its subresource, as in `pods/exec`.
    pub resource: String,
    /// `None` at the cluster scope, and where the script does not tell.
    pub namespace: Option<String>,
    pub verb: String,
}

/// Whether the account may make the request. The answer is `Ok(true)` if it may, and `Ok(false)` if that cannot be
/// told.
pub fn judge(request: &Request, names: &Names, rbac: &Rbac<'_>, account: Account<'_>) -> Result<bool, Refusal> {
    let mut refusal = None;
    let mut is_open = false;
    // A name such as `subscription` may mean several kinds, and any that is allowed may be the one meant.
    for resource in names.resolve(&request.resource) {
        let name = if request.subresource.is_empty() {
            resource.plural.clone()
        } else {
            format!("{}/{}", resource.plural, request.subresource)
        };
        // The server takes a request for a namespace as one within it.
        let namespace = match resource.plural.as_str() {
            "namespaces" | "projects" => &request.name,
            _ if resource.namespaced => &request.namespace,
            _ => "",
        };
        match rbac.access(account, &request.verb, &resource.group, &name, namespace, &request.name) {
            Access::Allowed => return Ok(true),
            Access::Unknown => is_open = true,
            Access::Denied => {
                let namespace =
                    known(namespace).filter(|name| resource.namespaced && !name.is_empty()).map(String::from);
                refusal.get_or_insert(Refusal {
                    group: resource.group,
                    resource: name,
                    namespace,
                    verb: request.verb.clone(),
                });
            }
        }
    }
    refusal.filter(|_| !is_open).map_or(Ok(false), Err)
}
