//! The Service that a call to a name which does not exist was probably meant for.

use analysis::Context;
use objects::Object;

use super::{Call, SERVICES_BY_HOST, selects};
use crate::kubernetes::kinds::SERVICE;

/// The closest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// The names differ by a slip of the finger.
    Typo,
    /// The name is right, and the Service is in another namespace.
    OtherNamespace,
    /// One name is the other with a word added.
    Affix,
}

/// Words that make the name of another Service, which may well be optional, out of a first one's.
const ROLES: [&str; 12] = [
    "replica", "replicas", "read", "ro", "slave", "standby", "canary", "preview", "cache", "admin", "exporter",
    "sentinel",
];

/// How many Services of a namespace are compared with a name.
const MAX_COMPARED: usize = 250;

pub(crate) fn lookalike<'a>(cx: &Context<'a>, call: &Call<'a>) -> Option<(&'a Object, Likeness)> {
    let (name, own_namespace) = (call.name(), call.caller.namespace());
    let namespace = call.address.host.split('.').nth(1).unwrap_or(own_namespace);
    let beside = cx
        .within(SERVICE, namespace)
        .take(MAX_COMPARED)
        .filter_map(|service| Some((service, likeness(name, service.name())?)));
    let namesakes =
        cx.find_indexed(&SERVICES_BY_HOST, name).into_iter().map(|service| (service, Likeness::OtherNamespace));
    let has_port = |service: &Object| {
        call.address
            .port
            .is_none_or(|wanted| service.list("spec.ports").iter().any(|port| port.int("port") == Some(wanted.into())))
    };
    let candidates = beside.chain(namesakes).filter(|(service, _)| !selects(service, call.caller));
    candidates.min_by_key(|&(service, likeness)| (!has_port(service), likeness, service.namespace() != own_namespace))
}

fn likeness(called: &str, existing: &str) -> Option<Likeness> {
    let is_letter = |byte: &u8| !byte.is_ascii_digit();
    let has_other_letters = called.bytes().filter(is_letter).ne(existing.bytes().filter(is_letter));
    let allowed_slips = match called.len().min(existing.len()) {
        0..4 => 0,
        4..10 => 1,
        _ => 2,
    };
    // `shard-1` beside `shard-2` is no slip.
    if called.len().abs_diff(existing.len()) <= allowed_slips
        && has_other_letters
        && strsim::damerau_levenshtein(called, existing) <= allowed_slips
    {
        return Some(Likeness::Typo);
    }
    let (longer, shorter) = if called.len() > existing.len() { (called, existing) } else { (existing, called) };
    let added = longer.strip_prefix(shorter).or(longer.strip_suffix(shorter))?;
    let is_a_word = added.starts_with('-') || added.ends_with('-') || matches!(added, "service" | "svc" | "db");
    (is_a_word && !ROLES.contains(&added.trim_matches('-'))).then_some(Likeness::Affix)
}
