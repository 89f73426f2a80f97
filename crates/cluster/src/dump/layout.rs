//! What a file's place in a must-gather, `oc adm inspect` or `cluster-info dump` folder says about it.

use analysis::logs::Source;
use jiff::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The user named this very file, so anything that is wrong with it is reported.
    Named,
    /// The file may hold objects. Dumps also hold other YAML and JSON, which is skipped without a message.
    Candidate,
    Timestamp,
    Log(Source),
    Irrelevant,
}

pub(super) fn role(path: &str) -> Role {
    let parts: Vec<&str> = path.split('/').collect();
    let name = parts.last().copied().unwrap_or_default().to_lowercase();
    let extension = name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension);
    match parts.as_slice() {
        // macOS adds these files to archives.
        _ if name.starts_with("._") || parts.contains(&"__MACOSX") => Role::Irrelevant,
        // These folders hold copies of files on the nodes. Manifests in them do not show the state of any object.
        _ if parts
            .iter()
            .any(|part| matches!(*part, "audit_logs" | "host_service_logs" | "static-pods" | "insights-data")) =>
        {
            Role::Irrelevant
        }
        [.., "timestamp"] => Role::Timestamp,
        [.., namespace, "pods", pod, container, _, "logs", "current.log" | "previous.log"] => {
            Role::Log(Source::new(namespace, pod, container, name == "previous.log"))
        }
        [.., "logs.txt"] => Role::Irrelevant,
        _ if matches!(
            extension,
            "yaml" | "yml" | "json" | "jsonl" | "ndjson" | "txt" | "out" | "tar" | "tgz" | "zip" | ""
        ) =>
        {
            Role::Candidate
        }
        _ => Role::Irrelevant,
    }
}

/// The path, if it is that of a file in a must-gather.
pub(super) fn in_must_gather(path: &str) -> Option<&str> {
    path.split('/').any(|part| matches!(part, "namespaces" | "cluster-scoped-resources")).then_some(path)
}

/// The namespace for which a list at this path is complete. It is empty for a cluster-scoped list.
pub(super) fn list_scope(path: &str) -> Option<&str> {
    const CLUSTER_INFO: [&str; 7] =
        ["events", "replication-controllers", "services", "daemonsets", "deployments", "replicasets", "pods"];
    match path.split('/').collect::<Vec<_>>().as_slice() {
        [.., "namespaces", namespace, _, _] => Some(namespace),
        [.., "cluster-scoped-resources", _, _] => Some(""),
        [.., namespace, file]
            if file.split('.').next().is_some_and(|stem| CLUSTER_INFO.contains(&stem)) && !namespace.is_empty() =>
        {
            Some(namespace)
        }
        _ => None,
    }
}

/// The latest of the times in a `timestamp` file, written like `2021-09-14 16:44:22.408 +0200 CEST m=+39.76`.
pub(super) fn capture_time(text: &str) -> Option<Timestamp> {
    let parse = |line: &str| {
        let mut words = line.trim_start_matches('\u{feff}').split_whitespace();
        let first = words.next()?;
        first.parse().ok().or_else(|| format!("{first}T{}{}", words.next()?, words.next()?).parse().ok())
    };
    text.lines().filter_map(parse).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_capture_ends_at_the_latest_time_in_any_zone() {
        let text = "2021-09-14 16:43:44.05 +0200 CEST m=+1.4\r\n2021-09-14 14:44:22 +0000 UTC m=+39.7\n";
        assert_eq!(capture_time(text), "2021-09-14T14:44:22Z".parse().ok());
    }
}
