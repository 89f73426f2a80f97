//! Questions about the diagnosis.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use analysis::Scope;
use api::answers::{Condition, Headline, Health, Overview, Tally};
use api::change::Right;
use api::incident::{Stage, State};
use api::report::{Cause, Checked, Report};
use api::status::Item;
use api::{Gap, Severity};
use objects::{Object, ObjectRef};
use products::kubernetes::POD;

use super::view::View;
use super::visibility::Visibility;
use super::{Caller, Refusal, Service};
use crate::wiring::request::options;
use crate::{CheckRequest, Lookup, Repository, Request};
use plan::names::{all_apps, find_app};

/// The counts that `/metrics` exports.
pub struct Statistics {
    pub causes: Vec<(&'static str, Severity)>,
    pub incidents: Vec<State>,
    pub workflows: Vec<Stage>,
    pub gaps: usize,
    pub is_current: bool,
    pub is_leader: bool,
}

pub(super) fn headline(cause: &Cause) -> Headline {
    let Cause { id, rule, severity, summary, object, .. } = cause;
    Headline {
        id: id.clone(),
        rule,
        severity: *severity,
        summary: summary.clone(),
        object: object.clone(),
        blocks: cause.blocks.len(),
    }
}

/// Finds an app by name. One that the caller may not read counts as not found, and is never suggested.
pub(super) fn visible_app(visibility: &Visibility<'_>, view: &View, name: &str) -> Result<ObjectRef, Refusal> {
    let known: BTreeSet<_> = all_apps(&view.snapshot).map(Object::id).filter(|app| visibility.may_read(app)).collect();
    find_app(&view.snapshot, &known, name).map_err(|error| Refusal::NotFound(Box::new(error.into())))
}

/// Checks that the caller may ask about the namespace, and only then that it exists.
pub(super) fn check_namespace(visibility: &Visibility<'_>, view: &View, namespace: &str) -> Result<(), Refusal> {
    let is_on = |name: &str, spoke: &View| {
        spoke.snapshot.contents(namespace).next().is_some()
            && visibility.on(name, |there| there.may_list(POD, namespace))
    };
    if view.spokes.iter().any(|(name, spoke)| is_on(name, spoke)) {
        return Ok(());
    }
    visibility.require(&visibility.right_to_list(POD, namespace))?;
    let request = Request { namespace: Some(namespace.into()), ..Request::default() };
    match options(&view.snapshot, &request) {
        Ok(_) => Ok(()),
        // The error may suggest another namespace's name, which only a caller who sees them all may learn.
        Err(error) if visibility.is_cluster_wide() => Err(Refusal::NotFound(error.into())),
        Err(_) => Err(Refusal::UnknownNamespace { name: namespace.into() }),
    }
}

impl Service {
    pub async fn health(&self, caller: &Caller) -> Result<Health, Refusal> {
        let is_current = self.staleness_note().is_none();
        let health = |visibility: &Visibility<'_>, view: &View| {
            let report = visibility.report(&view.report);
            let status = visibility.status(&view.status, &report);
            let tally =
                |items: &[Item]| Tally { ready: items.iter().filter(|item| item.ready).count(), total: items.len() };
            // The service's own account may lack the rights to read most of the cluster.
            let has_all_pods = !self.is_live()
                || view.snapshot.is_complete(POD, self.options.namespace.as_deref().unwrap_or_default());
            let is_whole = is_current
                && has_all_pods
                && visibility.is_cluster_wide()
                && visibility.partly_hidden_spokes().is_empty()
                && !report.gaps.iter().any(Gap::bars_verdict);
            Health {
                state: match (status.errors, status.warnings) {
                    (1.., _) => Condition::Failing,
                    _ if !is_whole => Condition::Unknown,
                    (_, 1..) => Condition::Degraded,
                    _ => Condition::Healthy,
                },
                errors: status.errors,
                warnings: status.warnings,
                silenced: status.silenced,
                nodes: tally(&status.nodes),
                pools: tally(&status.pools),
                platform: tally(&status.platform),
                operators: tally(&status.operators),
                applications: tally(&[&status.applications[..], &status.kustomizations, &status.releases].concat()),
                version: status.version,
                causes: report
                    .causes
                    .iter()
                    .filter(|cause| cause.severity > Severity::Info && cause.silenced.is_none())
                    .map(headline)
                    .collect(),
                gaps: report.gaps,
            }
        };
        self.answer_for(caller, health).await
    }

