use objects::Value;
use objects::text::{did_you_mean, glob_matches};

use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "ignore-differences-malformed",
    title: "An entry of ignoreDifferences has no effect",
    detects: "An entry with no kind or nothing to ignore, an unknown key, a group that holds a version or is missing, \
              or a pointer that does not start with a slash.",
    why: "The difference is not ignored, and the app stays OutOfSync.",
    repair: "Correct the entry.",
    rests_on: RestsOn::Object,
    check,
};

const KEYS: [&str; 7] =
    ["group", "kind", "name", "namespace", "jsonPointers", "jqPathExpressions", "managedFieldsManagers"];

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    for app in rollout.apps() {
        for (at, entry) in app.list("spec.ignoreDifferences").iter().enumerate() {
            let finding = |(key, why): (&str, String)| {
                CheckFinding::at(
                    app,
                    &format!("/spec/ignoreDifferences/{at}/{key}"),
                    format!("an ignoreDifferences of {} {why}", app.title()),
                    "correct the entry",
                )
            };
            findings.extend(flaw(rollout, entry).map(finding));
        }
    }
    findings
}

/// The key at fault, and what is wrong.
fn flaw<'a>(rollout: &Rollout<'_>, entry: &'a Value) -> Option<(&'a str, String)> {
    let (group, kind) = (entry.str("group"), entry.str("kind"));
    let groups: Vec<_> =
        rollout.items.iter().filter(|item| item.kind().name == kind).map(|item| item.manifest.kind().group).collect();
    if let Some((key, _)) = entry.as_map().iter().find(|(key, _)| !KEYS.contains(&key.as_str())) {
        return Some((key, format!("has the unknown key {key}{}", did_you_mean(key, KEYS))));
    }
    if let Some(pointer) = entry.strings("jsonPointers").find(|pointer| !pointer.starts_with('/')) {
        return Some(("jsonPointers", format!("has the pointer {pointer}, which does not start with a slash")));
    }
    match groups.first() {
        _ if kind.is_empty() => Some(("kind", "names no kind".into())),
        _ if KEYS.iter().skip(4).all(|key| entry.list(key).is_empty()) => {
            Some(("kind", "names nothing to ignore".into()))
        }
        Some(real) if !groups.iter().any(|real| glob_matches(group, real)) => {
            Some(("group", format!("has the group {group:?}, and that of {kind} is {real:?}")))
        }
        _ => group.contains('/').then(|| ("group", format!("has a version in its group {group}"))),
    }
}
