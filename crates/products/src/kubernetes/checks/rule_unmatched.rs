use objects::schema::holds_unfilled;
use objects::text::{has_word, is_slip, pattern};
use objects::{Resource, Value};

use crate::kubernetes::kinds::{CLUSTER_ROLE, ROLE};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout, values_at};

pub(super) const RULE: CheckRule = CheckRule {
    id: "rule-unmatched",
    title: "A rule of a role matches no request",
    detects: "A resource that is given by its kind, in the singular or under the wrong group, a group with a version, \
              or a slip for a verb.",
    why: "The API server takes any word here, and the rule then grants nothing.",
    repair: "Name the resource in the plural and in lower case, under its own group.",
    rests_on: RestsOn::Object,
    check,
};

const VERBS: &str = "get list watch create update patch delete deletecollection";

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let known = Vec::from_iter(rollout.names.kinds().filter_map(|kind| rollout.names.get(kind)));
    let mut findings = Vec::new();
    for role in rollout.all(ROLE).chain(rollout.all(CLUSTER_ROLE)) {
        for (pointer, rule) in values_at(&role.manifest.body, "", "rules/*") {
            let found = wrong_word(role, rule, &known).filter(|_| !holds_unfilled(rule));
            findings.extend(found.map(|(field, why)| {
                let summary = format!("{} grants nothing with {why}", role.title());
                CheckFinding::at(role, &format!("{pointer}/{field}"), summary, "correct it, or remove it")
            }));
        }
    }
    findings
}

/// The first word of the rule that matches nothing: its place, and what is wrong with it.
fn wrong_word(role: Item<'_>, rule: &Value, known: &[&Resource]) -> Option<(String, String)> {
    let find = |field: &str, judge: &dyn Fn(&str) -> Option<String>| {
        rule.strings(field).enumerate().find_map(|(at, word)| Some((format!("{field}/{at}"), judge(word)?)))
    };
    let verb = |word: &str| {
        let meant = VERBS.split(' ').find(|verb| is_slip(word, verb)).filter(|_| !has_word(VERBS, word))?;
        rule.strings("verbs").all(|other| other != meant).then(|| format!("the verb {word}; did you mean {meant}?"))
    };
    let group = |word: &str| {
        let is_wrong =
            pattern!(r"(^|/)v[0-9]+((alpha|beta)[0-9]+)?$|^core$").is_match(word) && rule.list("apiGroups").len() == 1;
        is_wrong.then(|| format!("the group {word}; a group has no version, and that of the core kinds is \"\""))
    };
    let resource = |word: &str| wrong_resource(role, rule, word, known);
    find("apiGroups", &group).or_else(|| find("resources", &resource)).or_else(|| find("verbs", &verb))
}

fn wrong_resource(role: Item<'_>, rule: &Value, word: &str, known: &[&Resource]) -> Option<String> {
    let has_group = |rule: &Value, group: &str| rule.strings("apiGroups").any(|own| own == group || own == "*");
    if word.contains(['*', '/']) || known.iter().any(|one| one.plural == word && has_group(rule, &one.group)) {
        return None;
    }
    if word.contains(char::is_uppercase) {
        return Some(format!("the resource {word}, which must be a plural in lower case"));
    }
    // Many roles list a resource under several groups, to suit any release. One right mention is enough.
    let is_granted = |one: &Resource| {
        let names_it = |rule: &Value| rule.strings("resources").any(|own| own == one.plural || own == "*");
        role.list("rules").iter().any(|rule| has_group(rule, &one.group) && names_it(rule))
    };
    let singular = known.iter().find(|one| has_group(rule, &one.group) && one.kind.eq_ignore_ascii_case(word));
    if let Some(meant) = singular.filter(|one| !is_granted(one)) {
        return Some(format!("the resource {word}; did you mean {}?", meant.plural));
    }
    let is_plain = rule.strings("apiGroups").all(|group| matches!(group, "" | "apps" | "batch"));
    let mut homes = known.iter().filter(|one| is_plain && one.plural == word && one.as_kind().is_built_in());
    let home = homes.clone().next().filter(|_| !homes.any(|one| is_granted(one)))?;
    Some(format!("the resource {word}, which is of the group \"{}\"", home.group))
}
