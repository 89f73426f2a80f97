//! Runs the cluster's own health checks on whole objects, as those are read.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};

use analysis::Snapshot;
use analysis::health_checks::{Check, DeclaresChecks, Program, VERDICTS, declared_by};
use analysis::waits::Deploys;
use objects::selector::has_all;
use objects::sensitive::hide_in;
use objects::{Kind, Object, Value};
use sandbox::{Error, Expression, Variables, run_script};

/// A check that has been stopped this often is not run again, since each such run is dear.
const MAX_OVERRUNS: u8 = 3;
const STATUSES: [&str; 6] = ["Healthy", "Progressing", "Suspended", "Degraded", "Missing", "Unknown"];

#[derive(Default)]
pub(crate) struct Checks(Vec<Runnable>);

struct Runnable {
    origin: String,
    check: Check,
    judges: Box<dyn Fn(&str) -> bool + Send + Sync>,
    /// For CEL: each status with the expression that gives it, in the order in which they are asked.
    expressions: std::sync::OnceLock<Result<Vec<(&'static str, Expression)>, Error>>,
    overruns: AtomicU8,
}

impl std::fmt::Debug for Checks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} health checks", self.0.len())
    }
}

/// Whether checks are run on the kind. Apps are left out, since they are large and the graph follows them anyway.
pub(crate) fn can_judge(kind: Kind<'_>) -> bool {
    let registry = products::registry();
    !kind.is_built_in()
        && !registry.is_inert(kind)
        && !registry.is_bulk(kind)
        && registry.extension_of::<Deploys>(kind).is_none()
}

pub(crate) fn can_declare(kind: Kind<'_>) -> bool {
    products::registry().extensions::<DeclaresChecks>().any(|declares| declares.kind == kind)
}

impl Checks {
    pub(crate) fn declared_in<'a>(objects: impl Iterator<Item = &'a Object>) -> Self {
        // A ConfigMap holds what is in force, whatever it was made from, and so comes first.
        let mut origins: Vec<&Object> = objects.filter(|object| can_declare(object.kind())).collect();
        origins.sort_by_key(|origin| origin.id());
        let runnable = |origin: &Object, check: Check| Runnable {
            origin: origin.to_string(),
            judges: match objects::text::has_wildcard(&check.kinds) {
                true => Box::new(objects::text::glob(&check.kinds, false)),
                false => Box::new(|_| false),
            },
            check,
            expressions: Default::default(),
            overruns: AtomicU8::new(0),
        };
        Checks(
            origins
                .into_iter()
                .flat_map(|origin| declared_by(origin).into_iter().map(move |check| runnable(origin, check)))
                .collect(),
        )
    }

    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        let kinds: std::collections::BTreeSet<_> =
            snapshot.registry.extensions::<DeclaresChecks>().map(|declares| declares.kind).collect();
        Checks::declared_in(kinds.into_iter().flat_map(|kind| snapshot.all(kind)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn for_kind(&self, kind: Kind<'_>) -> impl Iterator<Item = &Runnable> {
        let name = format!("{}/{}", kind.group, kind.name);
        self.0.iter().filter(move |one| one.check.kinds == name || (one.judges)(&name))
    }

    /// Whether a check names this very kind.
    pub(crate) fn name(&self, kind: Kind<'_>) -> bool {
        self.for_kind(kind).any(|one| one.check.kinds.ends_with(kind.name))
    }

    /// Adds the verdicts on `whole` to the object that was reduced from it.
    pub(crate) fn judge(&self, whole: &Value, object: &mut Object) {
        let mut by_scope: BTreeMap<&str, &Runnable> = BTreeMap::new();
        for one in self.for_kind(object.kind()).filter(|one| has_all(&one.check.labels, object.labels())) {
            let exactness = |one: &Runnable| (!one.check.kinds.contains('*'), one.check.kinds.len());
            let best = by_scope.entry(&one.check.scope).or_insert(one);
            if exactness(one) > exactness(best) {
                *best = one;
            }
        }
        let verdicts: Vec<Value> = by_scope.into_values().filter_map(|one| one.verdict(whole)).collect();
        if !verdicts.is_empty() {
            object.add_fact(VERDICTS, Value::List(verdicts.into()));
        }
    }
}

impl Runnable {
    fn verdict(&self, whole: &Value) -> Option<Value> {
        let answer = match &self.check.program {
            _ if self.overruns.load(Ordering::Relaxed) >= MAX_OVERRUNS => Err(Error::TooSlow),
            Program::Lua(script) => run_script(script, "obj", whole, &["status", "message"]),
            Program::Cel { in_progress, failed, current } => {
                self.evaluate([("Progressing", in_progress), ("Degraded", failed), ("Healthy", current)], whole)
            }
        };
        let outcome = match answer {
            Ok(answer) => {
                let status = answer.text("status")?;
                let status = if STATUSES.contains(&status) { status } else { "Unknown" };
                vec![("status", status.to_owned()), ("message", hide_in(answer.str("message"), whole))]
            }
            Err(why) => {
                if matches!(why, Error::TooSlow | Error::TooManySteps | Error::TooGreedy) {
                    _ = self.overruns.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_add(1));
                }
                vec![("failure", hide_in(&why.to_string(), whole))]
            }
        };
        let place = [("origin", self.origin.as_str().into()), ("scope", self.check.scope.as_str().into())];
        Some(Value::record(outcome.iter().map(|(key, text)| (*key, text.as_str().into())).chain(place)))
    }

    fn evaluate(&self, sources: [(&'static str, &String); 3], whole: &Value) -> Result<Value, Error> {
        let compile = || {
            let given = sources.iter().filter(|(_, source)| !source.is_empty());
            let mut variables = vec!["spec", "status", "data"];
            variables.extend(whole.as_map().iter().map(|(name, _)| name.as_str()));
            // A function that is unknown here must not pass for a field that the object still lacks.
            let compiled =
                |source| Expression::compile(source).and_then(|one| one.require_declared(&variables).map(|()| one));
            given.map(|(status, source)| Ok((*status, compiled(source.as_str())?))).collect()
        };
        let expressions = self.expressions.get_or_init(compile).as_ref().map_err(Error::clone)?;
        let answer =
            |status: &str, message: &str| Ok(Value::record([("status", status.into()), ("message", message.into())]));
        let (seen, present) = (whole.int("status.observedGeneration"), whole.int("metadata.generation"));
        if seen.is_some() && seen != present {
            return answer("Progressing", "its latest change is not observed");
        }
        let mut variables = Variables::default();
        whole.as_map().iter().for_each(|(name, value)| variables.set(name, value));
        for (status, expression) in expressions {
            match expression.holds(&variables) {
                Ok(true) => return answer(status, ""),
                Ok(false) => {}
                Err(missing @ Error::MissingField(_)) => return answer("Progressing", &missing.to_string()),
                Err(why) => return Err(why),
            }
        }
        answer("Progressing", "none of its expressions holds")
    }
}
