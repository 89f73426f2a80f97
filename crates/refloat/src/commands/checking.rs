//! `check`.

use api::Severity;
use engine::CheckRequest;
use output::{Exit, Layout};

use super::{Outcome, Run};
use crate::args::{Check, Format};
use crate::error::Error;

impl Run<'_> {
    pub(super) async fn check(&self, check: &Check) -> Outcome {
        if check.init {
            return self.init(check);
        }
        check.pipeline.warn_of_idle_flag();
        let cluster_crds = match check.cluster_crds {
            true => engine::cluster_crds(&self.only_target("check")?).await?,
            false => Vec::new(),
        };
        let checked = engine::check(&CheckRequest {
            repository: check.tree.repository(&check.folder, &self.settings),
            crds: check.crds.clone(),
            cluster_crds,
            production: self.settings.production.clone(),
            ignore: self.settings.ignore.clone(),
            baseline: check.baseline.clone(),
            update_baseline: check.update_baseline,
            base: check.pipeline.base.clone(),
            fix: check.fix,
            dry_run: check.dry_run,
        })?;
        let failing_from = if check.strict { Severity::Warning } else { Severity::Error };
        let failing = check.pipeline.failing_impacts();
        let prefix = check.tree.repository(&check.folder, &self.settings).path_from_top();
        let written = |format, layout| match format {
            Format::Markdown => output::comment::comment(&checked, &prefix),
            Format::Sarif => output::pipeline::sarif(&checked, &prefix, &engine::rules()),
            Format::Github => output::pipeline::github(&checked, &prefix),
            Format::Gitlab => output::pipeline::gitlab(&checked, &prefix),
            Format::Junit => output::pipeline::junit(&checked, &prefix, failing_from, &failing),
            _ => output::checked::text(&checked, layout),
        };
        self.print(&checked, |_, layout| written(self.cli.output, layout))?;
        for (format, path) in &check.pipeline.reports {
            let text = match format {
                Format::Json => output::json(&checked)?,
                Format::Yaml => output::yaml(&checked)?,
                _ => anstream::adapter::strip_str(&written(*format, Layout { width: None, ..self.layout })).to_string(),
            };
            std::fs::write(path, text).map_err(|source| Error::Report { path: path.clone(), source })?;
        }
        if checked.push.iter().flat_map(|push| &push.effects).any(|effect| failing.contains(&effect.impact)) {
            return Ok(Exit::Found);
        }
        if check.fix && checked.diff.is_empty() {
            crate::terminal::note("There is nothing that --fix can repair.\n");
        }
        let errors = checked.causes.iter().filter(|cause| cause.severity == Severity::Error).count();
        let is_incomplete = match &checked.push {
            Some(push) => push.newly_unchecked > 0,
            None => checked.coverage.as_ref().is_some_and(|coverage| !coverage.is_complete()),
        };
        Ok(match Exit::of(errors, checked.causes.len() - errors, &checked.gaps, failing_from) {
            Exit::Fine if check.strict && is_incomplete => Exit::Found,
            exit => exit,
        })
    }

    fn init(&self, check: &Check) -> Outcome {
        let proposed = engine::propose_settings(&check.tree.repository(&check.folder, &self.settings), check.dry_run)?;
        self.print(&proposed, |proposed, _| output::checked::proposed(proposed))?;
        let file = output::clean(&proposed.file);
        crate::terminal::note(&match (proposed.written, check.dry_run) {
            (true, _) => format!("Wrote {file}. Fill in what is commented out, and commit it.\n"),
            (false, true) => "Dry run: nothing was written.\n".into(),
            (false, false) => format!("{file} exists, and was left as it is. Copy what you want from above.\n"),
        });
        Ok(Exit::Fine)
    }
}
