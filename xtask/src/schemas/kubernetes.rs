//! The types of Kubernetes, from k8s-openapi. Its releases of Kubernetes are merged, and what is new says since when.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};

use super::rust::{between, declarations, notation};
use super::{entry, field, rust_files};

#[derive(Default)]
struct Type {
    /// For the type of a whole object, its `apiVersion:Kind`.
    kind: Option<String>,
    first: u32,
    last: u32,
    fields: BTreeMap<String, Field>,
}

struct Field {
    rust_type: String,
    /// Whether every release requires it.
    is_required: bool,
    /// The last release that requires it.
    required_until: Option<u32>,
    first: u32,
}

pub(super) fn table(source: &Path) -> Result<String> {
    let mut types = BTreeMap::new();
    for file in rust_files(source)? {
        let mut parts = file.strip_prefix(source)?.iter().filter_map(|part| part.to_str());
        if let Some(minor) = parts.next().and_then(|part| part.strip_prefix("v1_")?.parse().ok()) {
            let module = Vec::from_iter(parts.take_while(|part| !part.ends_with(".rs"))).join("::");
            read(&std::fs::read_to_string(&file)?, &module, minor, &mut types);
        }
    }
    let oldest = types.values().map(|one| one.first).min().context("k8s-openapi has no types")?;
    let newest = types.values().map(|one| one.last).max().unwrap_or(oldest);
    let mut pending: Vec<_> =
        types.iter().filter(|(_, one)| one.kind.is_some()).map(|(name, _)| name.clone()).collect();
    pending.push("meta.ObjectMeta".into());
    let (mut entries, mut seen) =
        (BTreeSet::from([entry("releases", &format!("@{oldest}-{newest}"))]), BTreeSet::new());
    while let Some(name) = pending.pop() {
        let Some(one) = types.get(&name).filter(|_| seen.insert(name.clone())) else { continue };
        let mut named = |path: &str| {
            let inner = short_name(path);
            // The tables cannot express a type that holds itself, as that of a CRD's schema does.
            let is_known = types.contains_key(&inner) && inner != name && !inner.contains("JSONSchemaProps");
            pending.extend(is_known.then(|| inner.clone()));
            if is_known { inner } else { "any".into() }
        };
        let is_own = |name: &str| one.kind.is_none() || name != "metadata";
        let write = |(name, own): (&String, &Field)| {
            let since = if own.first > one.first { format!("@{}", own.first) } else { String::new() };
            let presence = match own.required_until {
                _ if own.is_required => "!".into(),
                Some(last) if last < one.last => format!("?{last}"),
                _ => String::new(),
            };
            field(name, &notation(&own.rust_type, &mut named), &presence) + &since
        };
        let fields = Vec::from_iter(one.fields.iter().filter(|(name, _)| is_own(name)).map(write)).join(" ");
        let bound = |own: u32, outermost: u32| if own == outermost { String::new() } else { own.to_string() };
        let range = Some(format!("@{}-{}", bound(one.first, oldest), bound(one.last, newest)));
        entries.insert(match &one.kind {
            Some(kind) => entry(kind, &format!("{} {fields}", range.filter(|range| range != "@-").unwrap_or_default())),
            None => entry(&name, &fields),
        });
        // One whole object is also a part of another: the template of a StatefulSet's claims.
        if name == "core.PersistentVolumeClaim" {
            entries.insert(entry(&name, &format!("apiVersion kind metadata:meta.ObjectMeta {fields}")));
        }
    }
    Ok(entries.into_iter().collect())
}

/// `crate::api::core::v1::Pod` becomes `core.Pod`. Any version but `v1` is kept.
fn short_name(path: &str) -> String {
    let mut parts: Vec<_> = path.rsplit("::").take(3).filter(|part| *part != "v1").collect();
    parts.reverse();
    parts.join(".")
}

fn read(source: &str, module: &str, minor: u32, types: &mut BTreeMap<String, Type>) {
    let required = between(source, "\n            \"required\": [", "]").unwrap_or_default();
    let constant = |name: &str| between(source, &format!("const {name}: &'static str = \""), "\"");
    let is_stored = source.contains("impl crate::ListableResource for");
    for (name, declaration) in declarations(source).into_iter().filter(|(_, one)| !one.is_enum) {
        let one =
            types.entry(short_name(&format!("{module}::{name}"))).or_insert(Type { first: minor, ..Type::default() });
        one.last = minor;
        one.kind = constant("API_VERSION").filter(|_| is_stored).map(|version| format!("{version}:{name}"));
        for member in declaration.members {
            let arm = format!("\" => Field::Key_{},", member.name);
            let Some(key) = source.lines().find_map(|line| line.trim().strip_prefix('"')?.strip_suffix(&arm)) else {
                continue;
            };
            let new = Field {
                rust_type: member.kind.into(),
                is_required: minor == one.first,
                required_until: None,
                first: minor,
            };
            let own = one.fields.entry(key.into()).or_insert(new);
            if required.contains(&format!("\"{key}\"")) {
                own.required_until = Some(minor);
            } else {
                own.is_required = false;
            }
        }
    }
}
