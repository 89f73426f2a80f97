//! What the API server refuses in roles, bindings and Secrets.

use objects::Value;
use objects::schema::is_unfilled;

use super::Refusals;
use crate::kubernetes::kinds::{CLUSTER_ROLE_BINDING, ROLE, SERVICE_ACCOUNT};
use crate::kubernetes::rollout::values_at;

pub(super) fn role(role: &Value, found: &mut Refusals) {
    for (pointer, rule) in values_at(role, "", "rules/*").into_iter().filter(|(_, rule)| rule.has("verbs")) {
        let lacks =
            |field: &&str| matches!(rule.get(field), Value::Null | Value::List(_)) && rule.list(field).is_empty();
        if rule.list("nonResourceURLs").is_empty() {
            if let Some(field) = ["apiGroups", "resources"].into_iter().find(lacks) {
                found.conflict(pointer, format!("has a rule without {field}"), "add them; the core group is \"\"");
            }
        } else if role.str("kind") == ROLE.name || !lacks(&"resources") || !lacks(&"apiGroups") {
            let cure = "give them a rule of their own, in a ClusterRole";
            found.conflict(format!("{pointer}/nonResourceURLs"), "has nonResourceURLs where none may be", cure);
        }
    }
}

pub(super) fn binding(binding: &Value, found: &mut Refusals) {
    let is_global = binding.str("kind") == CLUSTER_ROLE_BINDING.name;
    if is_global && binding.str("roleRef.kind") == ROLE.name {
        found.conflict("/roleRef/kind", "refers to a Role, which only a RoleBinding may", "bind a ClusterRole");
    }
    for (pointer, subject) in values_at(binding, "", "subjects/*") {
        let (kind, group) = (subject.str("kind"), subject.str("apiGroup"));
        let is_account = kind == SERVICE_ACCOUNT.name;
        let is_group_wrong = is_account || (matches!(kind, "User" | "Group") && group != ROLE.group);
        if is_group_wrong && !group.is_empty() && !is_unfilled(group) {
            let why = format!("gives the apiGroup {group} for a {kind}");
            found.conflict(format!("{pointer}/apiGroup"), why, "remove that apiGroup");
        }
        let name = subject.str("name");
        if is_account
            && name.contains(|c: char| c.is_uppercase() || ":_ ".contains(c))
            && !is_unfilled(name)
            && super::super::placeholder_in(name).is_none()
        {
            let why = format!("names the ServiceAccount {name}, which is no valid name");
            found.conflict(format!("{pointer}/name"), why, "give the account's bare name, and its namespace beside it");
        }
        if is_account && is_global && subject.str("namespace").is_empty() {
            let why = format!("names the ServiceAccount {} without its namespace", subject.str("name"));
            found.lack(pointer, why, "add the namespace");
        }
    }
}

pub(super) fn secret(secret: &Value, found: &mut Refusals) {
    let keys: &[&str] = match secret.str("type") {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        _ => &[],
    };
    let lacks = |key: &&&str| secret.get("data").get(key).is_null() && secret.get("stringData").get(key).is_null();
    // A Secret without any values is often one that was made by hand, and is only labelled here.
    if let Some(key) = keys.iter().find(lacks).filter(|_| secret.has("data") || secret.has("stringData")) {
        found.lack("/type", format!("lacks the key {key}, which its type demands"), "add the key, or change the type");
    }
}
