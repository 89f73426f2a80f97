//! Holds each object of a tree against its schema, and weighs what is found by what is known of the object.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use objects::schema::{Misfit, Mismatch, Origin, Validator, Verdict};
use objects::{Kind, Value, pointer_segments};

use super::item::Item;
use super::{CheckFinding, Platform, Rollout};

/// One mismatch of one object.
#[derive(Clone, Copy)]
pub(crate) struct Flaw<'r> {
    pub(crate) item: Item<'r>,
    pub(crate) origin: Origin,
    pub(crate) mismatch: &'r Mismatch,
}

pub(crate) fn dotted(pointer: &str) -> String {
    pointer_segments(pointer).collect::<Vec<_>>().join(".")
}

impl Item<'_> {
    /// Whether the manifest is sent to an API server, and is not only the input of a tool.
    pub(crate) fn is_for_the_server(self) -> bool {
        !self.is_never_applied()
            && self.annotation("config.kubernetes.io/local-config") != "true"
            && self.kind().group != "kustomize.config.k8s.io"
            && self.str("apiVersion") != "builtin"
    }

    pub(crate) fn is_from_chart(self) -> bool {
        self.file.as_ref().is_some_and(|file| file.components().any(|part| part.as_os_str() == "templates"))
    }
}

pub(super) fn verdicts<'a>(
    items: &[Item<'a>],
    crds: &[&Value],
    validator: Option<&dyn Validator>,
    platform: Platform,
) -> Vec<(Item<'a>, Arc<Verdict>)> {
    let Some(validator) = validator else { return Vec::new() };
    let mut by_kind = HashMap::<_, Vec<&Value>>::new();
    for &crd in crds {
        by_kind.entry(Kind::new(crd.str("spec.group"), crd.str("spec.names.kind"))).or_default().push(crd);
    }
    let judge = |item: Item<'a>| {
        // A tree for several clusters may hold several releases of a CRD.
        let version = item.str("apiVersion").rsplit('/').next().unwrap_or_default();
        let lacks_version = |crd: &&Value| crd.list("spec.versions").iter().all(|one| one.str("name") != version);
        let crd = by_kind.get(&item.manifest.kind()).and_then(|all| all.iter().copied().min_by_key(lacks_version));
        (item, validator.judge(&item.body, crd, platform.kubernetes))
    };
    items.iter().copied().filter(|item| item.is_for_the_server()).map(judge).collect()
}

impl Rollout<'_> {
    pub(crate) fn flaws(&self) -> impl Iterator<Item = Flaw<'_>> {
        self.verdicts.iter().flat_map(|(item, verdict)| {
            verdict.mismatches.iter().map(|mismatch| Flaw { item: *item, origin: verdict.origin, mismatch })
        })
    }

    /// Whether the object may be meant to change one that exists, and so may lack what it does not change.
    pub(crate) fn may_be_partial(&self, item: Item<'_>) -> bool {
        self.applies_on_server(item)
    }

    /// Whether a chart made the object without the values with which it is installed.
    pub(crate) fn lacks_values(&self, item: Item<'_>) -> bool {
        self.is_library && item.is_from_chart()
    }

    /// The kinds that have no schema, and the number of CEL rules that could not be run.
    pub(super) fn beyond_schemas(&self) -> (Vec<String>, usize) {
        let is_unjudged = |verdict: &Verdict| {
            let is_about_metadata =
                |one: &Mismatch| one.pointer.starts_with("/metadata") || matches!(one.misfit, Misfit::Unknown(_));
            verdict.origin == Origin::Nowhere && verdict.mismatches.iter().all(is_about_metadata)
        };
        let unjudged = self.verdicts.iter().filter(|(_, verdict)| is_unjudged(verdict));
        let kinds = BTreeSet::from_iter(unjudged.map(|(item, _)| item.manifest.kind()));
        let names = kinds.into_iter().map(|kind| objects::kinds::qualify(kind.name, kind.group));
        (names.collect(), self.verdicts.iter().map(|(_, verdict)| verdict.rules_not_run).sum())
    }
}

impl Flaw<'_> {
    pub(crate) fn field(&self) -> String {
        dotted(&self.mismatch.pointer)
    }

    /// Whether the field is one of Kubernetes' own, as are all of a built-in kind and the metadata of any kind.
    pub(crate) fn is_native(&self) -> bool {
        self.origin == Origin::Kubernetes || self.mismatch.pointer.starts_with("/metadata/")
    }

    pub(crate) fn is_by_crd(&self) -> bool {
        matches!(self.origin, Origin::DeployedCrd | Origin::StrayCrd)
    }

    /// The finding, which is an error if the mismatch is sure and nothing that is unknown may mend it.
    pub(crate) fn finding(&self, rollout: &Rollout<'_>, summary: String, cure: &str) -> CheckFinding {
        let may_be_mended = match self.mismatch.misfit {
            Misfit::Missing | Misfit::Inconsistent(_) => {
                rollout.may_be_partial(self.item) || rollout.lacks_values(self.item)
            }
            Misfit::Refused(_) => rollout.lacks_values(self.item),
            Misfit::Unserved(_) | Misfit::Unquoted | Misfit::Unknown(_) | Misfit::Defaulted => false,
        };
        CheckFinding::at(self.item, &self.mismatch.pointer, summary, cure)
            .error_if(self.mismatch.is_sure && !may_be_mended)
    }
}
