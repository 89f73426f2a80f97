use std::collections::BTreeSet;

use objects::text::after;

use crate::flux::kinds::KUSTOMIZATION;
use crate::kubernetes::DEPLOYMENT;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout, VariableFault, VariableUse};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-variable-unfilled",
    title: "A variable is not filled in as meant",
    detects: "A `${NAME}` without a default that no source of its Kustomization sets, one in a Kustomization without \
              `postBuild` that others set, an expression or a name that Flux refuses, and a value that breaks the \
              YAML. An unset variable is a warning if it looks like one of a script or a dashboard, and Flux is not \
              strict.",
    why: "Flux fails the whole Kustomization. Before version 2.9 it puts an empty text in place of an unset variable.",
    repair: "Set the variable, or write `$${NAME}` for one that is not meant for Flux.",
    rests_on: RestsOn::Object,
    check,
};

const ESCAPE: &str = "write $${…}, or annotate the object with kustomize.toolkit.fluxcd.io/substitute: disabled";

/// Whether the tree's own Flux fails on a variable that is not set.
fn is_strict(rollout: &Rollout<'_>) -> bool {
    rollout.named(DEPLOYMENT, "kustomize-controller").any(|controller| {
        let pod = controller.at("spec.template.spec").to_string();
        let minor =
            after(&pod, "kustomize-controller:v1.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
        after(&pod, "StrictPostBuildSubstitutions=").map_or(minor >= Some(9), |value| value.starts_with("true"))
    })
}

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let Some(reconciler) = &rollout.tree.reconciler else { return Vec::new() };
    let (is_strict, mut seen) = (is_strict(rollout), BTreeSet::new());
    let finding = |VariableUse { place, pointer, fault }: &VariableUse| {
        let item = Item { place: *place, manifest: rollout.tree.manifest(*place)? };
        let app = rollout.app_of(item).map_or(String::new(), |app| app.title());
        let is_in_script = ["/command/", "/args/", "/data/"].iter().any(|part| pointer.contains(part));
        let (why, cure, is_sure) = match fault {
            VariableFault::Unset { name, hint } => {
                let is_meant = !hint.is_empty() || (*name == name.to_uppercase() && !is_in_script);
                (
                    format!("uses the variable {name}, which {app} does not set{hint}"),
                    format!("set it. If it is not meant for Flux, {ESCAPE}"),
                    is_strict || is_meant,
                )
            }
            // A child's patches are filled in by the child, and a script has variables of its own.
            VariableFault::NotSubstituted { .. }
                if is_in_script || (item.kind() == KUSTOMIZATION && pointer.starts_with("/spec/patches")) =>
            {
                return None;
            }
            VariableFault::NotSubstituted { name } => (
                format!("uses the variable {name}, but {app} has no postBuild"),
                format!("give {app} the substituteFrom that sets it"),
                true,
            ),
            VariableFault::InvalidName { name } => (
                format!("has the variable {name}, whose name Flux refuses"),
                "use only letters, digits and underscores in it".into(),
                true,
            ),
            VariableFault::Malformed => {
                (format!("holds an expression in ${{…}} that {app} cannot parse"), ESCAPE.into(), true)
            }
            VariableFault::BreaksYaml => (
                "is no valid YAML once its variable is filled in".into(),
                "put quotes into the variable's value".into(),
                true,
            ),
        };
        Some(CheckFinding::at(item, pointer, format!("{} {why}", item.title()), cure).error_if(is_sure))
    };
    let findings = reconciler.variables.iter().filter_map(finding);
    findings.filter(|finding| seen.insert((finding.place, finding.severity))).collect()
}
