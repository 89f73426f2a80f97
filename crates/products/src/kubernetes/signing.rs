//! The certificate requests of kubelets.

use analysis::reduction::{Derived, DerivedFor};
use analysis::{Health, Index, Inventory};
use api::Severity::Warning;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use objects::{Object, Value};

use super::kinds::SIGNING_REQUEST;
use super::views::view;

const NODE_USER: &str = "system:node:";

view!(
    /// A CertificateSigningRequest.
    SigningRequest
);

/// A kubelet that has no valid certificate asks as a bootstrap user, and names its node only inside the request.
pub(super) const SUBJECT: Derived = Derived {
    name: "node",
    subjects: DerivedFor::Kind(SIGNING_REQUEST),
    value: |request| Value::from_iter(node_in_subject(request.str("spec.request"))),
};

/// The approved requests, by their signer and their node.
pub(super) static APPROVALS: Index = Index {
    entries: |snapshot| {
        let approved = snapshot.all(SIGNING_REQUEST).filter(|request| request.condition("Approved").is_some());
        approved.filter_map(|request| Some((SigningRequest(request).purpose()?, request))).collect()
    },
};

impl<'a> SigningRequest<'a> {
    /// Whether it asks for the certificate with which a kubelet calls the API server.
    pub(crate) fn is_for_client(self) -> bool {
        self.str("spec.signerName") == "kubernetes.io/kube-apiserver-client-kubelet"
    }

    /// Whether it asks for the certificate with which a kubelet serves logs, metrics and exec.
    pub(crate) fn is_for_serving(self) -> bool {
        self.str("spec.signerName") == "kubernetes.io/kubelet-serving"
    }

    pub(crate) fn sort(self) -> &'static str {
        if self.is_for_serving() { "serving" } else { "client" }
    }

    pub(crate) fn node(self) -> Option<&'a str> {
        self.0.str("spec.username").strip_prefix(NODE_USER).or_else(|| self.0.strings("refloat.node").next())
    }

    fn purpose(self) -> Option<[&'a str; 4]> {
        Some([self.0.str("spec.signerName"), self.node()?, "", ""])
    }

    /// A kubelet asks again every few minutes, so a request counts only until a later one of its node is approved.
    pub(super) fn health(self, inventory: &Inventory<'a>) -> Health {
        let is_open = (self.is_for_client() || self.is_for_serving()) && self.conditions().next().is_none();
        let approvals = self.purpose().map_or(&[][..], |purpose| inventory.indexed(&APPROVALS, purpose));
        if is_open && approvals.iter().all(|approved: &&Object| approved.created() < self.created()) {
            Health::progressing(Warning, "Pending", self.created())
        } else {
            Health::ready()
        }
    }
}

/// The node in the common name of a request, which is PEM in base64. In DER, a text follows the byte of its length.
fn node_in_subject(encoded: &str) -> Option<String> {
    let pem = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
    let body: String = pem.lines().map(str::trim).filter(|line| !line.starts_with("-----")).collect();
    let der = STANDARD.decode(body).ok()?;
    let start = der.windows(NODE_USER.len()).position(|bytes| bytes == NODE_USER.as_bytes())?;
    let length = usize::from(*der.get(start.checked_sub(1)?)?);
    let name = std::str::from_utf8(der.get(start + NODE_USER.len()..start + length)?).ok()?;
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
    is_name.then(|| name.to_owned())
}
