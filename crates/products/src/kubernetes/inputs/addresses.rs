//! Finds the addresses in variables, arguments and configuration files. Only hosts and ports are kept.

use std::collections::BTreeSet;

use objects::Value;
use objects::mask::{is_name_of_secret, mask};
use objects::text::{mentions, pattern};

use crate::kubernetes::views::SIDE_PORTS;

const MAX_CALLS: usize = 64;
/// A larger file is data, such as a dashboard or a bundle of certificates, and no configuration.
const MAX_FILE_BYTES: usize = 16 * 1024;
const MAX_LINE_BYTES: usize = 2048;
/// A smaller number after a colon is more often an image's tag or a time than a port.
const MIN_PORT: u16 = 80;
/// How the name of a setting ends if its value is a bare host name.
const HOST_ENDINGS: [&str; 10] =
    ["hostname", "hosts", "host", "address", "addr", "servers", "server", "endpoint", "url", "uri"];

/// Parts of the names of settings whose addresses the program does not call.
const NO_CALLS: [&str; 7] = ["image", "no_proxy", "allowed", "origin", "vhost", "virtual", "public"];
/// Parts of the names of settings in which `ann:1234` is a login, and no address.
const LOGINS: [&str; 6] = ["auth", "login", "user", "account", "cred", "admin"];

#[derive(PartialEq)]
struct Call {
    /// Where the address stands, as in `variable DB_ADDR`.
    place: String,
    host: String,
    port: Option<u16>,
}

#[derive(Default)]
pub(super) struct Found {
    calls: Vec<Call>,
    /// The ports that the program may have been told to listen on.
    pub(super) ports: BTreeSet<u16>,
    /// Those of them that are for health checks or metrics.
    pub(super) side_ports: BTreeSet<u16>,
}

pub(super) fn in_config_map(data: &Value) -> Value {
    let settings: Vec<(&str, &str)> = data.as_map().iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    let mut found = Found::default();
    found.add_settings("key", &settings);
    found.calls(&[])
}

impl Found {
    pub(super) fn add_variables(&mut self, variables: &[Value]) {
        let settings: Vec<(&str, &str)> = variables.iter().map(|one| (one.str("name"), one.str("value"))).collect();
        self.add_settings("variable", &settings);
    }

    pub(super) fn add_arguments(&mut self, container: &Value) {
        let words: Vec<&str> = container.strings("command").chain(container.strings("args")).collect();
        let is_login = |at: usize| {
            words.get(at.saturating_sub(1)..=at).is_some_and(|pair| {
                pair.iter()
                    .any(|word| word.starts_with("--") && mentions(word.split('=').next().unwrap_or_default(), &LOGINS))
            })
        };
        let kept: Vec<&str> = words
            .iter()
            .enumerate()
            .filter(|&(at, word)| word.contains("://") || !is_login(at))
            .map(|(_, word)| *word)
            .collect();
        self.add_text("argument", &kept.join(" "));
    }

    pub(super) fn calls(&self, except: &[&str]) -> Value {
        let calls = self.calls.iter().filter(|call| !except.contains(&call.host.as_str())).map(|call| {
            let port = call.port.map(|port| port.to_string()).unwrap_or_default();
            Value::record([
                ("place", call.place.as_str().into()),
                ("host", call.host.as_str().into()),
                ("port", port.as_str().into()),
            ])
        });
        Value::List(calls.collect())
    }

