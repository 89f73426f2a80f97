//! The forms that the API server demands of certain strings, and that its OpenAPI does not tell.

use std::net::IpAddr;

use objects::schema::is_base64;
use objects::text::pattern;

pub(crate) struct Form {
    /// The name in the tables.
    pub(crate) name: &'static str,
    pub(crate) accepts: fn(&str) -> bool,
    /// It goes on from "must be".
    pub(crate) description: &'static str,
}

const fn form(name: &'static str, accepts: fn(&str) -> bool, description: &'static str) -> Form {
    Form { name, accepts, description }
}

static FORMS: &[Form] = &[
    form("dns-label", is_dns_label, "at most 63 lower-case letters, digits and -, with no - at either end"),
    form("dns-name", is_dns_name, "lower-case letters, digits, - and ., with a letter or digit at either end"),
    form("segment", |text| !text.contains(['/', '%']), "a name without / and %"),
    form("host", is_host, "a host name in lower case, with no scheme, port or path"),
    form("label-key", is_qualified, "a name of at most 63 letters, digits, -, _ and ., after an optional domain and /"),
    form(
        "annotation-key",
        |text| is_qualified(&text.to_lowercase()),
        "a name of at most 63 letters, digits, -, _ and ., after an optional domain and /",
    ),
    form("label-value", is_label_value, "at most 63 letters, digits, -, _ and ., with a letter or digit at either end"),
    form("data-key", is_data_key, "made of letters, digits, -, _ and ."),
    form("variable", |text| text.bytes().all(|c| (b' '..=b'~').contains(&c) && c != b'='), "printable, and without ="),
    form("port-name", is_port_name, "at most 15 lower-case letters, digits and -, with at least one letter"),
    form(
        "port-or-name",
        is_port_name,
        "a number without quotes, or a name of at most 15 lower-case letters, digits and -",
    ),
    form("int-or-percent", |text| pattern!(r"^[0-9]+%$").is_match(text), "a number without quotes, or a percentage"),
    form("quantity", is_quantity, "a quantity, such as 500m, 2 or 40Gi"),
    form("resource", is_resource, "cpu, memory, ephemeral-storage, hugepages-SIZE or a name with a domain"),
    form("base64", is_base64, "in Base64"),
    form("cron", is_schedule, "a schedule of five fields within their ranges, such as 30 2 * * 0"),
    form("time", |text| text.parse::<jiff::Timestamp>().is_ok(), "a time, such as 2026-01-31T12:00:00Z"),
    form("duration", is_duration, "a duration in h, m, s or ms, such as 1h30m"),
    form("long-duration", is_long_duration, "a duration with its unit, such as 30s or 1d"),
    form("git-url", |text| has_scheme(text, "http https ssh"), "a URL that starts with https://, http:// or ssh://"),
    form("chart-url", |text| has_scheme(text, "http https oci"), "a URL that starts with https://, http:// or oci://"),
    form("oci-url", |text| has_scheme(text, "oci"), "a URL that starts with oci://"),
    form("ip", |text| text.parse::<IpAddr>().is_ok(), "an IP address"),
    form("cluster-ip", |text| text == "None" || text.parse::<IpAddr>().is_ok(), "an IP address or None"),
    form("cidr", is_cidr, "a network, such as 10.0.0.0/16"),
    form("inner-path", is_inner_path, "a relative path without .."),
    form("field-path", is_field_path, "a field that a pod can read, such as metadata.name or status.podIP"),
    form("image", is_image, "an image, such as registry.example/team/app:1.2"),
];

pub(crate) fn named(name: &str) -> Option<&'static Form> {
    FORMS.iter().find(|form| form.name == name)
}

fn has_scheme(url: &str, schemes: &str) -> bool {
    url.split_once("://").is_some_and(|(scheme, _)| objects::text::has_word(schemes, scheme))
}

fn has_plain_ends(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.ends_with(|c: char| c.is_ascii_alphanumeric())
}

fn is_dns_part(text: &str) -> bool {
    has_plain_ends(text) && text.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == b'-')
}

fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_dns_part(text)
}

fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_part)
}

fn is_host(text: &str) -> bool {
    is_dns_name(text.strip_prefix("*.").unwrap_or(text))
}

