//! Decides whether an object that one of Flux's objects names is missing, and how sure that is.

use std::collections::BTreeSet;

use objects::Value;
use objects::text::{did_you_mean, names};

use crate::flux::declared::BOOTSTRAP;
use crate::flux::kinds::{FLUX_RELEASE, is_applier, is_source};
use crate::kubernetes::rollout::{CheckFinding, FaultKind, Item, Rollout};

/// What a reference names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Wanted<'a> {
    pub(super) kind: &'a str,
    pub(super) namespace: &'a str,
    pub(super) name: &'a str,
}

impl<'a> Wanted<'a> {
    /// `kind` is meant unless the reference has its own.
    pub(super) fn of(user: Item<'a>, reference: &'a Value, kind: &'a str) -> Self {
        let namespace = reference.text("namespace").unwrap_or(user.manifest.namespace());
        Wanted { kind: reference.text("kind").unwrap_or(kind), namespace, name: reference.str("name") }
    }

    fn is_near(self, item: Item<'_>) -> bool {
        self.namespace.is_empty() || [self.namespace, ""].contains(&item.namespace()) || item.namespace().contains("${")
    }
}

pub(super) struct Absence {
    /// A clause that starts with "which".
    pub(super) why: String,
    /// The field of the reference that is at fault.
    pub(super) field: &'static str,
    /// Whether the tree has the object that was meant, under another name, namespace or kind.
    pub(super) is_slip: bool,
    /// Whether a file of the repository declares it, although nothing applies that file.
    pub(super) is_left_out: bool,
    /// Whether the tree is all that the cluster has, and no part of it that could hold the object was left unread.
    pub(super) is_tree_whole: bool,
}

impl Absence {
    /// The finding, which is an error if `is_sure`. A suspended object stops nothing yet, and so gets a warning.
    pub(super) fn finding(
        &self,
        user: Item<'_>,
        pointer: &str,
        verb: &str,
        wanted: Wanted<'_>,
        is_sure: bool,
    ) -> CheckFinding {
        let summary =
            format!("{} {verb} {} {}, {}", user.title(), wanted.kind, path(wanted.namespace, wanted.name), self.why);
        let cure = match self.is_left_out {
            true => "list that file where this cluster applies it, or correct the reference".to_owned(),
            false => format!("correct the reference, or declare the {}", wanted.kind),
        };
        CheckFinding::at(user, &format!("{pointer}/{}", self.field), summary, cure)
            .error_if(is_sure && !user.flag("spec.suspend"))
    }
}

fn path(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.into() } else { format!("{namespace}/{name}") }
}

/// Whether one name is so close to another that it is a typing mistake. Names that differ in a number are not.
pub(super) fn is_slip(written: &str, meant: &str) -> bool {
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    letters(written) != letters(meant) && strsim::damerau_levenshtein(written, meant) <= (written.len() / 5).min(2)
}

/// Whether the bootstrap, the Flux Operator or a chart of Flux's may make the object.
fn is_generated(rollout: &Rollout<'_>, wanted: Wanted<'_>) -> bool {
    let makes = |item: &Item<'_>| match item.kind().name {
        "ResourceSet" => names(&item.get("spec").to_string(), wanted.kind),
        "FluxInstance" => {
            item.namespace() == wanted.namespace
                && item.text("spec.sync.name").unwrap_or(item.namespace()) == wanted.name
        }
        "ArtifactGenerator" => {
            wanted.kind == "ExternalArtifact"
                && item
                    .list("spec.artifacts")
                    .iter()
                    .any(|one| one.str("name") == wanted.name || one.str("name").contains('{'))
        }
        "HelmRelease" => {
            let is_sync_chart = item.str("spec.chart.spec.chart").contains("flux") && item.name() == wanted.name;
            let is_its_chart =
                wanted.kind == "HelmChart" && wanted.name == format!("{}-{}", item.namespace(), item.name());
            is_sync_chart || is_its_chart || item.str("spec.values.instance.sync.name") == wanted.name
        }
        _ => false,
    };
    let is_bootstrap =
        wanted.name == BOOTSTRAP && [BOOTSTRAP, ""].contains(&wanted.namespace) && wanted.kind != FLUX_RELEASE.name;
    is_bootstrap || rollout.items.iter().any(makes)
}

