//! Runs the rules of `check` on a rendered tree, to find what would stop its rollout on an empty cluster.

use analysis::Extension;
use analysis::packs::Violation;
use api::report::RulePage;
use api::{Gap, Severity};
use scripts::{Call, judge};

use super::certainty::{RestsOn, limited};
use super::finding::CheckFinding;
use super::item::Item;
use super::tree::Tree;
use super::{Rollout, Settings};

/// A rule of `check`. It has the id of the rule of `diagnose` that would meet the same fault on a cluster.
pub(crate) struct CheckRule {
    pub(crate) id: &'static str,
    pub(crate) title: &'static str,
    pub(crate) detects: &'static str,
    pub(crate) why: &'static str,
    pub(crate) repair: &'static str,
    pub(crate) rests_on: RestsOn,
    pub(crate) check: fn(&Rollout<'_>) -> Vec<CheckFinding>,
}

/// One product's rules of `check`.
pub(crate) struct CheckRules(pub(crate) &'static [&'static CheckRule]);
impl Extension for CheckRules {}

/// A deployment tool's last word on what the rules have found.
pub(crate) struct Review {
    pub(crate) finding: fn(&Tree, CheckFinding) -> CheckFinding,
    /// What the rules could not judge.
    pub(crate) gaps: fn(&Rollout<'_>) -> Vec<Gap>,
}
impl Extension for Review {}

/// Whether the finding of the rule with this id does not hold, given what deploys the tree.
pub(crate) struct Dismissal(pub(crate) fn(&Rollout<'_>, &str, &CheckFinding) -> bool);
impl Extension for Dismissal {}

pub(crate) fn check_rules() -> impl Iterator<Item = &'static CheckRule> {
    crate::registry().extensions().flat_map(|CheckRules(rules)| *rules).copied()
}

/// For each Job, the first of its calls that `is_it` accepts.
pub(crate) fn first_calls<'r, 'a>(
    rollout: &'r Rollout<'a>,
    is_it: impl Fn(Item<'a>, &Call) -> bool,
) -> impl Iterator<Item = (Item<'a>, &'r Call)> {
    rollout
        .scripts
        .iter()
        .filter_map(move |(job, script)| Some((*job, script.calls.iter().find(|call| is_it(*job, call))?)))
}

#[derive(Debug, Default)]
pub struct Findings {
    /// The findings, each with the id of its rule.
    pub all: Vec<(&'static str, CheckFinding)>,
    /// What the rules could not judge.
    pub gaps: Vec<Gap>,
    pub calls_judged: usize,
    pub calls_unknown: usize,
    /// The kinds, each with its group, for which there is no schema.
    pub kinds_without_schema: Vec<String>,
    pub cel_rules_not_run: usize,
}

pub fn check(tree: &Tree, settings: Settings<'_>) -> Findings {
    let rollout = Rollout::new(tree, settings);
    let reviews = crate::registry().extensions::<Review>();
    let mut findings =
        Findings { gaps: reviews.clone().flat_map(|review| (review.gaps)(&rollout)).collect(), ..Findings::default() };
    for rule in check_rules() {
        for finding in
            (rule.check)(&rollout).into_iter().filter_map(|finding| limited(&rollout, rule.rests_on, finding))
        {
            tracing::debug!(rule = rule.id, object = %finding.object, root = tree.root, "a rule made a finding");
            findings
                .all
                .push((rule.id, reviews.clone().fold(finding, |finding, review| (review.finding)(tree, finding))));
        }
    }
    check_by_packs(&rollout, &mut findings);
    for Dismissal(dismisses) in crate::registry().extensions() {
        findings.all.retain(|(rule, finding)| !dismisses(&rollout, rule, finding));
    }
    (findings.kinds_without_schema, findings.cel_rules_not_run) = rollout.beyond_schemas();
    for (job, script) in rollout.scripts.iter().filter(|(_, script)| !script.calls.is_empty()) {
        let rbac = rollout.rbac_of(*job);
        let is_judged = |request| {
            rbac.as_ref().is_some_and(|rbac| judge(request, &rollout.names, rbac, job.account()) != Ok(false))
        };
        let judged =
            script.calls.iter().filter(|call| call.is_understood && call.requests.iter().all(is_judged)).count();
        findings.calls_judged += judged;
        findings.calls_unknown += script.calls.len() - judged;
    }
    findings
}

fn check_by_packs(rollout: &Rollout<'_>, findings: &mut Findings) {
    let Some(packs) = crate::registry().packs() else { return };
    for &item in rollout.items.iter().filter(|item| !item.is_never_applied()) {
        for Violation { id, severity, summary, remedy, field } in packs.check(&item.body, &mut findings.gaps) {
            let pointer: String =
                field.split(['.', '[', ']']).filter(|key| !key.is_empty()).map(|key| format!("/{key}")).collect();
            let finding = CheckFinding::at(item, &pointer, summary, remedy).error_if(severity == Severity::Error);
            findings.all.extend(limited(rollout, RestsOn::Object, finding).map(|finding| (id, finding)));
        }
    }
}

/// The ids of the rules that are written in code.
pub fn rule_ids() -> impl Iterator<Item = &'static str> {
    check_rules().map(|rule| rule.id)
}

/// Every rule's page, by id.
pub fn rule_pages() -> Vec<RulePage> {
    let page = |rule: &CheckRule| RulePage {
        id: rule.id,
        layer: "Repository",
        title: rule.title,
        detects: rule.detects,
        why: rule.why,
        repair: rule.repair,
        in_repository: None,
    };
    let mut pages: Vec<_> = check_rules().map(page).collect();
    let of_packs = crate::registry().packs().map(|packs| packs.pages()).unwrap_or_default();
    pages.extend(of_packs.iter().filter(|page| page.in_repository.is_some()));
    pages.sort_by_key(|page| page.id);
    pages
}