    fn add_settings(&mut self, noun: &str, settings: &[(&str, &str)]) {
        for &(name, value) in settings.iter().filter(|(_, value)| !value.is_empty()) {
            let lower_case = name.to_ascii_lowercase();
            let stem = HOST_ENDINGS.iter().find_map(|ending| lower_case.strip_suffix(ending));
            let may_hold_address = stem.is_some() || value.contains([':', '=']) || lower_case.contains("port");
            let is_other = || {
                let may_be_login = mentions(name, &LOGINS) && stem.is_none() || is_name_of_secret(name);
                mentions(name, &NO_CALLS) || (may_be_login && !value.contains("://"))
            };
            if !may_hold_address || is_other() {
                continue;
            }
            let place = format!("{noun} {name}");
            match (stem, value.parse::<u16>()) {
                (_, Ok(port)) if lower_case.contains("port") && mentions(name, &SIDE_PORTS) => {
                    self.side_ports.insert(port);
                    self.ports.insert(port);
                }
                (_, Ok(port)) => self.ports.extend(lower_case.contains("port").then_some(port)),
                (Some(stem), _) if is_host_name(value) => {
                    let beside = settings.iter().find(|(other, _)| other.eq_ignore_ascii_case(&format!("{stem}port")));
                    // A plain `PORT` beside a plain `HOST` is where the program itself listens.
                    let port = beside.filter(|_| !stem.is_empty()).and_then(|(_, port)| port.parse().ok());
                    self.add(&place, value, port);
                }
                _ => self.add_text(&place, value),
            }
        }
    }

    fn add_text(&mut self, place: &str, text: &str) {
        let may_matter = pattern!(r"(?-u)://|:[0-9]{2}|(?i:host|server|port|listen|nslookup)|\bnc | -[hp] ");
        let lines = text.lines().map(str::trim).filter(|_| text.len() <= MAX_FILE_BYTES);
        for line in
            lines.filter(|line| line.len() <= MAX_LINE_BYTES && !line.starts_with('#') && may_matter.is_match(line))
        {
            // A password may look like a host or a port, unless the line is nothing but an address.
            let line = if line.contains([' ', '=', '@', '"']) { mask(line) } else { line.into() };
            self.add_line(place, &line);
        }
    }

    fn add_line(&mut self, place: &str, line: &str) {
        let forms = [
            pattern!(r"(?-u)://(?:[!-~]*@)?(?<host>[a-z0-9][a-z0-9.-]*)(?::(?<port>[0-9]{2,5}))?(?<end>[ -~]?)"),
            pattern!(
                r#"(?-u)(?:^|[ ,="'(\[])(?<host>[a-z][a-z0-9.-]*|127\.0\.0\.1):(?<port>[0-9]{2,5})(?<end>[ -~]?)"#
            ),
            pattern!(concat!(
                r#"(?-u)(?:(?i:host|hostname|server)["']? *[=:] *["']?|--host | -h |nslookup |\bnc (?:-[a-z]+ ?[0-9]? )+)"#,
                r"(?<host>[a-z][a-z0-9.-]*)(?:(?: -p | port=|;Port=| )(?<port>[0-9]{2,5}))?(?<end>[ -~]?)",
            )),
        ];
        for (index, form) in forms.into_iter().enumerate() {
            // The character after an address may be the one before the next, so the search goes on from that.
            let mut start = 0;
            while let Some(found) = form.captures_at(line, start) {
                let Some(end) = found.name("end") else { break };
                start = end.start();
                let port = found.name("port").and_then(|port| port.as_str().parse::<u16>().ok());
                let is_whole = end.as_str().chars().all(|next| " ,/?;\"')]>|&".contains(next));
                let is_url = index == 0;
                if is_whole && (is_url || found.name("port").is_none() || port >= Some(MIN_PORT)) {
                    self.add(place, &found["host"], port);
                }
            }
        }
        let mentioned = pattern!(r#"(?-u)(?::|-p |(?i:port|listen)["']?[ =:]+|http\.server )([0-9]{2,5})\b"#);
        self.ports.extend(mentioned.captures_iter(line).filter_map(|found| found[1].parse::<u16>().ok()));
    }

    fn add(&mut self, place: &str, host: &str, port: Option<u16>) {
        let call = Call { place: place.into(), host: host.trim_end_matches('.').into(), port };
        if self.calls.len() < MAX_CALLS && !self.calls.contains(&call) && call.host != "0.0.0.0" {
            self.calls.push(call);
        }
    }
}

fn is_host_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-".contains(&byte);
    text.len() <= 253 && text.bytes().all(is_allowed) && !matches!(text, "true" | "false" | "none")
}
