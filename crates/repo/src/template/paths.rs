//! The functions on paths and URLs.

use std::sync::LazyLock;

use regex::Regex;

use super::call::{Arguments, Function, Outcome, Stop, flag, map, string, text};

pub(super) const FUNCTIONS: &[Function] = &[
    ("base osBase", "s", |a| match a.str(0).rsplit('/').find(|part| !part.is_empty()) {
        Some(name) => text(name),
        None => text(if a.str(0).is_empty() { "." } else { "/" }),
    }),
    ("dir osDir", "s", |a| text(cleaned(a.str(0).trim_end_matches(|c| c != '/')))),
    ("clean osClean", "s", |a| text(cleaned(a.str(0)))),
    ("ext osExt", "s", |a| {
        let name = a.str(0).rsplit('/').next().unwrap_or_default();
        text(name.rfind('.').and_then(|dot| name.get(dot..)).unwrap_or_default())
    }),
    ("isAbs osIsAbs", "s", |a| flag(a.str(0).starts_with('/'))),
    ("urlParse", "s", parsed_url),
    ("urlJoin", "m", joined_url),
];

fn cleaned(path: &str) -> String {
    let (is_absolute, mut parts) = (path.starts_with('/'), Vec::new());
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            ".." if is_absolute => {}
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}

/// Go decodes and encodes some parts of a URL, and refloat does not.
fn needs_encoding(part: &str) -> bool {
    part.contains(|c: char| !c.is_ascii_graphic() || "%\"<>\\^`{|}".contains(c))
}

fn parsed_url(a: Arguments<'_>) -> Outcome {
    static URL: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let authority = r"(?://(?:(?<userinfo>[^/?#]*)@)?(?<host>(?<hostname>\[[^\]]*\]|[^/?#:]*)(?::[0-9]*)?))?";
        let rest = r"(?<path>[^?#]*)(?:\?(?<query>[^#]*))?(?:#(?<fragment>.*))?";
        Regex::new(&format!("^(?:(?<scheme>[A-Za-z][A-Za-z0-9+.-]*):)?{authority}{rest}$")).ok()
    });
    let found = URL.as_ref().and_then(|url| url.captures(a.str(0))).ok_or(Stop::Fails)?;
    let part = |name| found.name(name).map_or("", |part| part.as_str());
    if ["userinfo", "host", "path", "fragment"].into_iter().map(part).any(needs_encoding) {
        return Err(Stop::Unsupported);
    }
    let first = part("path").split('/').next().unwrap_or_default();
    let is_opaque = !part("scheme").is_empty() && !first.is_empty();
    if (found.name("host").is_some() && !first.is_empty()) || (!is_opaque && first.contains(':')) {
        return Err(Stop::Fails);
    }
    let (opaque, path) = if is_opaque { (part("path"), "") } else { ("", part("path")) };
    let scheme = part("scheme").to_lowercase();
    let derived = [
        ("scheme", &*scheme),
        ("hostname", part("hostname").trim_matches(['[', ']'])),
        ("opaque", opaque),
        ("path", path),
    ];
    let plain = ["userinfo", "host", "query", "fragment"].map(|name| (name, part(name)));
    map(derived.into_iter().chain(plain).map(|(name, value)| (name, string(value))))
}

fn joined_url(a: Arguments<'_>) -> Outcome {
    let part = |name: &str| a.map(0).get(name).map(ToString::to_string).unwrap_or_default();
    if ["userinfo", "host", "path", "fragment"].into_iter().any(|name| needs_encoding(&part(name))) {
        return Err(Stop::Unsupported);
    }
    let marked = |before: &str, name: &str, after: &str| match part(name) {
        value if value.is_empty() => value,
        value => format!("{before}{value}{after}"),
    };
    let (authority, path) = (marked("", "userinfo", "@") + &part("host"), part("path"));
    let has_slashes = !authority.is_empty() || (!part("scheme").is_empty() && !path.is_empty());
    let needs_slash = !authority.is_empty() && !path.is_empty() && !path.starts_with('/');
    let middle = match part("opaque") {
        opaque if !opaque.is_empty() => opaque,
        _ => format!("{}{authority}{}{path}", if has_slashes { "//" } else { "" }, if needs_slash { "/" } else { "" }),
    };
    text([marked("", "scheme", ":"), middle, marked("?", "query", ""), marked("#", "fragment", "")].concat())
}
