//! What a schema says about an object. The rules of `check` know the validator only by the trait here.

use std::sync::Arc;

use crate::Value;

pub trait Validator: Sync + std::fmt::Debug {
    /// `crd` is the CRD that the object's cluster is known to have, and `kubernetes` is that cluster's minor version.
    fn judge(&self, object: &Value, crd: Option<&Value>, kubernetes: Option<u32>) -> Arc<Verdict>;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub origin: Origin,
    pub mismatches: Vec<Mismatch>,
    /// How many CEL rules applied to the object, and could not be run.
    pub rules_not_run: usize,
}

/// Where a schema comes from, which tells how far it can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// There is no schema, so only the metadata was judged.
    #[default]
    Nowhere,
    Kubernetes,
    /// The built-in types of an operator, of which the cluster may run another release.
    Operator,
    /// A CRD that lies in the repository, but that is not known to be deployed with the object.
    StrayCrd,
    DeployedCrd,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub pointer: String,
    pub misfit: Misfit,
    /// Whether it is a fault in any release that the cluster may run.
    pub is_sure: bool,
}

/// Each text goes on from the field's name, as in "must be a list".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// No API has this `apiVersion` and kind. The text goes on from the object's name.
    Unserved(String),
    Refused(String),
    /// A rule about several fields does not hold.
    Inconsistent(String),
    /// A number or a boolean stands where a string must be.
    Unquoted,
    Missing,
    /// The schema has no such field. The text is empty, or hints at what may be meant.
    Unknown(String),
    /// The field is left to its default inside a list, which makes the whole list differ from what was applied.
    Defaulted,
}

/// Whether a text is still to be replaced before it is applied: a variable, a template's action, or a secret that is
/// encrypted or only pointed at. Nothing can be said about the value that it will have.
pub fn is_unfilled(text: &str) -> bool {
    const MARKS: [&str; 10] = ["${", "$(", "{{", "%{", "#{", "((", "ENC[", "<path:", "<secret:", "ref+"];
    let is_enclosed = |mark: &str| text.split(mark).skip(1).count() >= 2;
    let starts_variable = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    MARKS.iter().any(|mark| text.contains(mark))
        || text.split('$').skip(1).any(starts_variable)
        || text.split_once('<').is_some_and(|(_, rest)| rest.contains('>'))
        || ["__", "@@", "%%"].into_iter().any(is_enclosed)
}

/// Whether any text within the value is unfilled.
pub fn holds_unfilled(value: &Value) -> bool {
    is_unfilled(value.as_str())
        || value.as_list().iter().any(holds_unfilled)
        || value.as_map().iter().any(|(key, inner)| is_unfilled(key) || holds_unfilled(inner))
}

/// Whether the API server reads the text as Base64. It demands the padding, and passes over line breaks.
pub fn is_base64(text: &str) -> bool {
    let text = text.replace(['\r', '\n'], "");
    let digits = text.trim_end_matches('=');
    text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
        && digits.bytes().all(|c| c.is_ascii_alphanumeric() || b"+/".contains(&c))
}
