//! `check`: render, play through, find the source lines, and leave out what has been accepted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use api::ownership::{Method, Owner, Route};
use api::report::{Cause, Checked, Evidence, Link, Remedy, Step};
use api::{Gap, Severity};
use objects::mask::mask;
use objects::text::{glob_matches, stable_hash};
use products::kubernetes::rollout::{CheckFinding, Spot, Tree};
use rayon::prelude::*;
use repo::edit::Changes;
use repo::{Checkout, Sources};

use super::baseline;
use crate::error::{CommandError, Error};
use crate::wiring::repository::Repository;

#[derive(Clone, Debug, Default)]
pub struct CheckRequest {
    pub repository: Repository,
    pub crds: Vec<PathBuf>,
    /// Globs of the roots that are for production.
    pub production: Vec<String>,
    /// Each `RULE` or `RULE:GLOB`, with a glob of files.
    pub ignore: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub update_baseline: bool,
    pub fix: bool,
    pub dry_run: bool,
}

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
    Ok(checked)
}

fn read_crds(path: &Path) -> Result<Vec<objects::Value>, Error> {
    let values = repo::read_values(path)
        .map_err(|why| CommandError::CrdsUnreadable { path: path.into(), source: why.into() })?;
    let has_one = values.iter().any(|value| value.str("kind") == products::kubernetes::CRD.name);
    if has_one { Ok(values) } else { Err(CommandError::NoCrds(path.into()).into()) }
}

fn examine(request: &CheckRequest) -> Result<(Checked, Changes), Error> {
    let (checkout, trees) = request.repository.render()?;
    let (mut checked, changes) = examine_rendered(request, &checkout, &trees)?;
    checked.gaps.extend(repo::revision::gaps(&checkout, &trees));
    checked.gaps.sort();
    checked.gaps.dedup();
    Ok((checked, changes))
}

pub(crate) fn examine_rendered(
    request: &CheckRequest,
    checkout: &Checkout,
    trees: &[Tree],
) -> Result<(Checked, Changes), Error> {
    let crds = request.crds.iter().map(|path| read_crds(path)).collect::<Result<Vec<_>, _>>()?.concat();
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
                products::kubernetes::rollout::Settings { crds: &crds, is_production: is_production(tree), trees },
            )
        })
        .collect();

    let mut checked = Checked { is_library: trees.iter().all(|tree| tree.apps.len() == 1), ..Checked::default() };
    let (mut sources, mut changes) = (Sources::new(checkout), Changes::default());
    let mut merged: BTreeMap<String, (Cause, &Tree, CheckFinding)> = BTreeMap::new();
    for (tree, found) in trees.iter().zip(findings) {
        checked.roots.push(tree.root.clone());
        checked.apps += tree.apps.len().saturating_sub(1).max(1);
        checked.objects += tree.places().count();
        (checked.calls_judged, checked.calls_unknown) =
            (checked.calls_judged + found.calls_judged, checked.calls_unknown + found.calls_unknown);
        checked.gaps.extend(tree.gaps.iter().map(|gap| Gap { why: mask(&gap.why).into(), ..gap.clone() }));
        checked.gaps.extend(found.gaps);
        for (rule, finding) in found.all {
            let cause = cause(&mut sources, tree, rule, &finding);
            // One fault that many overlays reach is one finding, as severe as in the worst of them.
            match merged.get_mut(&cause.id) {
                Some((old, ..)) if old.severity >= cause.severity => old.blocks.extend(cause.blocks),
                _ => _ = merged.insert(cause.id.clone(), (cause, tree, finding)),
            }
        }
    }
    for (mut cause, tree, finding) in merged.into_values() {
        let file = cause.location.as_ref().map_or("", |location| &location.file);
        let covers = |entry: &String| {
            entry
                .split_once(':')
                .map_or(entry == cause.rule, |(rule, files)| rule == cause.rule && glob_matches(files.trim(), file))
        };
        // A baseline may be from before the line's value was hidden.
        let lines = cause.location.as_ref().map(|place| sources.unredacted(place)).unwrap_or_default();
        if accepted.contains(&cause.id)
            || lines.iter().any(|line| accepted.contains(&stable_hash([cause.rule, file, line, subject(&finding)])))
            || request.ignore.iter().any(covers)
            || cause.location.as_ref().is_some_and(|place| sources.is_ignored(place, cause.rule))
        {
            checked.ignored += 1;
            continue;
        }
        if !finding.edits.is_empty() && changes.add(&mut sources, tree, &finding.edits).is_ok() {
            checked.fixable.push(cause.id.clone());
        }
        cause.blocks.sort();
        cause.blocks.dedup();
        checked.causes.push(cause);
    }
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
    let is_blind = trees.iter().all(|tree| {
        tree.apps.iter().skip(usize::from(tree.apps.len() > 1)).all(|app| app.is_partial && app.manifests.is_empty())
    });
    checked.gaps.iter_mut().for_each(|gap: &mut Gap| gap.critical = is_blind);
    Ok((checked, changes))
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
        owner: Owner {
            method: Method::Argocd,
            name: own.map(|app| app.name().into()),
            object: own.map(|app| app.id.clone()),
            source: source.and_then(|source| source.text("repoURL")).map(|url| objects::mask::scrub(url).into_owned()),
            path: source.map_or(Some(tree.root.as_str()), |source| source.text("path")).map(String::from),
            reason: format!("root {} leads to it", tree.root),
        },
        remedy: Remedy {
            route: Route::Git,
            steps: vec![Step { text: format!("In Git, {}", mask(&finding.cure)), command: None }],
            ..Remedy::default()
        },
    }
}
