use std::collections::{BTreeMap, BTreeSet};

use objects::Value;
use objects::kinds::qualify;
use objects::text::{enumerate, names};
use scripts::{Account, Call, Rbac, Refusal, Request, UNKNOWN, judge};
use serde_json::json;

use crate::kubernetes::SERVICE_ACCOUNT;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Edit, EditKind, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "hook-forbidden",
    title: "A Job's script makes a call that its ServiceAccount may not",
    detects: "A call of `oc` or `kubectl` in a Job or CronJob that no role allows at the moment the Job runs. It is a \
              warning if the script tests the call's result outside a loop, or if rights could come from outside the \
              tree.",
    why: "A hook that fails stops its sync, and in a retry loop Forbidden looks the same as \"not there yet\".",
    repair: "Add the rule.",
    rests_on: RestsOn::Neighbours,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    for (job, script) in rollout.scripts.iter().filter(|(_, script)| !script.calls.is_empty()) {
        let Some(rbac) = rollout.rbac_of(*job) else { continue };
        let mut refused: BTreeMap<_, Vec<(&Call, &Request, Refusal)>> = BTreeMap::new();
        for (call, request) in
            script.calls.iter().flat_map(|call| call.requests.iter().map(move |request| (call, request)))
        {
            if let Err(refusal) = judge(request, &rollout.names, &rbac, job.account()) {
                refused
                    .entry((refusal.group.clone(), refusal.resource.clone(), refusal.namespace.clone()))
                    .or_default()
                    .push((call, request, refusal));
            }
        }
        findings.extend(refused.into_values().filter_map(|refusals| describe(rollout, *job, &rbac, &refusals)));
    }
    findings
}

fn may_grant(script: &str, account: &str) -> bool {
    ["adm policy add-", "kind: ClusterRoleBinding"].iter().any(|words| script.contains(words)) && names(script, account)
}

/// The cure for the case that the right exists, but was given to another account than the Job's.
fn mix_up(rollout: &Rollout<'_>, job: Item<'_>, rbac: &Rbac<'_>, request: &Request) -> Option<String> {
    let own = job.account();
    let bindings =
        rollout.siblings(job).flat_map(|one| one.manifest.list("subjects").iter().map(move |subject| (one, subject)));
    bindings.filter(|(_, subject)| subject.str("kind") == SERVICE_ACCOUNT.name).find_map(|(binding, subject)| {
        let namespace = subject.text("namespace").unwrap_or(binding.manifest.namespace());
        let other = Account { namespace, name: subject.str("name") };
        let exists = rollout.named(SERVICE_ACCOUNT, other.name).any(|one| one.namespace() == namespace);
        match judge(request, &rollout.names, rbac, other) == Ok(true) {
            true if own.name == "default" && exists && namespace == own.namespace => {
                Some(format!("set serviceAccountName: {}, which has that right", other.name))
            }
            true if !exists && (other.name == own.name || namespace == own.namespace) => Some(format!(
                "correct the subject {namespace}/{} of {} to {}/{}",
                other.name,
                binding.title(),
                own.namespace,
                own.name
            )),
            _ => None,
        }
    })
}

/// Describes refusals that are all about one resource in one namespace.
fn describe(
    rollout: &Rollout<'_>,
    job: Item<'_>,
    rbac: &Rbac<'_>,
    refusals: &[(&Call, &Request, Refusal)],
) -> Option<CheckFinding> {
    let is_fatal = |(call, request, _): &&(&Call, &Request, Refusal)| {
        !request.is_occasional && (!call.is_tested || call.is_in_loop)
    };
    let fatal = refusals.iter().find(is_fatal);
    let (call, request, refusal) = fatal.or(refusals.first())?;
    let verbs: BTreeSet<_> = refusals.iter().map(|(.., refusal)| refusal.verb.as_str()).collect();
    let (account, mut rule) =
        (job.account(), json!({"apiGroups": [refusal.group], "resources": [refusal.resource], "verbs": verbs}));
    // Whoever has limited a role to some names does not want it opened to all.
    let names: BTreeSet<_> = refusals.iter().map(|(_, request, _)| request.name.as_str()).collect();
    let mut rules =
        rbac.bindings(account).filter_map(|(home, one)| rbac.role(home, one)).flat_map(|role| role.list("rules"));
    if rules.any(|rule| rule.has("resourceNames") && rule.strings("resources").any(|one| one == refusal.resource))
        && names.iter().all(|name| !name.is_empty() && !name.contains(UNKNOWN))
    {
        rule["resourceNames"] = json!(names);
    }
    let mix_up = mix_up(rollout, job, rbac, request);
    let place = refusal.namespace.as_ref().map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default();
    let is_granted_later = judge(request, &rollout.names, &rollout.rbac_at_the_end(), account) == Ok(true);
    let twist = match () {
        () if is_granted_later => ": the role that allows it is applied only after the Job",
        () if call.is_silenced && call.is_in_loop => ", and its loop hides the error",
        () if call.is_silenced => ", and hides the error",
        () => "",
    };
    let summary = format!(
        "{} may not {} {}{place}{twist}",
        job.label(),
        enumerate(&verbs),
        qualify(&refusal.resource, &refusal.group)
    );
    let is_shared = |binding: &Value| binding.list("subjects").len() > 1;
    let fits = |&&(home, binding): &&(&str, &Value)| {
        !is_shared(binding)
            && (binding.str("kind") == "ClusterRoleBinding" || refusal.namespace.as_deref() == Some(home))
    };
    let roles = rbac.bindings(account).filter(fits).filter_map(|(home, binding)| rbac.role(home, binding));
    let role = roles
        .filter_map(|role| rollout.items.iter().find(|item| std::ptr::eq(&item.body, role)))
        .min_by_key(|role| role.place.0 != job.place.0);
    let cure = match role {
        _ if is_granted_later => "give the role and its binding the Job's hook phase and an earlier sync-wave".into(),
        _ if let Some(cure) = &mix_up => cure.clone(),
        Some(role) => format!("add to {} the rule {rule}", role.title()),
        None => format!(
            "bind ServiceAccount {} to a {} with the rule {rule}",
            account.name,
            if place.is_empty() { "ClusterRole" } else { "Role there" }
        ),
    };
    let is_sure = fatal.is_some()
        && rollout.covers(job.namespace())
        && rollout.owns_account(job)
        && !rollout.scripts.iter().any(|(_, script)| may_grant(&script.text, account.name));
    let edit = role.filter(|_| !is_granted_later && mix_up.is_none()).map(|role| Edit {
        place: role.place,
        pointer: "/rules".into(),
        change: EditKind::Append(rule),
    });
    Some(CheckFinding::at(job, "", summary, cure).in_line(&call.line).error_if(is_sure).fixed_by(edit))
}
