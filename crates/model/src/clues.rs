//! Known messages in container logs.
//!
//! A log can hold anything, secrets included, so refloat keeps only the phrases matched here and drops the rest.

use std::collections::BTreeSet;

use crate::text::{pattern, word_after};

/// How much of a log's end is searched.
pub const TAIL_BYTES: usize = 64 * 1024;
pub const WAITING_FOR_MOFED: &str = "Waiting for MOFED to be installed";

/// Where a container's clues are kept in a snapshot.
pub fn key(namespace: &str, pod: &str, container: &str) -> String {
    format!("{namespace}/{pod}/{container}")
}

pub fn find(log: &str) -> BTreeSet<String> {
    let phrases = pattern!(concat!(
        r#"User "[\w:.@-]+" cannot [a-z]+ resource "[a-z0-9/]+" in API group "[a-z0-9.-]*""#,
        r#"(?: in the namespace "[a-z0-9-]+"| at the cluster scope)?"#,
        r#"|no matches for kind "\w+" in version "[a-z0-9./-]+""#,
        r#"|the server doesn't have a resource type "[a-z0-9.-]+""#,
        "|Waiting for MOFED to be installed|exec format error|no space left on device|read-only file system",
        "|certificate signed by unknown authority|command not found",
    ));
    // Structured loggers escape the quotes.
    let log = log.replace("\\\"", "\"");
    phrases.find_iter(&log).map(|phrase| phrase.as_str().to_owned()).take(64).collect()
}

/// The API server's RBAC refusal, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Denial<'a> {
    pub user: &'a str,
    pub verb: &'a str,
    pub resource: &'a str,
    pub group: &'a str,
    /// `None` at the cluster scope.
    pub namespace: Option<&'a str>,
}

impl<'a> Denial<'a> {
    pub fn parse(message: &'a str) -> Option<Self> {
        let rest = crate::text::after(message, "User ")?;
        let group = crate::text::between(rest, "in API group \"", "\"")?;
        Some(Denial {
            user: word_after(rest, "")?,
            verb: word_after(rest, " cannot ")?,
            resource: word_after(rest, " resource ")?,
            group,
            namespace: word_after(rest, "in the namespace "),
        })
    }

    /// `get nicclusterpolicies.mellanox.com`.
    pub fn action(&self) -> String {
        format!("{} {}", self.verb, crate::kinds::qualify(self.resource, self.group))
    }

    /// The namespace and name of the ServiceAccount that was refused.
    pub fn service_account(&self) -> Option<(&'a str, &'a str)> {
        self.user.strip_prefix("system:serviceaccount:")?.split_once(':')
    }

    /// The RBAC rule that would allow it, in YAML flow style.
    pub fn rule(&self) -> String {
        format!(r#"{{apiGroups: ["{}"], resources: [{}], verbs: [{}]}}"#, self.group, self.resource, self.verb)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_phrases_survive() {
        let log = r#"token=hunter2
            {"err":"pods is forbidden: User \"system:serviceaccount:a:b\" cannot list resource \"pods\" in API group \"\" in the namespace \"c\" hunter2"}"#;
        let clues = find(log);
        assert_eq!(clues.len(), 1);
        let clue = clues.first().unwrap();
        assert!(!clue.contains("hunter2"));
        let denial = Denial::parse(clue).unwrap();
        assert_eq!(denial.action(), "list pods");
        assert_eq!((denial.service_account(), denial.namespace), (Some(("a", "b")), Some("c")));
    }
}