fn is_data_key(text: &str) -> bool {
    text.len() <= 253 && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(&c))
}

fn is_label_value(text: &str) -> bool {
    text.len() <= 63 && has_plain_ends(text) && is_data_key(text)
}

fn is_qualified(text: &str) -> bool {
    text.split_once('/').map_or(is_label_value(text), |(domain, name)| is_dns_name(domain) && is_label_value(name))
}

fn is_port_name(text: &str) -> bool {
    text.len() <= 15 && is_dns_part(text) && !text.contains("--") && text.contains(|c: char| c.is_ascii_lowercase())
}

fn is_quantity(text: &str) -> bool {
    pattern!(r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$").is_match(text.trim())
}

fn is_resource(text: &str) -> bool {
    matches!(text, "cpu" | "memory" | "ephemeral-storage") || text.starts_with("hugepages-") || text.contains('/')
}

fn is_duration(text: &str) -> bool {
    pattern!(r"^[+-]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$").is_match(text)
}

fn is_long_duration(text: &str) -> bool {
    pattern!(r"^(0|([0-9]+(y|w|d|h|m|s|ms))*)$").is_match(text)
}

fn is_cidr(text: &str) -> bool {
    let parts = text.trim().split_once('/');
    let parsed = parts.and_then(|(address, bits)| Some((address.parse::<IpAddr>().ok()?, bits.parse::<u8>().ok()?)));
    parsed.is_some_and(|(address, bits)| bits <= if address.is_ipv4() { 32 } else { 128 })
}

fn is_inner_path(text: &str) -> bool {
    !text.starts_with('/') && text.split('/').all(|part| part != "..")
}

fn is_field_path(text: &str) -> bool {
    const FIELDS: &str = "metadata.name metadata.namespace metadata.uid metadata.labels metadata.annotations \
        spec.nodeName spec.host spec.serviceAccountName status.hostIP status.hostIPs status.podIP status.podIPs";
    objects::text::has_word(FIELDS, text.split('[').next().unwrap_or(text))
}

/// The API server takes any image, and the kubelet then refuses it. A bare word passes, since tools that set images
/// later use one as a mark.
fn is_image(text: &str) -> bool {
    let reference = pattern!(
        r"^([A-Za-z0-9.-]+(:[0-9]+)?/)?[a-z0-9]+([._/-]+[a-z0-9]+)*(:[A-Za-z0-9_][A-Za-z0-9_.-]{0,127})?(@[a-z0-9]+:[0-9a-f]{32,})?$"
    );
    let is_marked = text.split(['/', ':', '.']).any(|part| part.contains('_') && part == part.to_uppercase());
    !text.contains([':', '/']) || text.starts_with("ko://") || is_marked || reference.is_match(text)
}

fn is_schedule(text: &str) -> bool {
    const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
    const FIELDS: [(usize, usize, &str); 5] =
        [(0, 59, ""), (0, 23, ""), (1, 31, ""), (1, 12, MONTHS), (0, 6, "sun mon tue wed thu fri sat")];
    // Older releases take a time zone before the schedule.
    let parts = Vec::from_iter(text.split_whitespace().skip_while(|part| part.contains("TZ=")));
    match parts.as_slice() {
        ["@every", period] => is_duration(period),
        ["@yearly" | "@annually" | "@monthly" | "@weekly" | "@daily" | "@midnight" | "@hourly"] => true,
        _ => {
            let fits = |(part, field): (&&str, _)| part.split(',').all(|term| term.is_empty() || is_term(term, field));
            parts.len() == FIELDS.len() && parts.iter().zip(FIELDS).all(fits)
        }
    }
}

/// Whether a term of a schedule, such as `1-5` or `*/10`, suits a field with these bounds and names.
fn is_term(term: &str, (least, most, names): (usize, usize, &str)) -> bool {
    let number = |text: &str| {
        let named = || Some(least + names.split_whitespace().position(|name| name.eq_ignore_ascii_case(text))?);
        text.parse().ok().or_else(named).filter(|number| (least..=most).contains(number))
    };
    let (range, step) = term.split_once('/').unwrap_or((term, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let is_range = matches!(first, "*" | "?") || number(first).zip(number(last)).is_some_and(|(from, to)| from <= to);
    is_range && step.parse::<u32>().is_ok_and(|step| step > 0)
}
