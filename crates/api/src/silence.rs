//! A fault that is known and accepted for a while. This is a stored format: fields may be added, never changed.

use jiff::Timestamp;
use objects::ObjectRef;
use objects::text::glob_matches;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// It covers the causes that match all of `cause`, `rule` and `object` that it has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Silence {
    /// A cause's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// `Kind/name` or `Kind/namespace/name`, with wildcards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    pub reason: String,
    pub until: Timestamp,
    /// The user who stored it in the cluster. A silence from the settings has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

/// What the commands under `silence` answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Silences {
    /// Those in force, the first to expire first.
    pub silences: Vec<Silence>,
    /// Those that have expired, or that the command has just removed.
    pub ended: Vec<Silence>,
    pub gaps: Vec<crate::Gap>,
}

impl Silence {
    pub fn covers(&self, id: &str, rule: &str, object: &ObjectRef) -> bool {
        let names_object = |pattern: &str| {
            let (kind, place) = pattern.split_once('/').unwrap_or((pattern, ""));
            let own = if place.contains('/') { object.path() } else { object.name.to_string() };
            glob_matches(&kind.to_lowercase(), &object.kind.to_lowercase()) && glob_matches(place, &own)
        };
        (self.cause.is_some() || self.rule.is_some() || self.object.is_some())
            && self.cause.as_ref().is_none_or(|own| own == id)
            && self.rule.as_ref().is_none_or(|own| own == rule)
            && self.object.as_deref().is_none_or(names_object)
    }
}

/// Whether the text has the form of a cause's id.
pub fn is_cause_id(text: &str) -> bool {
    text.len() == 10 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no date; write one such as 2027-01-31 or 2027-01-31T18:00:00Z")]
pub struct InvalidExpiry(String);

/// Reads a time, or a day, which stands for its end in UTC.
pub fn parse_expiry(text: &str) -> Result<Timestamp, InvalidExpiry> {
    let text = text.trim();
    text.parse().or_else(|_| format!("{text}T23:59:59Z").parse()).map_err(|_| InvalidExpiry(text.into()))
}
