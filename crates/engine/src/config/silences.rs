//! The silences of a settings file.

use api::silence::{InvalidExpiry, Silence, is_cause_id, parse_expiry};
use objects::text::{InvalidGlob, check_glob};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    /// The id of a cause, in quotes.
    cause: Option<String>,
    /// The id of a rule.
    rule: Option<String>,
    /// The cause's object, as `Kind/name` or `Kind/namespace/name`. The wildcards `*` and `?` work.
    object: Option<String>,
    /// Why the fault is accepted.
    #[schemars(required)]
    reason: Option<String>,
    /// The last day in UTC, such as `2027-01-31`, or a time.
    #[schemars(required)]
    until: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadSilence {
    #[error("it needs a cause, a rule or an object")]
    CoversAll,
    #[error("it needs a reason")]
    NoReason,
    #[error("it needs an expiry, such as `until: 2027-01-31`")]
    NoExpiry,
    #[error(transparent)]
    Expiry(#[from] InvalidExpiry),
    #[error("{0:?} is not the id of a cause; copy its ten characters from `diagnose`, and put them in quotes")]
    Id(String),
    #[error("its object is neither Kind/name nor Kind/namespace/name")]
    Object,
    #[error("its object is not a valid pattern: {0}")]
    Pattern(#[from] InvalidGlob),
}

impl Entry {
    pub(super) fn silence(&self) -> Result<Silence, BadSilence> {
        let Entry { cause, rule, object, reason, until } = self.clone();
        if cause.is_none() && rule.is_none() && object.is_none() {
            return Err(BadSilence::CoversAll);
        }
        if let Some(id) = cause.clone().filter(|id| !is_cause_id(id)) {
            return Err(BadSilence::Id(id));
        }
        if let Some(pattern) = &object {
            check_glob(pattern)?;
            if !matches!(pattern.split('/').count(), 2 | 3) {
                return Err(BadSilence::Object);
            }
        }
        let reason = reason.filter(|reason| !reason.trim().is_empty()).ok_or(BadSilence::NoReason)?;
        let until = parse_expiry(&until.ok_or(BadSilence::NoExpiry)?)?;
        Ok(Silence { cause, rule, object, reason, until, by: None })
    }
}
