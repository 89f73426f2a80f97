//! One function for each command.

mod measuring;
mod serving;
mod versions;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use engine::{
    Apps, ArgoCdTarget, Change, CheckRequest, Config, DownOptions, DownRequest, Policy, Request, Settings, Source,
    SyncOptions, Target, UpRequest, WaitRequest,
};
use model::Severity;
use model::report::{Report, Risk, RulePage};
use model::text::counted;
use output::{Exit, Layout};
use serde::Serialize;

use crate::args::versions::Overlay;
use crate::args::{
    Allow, AppNames, Changing, Check, Cli, Command, Down, Format, Input, Judging, Routing, Sources, Until, Up,
};
use crate::changing::{Console, interruptible};
use crate::terminal;

/// As in kubectl, a timeout of zero means none.
const NO_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

fn bounded(timeout: Duration) -> Duration {
    if timeout.is_zero() { NO_TIMEOUT } else { timeout.min(NO_TIMEOUT) }
}

/// A token or a URL that must not show in a list of processes.
fn secret(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.trim().is_empty())
}

struct Run<'a> {
    cli: &'a Cli,
    settings: Settings,
    layout: Layout,
}

pub(crate) async fn run(cli: &Cli) -> Result<Exit, String> {
    let checked = match &cli.command {
        Command::Check(Check { folder, .. }) | Command::Up(Up { folder, .. }) => Some(folder),
        Command::Overlay(Overlay::New(new)) => Some(&new.repo),
        _ => None,
    };
    if !matches!(cli.command, Command::Check(_)) && matches!(cli.output, Format::Sarif | Format::Github | Format::Junit)
    {
        return Err("only `check` has that output; use text, json or yaml".into());
    }
    if cli.output == Format::Html
        && (!matches!(cli.command, Command::Diagnose { watch: false, .. }) || cli.context.len() > 1)
    {
        return Err("only `diagnose` of one cluster or dump has that output; `refloat serve` shows it live".into());
    }
    // What is said about a repository is kept in it.
    let own = checked.map(|folder| folder.join("refloat.yaml")).filter(|file| file.is_file());
    let settings = Config::load(cli.config.as_deref().or(own.as_deref())).map_err(|error| error.to_string())?;
    let run = Run { cli, settings, layout: Layout { width: terminal::width(), verbose: cli.verbose } };
    match &cli.command {
        Command::Diagnose { input, judging, sources, watch: false } => run.diagnose(input, judging, sources).await,
        Command::Check(check) => run.check(check),
        Command::Diagnose { input, judging, watch: true, .. } => run.watch(input, judging).await,
        Command::Fix { ids, allow, sources, judging, changing } => {
            let sources = sources.map().map_err(|error| error.to_string())?;
            let command =
                async |change: &Change<'_>| engine::fix(change, &run.request(judging), ids, sources.as_ref()).await;
            run.change(changing, *allow, judging.failing_from(), command).await
        }
        Command::Up(up) => run.up(up).await,
        Command::Down(down) => run.down(down).await,
        Command::Pin(pin) => run.pin(pin).await,
        Command::Upgrade(upgrade) => run.upgrade(upgrade).await,
        Command::Rollback(rollback) => run.rollback(rollback).await,
        Command::Overlay(Overlay::New(new)) => run.new_overlay(new).await,
        Command::Wait { objects, until, timeout } => run.wait(objects, *until, *timeout).await,
        Command::Sync { apps, rerun, prune, changing } => {
            let options = SyncOptions { rerun: *rerun, prune: *prune, ..SyncOptions::default() };
            run.change_apps(changing, async |change| engine::sync(change, &run.apps(apps), options).await).await
        }
        Command::Pause { apps, changing } => {
            run.change_apps(changing, async |change| engine::pause(change, &run.apps(apps)).await).await
        }
        Command::Resume { apps, force, changing } => {
            run.change_apps(changing, async |change| engine::resume(change, &run.apps(apps), *force).await).await
        }
        Command::Status { input, judging } => run.status(input, judging).await,
        Command::Owner { object, input } => run.owner(&object.join("/"), input).await,
        Command::Snapshot { file, input } => run.snapshot(file, input).await,
        Command::Anomalies { measuring, strict } => run.anomalies(measuring, *strict).await,
        Command::Forecast { measuring, limit } => run.forecast(measuring, *limit).await,
        Command::Mcp(serving) => run.mcp(serving).await,
        Command::Serve(serve) => run.serve(serve).await,
        Command::Incidents(incidents) => run.incidents(incidents).await,
        Command::Explain { rule } => run.explain(rule.as_deref()),
    }
    .map_err(|error| error.to_string())
}