    /// The diagnosis, as `refloat diagnose` gives it with `-n` and `--app`. `cause` selects one cause by its id.
    pub async fn diagnose(
        &self,
        caller: &Caller,
        namespace: Option<String>,
        app: Option<&str>,
        cause: Option<&str>,
    ) -> Result<Report, Refusal> {
        let view = self.view().await?;
        let scope = |visibility: &Visibility<'_>, view: &View| {
            namespace.iter().try_for_each(|namespace| check_namespace(visibility, view, namespace))?;
            let apps = app.map(|name| visible_app(visibility, view, name)).into_iter().collect::<Result<_, _>>()?;
            Ok::<_, Refusal>(Scope { namespace: namespace.clone(), apps })
        };
        let scope = self.answer_from(&view, caller, scope).await??;
        let mut scoped = None;
        if scope.namespace.is_some() || !scope.apps.is_empty() {
            let _turn = self.scoping.acquire().await;
            let (view, options) = (view.clone(), self.diagnose_options(scope));
            let diagnosis =
                tokio::task::spawn_blocking(move || analysis::diagnose_fleet(&view.snapshot, &options).report);
            scoped = Some(diagnosis.await?);
        }
        let mut report = self
            .answer_from(&view, caller, |visibility, view| visibility.report(scoped.as_ref().unwrap_or(&view.report)))
            .await?;
        report.causes.retain(|found| cause.is_none_or(|id| found.id == id));
        match cause {
            Some(id) if report.causes.is_empty() => Err(Refusal::NoCause { id: id.into() }),
            _ => Ok(report),
        }
    }

    pub async fn overview(&self, caller: &Caller) -> Result<Overview, Refusal> {
        let (incidents, plots) = (self.incidents(caller).await?.incidents, self.plots.borrow().clone());
        let trouble = self.staleness_note();
        let overview = |visibility: &Visibility<'_>, view: &View| {
            let report = visibility.report(&view.report);
            let plan = |cause: &Cause| visibility.plan(cause, view.plans.get(&cause.id)?).ok();
            Overview {
                title: self.options.source.title(&view.snapshot),
                trouble: trouble.clone(),
                status: visibility.status(&view.status, &report),
                report,
                plans: view.report.causes.iter().filter_map(plan).collect(),
                incidents: None,
                plots: plots.iter().filter(|plot| visibility.may_read_metrics(&plot.object)).cloned().collect(),
            }
        };
        Ok(Overview { incidents: Some(incidents), ..self.answer_for(caller, overview).await? })
    }

    /// Checks a repository as `refloat check` does, with the repository's own settings if it has any.
    pub async fn check(
        &self,
        folder: PathBuf,
        root: Option<PathBuf>,
        base: Option<String>,
    ) -> Result<Checked, Refusal> {
        let own = Lookup { repository: Some(&folder), ..Lookup::default() }.load()?.settings;
        let given = own.given.clone();
        let has_own = !own.production.is_empty() || !own.ignore.is_empty();
        let settings = if has_own { own } else { self.options.settings.clone() };
        let repository = Repository { folder, roots: root.into_iter().collect(), given, ..Repository::default() };
        let request = CheckRequest {
            repository,
            base,
            production: settings.production,
            ignore: settings.ignore,
            ..CheckRequest::default()
        };
        let checked = tokio::task::spawn_blocking(move || crate::check(&request)).await;
        Ok(checked??)
    }

    pub async fn statistics(&self, caller: &Caller) -> Result<Statistics, Refusal> {
        self.require(caller, &Right::Path("/metrics")).await?;
        let (view, incidents) = (self.view().await?, self.own_store().await.all());
        Ok(Statistics {
            causes: view.report.causes.iter().map(|cause| (cause.rule, cause.severity)).collect(),
            incidents: incidents.iter().map(|incident| incident.state).collect(),
            workflows: incidents
                .iter()
                .flat_map(|incident| &incident.workflows)
                .map(|workflow| workflow.state)
                .collect(),
            gaps: view.report.gaps.len(),
            is_current: self.staleness_note().is_none(),
            is_leader: self.is_leader.load(Ordering::Relaxed),
        })
    }
}
