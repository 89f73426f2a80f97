//! Whether any cluster serves an `apiVersion` and a kind.

use objects::Kind;
use objects::schema::{Misfit, Mismatch, Origin};
use objects::text::{enumerate, is_slip, pattern};

use crate::built_in::{Api, all_apis, apis_of};

/// With no version given, the cluster is taken to run at least this minor version of Kubernetes.
const OLDEST_ASSUMED: u32 = 26;

fn unserved(field: &str, text: String, is_sure: bool) -> Option<Mismatch> {
    Some(Mismatch { pointer: format!("/{field}"), misfit: Misfit::Unserved(text), is_sure })
}

/// The versions in which a group still serves a kind.
fn present(kind: Kind<'_>) -> String {
    let apis = apis_of(kind.name).iter().filter(|api| api.kind == kind && api.entry.last.is_none());
    enumerate(apis.map(|api| api.api_version))
}

/// Why a cluster of this minor version does not serve an API that the tables have.
pub(crate) fn out_of_range(api: &Api, kubernetes: Option<u32>) -> Option<Mismatch> {
    let version = api.api_version;
    if let Some((first, minor)) = api.entry.first.zip(kubernetes).filter(|(first, minor)| minor < first) {
        let text = format!("is of {version}, which came with Kubernetes 1.{first}, and the cluster runs 1.{minor}");
        return unserved("apiVersion", text, true);
    }
    let last = api.entry.last.filter(|last| kubernetes.is_none_or(|minor| minor > *last))?;
    let is_sure = kubernetes.is_some() || last < OLDEST_ASSUMED;
    let mut successors = apis_of(api.kind.name).iter().filter(|other| other.entry.origin == Origin::Kubernetes);
    let successor = successors.rfind(|other| other.entry.last.is_none());
    let hint = successor.map(|other| format!("; it is now of {}", other.api_version)).unwrap_or_default();
    unserved("apiVersion", format!("is of {version}, which Kubernetes removed in 1.{}{hint}", last + 1), is_sure)
}

/// What is wrong with an API that neither the tables nor a CRD have. `defined` has the `apiVersion` and the kind of
/// all that CRDs define. `None` if it may well be an operator's that is not known.
pub(crate) fn unknown(api_version: &str, name: &str, defined: &[(String, String)]) -> Option<Mismatch> {
    let built_in = all_apis().filter(|api| api.entry.last.is_none()).map(|api| (api.api_version, api.kind));
    let defined = defined.iter().map(|(version, name)| (version.as_str(), Kind::of(version, name)));
    let mut known = Vec::from_iter(built_in.chain(defined));
    known.sort_by_key(|(version, kind)| (version.contains("alpha"), version.contains("beta"), *version, kind.name));
    let kind = Kind::of(api_version, name);
    let homes = Vec::from_iter(known.iter().copied().filter(|(_, other)| other.name == name));
    if name.is_empty() {
        return unserved("kind", "has no kind".into(), true);
    }
    if api_version.is_empty() {
        let hint = homes.first().map(|(version, _)| format!("; did you mean {version}?"));
        return unserved(
            "apiVersion",
            format!("has no apiVersion{}", hint.clone().unwrap_or_default()),
            hint.is_some(),
        );
    }
    if homes.iter().any(|(_, other)| *other == kind) {
        return wrong_version(api_version, kind, &homes);
    }
    let in_group = Vec::from_iter(known.iter().filter(|(_, other)| other.group == kind.group));
    if let Some((_, meant)) = in_group.iter().find(|(_, other)| is_slip(name, other.name)) {
        // Operators do have kinds that differ in a letter or two, such as TCPRoute and UDPRoute.
        let is_sure = is_native(kind.group) || name.len() != meant.name.len() || is_shuffled(name, meant.name);
        return unserved("kind", format!("is of no kind; did you mean {}?", meant.name), is_sure);
    }
    let is_meant = |(_, home): &&(&str, Kind<'_>)| {
        let are_both_of = |family: &str| kind.group.ends_with(family) && home.group.ends_with(family);
        let is_sibling = are_both_of(".toolkit.fluxcd.io") || are_both_of(".k8s.io");
        // The group of a CRD must hold a dot.
        !kind.group.contains('.') || is_native(kind.group) || is_sibling || is_slip(kind.group, home.group)
    };
    let nearest = homes.iter().find(|(_, home)| is_slip(kind.group, home.group)).or(homes.iter().find(is_meant));
    match nearest {
        Some((home, _)) => unserved("apiVersion", format!("is not of {api_version}, but of {home}"), true),
        None if is_complete(kind.group) && is_version(api_version.rsplit('/').next().unwrap_or_default()) => {
            unserved("kind", format!("is of no kind that {api_version} is known to have"), false)
        }
        None => None,
    }
}

fn wrong_version(api_version: &str, kind: Kind<'_>, homes: &[(&str, Kind<'_>)]) -> Option<Mismatch> {
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let versions = || homes.iter().filter(|(_, other)| *other == kind).map(|(version, _)| *version);
    let mut served = present(kind);
    if served.is_empty() {
        served = enumerate(versions());
    }
    // A kind that is young, or that belongs to an operator, may have versions of which the tables do not know.
    let is_settled = is_native(kind.group) && versions().all(|own| !own.contains("alpha") && !own.contains("beta"));
    let is_malformed = !is_version(version) || (kind.group.is_empty() && api_version != version);
    let text = format!("is of {api_version}, and its kind is known only in {served}");
    unserved("apiVersion", text, is_settled || is_malformed)
}

fn is_version(text: &str) -> bool {
    pattern!(r"^v[0-9]+((alpha|beta)[0-9]*)?$").is_match(text)
}

/// Whether the group is one of Kubernetes' own, all of whose kinds are known.
fn is_native(group: &str) -> bool {
    all_apis().any(|api| api.entry.origin == Origin::Kubernetes && api.kind.group == group)
}

/// Whether the tables have all kinds of the group, as of the release that they were made from.
fn is_complete(group: &str) -> bool {
    is_native(group) || (group.ends_with(".toolkit.fluxcd.io") && all_apis().any(|api| api.kind.group == group))
}

/// Whether two words have the same letters.
fn is_shuffled(one: &str, other: &str) -> bool {
    let letters = |word: &str| {
        let mut letters = word.to_lowercase().into_bytes();
        letters.sort_unstable();
        letters
    };
    letters(one) == letters(other)
}
