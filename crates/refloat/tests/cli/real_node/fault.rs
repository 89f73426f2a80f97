//! A fault as data, and whether a report is right about it. The head of `faults.yaml` describes the keys.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use testbed::stand_ins::{items, text};

use super::setting;
use crate::run::Outcome;

/// How much of a cause counts as said. To pour out a whole log names nothing.
const CHARACTERS_READ: usize = 2000;

/// Written out, it is an entry of a recording's `cases.json`.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fault {
    story: String,
    #[serde(default, skip_serializing)]
    pub(super) given: Map<String, Value>,
    #[serde(default, skip_serializing)]
    pub(super) then: Vec<String>,
    /// The key must be there even if it is null, so that no fault passes for healthy by an oversight.
    #[serde(deserialize_with = "Option::deserialize")]
    cause: Option<String>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never: Vec<String>,
    #[serde(default, skip_serializing)]
    pub(super) only_live: bool,
    /// Further arguments of `diagnose` for a recording.
    #[serde(default, skip_serializing)]
    pub(crate) args: Vec<String>,
}

/// The faults to make, by their namespaces.
pub(super) fn read() -> Result<BTreeMap<String, Fault>> {
    let path = setting("REFLOAT_FAULTS").unwrap_or("tests/cli/real_node/faults.yaml".into());
    let yaml = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    let mut faults: BTreeMap<String, Fault> = serde_saphyr::from_str(&yaml).with_context(|| format!("in {path}"))?;
    let chosen = Regex::new(&setting("REFLOAT_ONLY").unwrap_or_default())?;
    faults.retain(|name, _| chosen.is_match(name));
    ensure!(!faults.is_empty(), "no fault is chosen");
    for (name, fault) in &faults {
        ensure!(
            fault.cause.is_some() || !fault.then.is_empty(),
            "{name} must wait for something, or it passes at once"
        );
        for pattern in fault.cause.iter().chain(&fault.says).chain(&fault.never) {
            Regex::new(pattern).with_context(|| format!("in {name}"))?;
        }
    }
    Ok(faults)
}

fn occurs(pattern: &str, text: &str) -> bool {
    RegexBuilder::new(pattern).case_insensitive(true).build().unwrap().is_match(text)
}

fn label(cause: &Value) -> String {
    format!("{}/{}", text(&cause["object"]["kind"]), text(&cause["object"]["name"]))
}

/// The start of a cause's summary and evidence.
fn words(cause: &Value) -> String {
    let mut words = text(&cause["summary"]).to_owned();
    for one in items(&cause["evidence"]) {
        words += &format!("\n{} {} {}", text(&one["object"]["name"]), text(&one["field"]), text(&one["value"]));
    }
    words.chars().take(CHARACTERS_READ).collect()
}

impl Fault {
    pub(crate) fn judge(&self, outcome: &Outcome) -> Result<()> {
        ensure!(outcome.code < 2, "exit status {}: {}", outcome.code, outcome.stderr);
        let all = outcome.json()["causes"].take();
        if let Some(pattern) = self.never.iter().find(|pattern| occurs(pattern, &all.to_string())) {
            bail!("it says /{pattern}/: {all}");
        }
        let causes = Vec::from_iter(items(&all).iter().filter(|cause| cause["severity"] != "info"));
        match (&self.cause, &causes[..]) {
            (None, []) => Ok(()),
            (Some(object), [cause]) if occurs(&format!("^(?:{object})"), &label(cause)) => {
                let unsaid = Vec::from_iter(self.says.iter().filter(|pattern| !occurs(pattern, &words(cause))));
                ensure!(unsaid.is_empty(), "it does not say {unsaid:?}: {}", words(cause));
                Ok(())
            }
            _ => {
                let named = causes.iter().map(|cause| format!("{}: {}", label(cause), text(&cause["summary"])));
                bail!(
                    "expected {}, but it names {:#?}",
                    self.cause.as_deref().unwrap_or("nothing"),
                    Vec::from_iter(named)
                )
            }
        }
    }
}