/// `None` if the object is there, or may well be.
pub(super) fn absence(rollout: &Rollout<'_>, user: Item<'_>, wanted: Wanted<'_>) -> Option<Absence> {
    let reconciler = rollout.tree.reconciler.as_ref()?;
    let alike: Vec<_> = rollout.items.iter().copied().filter(|item| item.kind().name == wanted.kind).collect();
    let may_be_it = |item: &Item<'_>| {
        let is_named = item.name() == wanted.name
            || item.name().split_once("${").is_some_and(|(start, _)| wanted.name.starts_with(start));
        is_named && wanted.is_near(*item)
    };
    let is_unknown = wanted.name.is_empty()
        || wanted.kind.is_empty()
        || [wanted.name, wanted.namespace].iter().any(|part| part.contains("${"));
    if is_unknown || alike.iter().any(may_be_it) || is_generated(rollout, wanted) {
        return None;
    }
    let namesakes: Vec<_> =
        alike.iter().filter(|item| item.name() == wanted.name && item.place != user.place).collect();
    let files = reconciler.declared.get(&format!("{} {}", wanted.kind, wanted.name)).map_or(&[][..], |files| files);
    let has_copy_elsewhere = files.len() > alike.iter().filter(|item| item.name() == wanted.name).count();
    if has_copy_elsewhere && (reconciler.has_unread_folder || !reconciler.is_cluster) {
        return None;
    }
    let is_of_other_kind = |item: &&Item<'_>| {
        let are_both = |is_of_family: fn(objects::Kind<'_>) -> bool, kinds: &[&str]| {
            is_of_family(item.kind()) && kinds.contains(&wanted.kind)
        };
        let is_mistakable = are_both(is_applier, &["Kustomization", "HelmRelease"])
            || are_both(is_source, &["GitRepository", "OCIRepository", "HelmRepository", "HelmChart"])
            || are_both(|kind| matches!(kind.name, "ConfigMap" | "Secret"), &["ConfigMap", "Secret"]);
        is_mistakable && item.name() == wanted.name && wanted.is_near(**item) && item.place != user.place
    };
    let neighbours = || {
        alike.iter().filter(|item| wanted.is_near(**item) && item.place != user.place).map(|item| item.manifest.name())
    };
    let (why, field, is_slip) = if let Some(namesake) = namesakes.first() {
        (format!("which is in namespace {}", namesake.namespace()), "namespace", true)
    } else if wanted.name == BOOTSTRAP && wanted.kind.ends_with("Repository") {
        (format!("which is in namespace {BOOTSTRAP}"), "namespace", reconciler.is_cluster)
    } else if let Some(file) = files.first().filter(|_| has_copy_elsewhere) {
        (format!("which {file} declares, but nothing applies that file to this cluster"), "name", false)
    } else if let Some(other) = rollout.items.iter().find(is_of_other_kind) {
        (format!("which does not exist, although a {} has that name", other.kind().name), "name", true)
    } else {
        let why = format!("which nothing in the tree declares{}", did_you_mean(wanted.name, neighbours()));
        (why, "name", neighbours().any(|name| is_slip(wanted.name, name)))
    };
    let is_broken = reconciler.has_unread_folder
        && rollout.tree.faults.iter().any(|fault| matches!(fault.kind, FaultKind::Build | FaultKind::Syntax));
    let is_tree_whole =
        reconciler.is_cluster && (!reconciler.has_unread_repository || has_copy_elsewhere) && !is_broken;
    Some(Absence { why, field, is_slip, is_left_out: has_copy_elsewhere && namesakes.is_empty(), is_tree_whole })
}

/// Keeps one finding for each missing object, however many name it: the first of the most severe.
pub(super) fn one_for_each(mut found: Vec<(Wanted<'_>, CheckFinding)>) -> Vec<CheckFinding> {
    let mut seen = BTreeSet::new();
    found.sort_by_key(|(_, finding)| std::cmp::Reverse(finding.severity));
    found.into_iter().filter(|(wanted, _)| seen.insert(*wanted)).map(|(_, finding)| finding).collect()
}
