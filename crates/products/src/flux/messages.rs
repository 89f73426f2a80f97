//! Takes the messages of Flux's controllers apart.

use objects::text::{brief, mentions, pattern};
use objects::{Kind, ObjectRef};

use crate::kubernetes::{CONFIG_MAP, SECRET};

/// How much of a message goes into a summary, which also has to name the object.
const MAX_CHARACTERS: usize = 220;

/// The message without the scratch folder of a build, and without the list of changes or Helm's log at its end.
pub(super) fn cleaned(message: &str) -> String {
    let own = message.split("Last Helm logs:").next().unwrap_or(message);
    let without_changes = pattern!(r"(?m)^\S+/\S+ (?:created|configured|deleted)$").replace_all(own, "");
    let scratch = pattern!(r#"/[^\s'"]*/?(?:kustomization-\d+|helmchart-[\w.-]+-\d+/source)/?"#);
    scratch.replace_all(&without_changes, "").trim().to_owned()
}

/// The reason in a message. Each layer of a controller puts its own words in front, so that the reason comes last.
pub fn gist(message: &str) -> String {
    let wrappers = pattern!(concat!(
        r"^(?:failed to checkout and determine revision|kustomize build failed|accumulating resources",
        r"|health check failed after \S+|Reconciliation failed terminally due to configuration error|terminal error",
        r"|Helm \w+ failed for release \S+ with chart \S+|failed to fetch Helm repository index",
        r"|failed to cache index to temporary file|invalid chart reference|chart pull error",
        r"|failed to create custom status evaluator for \S+): "
    ));
    let cleaned = cleaned(message);
    // Kustomize tells of every folder on its way down, and only the last one has the fault.
    let mut text = cleaned.rsplit_once("recursed accumulation of ").map_or(cleaned.as_str(), |(_, last)| last);
    // It takes an entry first for a file and then for a folder, and tells of both failures.
    let as_file = pattern!(r"accumulation err='accumulating resources from '[^']*': (.+?)': must build at directory");
    text = as_file.captures(text).and_then(|found| found.get(1)).map_or(text, |reason| reason.as_str());
    while let Some(wrapper) = wrappers.find(text) {
        text = text.get(wrapper.end()..).unwrap_or_default();
    }
    brief(text, MAX_CHARACTERS)
}

/// An object as Flux writes it, `Kind/namespace/name` or `Kind/name`. It never says the API group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Named<'a> {
    pub(super) kind: &'a str,
    pub(super) namespace: &'a str,
    pub(super) name: &'a str,
}

impl<'a> Named<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (kind, path) = text.split_once('/').filter(|(kind, _)| kind.starts_with(char::is_uppercase))?;
        let (namespace, name) = path.split_once('/').unwrap_or(("", path));
        Some(Named { kind, namespace, name })
    }

    pub(super) fn is(self, id: &ObjectRef) -> bool {
        id.kind == self.kind && id.namespace == self.namespace && id.name == self.name
    }

    pub(super) fn title(self) -> String {
        format!("{} {}", self.kind, self.name)
    }
}

/// The objects that a failed wait names, each with its verdict, such as `InProgress` or `NotFound`.
pub(super) fn awaited_objects(message: &str) -> Vec<(Named<'_>, &str)> {
    let entries = pattern!(r"([A-Z]\w*/[^\s\[\],]+) (?:not ready\. )?status: '?(\w+)").captures_iter(message);
    entries.filter_map(|entry| Some((Named::parse(entry.get(1)?.as_str())?, entry.get(2)?.as_str()))).collect()
}

/// The object with which the message of a failed apply begins.
pub(super) fn refused_object(message: &str) -> Option<Named<'_>> {
    Named::parse(message.split(' ').next()?)
}

/// The kind and name of the object and the path of the field in `Job.batch "x" is invalid: spec.template: …`.
pub(super) fn invalid_field(message: &str) -> Option<[&str; 3]> {
    let found = pattern!(r#"([A-Z]\w*)[\w.-]* "([^"]+)" is invalid: \[?([^\s:]+):"#).captures(message)?;
    Some(found.extract().1)
}

/// The Secret or ConfigMap that a controller could not find.
pub(super) fn missing_config(message: &str) -> Option<(Kind<'static>, &str)> {
    let [kind, name] = pattern!(r#"(?i)\b(secret|configmap)s? "([^"]+)" not found"#).captures(message)?.extract().1;
    Some((if kind.eq_ignore_ascii_case("secret") { SECRET } else { CONFIG_MAP }, name))
}

/// The kind that the API server does not know.
pub(super) fn unknown_kind(message: &str) -> Option<Kind<'_>> {
    let found = pattern!(r#"no matches for kind "(\w+)" in (?:version|group) "([^"/]*)"#).captures(message)?;
    let [name, group] = found.extract().1;
    Some(Kind::new(group, name))
}

/// Whether Helm failed while it waited for a workload or a hook, and not on the chart or on a refusal.
pub(super) fn is_about_waiting(message: &str) -> bool {
    let phrases = [
        "context deadline exceeded",
        "timed out waiting",
        "timeout waiting",
        "stalled resources",
        "not ready",
        "would exceed context deadline",
        "backofflimitexceeded",
        "deadlineexceeded",
        "context canceled",
    ];
    let is_unreachable = mentions(message, &["failed calling webhook", "cluster unreachable"]);
    (mentions(message, &phrases) || pattern!(r"\b(?:job|pod) \S+ failed").is_match(message)) && !is_unreachable
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reason_of_a_long_message_survives() {
        let way = "accumulating resources: accumulation err='accumulating resources from 'a': must resolve to a file': \
                   recursed accumulation of path '/tmp/kustomization-42/apps/base': ";
        let message = format!("kustomize build failed: {}web.yaml: no such file\nService/a/b created", way.repeat(9));
        assert_eq!(gist(&message), "path 'apps/base': web.yaml: no such file");
        let message = format!("Helm upgrade failed for release a/b with chart c@1: {} is immutable", "x ".repeat(900));
        assert!(gist(&message).starts_with("x x") && gist(&message).ends_with("is immutable"));
    }

    #[test]
    fn a_failed_wait_names_objects_of_either_scope() {
        let message =
            "timeout waiting for: [Job/shop/seed status: 'NotFound', ClusterIssuer/acme status: 'InProgress']";
        let named: Vec<_> =
            awaited_objects(message).into_iter().map(|(one, state)| (one.namespace, one.name, state)).collect();
        assert_eq!(named, [("shop", "seed", "NotFound"), ("", "acme", "InProgress")]);
    }
}
