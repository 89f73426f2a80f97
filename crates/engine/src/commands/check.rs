//! `check`: render, play through, find the source lines, and leave out what has been accepted.

use std::collections::BTreeMap;

use api::ownership::{Method, Owner, Route};
use api::report::{Cause, Checked, Evidence, Link, Remedy, Step};
use api::{Gap, Severity};
use objects::mask::mask;
use objects::text::{glob_matches, stable_hash};
use products::kubernetes::rollout::{CheckFinding, FaultKind, Occasion, Spot, Tree, Usage};
use rayon::prelude::*;
use repo::edit::Changes;
use repo::{Checkout, Sources};

use super::check_request::{CheckRequest, ignores};
use super::{baseline, crds, push};
use crate::error::{CommandError, Error};

pub fn check(request: &CheckRequest) -> Result<Checked, Error> {
    let rules = products::kubernetes::rollout::rule_pages();
    let mut named = request.ignore.iter().map(|entry| entry.split(':').next().unwrap_or_default());
    if let Some(rule) = named.find(|rule| rules.iter().all(|page| page.id != *rule)) {
        let hint = objects::text::did_you_mean(rule, rules.iter().map(|page| page.id));
        return Err(CommandError::NoIgnoredRule { rule: rule.into(), hint }.into());
    }
    let (mut checked, changes) = examine(request)?;
    if request.fix {
        let diff = changes.diff();
        if !request.dry_run && !diff.is_empty() {
            changes.save()?;
            checked = examine(request)?.0;
        }
        checked.diff = diff;
    }
    if let Some(path) = request.baseline.as_ref().filter(|_| request.update_baseline) {
        baseline::save(path, &checked.causes)?;
        checked.ignored += std::mem::take(&mut checked.causes).len();
    }
    merge_by_line(&mut checked);
    Ok(checked)
}

/// One line can put a misspelt annotation on many objects. Each keeps its id for a baseline, and only one is reported.
fn merge_by_line(checked: &mut Checked) {
    let mut kept: Vec<Cause> = Vec::new();
    for cause in std::mem::take(&mut checked.causes) {
        let fault = |one: &Cause| {
            let place = one.location.as_ref().map(|place| (place.file.clone(), place.line));
            (one.rule, one.severity, place, one.evidence.first().map(|evidence| evidence.field.clone()))
        };
        let may_repeat = cause.rule == "annotation-misspelt" && cause.location.is_some();
        let first = may_repeat.then(|| kept.iter().position(|old| fault(old) == fault(&cause))).flatten();
        match first.and_then(|at| kept.get_mut(at)) {
            Some(first) => {
                checked.fixable.retain(|id| *id != cause.id);
                first.blocks.extend(cause.blocks);
                first.blocks.sort();
                first.blocks.dedup();
            }
            None => kept.push(cause),
        }
    }
    checked.causes = kept;
}

/// A finding may quote a field into which a password was rendered.
fn hide_passwords(causes: &mut [Cause], trees: &[Tree]) {
    let passwords = repo::Passwords::of(if causes.is_empty() { &[] } else { trees });
    for cause in causes {
        passwords.hide_in(&mut cause.summary);
        cause.remedy.steps.iter_mut().for_each(|step| passwords.hide_in(&mut step.text));
    }
}

fn examine(request: &CheckRequest) -> Result<(Checked, Changes), Error> {
    let mut request = request.clone();
    request.repository.given.base.clone_from(&request.base);
    let base = push::Base::of(&mut request)?;
    let (request, repository) = (&request, &request.repository);
    let (checkout, covered) = repository.render_everything()?;
    repository.require_content(&covered.trees)?;
    let (mut checked, changes) = examine_next_sync(request, &checkout, &covered.trees)?;
    checked.coverage = Some(covered.coverage);
    checked.gaps.extend(covered.idle_settings);
    if let Some(base) = base {
        let head = push::Head { checkout: &checkout, trees: &covered.trees, roots: &repository.roots };
        push::compare(base, head, &mut checked, |checkout, trees| Ok(examine_next_sync(request, checkout, trees)?.0))?;
    }
    Ok((checked, changes))
}

/// What only a fresh install or a teardown would meet does not break the next sync, and so is a warning.
fn examine_next_sync(request: &CheckRequest, checkout: &Checkout, trees: &[Tree]) -> Result<(Checked, Changes), Error> {
    let (mut checked, changes) = examine_rendered(request, checkout, trees)?;
    let occasional = [&checked.fresh_install[..], &checked.teardown].concat();
    for cause in checked.causes.iter_mut().filter(|cause| occasional.contains(&cause.id)) {
        cause.severity = Severity::Warning;
    }
    checked.causes.sort_by_key(|cause| std::cmp::Reverse(cause.severity));
    Ok((checked, changes))
}

