//! Whether a cluster can be updated to a version: what `diagnose --upgrade-to` adds to a report.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;

/// A version of a cluster, such as `4.18.3` or `v1.31.2+k3s1`. Without its third number it stands for any release of
/// that minor version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
    pub patch: Option<u32>,
    text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a version; write one such as 4.18.3, 4.18 or 1.31.2")]
pub struct InvalidRelease {
    pub text: String,
}

impl Release {
    /// The major and the minor number, which order the minor versions.
    pub fn series(&self) -> (u32, u32) {
        (self.major, self.minor)
    }

    fn parse(text: &str) -> Option<Release> {
        let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let numbers: Vec<u32> = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let is_tag = suffix.len() != 1 && suffix.chars().all(|c| c.is_ascii_alphanumeric() || "-+._".contains(c));
        match numbers[..] {
            [major, minor] if suffix.is_empty() => Some(Release { major, minor, patch: None, text: text.into() }),
            [major, minor, patch] if is_tag => Some(Release { major, minor, patch: Some(patch), text: text.into() }),
            _ => None,
        }
    }
}

impl FromStr for Release {
    type Err = InvalidRelease;

    fn from_str(text: &str) -> Result<Self, InvalidRelease> {
        let bare = text.trim();
        Release::parse(bare.strip_prefix('v').unwrap_or(bare)).ok_or_else(|| InvalidRelease { text: text.into() })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Readiness {
    /// The cluster's version, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    pub to: String,
    pub verdict: Verdict,
    /// What matters to the update and was not read. The gaps say why.
    pub unchecked: Vec<String>,
}

/// The variants are in order, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// All that matters was read, and there is no error and no warning.
    Clear,
    /// All that matters was read, and there are only warnings.
    Risky,
    /// There is no error, but something that matters was not read.
    Unknown,
    /// Something will stall or break the update.
    Blocked,
}

impl Readiness {
    /// Notes that something which matters was not read.
    pub fn miss(&mut self, what: &str) {
        self.verdict = self.verdict.max(Verdict::Unknown);
        if let Err(place) = self.unchecked.binary_search_by(|known| known.as_str().cmp(what)) {
            self.unchecked.insert(place, what.into());
        }
    }

    /// The answer for two clusters together, which is the worse of the two.
    pub fn join(mut self, other: Readiness) -> Readiness {
        other.unchecked.iter().for_each(|what| self.miss(what));
        let from = self.from.filter(|from| other.from.as_ref() == Some(from));
        Readiness { from, verdict: self.verdict.max(other.verdict), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_with_or_without_a_patch_and_a_tag() {
        let read = |text: &str| text.parse().ok().map(|release: Release| (release.series(), release.patch));
        assert_eq!(read("4.10"), Some(((4, 10), None)));
        assert_eq!(read("v1.31.2+k3s1"), Some(((1, 31), Some(2))));
        assert_eq!(read("4.9.0-0.nightly-2021-09-10-170926"), Some(((4, 9), Some(0))));
        for wrong in ["", "4", "4.", "4.x", "latest", "4.18.1.2", "4.18-rc", "4.18.1-", "4.18.1-a b", "4.99999999999"] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }
}
