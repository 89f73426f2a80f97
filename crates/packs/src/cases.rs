//! Runs the cases of the user's packs.

use std::collections::BTreeSet;

use analysis::packs::Packs;
use analysis::{Options, Origin, Snapshot, Want};
use api::packs::{CaseOutcome, Observation};
use api::{Gap, Severity};
use objects::{Kind, Value};

use crate::describe;
use crate::format::{Case, Expected, Place};
use crate::pack::Pack;
use crate::run::Run;
use crate::set::PackSet;

/// One error or warning.
struct Found {
    object: String,
    rule: &'static str,
    severity: Severity,
    summary: String,
    /// Its evidence and its remedy.
    details: String,
}

impl PackSet {
    /// The set must be in force in its registry.
    pub fn run_cases(&self) -> Vec<CaseOutcome> {
        self.own.iter().flat_map(|pack| pack.file.cases.iter().map(move |case| self.run_case(pack, case))).collect()
    }

    fn run_case(&self, pack: &Pack, case: &Case) -> CaseOutcome {
        let mut gaps = Vec::new();
        let mut found = match case.place {
            Place::Cluster => self.diagnose(case, &mut gaps),
            Place::Repository => case.given.iter().flat_map(|manifest| self.check_one(manifest, &mut gaps)).collect(),
        };
        let mut mismatches: Vec<String> = gaps.iter().map(|gap| format!("{}: {}", gap.what, gap.why)).collect();
        for expected in &case.expect {
            match found.iter().position(|one| is_as_expected(one, expected)) {
                Some(index) => _ = found.remove(index),
                None => mismatches.push(format!("expected {}", wording(expected))),
            }
        }
        let unexpected =
            found.iter().map(|one| format!("got {}[{}] on {}: {}", one.severity, one.rule, one.object, one.summary));
        mismatches.extend(unexpected);
        let objects = case.given.iter().filter_map(|object| self.observe(object, case.place)).collect();
        CaseOutcome { file: pack.path.clone(), line: case.name.line, name: case.name.text.clone(), mismatches, objects }
    }

    fn diagnose(&self, case: &Case, gaps: &mut Vec<Gap>) -> Vec<Found> {
        let mut snapshot = Snapshot::new(self.registry);
        snapshot.facts.origin = Origin::Live;
        snapshot.facts.captured_at = case.now.or("2999-01-01T00:00:00Z".parse().ok());
        for (number, raw) in (1..).zip(&case.given) {
            let mut raw = raw.clone();
            if let Some(metadata) = raw.get_mut("metadata").filter(|metadata| !metadata.has("creationTimestamp")) {
                metadata.set("creationTimestamp", "2000-01-01T00:00:00Z".into());
            }
            match self.registry.reduce(raw) {
                Ok(object) => object.into_iter().for_each(|object| snapshot.insert(object)),
                Err(why) => gaps.push(Gap::new(format!("object {number}"), why.to_string())),
            }
        }
        let options = Options { grace: std::time::Duration::from_secs(300), ..Options::default() };
        let mut tried = BTreeSet::new();
        let report = loop {
            let diagnosis = analysis::diagnose(&snapshot, &options);
            let mut wanted = diagnosis.wants.into_iter().filter(|want| tried.insert(want.clone())).peekable();
            if wanted.peek().is_none() {
                break diagnosis.report;
            }
            for want in wanted {
                if let Want::List { kind, .. } = want {
                    snapshot.facts.mark_listed(kind.as_kind(), "");
                }
            }
        };
        let failures = snapshot.objects().flat_map(|object| analysis::packs::Described::of(object).failures());
        gaps.extend(failures.map(|failure| Gap::new(failure.str("what"), failure.str("why"))));
        let causes = report.causes.into_iter().filter(|cause| cause.severity > Severity::Info);
        let found = causes.map(|cause| {
            let (evidence, steps) =
                (cause.evidence.iter().map(|item| &item.value), cause.remedy.steps.iter().map(|step| &step.text));
            let details = evidence.chain(steps).map(String::as_str).collect::<Vec<_>>().join("\n");
            let object = format!("{}/{}", cause.object.kind, cause.object.name);
            Found { object, rule: cause.rule, severity: cause.severity, summary: cause.summary, details }
        });
        found.collect()
    }

    fn check_one(&self, manifest: &Value, gaps: &mut Vec<Gap>) -> Vec<Found> {
        let found = self.check(manifest, gaps).into_iter().map(|violation| Found {
            object: title(manifest),
            rule: violation.id,
            severity: violation.severity.max(Severity::Warning),
            summary: violation.summary,
            details: violation.remedy,
        });
        found.collect()
    }

    /// What the packs make of one object, if any describes its kind.
    fn observe(&self, object: &Value, place: Place) -> Option<Observation> {
        let kind = Kind::of(object.str("apiVersion"), object.str("kind"));
        let fitting = Some(self.fitting(kind)).filter(|fitting| !fitting.is_empty())?;
        let mut run = Run::new(object);
        let results = match place {
            Place::Cluster if kind.is_built_in() => return None,
            Place::Cluster => describe::in_cluster(&mut run, object, &fitting),
            Place::Repository => describe::in_repository(&mut run, &fitting).iter().map(|found| found.id).collect(),
        };
        let own = run.unanswered.iter().filter(|((path, _), _)| self.own.iter().any(|pack| pack.path == *path));
        let notes = own.map(|((_, line), why)| format!("line {line}: {why}")).collect();
        Some(Observation { object: title(object), results: serde_json::to_value(results).ok()?, notes })
    }
}

fn title(object: &Value) -> String {
    format!("{}/{}", object.str("kind"), object.str("metadata.name"))
}

fn is_as_expected(found: &Found, expected: &Expected) -> bool {
    let says = |words: &String| {
        [&found.summary, &found.details].iter().any(|text| text.to_lowercase().contains(&words.to_lowercase()))
    };
    found.object == expected.cause
        && expected.rule.as_ref().is_none_or(|rule| rule == found.rule)
        && expected.severity.is_none_or(|severity| found.severity == severity.into())
        && expected.says.as_ref().is_none_or(says)
}

fn wording(expected: &Expected) -> String {
    let severity = expected.severity.map_or("a cause".into(), |severity| Severity::from(severity).to_string());
    let rule = expected.rule.as_ref().map(|rule| format!("[{rule}]")).unwrap_or_default();
    let says = expected.says.as_ref().map(|words| format!(" that says {words:?}")).unwrap_or_default();
    format!("{severity}{rule} on {}{says}", expected.cause)
}
