//! What the descriptions of a kind say about one object.

use analysis::packs::Violation;
use objects::Value;

use crate::format::{Description, Edge, Place, Rule, State, Verdict};
use crate::pack::{Pack, Trust};
use crate::run::Run;
use crate::source::Text;

const MAX_EDGES: usize = 64;
const MAX_VIOLATIONS: usize = 16;

pub(crate) type Fitting = (&'static Pack, &'static Description);

/// The results in the form that [`analysis::packs::Described`] reads.
pub(crate) fn in_cluster(run: &mut Run<'_>, object: &Value, fitting: &[Fitting]) -> Value {
    let (mut verdict, mut finding, mut series) = (None, None, None);
    let (mut edges, mut controllers, mut secrets, mut finalizers) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut lists_edges, mut holds_data) = (false, false);
    for &(pack, description) in fitting {
        let failures = run.failures().count();
        let is_sure = applies(run, pack, description);
        // A condition that has failed must not unmark data or finalizers.
        if !is_sure && run.failures().count() == failures {
            continue;
        }
        // In doubt, the object is taken to hold data.
        holds_data |= description.holds_data.as_ref().is_some_and(|cel| run.answer(cel) != Some(false));
        for name in object.strings("metadata.finalizers") {
            for known in description.finalizers.iter().filter(|known| known.name.matches(name)) {
                let does = run.message(&known.does);
                finalizers.push(Value::record([
                    ("name", name.into()),
                    ("does", text(does)),
                    ("keep", flag(known.keep)),
                ]));
            }
        }
        if pack.trust == Trust::OnlyGuards || !is_sure {
            continue;
        }
        verdict = verdict.or_else(|| description.health.iter().find_map(|entry| judge(run, entry)));
        let mut rules = description.rules.iter().filter(|rule| rule.applies_in(Place::Cluster));
        finding = finding.or_else(|| rules.find_map(|rule| Some(record(rule, violations(run, rule, 1).pop()?))));
        series = series.or_else(|| run.name(description.series.as_ref()?));
        lists_edges |= description.waits_for.is_some();
        for edge in description.waits_for.iter().flatten() {
            edges.extend(run.for_each((&edge.each, &edge.when), MAX_EDGES, |run| target(run, edge)));
        }
        controllers.extend(description.controller.iter().flat_map(|names| &names.patterns));
        secrets.extend(description.makes_secret.as_ref().and_then(|name| run.name(name)));
    }
    let failures = run.failures().map(|(what, why)| Value::record([("what", text(what)), ("why", text(why))]));
    Value::record([
        ("verdict", verdict.unwrap_or_default()),
        ("finding", finding.unwrap_or_default()),
        ("series", series.map(text).unwrap_or_default()),
        ("listsEdges", flag(lists_edges)),
        ("edges", Value::List(edges.into())),
        ("controllers", controllers.into_iter().collect()),
        ("secrets", secrets.into_iter().collect()),
        ("holdsData", flag(holds_data)),
        ("finalizers", Value::List(finalizers.into())),
        ("failures", Value::List(failures.collect())),
    ])
}

pub(crate) fn in_repository(run: &mut Run<'_>, fitting: &[Fitting]) -> Vec<Violation> {
    let mut found = Vec::new();
    for &(pack, description) in fitting.iter().filter(|(pack, _)| pack.trust == Trust::Full) {
        if applies(run, pack, description) {
            for rule in description.rules.iter().filter(|rule| rule.applies_in(Place::Repository)) {
                found.extend(violations(run, rule, MAX_VIOLATIONS));
            }
        }
    }
    found
}

fn applies(run: &mut Run<'_>, pack: &'static Pack, description: &Description) -> bool {
    run.path = &pack.path;
    description.when.as_ref().is_none_or(|when| run.answer(when) == Some(true))
}

fn text(text: String) -> Value {
    text.as_str().into()
}

/// A flag that is left out of a record when it is false.
fn flag(is_set: bool) -> Value {
    if is_set { Value::Bool(true) } else { Value::Null }
}

fn judge(run: &mut Run<'_>, entry: &Verdict) -> Option<Value> {
    let state = match entry.state {
        // The expression that has failed might have found a fault.
        State::Ready if run.failures().next().is_some() => return None,
        State::Ready => "ready",
        State::Progressing => "progressing",
        State::Failed => "failed",
        State::Suspended => "suspended",
    };
    let verdict = |run: &mut Run<'_>| {
        let mut shown = |said: &Option<Text>| said.as_ref().map(|said| text(run.message(said))).unwrap_or_default();
        let severity = matches!(entry.state, State::Failed).then(|| api::Severity::from(entry.severity).to_string());
        Some(Value::record([
            ("state", state.into()),
            ("message", shown(&entry.message)),
            ("remedy", shown(&entry.remedy)),
            ("severity", severity.map(text).unwrap_or_default()),
            ("patience", entry.patience.as_ref().map_or("", |patience| &patience.text).into()),
        ]))
    };
    run.for_each((&entry.each, &entry.when), 1, verdict).pop()
}

fn target(run: &mut Run<'_>, edge: &Edge) -> Option<Value> {
    let name = match &edge.name {
        Some(name) => text(run.name(name)?),
        None => Value::Null,
    };
    let labels = edge.labels.iter().map(|(key, value)| Some((key.into(), text(run.name(value)?))));
    let labels = Value::map(labels.collect::<Option<_>>()?);
    let mut optional =
        |part: &Option<Text>| part.as_ref().and_then(|part| run.name(part)).map(text).unwrap_or_default();
    let (group, namespace) = (optional(&edge.group), optional(&edge.namespace));
    Some(Value::record([
        ("kind", text(run.name(&edge.kind)?)),
        ("group", group),
        ("namespace", namespace),
        ("name", name),
        ("labels", labels),
        ("required", flag(edge.required)),
    ]))
}

fn violations(run: &mut Run<'_>, rule: &'static Rule, limit: usize) -> Vec<Violation> {
    run.for_each((&rule.each, &rule.when), limit, |run| {
        Some(Violation {
            id: &rule.id.text,
            severity: rule.severity.into(),
            summary: run.message(&rule.summary),
            remedy: run.message(&rule.remedy),
            field: rule.field.as_ref().and_then(|field| run.name(field)).unwrap_or_default(),
        })
    })
}

fn record(rule: &Rule, Violation { id, severity, summary, remedy, field }: Violation) -> Value {
    Value::record([
        ("id", id.into()),
        ("severity", text(severity.to_string())),
        ("summary", text(summary)),
        ("remedy", text(remedy)),
        ("field", text(field)),
        ("unlessWaiting", flag(rule.unless_waiting)),
    ])
}
