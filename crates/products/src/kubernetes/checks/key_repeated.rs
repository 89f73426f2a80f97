use std::collections::HashSet;

use api::Severity;

use crate::kubernetes::rollout::schema::dotted;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Fault, FaultKind, KeyInFile, RestsOn, Rollout, Spot};

pub(super) const RULE: CheckRule = CheckRule {
    id: "key-repeated",
    title: "A map has the same key twice",
    detects: "A repeated key in a plain manifest, a kustomization, a patch file, a file of values or what a chart \
              renders. It is an error if one of the first three loses a value by it.",
    why: "Argo CD takes the last value and drops the others. Flux and kustomize refuse such a manifest.",
    repair: "Merge the two, or add the `---` that is missing between two documents.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let (mut findings, mut seen) = (Vec::new(), HashSet::new());
    for item in rollout.applied() {
        // Two documents that have run together repeat all their top keys, which is one fault.
        let joined = item.manifest.repeated_keys.iter().find(|key| key.pointer == "/metadata");
        let are_joined = joined.is_some() && item.manifest.repeated_keys.iter().any(|key| key.pointer == "/kind");
        for key in item.manifest.repeated_keys.iter().filter(|key| !are_joined || Some(*key) == joined) {
            // A template that makes many objects has the fault once.
            if item.is_from_chart() && !seen.insert((&item.manifest.file, &key.pointer)) {
                continue;
            }
            let effect = if key.loses_value { ", so its first value is lost" } else { "" };
            let summary = format!("{} has the key {} twice{effect}", item.title(), dotted(&key.pointer));
            let cure = if are_joined { "put --- between the two documents" } else { "merge the two" };
            let finding = CheckFinding::at(item, &key.pointer, summary, cure);
            findings.push(finding.error_if(key.loses_value && !item.is_from_chart()));
        }
    }
    findings.extend(rollout.tree.repeated_keys.iter().map(|one| in_file(rollout, one)));
    findings
}

fn in_file(rollout: &Rollout<'_>, one: &KeyInFile) -> CheckFinding {
    let name = one.file.file_name().unwrap_or_default().to_string_lossy();
    let effect = if one.key.loses_value { ", so one of its values is lost" } else { "" };
    let summary = format!("{name} has the key {} twice{effect}", dotted(&one.key.pointer));
    let fault = Fault { kind: FaultKind::Build, summary, app: one.app, at: Spot::Line(one.file.clone(), one.line) };
    // The file was rendered all the same.
    let finding = CheckFinding::of_fault(rollout.tree, &fault, "merge the two");
    CheckFinding { severity: Severity::Warning, fault: None, ..finding }.error_if(one.key.loses_value && !one.is_values)
}
