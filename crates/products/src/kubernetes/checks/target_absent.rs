use std::collections::{HashMap, HashSet};

use objects::schema::is_unfilled;
use objects::text::{has_word, is_slip, mentions};

use crate::kubernetes::kinds::{NAMESPACE, SECRET, SERVICE_ACCOUNT};
use crate::kubernetes::platform::is_provided;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Reference, RestsOn, Rollout, Unseen, may_be_same};
use crate::kubernetes::views::produced_secret;

pub(super) const RULE: CheckRule = CheckRule {
    id: "target-absent",
    title: "An object names another that is not there",
    detects: "The backend of an Ingress, route or webhook, or the target of an autoscaler, that nothing in the tree \
              makes. For accounts, issuers, stores, classes and the like, only where the tree has one of nearly that \
              name, of a kindred kind or in another namespace.",
    why: "The object is applied, and does nothing.",
    repair: "Correct the name, the kind or the namespace.",
    rests_on: RestsOn::Object,
    check,
};

/// The kinds that are easily taken for each other.
const KINDRED: [&str; 3] = [
    "Deployment StatefulSet DaemonSet DeploymentConfig Rollout",
    "Issuer ClusterIssuer",
    "SecretStore ClusterSecretStore",
];

struct Search<'r, 'a> {
    rollout: &'r Rollout<'a>,
    unseen: Unseen<'a>,
    by_kind: HashMap<&'a str, Vec<Item<'a>>>,
    /// The places of the objects that something names rightly.
    used: HashSet<(usize, usize)>,
}

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut search = Search { rollout, unseen: rollout.unseen(), by_kind: HashMap::new(), used: HashSet::new() };
    let mut unmet = Vec::new();
    for reference in rollout.references() {
        let near = rollout.called_near(reference.name(), reference.namespace());
        let found = Vec::from_iter(near.filter(|item| item.kind().name == reference.kind).map(|item| item.place));
        if found.is_empty() {
            unmet.push(reference);
        }
        search.used.extend(found);
    }
    for item in rollout.applied().filter(|_| !unmet.is_empty()) {
        search.by_kind.entry(item.manifest.kind().name).or_default().push(item);
    }
    unmet.iter().filter(|one| !is_made_otherwise(rollout, one)).filter_map(|one| search.judge(one)).collect()
}

fn is_made_otherwise(rollout: &Rollout<'_>, reference: &Reference<'_>) -> bool {
    let name = reference.name();
    let is_issued = || mentions(&reference.user.at("metadata.annotations").to_string(), &["cert-manager", "acme"]);
    is_provided(name)
        || super::placeholder_in(name).is_some()
        || rollout
            .called(name)
            .any(|item| item.kind().name == reference.kind && may_be_same(item.namespace(), reference.namespace()))
        || (reference.is_vital && rollout.scripts_mention(name))
        || (reference.kind == SECRET.name
            && (is_issued() || rollout.applied().any(|item| produced_secret(&item) == Some(name))))
}

impl Search<'_, '_> {
    fn judge(&self, reference: &Reference<'_>) -> Option<CheckFinding> {
        let (rollout, user, name, kind) = (self.rollout, reference.user, reference.name(), reference.kind);
        let is_near = |item: &Item<'_>| may_be_same(item.namespace(), reference.namespace());
        let is_beside = |item: &Item<'_>| item.place.0 == user.place.0;
        let is_all_seen = self.unseen.is_nothing(rollout, user, reference.namespace());
        let finding = |hint: String, cure: &str, is_sure: bool| {
            let place = reference.holder.text("namespace").map(|name| format!(" in {name}")).unwrap_or_default();
            let summary = format!("{} names {kind} {name}{place}, which is not there{hint}", user.title());
            let is_sure = is_sure && is_all_seen && !rollout.lacks_values(user);
            Some(CheckFinding::at(user, &reference.name_pointer(), summary, cure).error_if(is_sure))
        };
        let is_kindred =
            |item: &Item<'_>| KINDRED.iter().any(|kinds| has_word(kinds, kind) && has_word(kinds, item.kind().name));
        if let Some(other) = rollout.called(name).filter(is_kindred).find(is_near) {
            return finding(
                format!("; there is a {} of that name", other.kind().name),
                "correct the kind",
                !rollout.is_library,
            );
        }
        let of_kind = self.by_kind.get(kind).map_or(&[][..], Vec::as_slice);
        let unused = || of_kind.iter().copied().filter(|item| !self.used.contains(&item.place));
        if let Some(other) = unused().find(|item| item.name() == name && is_beside(item)) {
            let hint = format!("; the one beside it is in {}", other.namespace());
            return finding(hint, "put both in one namespace, or name the other", reference.is_vital);
        }
        let is_meant = |item: &Item<'_>| {
            let is_mistyped = || {
                is_slip(reference.namespace(), item.namespace())
                    && rollout.named(NAMESPACE, reference.namespace()).next().is_none()
            };
            // Routes of many namespaces share one Gateway, so another of that name is unlikely.
            item.kind().name == kind && (kind == "Gateway" || (reference.holder.has("namespace") && is_mistyped()))
        };
        if let Some(other) = rollout.called(name).find(is_meant) {
            let hint = format!("; the one of that name is in {}", other.namespace());
            return finding(hint, "name that namespace in the reference", reference.is_vital);
        }
        if let Some(other) = of_kind.iter().copied().filter(is_near).find(|item| is_slip(name, item.name())) {
            let is_sure = reference.is_vital || (kind == SERVICE_ACCOUNT.name && !self.used.contains(&other.place));
            return finding(format!("; did you mean {}?", other.name()), "correct the name", is_sure);
        }
        let is_declarable = kind == "Service" || KINDRED.first().is_some_and(|kinds| has_word(kinds, kind));
        let is_judged = (reference.is_vital && is_declarable) || kind == SERVICE_ACCOUNT.name;
        if !is_judged
            || !is_all_seen
            || of_kind.iter().filter(|item| is_near(item)).any(|item| is_unfilled(item.name()))
        {
            return None;
        }
        // One that nothing names, in the same app, was likely renamed.
        match Vec::from_iter(unused().filter(is_near).filter(is_beside)).as_slice() {
            [other] => finding(
                format!("; did you mean {}?", other.name()),
                "correct the name",
                reference.is_vital && !rollout.is_library,
            ),
            _ if reference.is_vital && !rollout.is_library => {
                finding(String::new(), "correct the name, or declare it", false)
            }
            _ => None,
        }
    }
}
