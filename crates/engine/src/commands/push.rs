//! `check --base`: renders the merge base too, and tells what the working tree changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use api::Severity;
use api::push::{Change, Difference, Effect, Impact, Place, Push};
use api::report::{Cause, Checked, Coverage};
use objects::mask::mask;
use objects::text::{enumerate_up_to, mentions};
use products::kubernetes::push::{self, Comparison, OBJECTS, Revision};
use products::kubernetes::rollout::Tree;
use rayon::prelude::*;
use repo::Checkout;
use repo::git::Export;

use super::check_request::CheckRequest;
use super::loosening::Loosening;
use crate::error::Error;

/// How many objects one sentence names.
const MAX_NAMED: usize = 6;

/// The working tree, rendered.
#[derive(Clone, Copy)]
pub(super) struct Head<'a> {
    pub(super) checkout: &'a Checkout,
    pub(super) trees: &'a [Tree],
    /// The roots that the user has named.
    pub(super) roots: &'a [PathBuf],
}

/// The merge base, and how the push changes its settings.
pub(super) struct Base {
    revision: String,
    export: Export,
    loosening: Loosening,
}

impl Base {
    /// The base that the request names, if any. The request loses what the push itself adds to `exclude` and `ignore`.
    pub(super) fn of(request: &mut CheckRequest) -> Result<Option<Self>, Error> {
        let Some(revision) = request.base.clone() else { return Ok(None) };
        let head = request.repository.open()?;
        let mut export = repo::git::export(&head, &repo::git::merge_base(&head, &revision)?)?;
        let loosening = Loosening::withhold(request, &head, &export);
        export.set_exclude(&request.repository.given.exclude);
        Ok(Some(Base { revision, export, loosening }))
    }
}

/// Takes the findings that the base has too out of `checked`, and adds what the push will do. `examine` runs the rules.
pub(super) fn compare(
    Base { revision, export, loosening }: Base,
    head: Head<'_>,
    checked: &mut Checked,
    examine: impl Fn(&Checkout, &[Tree]) -> Result<Checked, Error>,
) -> Result<(), Error> {
    let old = &export.checkout;
    let roots: Vec<_> = head.roots.iter().filter(|root| old.has(root)).cloned().collect();
    let is_all_new = roots.is_empty() && !head.roots.is_empty();
    let covered = (!is_all_new).then(|| repo::everything(old, &roots)).transpose()?;
    let (trees, coverage) = covered.map(|it| (it.trees, it.coverage)).unzip();
    let trees = trees.unwrap_or_default();
    let lacked = unchecked(&trees, coverage.as_ref());
    let lacked = BTreeSet::from_iter(lacked.iter().map(|text| old.as_if_at(head.checkout, text)));
    let newly_unchecked = unchecked(head.trees, checked.coverage.as_ref()).difference(&lacked).count();

    let mut earlier = examine(old, &trees)?.causes;
    earlier.iter_mut().for_each(|cause| cause.summary = old.as_if_at(head.checkout, &cause.summary));
    let (known, gone) = keep_new(&mut checked.causes, earlier);
    for ids in [&mut checked.fixable, &mut checked.fresh_install, &mut checked.teardown] {
        ids.retain(|id| checked.causes.iter().any(|cause| cause.id == *id));
    }

    let has_old = |path: &str| old.has(path.as_ref());
    let has_new = |path: &str| head.checkout.has(path.as_ref());
    let comparison = push::compare(
        Revision { trees: &trees, has_path: &has_old },
        Revision { trees: head.trees, has_path: &has_new },
    );
    let changed = repo::git::changed_files(head.checkout, &export)?;
    let mut unrendered_files = changed.clone();
    let (old_inputs, new_inputs) = (inputs(old, &trees), inputs(head.checkout, head.trees));
    unrendered_files.retain(|file| {
        let is_input = new_inputs.contains(file) || (old_inputs.contains(file) && !has_new(file));
        // With named roots, most files are expected to be of no concern.
        !is_input && file != "refloat.yaml" && (head.roots.is_empty() || old_inputs.contains(file))
    });
    let mut push = Push {
        base: revision,
        commit: export.commit.clone(),
        known,
        gone,
        differences: differences(&comparison),
        effects: effects(comparison),
        unrendered_files,
        newly_unchecked,
        ..Push::default()
    };
    loosening.report(&mut push, &checked.causes, &changed);
    let has_text = !push.differences.is_empty() || !push.effects.is_empty();
    for side in [trees.as_slice(), head.trees].into_iter().filter(|_| has_text) {
        let passwords = repo::Passwords::of(side);
        push.differences.iter_mut().flat_map(|one| &mut one.diff).for_each(|line| passwords.hide_in(line));
        push.effects.iter_mut().for_each(|effect| passwords.hide_in(&mut effect.summary));
    }
    checked.push = Some(push);
    Ok(())
}

/// Each gap and each file that was not checked.
fn unchecked(trees: &[Tree], coverage: Option<&Coverage>) -> BTreeSet<String> {
    let gaps = trees.iter().flat_map(|tree| &tree.gaps).map(|gap| format!("{}: {}", gap.what, gap.why));
    let reasons = coverage.into_iter().flat_map(|coverage| &coverage.reasons);
    gaps.chain(reasons.flat_map(|reason| reason.files.iter().cloned())).collect()
}

