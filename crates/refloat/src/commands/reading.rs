//! `diagnose`, `status`, `owner`, `snapshot` and `explain`.

use std::ops::ControlFlow;
use std::path::Path;

use api::report::{Report, RulePage};
use api::{Gap, Severity};
use engine::Request;
use objects::ObjectRef;
use objects::text::counted;
use output::Exit;
use output::markdown::Logs;
use serde::Serialize;

use super::{Outcome, Run};
use crate::args::{Following, Format, Input, Judging, Reporting, Sources};
use crate::error::{Error, Usage};
use crate::terminal;

/// What must change for `--watch` to print again. Restart counts and ages change all the time, so they are left out.
#[derive(PartialEq)]
enum Gist {
    Report { causes: Vec<(String, Severity, bool, Vec<ObjectRef>)>, gaps: Vec<Gap> },
    Failure { message: String },
}

impl Gist {
    fn of(result: &Result<Report, engine::Error>) -> Self {
        match result {
            Ok(report) => {
                let causes = report
                    .causes
                    .iter()
                    .map(|cause| (cause.id.clone(), cause.severity, cause.silenced.is_some(), cause.blocks.clone()));
                Gist::Report { causes: causes.collect(), gaps: report.gaps.clone() }
            }
            Err(error) => Gist::Failure { message: error.to_string() },
        }
    }
}

impl Reporting {
    fn apply_baseline(&self, report: &mut Report) -> Result<(), engine::Error> {
        self.baseline.iter().try_for_each(|path| engine::apply_baseline(report, path, self.update_baseline))
    }
}

impl Run<'_> {
    pub(super) async fn diagnose(
        &self,
        input: &Input,
        judging: &Judging,
        sources: &Sources,
        reporting: &Reporting,
    ) -> Outcome {
        if self.cli.context.len() > 1 && self.fleet(&judging.following).is_followed() {
            return Err(Usage::SeveralHubs.into());
        }
        let sources = sources.map(&self.settings)?;
        if self.cli.output == Format::Html {
            if reporting.compare.is_some() {
                return Err(Usage::ComparisonAsHtml.into());
            }
            let mut overview = engine::overview(&self.source(input)?, &self.request(judging)).await?;
            sources.inspect(|sources| sources.locate(&mut overview.report));
            reporting.apply_baseline(&mut overview.report)?;
            terminal::print(&output::html::document(&overview))?;
            return Ok(Exit::of_report(&overview.report, judging.failing_from()));
        }
        let mut report = match &reporting.compare {
            Some(_) if self.cli.context.len() > 1 => return Err(Usage::SeveralContexts { command: "--compare" }.into()),
            Some(earlier) => engine::diagnose_since(&self.source(input)?, &self.request(judging), earlier).await?,
            None => engine::diagnose(&self.sources(input)?, &self.request(judging)).await?,
        };
        sources.inspect(|sources| sources.locate(&mut report));
        reporting.apply_baseline(&mut report)?;
        let logs = if reporting.with_logs { Logs::Quoted } else { Logs::Withheld };
        self.print(&report, |report, layout| match self.cli.output {
            Format::Markdown => output::markdown::ticket(report, logs),
            _ => output::report(report, layout),
        })?;
        Ok(Exit::of_report(&report, judging.failing_from()))
    }

    pub(super) async fn watch(&self, input: &Input, judging: &Judging) -> Outcome {
        let mut shown = None;
        let on_report = |result: Result<Report, engine::Error>| {
            let gist = Gist::of(&result);
            let is_news = shown.as_ref() != Some(&gist);
            shown = Some(gist);
            let is_still_read = match result {
                Ok(report) if is_news => self.print_update(&report).unwrap_or(false),
                Err(error) if is_news => {
                    terminal::note(&output::error(&format!("{error}; trying again")));
                    true
                }
                _ => true,
            };
            if is_still_read { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        engine::watch(&self.source(input)?, &self.request(judging), on_report).await?;
        Ok(Exit::Fine)
    }

    fn print_update(&self, report: &Report) -> Result<bool, Error> {
        let time = report.now.map(|now| now.strftime("%H:%M:%S UTC").to_string()).unwrap_or_default();
        Ok(terminal::print(&match self.cli.output {
            Format::Json => output::json_line(report)?,
            Format::Yaml => format!("---\n{}", output::yaml(report)?),
            _ => format!("── {time} ──\n{}\n", output::report(report, self.layout)),
        })?)
    }

    pub(super) async fn status(&self, input: &Input, judging: &Judging) -> Outcome {
        let status = engine::status(&self.source(input)?, &self.request(judging)).await?;
        self.print(&status, output::status)?;
        Ok(Exit::of(status.errors, status.warnings, &status.gaps, judging.failing_from()))
    }

    pub(super) async fn owner(&self, object: &str, input: &Input, following: &Following, on: Option<&str>) -> Outcome {
        let (source, fleet, namespace) = (self.source(input)?, self.fleet(following), self.cli.namespace.as_deref());
        let ownership = match fleet.is_followed() {
            true => engine::owner_in_fleet(&source, &fleet, (object, namespace), on).await?,
            false if on.is_some() => return Err(Usage::OnWithoutFleet.into()),
            false => engine::owner(&source, object, namespace).await?,
        };
        self.print(&ownership, output::ownership)?;
        Ok(Exit::Fine)
    }

    pub(super) async fn snapshot(&self, file: &Path, anonymize: bool, input: &Input) -> Outcome {
        let request = Request { namespace: self.cli.namespace.clone(), ..Request::default() };
        let source = self.source(input)?;
        let snapshot = if anonymize {
            let anonymous = engine::anonymous_snapshot(&source, &request, file).await?;
            terminal::note(match anonymous.is_faithful {
                true => "Host names, addresses and domains were replaced, and the causes are the same.\n",
                false => "Host names, addresses and domains were replaced, but the diagnosis differs for that.\n",
            });
            anonymous.snapshot
        } else {
            engine::snapshot(&source, &request, file).await?
        };
        let gaps = match snapshot.facts.gaps.len() {
            0 => String::new(),
            count => format!(", with {}", counted(count, "gap")),
        };
        let place =
            if file == Path::new("-") { "standard output".into() } else { output::clean(&file.display().to_string()) };
        let objects = counted(snapshot.objects().count(), "object");
        terminal::note(&format!(
            "Wrote {objects} to {place}{gaps}. Secrets and environments are left out; names, labels and status \
             messages are not, so read it before you share it.\n"
        ));
        Ok(Exit::Fine)
    }

    pub(super) fn explain(&self, rule: Option<&str>) -> Outcome {
        #[derive(Serialize)]
        struct Rules {
            rules: Vec<RulePage>,
        }
        match rule {
            Some(rule) => self.print(&engine::explain(rule)?, output::rule_page)?,
            None => self.print(&Rules { rules: engine::rules() }, |all, _| output::rule_list(&all.rules))?,
        }
        Ok(Exit::Fine)
    }
}