/// Every finding counts in full, as it has to before a rollout.
pub(crate) fn examine_rendered(
    request: &CheckRequest,
    checkout: &Checkout,
    trees: &[Tree],
) -> Result<(Checked, Changes), Error> {
    let crds = [crds::in_files(&request.crds)?, request.cluster_crds.clone()].concat();
    let catalog = schemas::Catalog::new(repo::definitions(checkout, trees));
    let accepted = request
        .baseline
        .as_ref()
        .filter(|_| !request.update_baseline)
        .map(|path| baseline::load(path))
        .transpose()?
        .unwrap_or_default();
    let is_production =
        |tree: &Tree| request.production.iter().any(|pattern| glob_matches(pattern.trim_end_matches('/'), &tree.root));
    let findings: Vec<_> = trees
        .par_iter()
        .map(|tree| {
            products::kubernetes::rollout::check(
                tree,
                products::kubernetes::rollout::Settings {
                    crds: &crds,
                    validator: Some(&catalog),
                    is_production: is_production(tree),
                    trees,
                },
            )
        })
        .collect();

    let has_set = |tree: &Tree| tree.places().any(|(_, one)| one.kind() == products::argocd::APPLICATION_SET);
    let is_library = trees.iter().all(|tree| tree.apps.len() == 1 && (tree.usage != Usage::Deployed || !has_set(tree)));
    let mut checked = Checked { is_library, ..Checked::default() };
    // The lone pieces stand in for the roots where there are none.
    let best_usage = trees.iter().map(|tree| tree.usage).min().unwrap_or_default();
    let is_excluded = request.repository.given.exclusion();
    let (mut sources, mut changes) = (Sources::new(checkout), Changes::default());
    let mut merged: BTreeMap<String, (Cause, &Tree, CheckFinding)> = BTreeMap::new();
    for (tree, found) in trees.iter().zip(findings) {
        if tree.usage == best_usage && !checked.roots.contains(&tree.root) {
            checked.roots.push(tree.root.clone());
            checked.apps += tree.apps.len().saturating_sub(1).max(1);
            checked.objects += tree.places().count();
        }
        (checked.calls_judged, checked.calls_unknown) =
            (checked.calls_judged + found.calls_judged, checked.calls_unknown + found.calls_unknown);
        checked.gaps.extend(tree.gaps.iter().map(|gap| Gap { why: mask(&gap.why).into(), ..gap.clone() }));
        checked.gaps.extend(found.gaps);
        checked.kinds_without_schema.extend(found.kinds_without_schema);
        checked.cel_rules_not_run += found.cel_rules_not_run;
        for (rule, finding) in found.all {
            let finding = unless_values_decide(&mut sources, tree, finding);
            let cause = annotated(cause(&mut sources, tree, rule, &finding), checkout, tree, &finding);
            // One fault that many overlays reach is one finding, as severe as in the worst of them.
            match merged.get_mut(&cause.id) {
                Some((old, ..)) if old.severity >= cause.severity => old.blocks.extend(cause.blocks),
                _ => _ = merged.insert(cause.id.clone(), (cause, tree, finding)),
            }
        }
    }
    for (mut cause, tree, finding) in merged.into_values() {
        let file = cause.location.as_ref().map_or("", |location| &location.file);
        // A baseline may be from before the line's value was hidden.
        let lines = cause.location.as_ref().map(|place| sources.unredacted(place)).unwrap_or_default();
        if accepted.contains(&cause.id)
            || lines.iter().any(|line| accepted.contains(&stable_hash([cause.rule, file, line, subject(&finding)])))
            || request.ignore.iter().any(|entry| ignores(entry, &cause))
            || is_excluded(file)
            || cause.location.as_ref().is_some_and(|place| sources.is_ignored(place, cause.rule))
        {
            checked.ignored += 1;
            continue;
        }
        if !finding.edits.is_empty()
            && tree.usage < Usage::Unused
            && changes.add(&mut sources, tree, &finding.edits).is_ok()
        {
            checked.fixable.push(cause.id.clone());
        }
        match finding.occasion {
            Some(Occasion::FreshInstall) => checked.fresh_install.push(cause.id.clone()),
            Some(Occasion::Teardown) => checked.teardown.push(cause.id.clone()),
            None => {}
        }
        cause.blocks.sort();
        cause.blocks.dedup();
        checked.causes.push(cause);
    }
    hide_passwords(&mut checked.causes, trees);
    checked.causes.sort_by_cached_key(|cause| {
        (std::cmp::Reverse(cause.severity), cause.location.as_ref().map(|place| (place.file.clone(), place.line)))
    });
    let is_unused =
        |pattern: &&String| trees.iter().all(|tree| !glob_matches(pattern.trim_end_matches('/'), &tree.root));
    let unused = request.production.iter().filter(|_| request.repository.roots.is_empty()).filter(is_unused);
    checked.gaps.extend(unused.map(|pattern| Gap::new(format!("production: {pattern}"), "it matches no root")));
    checked.gaps.sort();
    checked.gaps.dedup();
    // With nothing rendered, finding no fault proves nothing.
    let is_blind = trees.iter().filter(|tree| tree.usage <= best_usage.max(Usage::Alone)).all(|tree| {
        tree.apps.iter().skip(usize::from(tree.apps.len() > 1)).all(|app| app.is_partial && app.manifests.is_empty())
    });
    checked.gaps.iter_mut().for_each(|gap: &mut Gap| gap.critical = is_blind);
    Ok((checked, changes))
}