/// Keeps the findings that the base lacks. Returns how many it has too, and how many only it has.
fn keep_new(causes: &mut Vec<Cause>, earlier: Vec<Cause>) -> (usize, usize) {
    let count = causes.len();
    let ids: BTreeSet<_> = causes.iter().map(|cause| cause.id.clone()).collect();
    let (same, mut others): (Vec<_>, Vec<_>) = earlier.into_iter().partition(|cause| ids.contains(&cause.id));
    let same: BTreeMap<_, _> = same.iter().map(|cause| (&cause.id, cause)).collect();
    causes.retain(|cause| {
        // A finding has another id once its file is moved or its line is reworded.
        let is_it = |old: &Cause| (old.rule, &old.object, &old.summary) == (cause.rule, &cause.object, &cause.summary);
        let by_id = same.get(&cause.id).map(|old| Cause::clone(old));
        let Some(old) = by_id.or_else(|| Some(others.swap_remove(others.iter().position(is_it)?))) else { return true };
        let stops_more_apps = cause.severity == Severity::Error && cause.blocks.len() > old.blocks.len();
        cause.severity > old.severity || stops_more_apps
    });
    (count - causes.len(), others.len())
}

/// The files whose changes show in the differences.
fn inputs(checkout: &Checkout, trees: &[Tree]) -> BTreeSet<String> {
    let mut shown = BTreeSet::new();
    for tree in trees.iter().filter(|tree| push::may_be_deployed(tree)) {
        for (index, app) in tree.apps.iter().enumerate() {
            let mut lists: Vec<_> = app.manifests.iter().map(|manifest| &manifest.files).collect();
            lists.dedup_by(|one, other| std::sync::Arc::ptr_eq(*one, *other));
            // In an app that was rendered in part, a file that holds no object may be for the other part.
            let is_shown = |file: &&PathBuf| !push::is_partial(tree, index) || !holds_settings(file);
            shown.extend(lists.into_iter().flat_map(|files| files.iter()).filter(is_shown));
        }
    }
    shown.into_iter().map(|file| checkout.shown(file)).collect()
}

fn holds_settings(file: &Path) -> bool {
    mentions(&file.file_name().unwrap_or_default().to_string_lossy(), &["kustomization", "chart.", "values", "patch"])
}

/// Each difference once, with all the places that have it.
fn differences(comparison: &Comparison<'_>) -> Vec<Difference> {
    let lines =
        |one: &push::Difference<'_>| one.after.map(|after| repo::difference(one.before, after)).unwrap_or_default();
    let diffs: Vec<_> = comparison.differences.par_iter().map(lines).collect();
    let mut grouped = BTreeMap::<_, BTreeSet<Place>>::new();
    for (one, diff) in comparison.differences.iter().zip(diffs) {
        // A null that comes or goes changes nothing.
        if one.change == Change::Changed && diff.is_empty() {
            continue;
        }
        // Without lines that say what has changed, only objects of one name are the same thing.
        let object = &one.place.object;
        let identity = (one.change != Change::Changed).then(|| (object.kind.clone(), object.name.clone()));
        grouped.entry((one.change, identity, diff)).or_default().insert(one.place.clone());
    }
    let difference = |((change, _, diff), places)| Difference { change, diff, places: Vec::from_iter(places) };
    let mut all: Vec<_> = grouped.into_iter().map(difference).collect();
    all.sort_by_cached_key(|one| (one.change, one.places.first().map(|place| place.object.to_string())));
    all
}

/// Each effect in one sentence, however many objects have it.
fn effects(comparison: Comparison<'_>) -> Vec<Effect> {
    let mut grouped = BTreeMap::<_, BTreeSet<Place>>::new();
    for (effect, place) in comparison.effects {
        grouped.entry(effect).or_default().insert(place);
    }
    let worded = |(effect, places): (push::Effect, BTreeSet<Place>)| {
        // Whatever can lose data is named in full.
        let is_grave = effect.impact == Impact::Destructive;
        let name = |place: &Place| if is_grave { place.object.path() } else { place.object.name.to_string() };
        let names: BTreeSet<_> = places.iter().map(|place| (place.object.kind.as_str(), name(place))).collect();
        // A kind is named once, before the first of its objects.
        let mut last_kind = "";
        let titles = names.into_iter().map(|(kind, name)| {
            if std::mem::replace(&mut last_kind, kind) == kind { name } else { format!("{kind} {name}") }
        });
        let objects = enumerate_up_to(if is_grave { 4 * MAX_NAMED } else { MAX_NAMED }, titles);
        let summary = mask(&effect.text).replace(OBJECTS, &objects);
        Effect { id: effect.id, impact: effect.impact, summary, places: Vec::from_iter(places) }
    };
    let mut all: Vec<_> = grouped.into_iter().map(worded).collect();
    all.sort_by_key(|effect| std::cmp::Reverse(effect.impact));
    all
}