type Outcome = Result<Exit, Box<dyn std::error::Error>>;

type Changed = Result<model::change::Outcome, engine::Error>;

impl From<Allow> for Risk {
    fn from(allow: Allow) -> Self {
        match allow {
            Allow::Safe => Risk::Safe,
            Allow::Disruptive => Risk::Disruptive,
            Allow::Destructive => Risk::Destructive,
        }
    }
}

impl Judging {
    fn failing_from(&self) -> Severity {
        if self.strict { Severity::Warning } else { Severity::Error }
    }
}

impl Run<'_> {
    fn check(&self, check: &Check) -> Outcome {
        let checked = engine::check(&CheckRequest {
            repository: check.tree.repository(&check.folder),
            crds: check.crds.clone(),
            production: self.settings.production.clone(),
            ignore: self.settings.ignore.clone(),
            baseline: check.baseline.clone(),
            update_baseline: check.update_baseline,
            fix: check.fix,
            dry_run: check.dry_run,
        })?;
        let (prefix, failing_from) =
            (check.folder.to_string_lossy(), if check.strict { Severity::Warning } else { Severity::Error });
        self.print(&checked, |checked, layout| match self.cli.output {
            Format::Sarif => output::checked::sarif(checked, &prefix, &engine::rules()),
            Format::Github => output::checked::github(checked, &prefix),
            Format::Junit => output::checked::junit(checked, &prefix, failing_from),
            _ => output::checked::text(checked, layout),
        })?;
        let errors = checked.causes.iter().filter(|cause| cause.severity == Severity::Error).count();
        Ok(Exit::of(errors, checked.causes.len() - errors, &checked.gaps, failing_from))
    }

    async fn diagnose(&self, input: &Input, judging: &Judging, sources: &Sources) -> Outcome {
        let sources = sources.map()?;
        if self.cli.output == Format::Html {
            let mut overview = engine::overview(&self.source(input)?, &self.request(judging)).await?;
            sources.inspect(|sources| sources.locate(&mut overview.report));
            terminal::print(&output::html::document(&overview))?;
            return Ok(Exit::of_report(&overview.report, judging.failing_from()));
        }
        let mut report = engine::diagnose(&self.sources(input)?, &self.request(judging)).await?;
        sources.inspect(|sources| sources.locate(&mut report));
        self.print(&report, output::report)?;
        Ok(Exit::of_report(&report, judging.failing_from()))
    }

    async fn watch(&self, input: &Input, judging: &Judging) -> Outcome {
        let mut shown = None;
        let on_report = |result: Result<Report, engine::Error>| {
            // Restart counts and ages move all the time; they alone are no news.
            let gist = result.as_ref().map_err(ToString::to_string).map(|report| {
                let causes = report.causes.iter().map(|cause| (cause.id.clone(), cause.severity, cause.blocks.clone()));
                (causes.collect::<Vec<_>>(), report.gaps.clone())
            });
            let is_news = shown.replace(gist.clone()) != Some(gist);
            let is_read = match result {
                Ok(report) if is_news => self.print_update(&report).unwrap_or(false),
                Err(error) if is_news => {
                    terminal::note(&output::error(&format!("{error}; trying again")));
                    true
                }
                _ => true,
            };
            if is_read { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        engine::watch(&self.source(input)?, &self.request(judging), on_report).await?;
        Ok(Exit::Fine)
    }

    fn print_update(&self, report: &Report) -> Result<bool, String> {
        let time = report.now.map(|now| now.strftime("%H:%M:%S UTC").to_string()).unwrap_or_default();
        terminal::print(&match self.cli.output {
            Format::Json => output::json_line(report)?,
            Format::Yaml => format!("---\n{}", output::yaml(report)?),
            _ => format!("── {time} ──\n{}\n", output::report(report, self.layout)),
        })
    }

    async fn up(&self, up: &Up) -> Outcome {
        let (production, ignore) = (self.settings.production.clone(), self.settings.ignore.clone());
        let request = UpRequest {
            check: CheckRequest {
                repository: up.tree.repository(&up.folder),
                production,
                ignore,
                ..CheckRequest::default()
            },
            no_check: up.no_check,
            deploy_remote: up.deploy_remote,
            prerequisites: up.prerequisites.clone(),
            skip: up.skip.clone(),
            clean: up.clean,
            keep_cronjobs: up.keep_cronjobs,
            grace: up.clearing.grace.unwrap_or(self.settings.grace),
        };
        self.change(&up.changing, up.clearing.allow, Severity::Error, async |change| engine::up(change, &request).await)
            .await
    }

    async fn down(&self, down: &Down) -> Outcome {
        let request = DownRequest {
            target: down.target.clone(),
            all: down.all,
            pruned: down.pruned,
            options: DownOptions { crds: down.crds, volumes: down.volumes },
            namespace: self.cli.namespace.clone(),
            grace: down.clearing.grace.unwrap_or(self.settings.grace),
        };
        self.change(&down.changing, down.clearing.allow, Severity::Error, async |change| {
            engine::down(change, &request).await
        })
        .await
    }

    async fn wait(&self, objects: &[String], until: Until, timeout: Option<Duration>) -> Outcome {
        let [target] = self.targets().try_into().map_err(|_| "`wait` takes one context")?;
        let request = WaitRequest {
            objects: objects.to_vec(),
            until_gone: until == Until::Gone,
            namespace: self.cli.namespace.clone(),
            timeout: bounded(timeout.unwrap_or(self.settings.timeout)),
            grace: self.settings.grace,
        };
        let waited =
            engine::wait(&target, &request, &|news| terminal::note(&output::change::progress(&news, self.layout)))
                .await?;
        self.print(&waited, output::stack::waited)?;
        Ok(if waited.reached { Exit::Fine } else { Exit::Found })
    }

    async fn change_apps(&self, changing: &Changing, command: impl AsyncFnOnce(&Change<'_>) -> Changed) -> Outcome {
        self.change(changing, Allow::Safe, Severity::Error, command).await
    }

    async fn change(
        &self,
        changing: &Changing,
        allow: Allow,
        failing_from: Severity,
        command: impl AsyncFnOnce(&Change<'_>) -> Changed,
    ) -> Outcome {
        let [target] = self.targets().try_into().map_err(|_| "a command that changes things takes one context")?;
        let (argocd, allow) = (self.argocd(&changing.routing)?, allow.into());
        let (yes, dry_run, is_text) = (changing.yes, changing.dry_run, self.cli.output == Format::Text);
        let console = Console { layout: self.layout, is_text, yes, dry_run, board: Default::default() };
        let is_rollout =
            matches!(self.cli.command, Command::Up(_) | Command::Down(_) | Command::Upgrade(_) | Command::Rollback(_));
        let timeout = if is_rollout { self.settings.rollout_timeout } else { self.settings.timeout };
        let work = async |interrupt| {
            let change = Change {
                target,
                argocd,
                state_namespace: changing
                    .routing
                    .state_namespace
                    .clone()
                    .unwrap_or(self.settings.state_namespace.clone()),
                policy: Policy { allow, ..self.settings.policy.clone() },
                dry_run,
                wait: !changing.no_wait,
                timeout: bounded(changing.timeout.unwrap_or(timeout)),
                interrupt,
                front: &console,
                asked_by: None,
            };
            command(&change).await
        };
        let outcome =
            interruptible(work).await.ok_or("quit at once; `refloat diagnose` shows what was left halfway")??;
        console.end_progress();
        self.print(&outcome, output::change::outcome)?;
        Ok(Exit::of_outcome(&outcome, failing_from))
    }

    fn argocd(&self, routing: &Routing) -> Result<Option<ArgoCdTarget>, &'static str> {
        let named = routing.argocd_server.as_ref().or(self.settings.argocd_server.as_ref());
        let Some(server) = named.filter(|server| !server.is_empty()).cloned() else { return Ok(None) };
        let token = secret("ARGOCD_AUTH_TOKEN")
            .ok_or("an Argo CD server is named, but ARGOCD_AUTH_TOKEN holds no token for it")?;
        Ok(Some(ArgoCdTarget { server, token, certificate_authority: routing.argocd_ca.clone() }))
    }

    fn apps(&self, apps: &AppNames) -> Apps {
        Apps { names: apps.names.clone(), namespace: self.cli.namespace.clone(), grace: self.settings.grace }
    }

    async fn status(&self, input: &Input, judging: &Judging) -> Outcome {
        let status = engine::status(&self.source(input)?, &self.request(judging)).await?;
        self.print(&status, output::status)?;
        Ok(Exit::of(status.errors, status.warnings, &status.gaps, judging.failing_from()))
    }

    async fn owner(&self, object: &str, input: &Input) -> Outcome {
        let ownership = engine::owner(&self.source(input)?, object, self.cli.namespace.as_deref()).await?;
        self.print(&ownership, output::ownership)?;
        Ok(Exit::Fine)
    }

    async fn snapshot(&self, file: &Path, input: &Input) -> Outcome {
        let request = Request { namespace: self.cli.namespace.clone(), ..Request::default() };
        let snapshot = engine::snapshot(&self.source(input)?, &request, file).await?;
        let gaps = match snapshot.facts.gaps.len() {
            0 => String::new(),
            count => format!(", with {}", counted(count, "gap")),
        };
        let place =
            if file == Path::new("-") { "standard output".into() } else { output::clean(&file.display().to_string()) };
        let objects = counted(snapshot.objects().count(), "object");
        terminal::note(&format!(
            "Wrote {objects} to {place}{gaps}. Secrets and environments are left out; names, labels and status messages are not, so read it before you share it.\n"
        ));
        Ok(Exit::Fine)
    }

    fn explain(&self, rule: Option<&str>) -> Outcome {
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

    fn print<T: Serialize>(&self, result: &T, as_text: impl Fn(&T, Layout) -> String) -> Result<(), String> {
        let text = match self.cli.output {
            Format::Json => output::json(result)?,
            Format::Yaml => output::yaml(result)?,
            _ => as_text(result, self.layout),
        };
        terminal::print(&text).map(drop)
    }

    fn request(&self, judging: &Judging) -> Request {
        Request {
            namespace: self.cli.namespace.clone(),
            apps: judging.apps.clone(),
            grace: judging.grace.unwrap_or(self.settings.grace),
        }
    }

    fn sources(&self, input: &Input) -> Result<Vec<Source>, String> {
        let cli = self.cli;
        if input.demo || !input.from.is_empty() {
            if !cli.context.is_empty() {
                return Err("--context names a live cluster, so it cannot go with --from or --demo".into());
            }
            let layers = self.settings.layers.clone();
            return Ok(vec![if input.demo { Source::Demo(layers) } else { Source::Dump(input.from.clone(), layers) }]);
        }
        Ok(self.targets().into_iter().map(Source::Live).collect())
    }

    fn targets(&self) -> Vec<Target> {
        let cli = self.cli;
        let live = |context| Target {
            kubeconfig: cli.kubeconfig.clone(),
            context,
            as_user: cli.as_user.clone(),
            as_groups: cli.as_groups.clone(),
            layers: self.settings.layers.clone(),
            request_timeout: bounded(cli.request_timeout.unwrap_or(self.settings.request_timeout)),
        };
        let contexts: std::collections::BTreeSet<_> = cli.context.iter().cloned().collect();
        if contexts.is_empty() { vec![live(None)] } else { contexts.into_iter().map(Some).map(live).collect() }
    }

    fn source(&self, input: &Input) -> Result<Source, String> {
        let [source] =
            self.sources(input)?.try_into().map_err(|_| "only `diagnose` without --watch takes several contexts")?;
        Ok(source)
    }
}
