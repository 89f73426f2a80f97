use std::path::Path;

use objects::text::{did_you_mean, is_slip};

use crate::kubernetes::installers::installers;
use crate::kubernetes::kinds::{SECRET, SERVICE_ACCOUNT};
use crate::kubernetes::platform::is_platform_namespace;
use crate::kubernetes::push::without_hash;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Need, RestsOn, Rollout, Usage};

pub(super) const RULE: CheckRule = CheckRule {
    id: "dependency-absent",
    title: "Nothing provides what a workload needs",
    detects: "A ServiceAccount, Secret, ConfigMap or claim that no manifest and no script of the tree makes. It is an \
              error for a ServiceAccount, for a slip in the name of an object of the same app, and for an object that \
              the same app puts in another namespace. Otherwise it is a warning. \
              In a folder that is checked alone, only a near name or a file that is not listed counts.",
    why: "The pods cannot start. A Secret is often supplied by a person; a ServiceAccount rarely is.",
    repair: "Declare it, or correct its name or namespace.",
    rests_on: RestsOn::Neighbours,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let absent = |need: &Need<'_>| {
        let user = need.user;
        let elsewhere = rollout.all(need.kind).find(|other| other.name() == need.name && other.place.0 == user.place.0);
        // An operator or the platform makes objects of its own in its namespace.
        let has_operator = installers()
            .flat_map(|installer| rollout.all(installer.request))
            .any(|one| one.namespace() == user.namespace())
            || is_platform_namespace(user.namespace());
        let what = format!("{} needs {} {}", user.label(), need.kind.name, need.name);
        Some(match elsewhere {
            Some(other) => {
                let summary = format!(
                    "{what}, which is in namespace {} while it lands in {}",
                    other.namespace(),
                    user.namespace()
                );
                CheckFinding::at(
                    user,
                    &need.pointer,
                    summary,
                    format!("put both in one namespace, with metadata.namespace on {}", user.title()),
                )
                .error_if(true)
            }
            None if !rollout.covers(user.namespace()) => return None,
            None if rollout.tree.usage != Usage::Deployed => return absent_from_piece(rollout, need, &what),
            None => {
                if let Some((meant, is_sure)) = slip(rollout, need) {
                    let summary = format!("{what}, which nothing in the tree provides; did you mean {meant}?");
                    let is_sure = (is_sure || need.kind == SERVICE_ACCOUNT) && !has_operator && rollout.is_whole;
                    return Some(CheckFinding::at(user, &need.pointer, summary, "correct the name").error_if(is_sure));
                }
                let hint = did_you_mean(
                    need.name,
                    rollout.all(need.kind).map(|other| other.manifest.name()).filter(|name| *name != need.name),
                );
                let cure = "declare it, or make sure that it is there before the rollout";
                CheckFinding::at(user, &need.pointer, format!("{what}, which nothing in the tree provides{hint}"), cure)
                    .error_if(need.kind == SERVICE_ACCOUNT && !has_operator && rollout.is_whole)
            }
        })
    };
    rollout
        .needs
        .iter()
        .filter(|need| need.providers.is_empty() && !rollout.may_be_generated(need))
        .filter(|need| !rollout.has_neighbour(need.kind, need.name, need.user.namespace()))
        .filter_map(absent)
        .collect()
}

/// The name in the same app for which the needed one is a slip, and whether the pods surely fail by it. A Secret may
/// be supplied by a person, so its namesake counts as sure only if no workload uses it.
fn slip(rollout: &Rollout<'_>, need: &Need<'_>) -> Option<(String, bool)> {
    let user = need.user;
    let written = |name: &str| without_hash(name).trim_end_matches("-…").to_owned();
    let meant = rollout.all(need.kind).find(|other| {
        other.place.0 == user.place.0
            && other.namespace() == user.namespace()
            && is_slip(need.name, &written(other.name()))
    })?;
    let is_used = rollout.needs.iter().flat_map(|other| &other.providers).any(|one| one.place == meant.place);
    let is_all_seen = rollout.unseen().is_nothing(rollout, user, user.namespace());
    Some((written(meant.name()), is_all_seen && !(need.kind == SECRET && is_used)))
}

/// Anything may be deployed beside a lone piece. So an object counts as absent only if the piece seems to mean one of
/// its own: one of nearly that name, or one in a file that it has forgotten to list.
fn absent_from_piece(rollout: &Rollout<'_>, need: &Need<'_>, what: &str) -> Option<CheckFinding> {
    let is_beside = |file: &Path| need.user.files.iter().any(|own| own.parent() == file.parent());
    let is_forgotten = rollout
        .neighbours(need.kind)
        .any(|(_, other)| other.name() == need.name && other.file.as_deref().is_some_and(is_beside));
    let finding = |why: String, cure| CheckFinding::at(need.user, &need.pointer, format!("{what}, {why}"), cure);
    if is_forgotten {
        let finding = finding("whose file the kustomization does not list".into(), "list that file");
        return Some(finding.error_if(need.kind == SERVICE_ACCOUNT));
    }
    let hint = did_you_mean(need.name, rollout.all(need.kind).map(|other| other.manifest.name()));
    (!hint.is_empty()).then(|| finding(format!("which is not in its folder{hint}"), "correct the name"))
}
