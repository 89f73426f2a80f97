use crate::kubernetes::kinds::{CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "role-missing",
    title: "A binding misses its role",
    detects: "A `roleRef` that names no role of the tree, while the same app has an unbound one of nearly that name, \
              of the other kind or in another namespace.",
    why: "The binding grants nothing.",
    repair: "Correct `roleRef`.",
    rests_on: RestsOn::Neighbours,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let rbac = rollout.rbac_at_the_end();
    let bindings = || rollout.all(ROLE_BINDING).chain(rollout.all(CLUSTER_ROLE_BINDING));
    let bound: Vec<_> = bindings().filter_map(|binding| rbac.role(binding.namespace(), &binding.body)).collect();
    let stray = |binding: Item<'_>| {
        let (kind, name) = (binding.str("roleRef.kind"), binding.str("roleRef.name"));
        let is_meant = |role: &Item<'_>| {
            role.place.0 == binding.place.0
                && strsim::damerau_levenshtein(role.name(), name) <= name.len().min(12) / 6
                && !bound.iter().any(|other| std::ptr::eq(*other, &role.body))
        };
        let role = rollout.all(ROLE).chain(rollout.all(CLUSTER_ROLE)).find(is_meant)?;
        let is_namesake = role.id.kind == kind && role.name() == name;
        // What names no namespace lands in that of its app, which may well be the other's.
        let may_meet = is_namesake && (role.namespace().is_empty() || binding.namespace().is_empty());
        let wanted = if kind == ROLE.name { ROLE } else { CLUSTER_ROLE };
        if may_meet || rollout.has_neighbour(wanted, name, binding.namespace()) {
            return None;
        }
        let why = match is_namesake {
            true => format!("is in namespace {}, while the binding is in {}", role.namespace(), binding.namespace()),
            false => format!("is not there; did you mean {}?", role.title()),
        };
        let summary = format!("{} refers to {kind} {name}, which {why}", binding.title());
        Some(CheckFinding::at(binding, "/roleRef/name", summary, "make roleRef and the role agree").error_if(true))
    };
    bindings().filter(|binding| rbac.role(binding.namespace(), &binding.body).is_none()).filter_map(stray).collect()
}
