//! The addresses that a line of a log speaks of: those that a program cannot reach, and those on which it listens.

use std::fmt;

use objects::text::{mentions, pattern};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    pub host: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.host)?;
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listener {
    pub port: u16,
    /// Whether only the pod itself can reach it.
    pub is_loopback: bool,
}

const SOURCE_FILES: [&str; 14] =
    [".go", ".java", ".js", ".mjs", ".ts", ".py", ".rb", ".cs", ".rs", ".c", ".cc", ".php", ".conf", ".kt"];
/// Words that follow the phrases below where no host does.
const NO_HOSTS: [&str; 12] =
    ["name", "host", "hostname", "address", "failed", "for", "the", "to", "error", "server", "remote", "temporary"];
/// Phrases that are followed by a noun as often as by a host.
const LOOSE_PHRASES: [&str; 3] = ["connect to", "connecting to", "waiting for"];

/// The addresses in a line in lower case that tells of a failure to reach something. The likeliest comes first.
pub(super) fn unreached(line: &str) -> Vec<Address> {
    // The resolver's own address is not what the program wanted to reach.
    let line = pattern!(r"(?-u) on [0-9.]+:53\b|(?:read|write|dial) udp [0-9.:>-]+").replace_all(line, "");
    let after_phrase = pattern!(concat!(
        r"(?-u)(?:lookup|bad address|unknownhostexception:|enotfound|eai_again|resolve(?: host(?:name)?)?:?|host name|",
        r"resolution failed for|in upstream|can't find|server host|unknown host:?|server at|server on|host=|",
        r#"remote host|connect to|connecting to|waiting for|://)[ '"(\\]*"#,
        r#"(?<host>[a-z0-9][a-z0-9._-]*[a-z0-9])(?:(?::|['"]?(?: \([0-9.]+\))?,? port[= ])(?<port>[0-9]{2,5})\b)?"#,
    ));
    let with_port = pattern!(
        r"(?-u)\b(?<host>[a-z][a-z0-9._-]*[a-z0-9]|[0-9]{1,3}(?:\.[0-9]{1,3}){3})(?:/[0-9.]+|/<unresolved>)?:(?<port>[0-9]{2,5})\b"
    );
    let (mut found, mut nouns): (Vec<Address>, Vec<String>) = Default::default();
    for captures in after_phrase.captures_iter(&line).chain(with_port.captures_iter(&line)) {
        let (host, port) = (&captures["host"], captures.name("port").and_then(|port| port.as_str().parse().ok()));
        let is_source = SOURCE_FILES.iter().any(|ending| host.ends_with(ending)) || host.starts_with("node_modules");
        // What stands before a masked password is a user's name.
        let is_user = line.contains(&format!("{host}:…"));
        let is_word = is_user || NO_HOSTS.contains(&host) && port.is_none();
        // In "connect to database: lookup postgres", the first name is only a noun.
        if port.is_none()
            && !host.contains(['.', '-'])
            && LOOSE_PHRASES.iter().any(|phrase| captures[0].starts_with(phrase))
        {
            nouns.extend((!is_word).then(|| host.to_owned()));
            continue;
        }
        match found.iter_mut().find(|known| known.host == host) {
            Some(known) => known.port = known.port.or(port),
            None if is_source || is_word => {}
            None => found.push(Address { host: host.into(), port }),
        }
    }
    // A bare number is what a name was resolved to, so it does not take the name's place.
    if found.iter().all(|address| !address.host.contains(char::is_alphabetic)) {
        nouns.dedup();
        found.splice(..0, nouns.into_iter().map(|host| Address { host, port: None }));
    }
    found
}

/// What a line in lower case says that its program listens on.
pub(super) fn listener(line: &str) -> Option<Listener> {
    let signs = ["listen", "serving", "started on", "running on", "running at", "starting server", "server started"];
    if !mentions(line, &signs) {
        return None;
    }
    let address = pattern!(concat!(
        r#"(?-u)(?:listen|serving|started|running|starting)[ -~]*?(?:[ "'=/](?<host>[0-9]{1,3}(?:\.[0-9]{1,3}){3}|localhost|\[::1?\]|\*|\+)?"#,
        r#"(?::|", port )|\bport(?:\(s\))?[ :="]+)(?<port>[0-9]{2,5})\b"#,
    ));
    let captures = address.captures(line)?;
    // Many programs print `localhost` for the developer's convenience, whatever they bind to.
    let is_loopback = captures.name("host").is_some_and(|host| matches!(host.as_str(), "127.0.0.1" | "[::1]"));
    Some(Listener { port: captures["port"].parse().ok()?, is_loopback })
}

#[cfg(test)]
mod tests {
    use super::unreached;

    #[test]
    fn a_noun_is_no_host_beside_a_real_one() {
        let hosts = |line| Vec::from_iter(unreached(line).into_iter().map(|address| address.host));
        assert_eq!(
            hosts("connect to database: dial tcp: lookup postgres.billing.svc: i/o timeout"),
            ["postgres.billing.svc"]
        );
        assert_eq!(hosts("cannot connect to redis: dial tcp 10.0.0.7:6379: connection refused"), ["redis", "10.0.0.7"]);
    }
}
