//! Keeps a push from switching off its own check. What it adds to `exclude` and `ignore` counts only once it is merged.

use api::push::{Loosened, Push};
use api::report::Cause;
use repo::git::Export;
use repo::{Checkout, Given};

use super::check_request::{CheckRequest, ignores};
use crate::config::{Committed, Lookup};

/// How the settings in the working tree differ from those of the base.
pub(super) struct Loosening {
    exclude: Vec<String>,
    ignore: Vec<String>,
    others: Vec<&'static str>,
}

impl Loosening {
    /// Takes the entries that the base lacks out of the request.
    pub(super) fn withhold(request: &mut CheckRequest, head: &Checkout, base: &Export) -> Self {
        let committed = |checkout: &Checkout| -> Committed {
            let (top, folder) = checkout.top_and_folder();
            Lookup { repository: Some(folder), roots: &request.repository.roots, ..Lookup::default() }.committed(top)
        };
        let (old, new) = (committed(&base.checkout), committed(head));
        let others = [
            ("clusters", old.given.clusters != new.given.clusters),
            ("helm", old.given.charts != new.given.charts),
            ("variables", old.given.variables != new.given.variables),
            ("production", old.production != new.production),
            ("the cluster's version", old.given.platform != new.given.platform),
        ];
        Loosening {
            exclude: take_new(&mut request.repository.given.exclude, &old.given.exclude, &new.given.exclude),
            ignore: take_new(&mut request.ignore, &old.ignore, &new.ignore),
            others: others.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| key).collect(),
        }
    }

    /// Says what each entry would hide of the new findings and the changed files.
    pub(super) fn report(self, push: &mut Push, causes: &[Cause], changed: &[String]) {
        let ids = |is_hidden: &dyn Fn(&Cause) -> bool| {
            Vec::from_iter(causes.iter().filter(|cause| is_hidden(cause)).map(|cause| cause.id.clone()))
        };
        for entry in self.exclude {
            let is_excluded = Given { exclude: vec![entry.clone()], ..Given::default() }.exclusion();
            let findings = ids(&|cause| cause.location.as_ref().is_some_and(|place| is_excluded(&place.file)));
            let files = changed.iter().filter(|file| is_excluded(file)).cloned().collect();
            push.loosened.push(Loosened { setting: "exclude", entry, findings, files });
        }
        for entry in self.ignore {
            let findings = ids(&|cause| ignores(&entry, cause));
            push.loosened.push(Loosened { setting: "ignore", entry, findings, files: Vec::new() });
        }
        push.changed_settings = self.others;
    }
}

/// Removes each new entry once, so that one which a flag gives too stays in force. Returns those that no longer are.
fn take_new(in_force: &mut Vec<String>, old: &[String], new: &[String]) -> Vec<String> {
    let mut taken = Vec::new();
    for entry in new.iter().filter(|entry| !old.contains(entry)) {
        let plain = |text: &str| text.replace(' ', "").trim_end_matches('/').to_owned();
        if let Some(at) = in_force.iter().position(|own| plain(own) == plain(entry)) {
            taken.push(in_force.remove(at));
        }
    }
    taken.retain(|entry| !in_force.contains(entry));
    taken
}
