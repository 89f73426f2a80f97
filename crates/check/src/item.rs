//! One manifest at its place in the tree, and what Argo CD reads from its annotations.

use std::ops::Deref;

use model::Value;
pub(crate) use model::hook::Phase;
use model::kinds::{CRON_JOB, POD};
use model::rights::Account;
use model::tree::{Edit, EditKind, Manifest, Place, annotation_pointer};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Item<'a> {
    /// For an app that a set generates, that of the set.
    pub(crate) place: Place,
    pub(crate) manifest: &'a Manifest,
}

impl Deref for Item<'_> {
    type Target = Manifest;

    fn deref(&self) -> &Manifest {
        self.manifest
    }
}

/// The pointer of one of Argo CD's annotations.
pub(crate) fn annotation(name: &str) -> String {
    annotation_pointer(&format!("argocd.argoproj.io/{name}"))
}

impl<'a> Item<'a> {
    fn hook_types(self) -> &'a str {
        model::hook::types(self.manifest)
    }

    pub(crate) fn is_hook(self) -> bool {
        !self.hook_types().is_empty()
    }

    pub(crate) fn is_never_applied(self) -> bool {
        self.hook_types().split(',').all(|name| name.trim() == "Skip" || name.trim().starts_with("test"))
    }

    pub(crate) fn phase(self) -> Option<Phase> {
        model::hook::phase(self.manifest)
    }

    pub(crate) fn wave(self) -> i64 {
        model::hook::wave(self.manifest)
    }

    pub(crate) fn stage(self) -> (Option<Phase>, i64) {
        (self.phase(), self.wave())
    }

    pub(crate) fn stage_name(self) -> String {
        match self.phase() {
            Some(Phase::Sync) | None => format!("wave {}", self.wave()),
            Some(phase) => format!("{phase:?}, wave {}", self.wave()),
        }
    }

    /// Its title, which says if it is a hook.
    pub(crate) fn label(self) -> String {
        format!("{}{}", if self.is_hook() { "hook " } else { "" }, self.title())
    }

    pub(crate) fn has_option(self, option: &str) -> bool {
        self.annotation("argocd.argoproj.io/sync-options").split(',').any(|own| own.trim() == option)
    }

    /// Of an Application.
    pub(crate) fn has_app_option(self, option: &str) -> bool {
        self.strings("spec.syncPolicy.syncOptions").any(|own| own == option)
    }

    pub(crate) fn heals(self) -> bool {
        self.flag("spec.syncPolicy.automated.selfHeal") && model::views::auto_syncs(self.manifest)
    }

    /// Whether it has Argo CD's finalizer, with which deleting an app deletes its objects.
    pub(crate) fn cascades(self) -> bool {
        self.strings("metadata.finalizers").any(|name| name.starts_with(model::views::App::CASCADE))
    }

    /// The pointer of its pods' spec, and that spec.
    pub(crate) fn pod(self) -> Option<(&'static str, &'a Value)> {
        let (pointer, path) = match self.kind() {
            POD => ("/spec", "spec"),
            CRON_JOB => ("/spec/jobTemplate/spec/template/spec", "spec.jobTemplate.spec.template.spec"),
            kind if kind.is_workload() => ("/spec/template/spec", "spec.template.spec"),
            _ => return None,
        };
        Some((pointer, self.manifest.at(path))).filter(|(_, spec)| !spec.is_null())
    }

    pub(crate) fn account(self) -> Account<'a> {
        let name = self.pod().and_then(|(_, pod)| pod.text("serviceAccountName").or(pod.text("serviceAccount")));
        Account { namespace: self.manifest.namespace(), name: name.unwrap_or("default") }
    }

    pub(crate) fn adding_option(self, option: &str) -> Edit {
        self.annotating("sync-options", &model::hook::options_with(self.manifest, option))
    }

    /// The edit that sets one of Argo CD's annotations.
    pub(crate) fn annotating(self, name: &str, value: &str) -> Edit {
        Edit { place: self.place, pointer: annotation(name), change: EditKind::Set(value.into()) }
    }
}
