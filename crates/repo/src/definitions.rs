//! Finds the CRDs that lie anywhere in a repository, for the kinds that a tree uses and does not define itself.

use std::collections::{BTreeSet, HashSet};

use objects::{Kind, Value};
use products::kubernetes::CRD;
use products::kubernetes::rollout::Tree;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::Checkout;
use crate::yaml::{is_manifest_name, is_template, parse_values, read_text};

fn defined_by(crd: &Value) -> Kind<'_> {
    Kind::new(crd.str("spec.group"), crd.str("spec.names.kind"))
}

/// The CRDs of the groups that some tree needs: those that other trees render, and those in any file.
pub fn definitions(checkout: &Checkout, trees: &[Tree]) -> Vec<Value> {
    let (mut groups, mut found) = (BTreeSet::new(), Vec::new());
    for tree in trees {
        let own = Vec::from_iter(tree.places().map(|(_, one)| one).filter(|one| one.kind() == CRD));
        let defined = HashSet::<Kind<'_>>::from_iter(own.iter().map(|crd| defined_by(&crd.body)));
        let used = HashSet::<Kind<'_>>::from_iter(tree.places().map(|(_, one)| one.kind()));
        let lacking = used.difference(&defined).filter(|kind| kind.group.contains('.') && !kind.is_built_in());
        groups.extend(lacking.map(|kind| kind.group));
        found.extend(own.iter().map(|crd| crd.body.clone()));
    }
    if !groups.is_empty() {
        found.extend(in_files(checkout, &groups));
    }
    found.retain(|crd| groups.contains(crd.str("spec.group")) && crd.str("apiVersion").ends_with("/v1"));
    found.sort_by(|a, b| (defined_by(a), a.get("spec")).cmp(&(defined_by(b), b.get("spec"))));
    found.dedup_by(|a, b| a.get("spec") == b.get("spec"));
    found
}

fn in_files(checkout: &Checkout, groups: &BTreeSet<&str>) -> Vec<Value> {
    let is_searched = |entry: &DirEntry| entry.file_name() != ".git" && entry.file_name() != "node_modules";
    let entries = WalkDir::new(&checkout.top).into_iter().filter_entry(is_searched).flatten();
    let files = Vec::from_iter(entries.filter(|entry| entry.file_type().is_file() && is_manifest_name(entry.path())));
    let read = |entry: &DirEntry| {
        let text = read_text(entry.path()).ok().filter(|text| text.contains("openAPIV3Schema"))?;
        let is_wanted = groups.iter().any(|group| text.contains(&format!(".{group}")));
        parse_values(Some(&text).filter(|text| is_wanted && !is_template(entry.path(), text))?).ok()
    };
    let values: Vec<Value> = files.par_iter().filter_map(read).flatten().collect();
    values.into_iter().filter(|value| value.str("kind") == CRD.name).collect()
}
