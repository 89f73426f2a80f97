use scripts::{Call, Request};

use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::kubernetes::{JOB, NAMESPACE};

pub(super) const RULE: CheckRule = CheckRule {
    id: "hook-awaits-later",
    title: "A Job waits for an object that is applied only after it",
    detects: "A script that waits for an object of a later phase or wave, by `wait`, `rollout status` or a loop.",
    why: "The sync waits for the Job, and so never reaches the object.",
    repair: "Move the Job behind the object.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    for (job, script) in rollout.scripts.iter().filter(|(job, _)| job.kind() == JOB) {
        let later = |request: &Request| {
            let resources = rollout.names.resolve(&request.resource);
            let named = resources.iter().flat_map(|resource| rollout.named(resource.as_kind(), &request.name));
            let objects: Vec<_> = named.filter(|one| ["", &request.namespace].contains(&one.namespace())).collect();
            // Argo CD applies a Namespace before whatever is in it.
            let is_late = |one: &Item<'_>| one.kind() != NAMESPACE && rollout.holds_back(*job, *one);
            objects.first().copied().filter(|_| objects.iter().all(is_late))
        };
        let mut waits = script.calls.iter().filter(|call| waits(call));
        if let Some((call, object)) = waits.find_map(|call| Some((call, call.requests.iter().find_map(later)?))) {
            let summary = format!(
                "{} ({}) waits for {}, which is applied only later ({})",
                job.label(),
                job.stage_name(),
                object.title(),
                object.stage_name()
            );
            let cure = format!("give the Job a later phase or wave than {}", object.title());
            findings.push(CheckFinding::at(*job, "", summary, cure).in_line(&call.line).error_if(true));
        }
    }
    findings
}

fn waits(call: &Call) -> bool {
    let says = |word: &str| call.words.iter().any(|own| own == word);
    let is_blocking = (says("wait") || (says("rollout") && says("status"))) && !call.is_tested;
    let is_polling = call.is_in_loop && (call.line.starts_with("until ") || call.line.starts_with("while ! "));
    (is_blocking || is_polling) && !call.line.contains("delete") && !call.line.starts_with("until !")
}
