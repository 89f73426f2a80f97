use std::collections::BTreeMap;

use analysis::reduction::{Derived, DerivedFor};
use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::readiness::Release;
use objects::mask::mask;
use objects::text::{brief, enumerate};
use objects::{Object, Value};

use super::release::{OPENSHIFT, kubernetes_in};
use crate::kubernetes::is_run_by_platform;
use crate::openshift::kinds::API_REQUEST_COUNT;

const MAX_CALLERS: usize = 50;
const MAX_CALLERS_SHOWN: usize = 8;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-api-removed",
    title: "An API that the update removes is still requested",
    detects: "An APIRequestCount with requests in the last 24 hours, for an API that is gone in the version's \
              Kubernetes. The platform's own controllers do not count. It is a warning if only Argo CD watches it, \
              since that watches every API.",
    why: "Those clients fail after the update, which cannot be undone.",
    repair: "Update each client or manifest to the API's successor, and wait until the count has stopped.",
    subjects: Subjects::Every(&[API_REQUEST_COUNT]),
    check: Check::Upgrade(check),
};

/// Who has requested an API that is going to be removed, summed up over all hours and nodes. The busiest come first.
pub(crate) const CALLERS: Derived =
    Derived { name: "callers", subjects: DerivedFor::Kind(API_REQUEST_COUNT), value: callers };

fn callers(count: &Object) -> Value {
    if count.text("status.removedInRelease").is_none() {
        return Value::Null;
    }
    // The last day holds the current hour too, so the larger of the two sums is the right one.
    let mut sums: BTreeMap<(&str, &str), ([i64; 2], bool)> = BTreeMap::new();
    for (period, hours) in
        [count.list("status.last24h"), std::slice::from_ref(count.at("status.currentHour"))].into_iter().enumerate()
    {
        for user in hours.iter().flat_map(|hour| hour.list("byNode")).flat_map(|node| node.list("byUser")) {
            let program = user.str("userAgent").split_whitespace().next().unwrap_or_default();
            let (requests, does_more) = sums.entry((user.str("username"), program)).or_default();
            requests[period] = requests[period].saturating_add(user.count("requestCount"));
            *does_more |= user.list("byVerb").iter().any(|verb| !matches!(verb.str("verb"), "list" | "watch"));
        }
    }
    let mut all: Vec<_> =
        sums.into_iter().map(|(who, ([day, hour], does_more))| (who, day.max(hour), does_more)).collect();
    all.sort_by_key(|&((user, program), requests, _)| (is_platform(user, program), std::cmp::Reverse(requests)));
    let text = |text: &str| Value::from(brief(&mask(text), 200).as_str());
    let record = |((user, program), requests, does_more): ((&str, &str), i64, bool)| {
        let (requests, only_watches) = (requests.to_string(), if does_more { "" } else { "true" });
        Value::record([
            ("user", text(user)),
            ("program", text(program)),
            ("requests", requests.as_str().into()),
            ("onlyWatches", only_watches.into()),
        ])
    };
    Value::List(all.into_iter().take(MAX_CALLERS).map(record).collect())
}

/// Whether the caller is updated with the release, or requests whatever the API server lists.
fn is_platform(user: &str, program: &str) -> bool {
    let account = user.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
    matches!(program.split('/').next(), Some("kube-controller-manager" | "cluster-policy-controller"))
        || matches!(user, "system:kube-controller-manager" | "system:kube-scheduler" | "system:apiserver")
        || account.is_some_and(|(namespace, name)| match namespace {
            "kube-system" => {
                matches!(name, "generic-garbage-collector" | "namespace-controller" | "resourcequota-controller")
            }
            _ => is_run_by_platform(namespace),
        })
}

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    if !upgrade.is_of(&OPENSHIFT) || upgrade.is_minor() == Some(false) {
        return Vec::new();
    }
    if cx.serves(API_REQUEST_COUNT) == Some(false) {
        upgrade.cannot_tell("requests for removed APIs", "the cluster does not record them");
    }
    upgrade.list(cx, API_REQUEST_COUNT).into_iter().filter_map(|count| judge(cx, upgrade, count)).collect()
}

fn judge<'a>(cx: &Context<'a>, upgrade: &Upgrade, count: &'a Object) -> Option<Finding<'a>> {
    let removal: Release = count.str("status.removedInRelease").parse().ok()?;
    let is_gone_in = |release: &Release| removal.series() <= kubernetes_in(release);
    if !is_gone_in(&upgrade.to) || upgrade.from.as_ref().is_some_and(is_gone_in) {
        return None;
    }
    let all = count.list("refloat.callers");
    let is_own =
        |caller: &&Value| caller.count("requests") > 0 && !is_platform(caller.str("user"), caller.str("program"));
    let callers: Vec<&Value> = all.iter().filter(is_own).collect();
    if callers.is_empty() && (!all.is_empty() || count.count("status.requestCount") == 0) {
        return None;
    }
    let mut users: Vec<&str> = Vec::new();
    for user in callers.iter().map(|caller| caller.str("user")) {
        if !users.contains(&user) {
            users.push(user);
        }
    }
    let who = if users.is_empty() { "clients that were not recorded".into() } else { enumerate(users) };
    let is_discovery =
        |caller: &&Value| caller.flag("onlyWatches") && caller.str("program").starts_with("argocd-application-c");
    let summary = format!("the API {} is gone in {}, and is still requested by {who}", count.name(), upgrade.to);
    Some(
        Finding::on(count, summary)
            .when(
                upgrade.is_minor().is_none() || (!callers.is_empty() && callers.iter().all(is_discovery)),
                Finding::warning,
            )
            .field(count, "status.removedInRelease")
            .with(callers.iter().take(MAX_CALLERS_SHOWN), |finding, caller| {
                let program = caller.text("program").map(|program| format!(" with {program}")).unwrap_or_default();
                let requests = format!("{} by {}{program}", caller.str("requests"), caller.str("user"));
                finding.evidence(count, "requests in status.last24h", requests)
            })
            .say("Update each of those clients, or the manifests that they apply, to the API's successor")
            .run(
                "The count covers a day, so see in currentHour whether they have stopped",
                cx.command("get", count.id(), &["-o", "yaml"]),
            ),
    )
}