/// Doubts an error that may be due only to the values that a chart was rendered without.
fn unless_values_decide(sources: &mut Sources<'_>, tree: &Tree, finding: CheckFinding) -> CheckFinding {
    let own = tree.apps.get(finding.app);
    let mut lineage = std::iter::successors(own, |app| tree.apps.get(app.parent?.0));
    if finding.severity < Severity::Error || finding.is_syntax_error() || !lineage.any(|app| app.lacks_values) {
        return finding;
    }
    let is_own_build = finding.fault == Some(FaultKind::Build) && own.is_some_and(|app| app.lacks_values);
    let location = sources.locate(tree, &finding.spot);
    match is_own_build || location.is_some_and(|location| sources.depends_on_values(&location, &finding.spot)) {
        true => finding.doubted("the chart may be given other values"),
        false => finding,
    }
}

/// Adds to the summary what is not part of the cause's id: the revision of its file, and why it is only a warning.
fn annotated(mut cause: Cause, checkout: &Checkout, tree: &Tree, finding: &CheckFinding) -> Cause {
    let file = match &finding.spot {
        Spot::Line(file, _) => Some(file),
        Spot::Field { place, .. } => tree.manifest(*place).and_then(|manifest| manifest.files.first()),
    };
    if let Some((_, revision)) = file.and_then(|file| checkout.origin(file)) {
        cause.summary += &format!(" (at revision {revision})");
    }
    if let Some(doubt) = finding.doubt {
        cause.summary += &format!(" ({doubt})");
    }
    cause
}

/// What tells a finding from another on an equal line of the same file.
fn subject(finding: &CheckFinding) -> &str {
    match &finding.spot {
        Spot::Field { pointer, .. } if !pointer.is_empty() => &finding.object.name,
        _ => finding.summary.split(" in namespace ").next().unwrap_or_default(),
    }
}

fn cause(sources: &mut Sources<'_>, tree: &Tree, rule: &'static str, finding: &CheckFinding) -> Cause {
    let location = sources.locate(tree, &finding.spot);
    let lineage = std::iter::successors(tree.apps.get(finding.app), |app| tree.apps.get(app.parent?.0));
    let apps: Vec<_> = lineage.filter_map(|app| app.application.as_ref()).collect();
    let own = apps.first().copied();
    let source = own.and_then(|app| products::argocd::sources(app).first());
    let (field, line) = match &finding.spot {
        Spot::Field { pointer, line, .. } => (pointer.as_str(), line.as_deref()),
        Spot::Line(..) => ("", None),
    };
    // The id takes the line's text and not its number, so that a baseline outlasts edits elsewhere in the file.
    let place = location.as_ref().map_or(["", ""], |place| [&place.file, &place.snippet]);
    // The id is a hash of nothing that is hidden, which could be guessed from it. Lines whose values are hidden look
    // alike, so there the summary tells the findings apart.
    let summary = mask(&finding.summary);
    let hides_value =
        !field.is_empty() && location.as_ref().is_some_and(|own| !sources.unredacted(own).contains(&own.snippet));
    let id =
        stable_hash([rule, place[0], place[1], &if hides_value { summary.clone() } else { mask(subject(finding)) }]);
    Cause {
        id,
        rule,
        severity: finding.severity.max(Severity::Warning),
        summary: objects::text::brief(&summary, 400),
        object: finding.object.clone(),
        evidence: vec![Evidence {
            object: finding.object.clone(),
            field: line.map_or(field, |_| "script").into(),
            value: place[1].into(),
            file: None,
        }],
        location,
        context: None,
        fleet: None,
        since: None,
        background: false,
        within_grace: false,
        on_request: false,
        is_symptom: false,
        transient: false,
        changed: Vec::new(),
        silenced: None,
        blocks: apps.iter().map(|app| app.id.clone()).filter(|app| *app != finding.object).collect(),
        chain: apps
            .iter()
            .rev()
            .map(|app| Link { object: app.id.clone(), state: String::new(), since: None })
            .collect(),
        owner: products::flux::owner_in(tree, finding.app).unwrap_or_else(|| Owner {
            method: Method::Argocd,
            name: own.map(|app| app.name().into()),
            object: own.map(|app| app.id.clone()),
            source: source.and_then(|source| source.text("repoURL")).map(|url| objects::mask::scrub(url).into_owned()),
            path: source.map_or(Some(tree.root.as_str()), |source| source.text("path")).map(String::from),
            reason: match tree.usage {
                Usage::Deployed => format!("root {} leads to it", tree.root),
                _ => format!("no root leads to it, so {} was checked alone", tree.root),
            },
        }),
        remedy: Remedy {
            route: Route::Git,
            steps: vec![Step { text: format!("In Git, {}", mask(&finding.cure)), command: None }],
            ..Remedy::default()
        },
    }
}
