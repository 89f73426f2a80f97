//! One function for each command.

mod changing;
mod checking;
mod committing;
mod history;
mod measuring;
mod packs;
mod reading;
mod serving;
mod settings;
mod silence;
mod stacks;
mod sweep;
mod versions;

use api::Severity;
use engine::{
    ArgoCdTarget, AuditStore, Backend, Change, Request, ResumeOptions, Settings, Source, SyncOptions, Target,
};
use objects::time::bounded;
use output::{Exit, Layout};
use serde::Serialize;

use crate::args::versions::Overlay;
use crate::args::{Cli, Command, Following, Format, Input, Judging};
use crate::error::{Error, Usage};
use crate::host::Host;
use crate::{manual, terminal};

/// Reads a secret from the environment. As an argument it would show in the list of processes.
fn secret(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.trim().is_empty())
}

struct Run<'a> {
    cli: &'a Cli,
    settings: Settings,
    layout: Layout,
    host: Option<&'a dyn Host>,
}

fn check_output_format(cli: &Cli) -> Result<(), Usage> {
    let is_one_diagnosis = matches!(cli.command, Command::Diagnose { watch: false, .. }) && cli.context.len() <= 1;
    match cli.output {
        Format::Sarif | Format::Github | Format::Gitlab | Format::Junit
            if !matches!(cli.command, Command::Check(_)) =>
        {
            Err(Usage::FormatOnlyForCheck)
        }
        Format::Markdown if !matches!(cli.command, Command::Diagnose { watch: false, .. } | Command::Check(_)) => {
            Err(Usage::MarkdownNotOffered)
        }
        Format::Html if !is_one_diagnosis => Err(Usage::FormatOnlyForDiagnose),
        _ => Ok(()),
    }
}

fn print_text(text: &str) -> Outcome {
    terminal::print(text)?;
    Ok(Exit::Fine)
}

pub(crate) async fn run(cli: &Cli, host: Option<&dyn Host>) -> Outcome {
    check_output_format(cli)?;
    let settings = settings::load(cli)?;
    let packs = settings::load_packs(cli, &settings)?;
    settings::warn_of_idle_silences(&settings);
    let run = Run { cli, host, settings, layout: Layout { width: terminal::width(), verbose: cli.verbose } };
    match &cli.command {
        Command::Diagnose { input, judging, sources, reporting, watch: false, .. } => {
            run.diagnose(input, judging, sources, reporting).await
        }
        Command::Check(check) => run.check(check).await,
        Command::Diagnose { input, judging, watch: true, .. } => run.watch(input, judging).await,
        Command::Fix { ids, sources, judging, input, changing, committing, .. } if committing.branch.is_some() => {
            let report = engine::diagnose(&[run.source(input)?], &run.request(judging)).await?;
            run.fix_in_git(&report, ids, sources, committing, changing).await
        }
        Command::Fix { input, .. } if input.demo || !input.from.is_empty() => Err(Usage::DumpWithoutBranch.into()),
        Command::Fix { ids, allow, sources, judging, changing, .. } => {
            let sources = sources.map(&run.settings)?;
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
        Command::Wait { objects, until, timeout, following } => run.wait(objects, *until, *timeout, following).await,
        Command::Sync { apps, rerun, prune, volumes, allow, changing } => {
            let options = SyncOptions { rerun: *rerun, prune: *prune, volumes: *volumes, ..SyncOptions::default() };
            let sync = async |change: &Change<'_>| engine::sync(change, &run.apps(apps), options).await;
            run.change(changing, *allow, Severity::Error, sync).await
        }
        Command::Pause { apps, changing } => {
            run.change_apps(changing, async |change| engine::pause(change, &run.apps(apps)).await).await
        }
        Command::Resume { apps, force, volumes, allow, changing } => {
            let options = ResumeOptions { everyone: *force, volumes: *volumes };
            let resume = async |change: &Change<'_>| engine::resume(change, &run.apps(apps), options).await;
            run.change(changing, *allow, Severity::Error, resume).await
        }
        Command::Status { input, judging } => run.status(input, judging).await,
        Command::Owner { object, input, following, on } => {
            run.owner(&object.join("/"), input, following, on.as_deref()).await
        }
        Command::History(history) => run.history(history).await,
        Command::Silence(silence) => run.silence(&silence.action).await,
        Command::Snapshot { file, anonymize, input } => run.snapshot(file, *anonymize, input).await,
        Command::Anomalies { measuring, strict } => run.anomalies(measuring, *strict).await,
        Command::Forecast { measuring, limit } => run.forecast(measuring, *limit).await,
        Command::Mcp(serving) => run.mcp(serving).await,
        Command::Serve(serve) => run.serve(serve).await,
        Command::Incidents(incidents) => run.incidents(incidents).await,
        Command::Sweep { arguments } => sweep::run(cli, arguments),
        Command::Pack(command) => run.pack(command, packs),
        Command::Explain { rule } => run.explain(rule.as_deref()),
        Command::Completion { shell } => print_text(&manual::completion(*shell)),
        Command::Manual { folder: None } => print_text(&manual::markdown()),
        Command::Manual { folder: Some(folder) } => {
            manual::write_pages(folder).map(|()| Exit::Fine).map_err(Error::Manual)
        }
    }
}

type Outcome = Result<Exit, Error>;

impl Judging {
    fn failing_from(&self) -> Severity {
        if self.strict { Severity::Warning } else { Severity::Error }
    }
}

impl Run<'_> {
    fn print<T: Serialize>(&self, result: &T, as_text: impl Fn(&T, Layout) -> String) -> Result<(), Error> {
        let text = match self.cli.output {
            Format::Json => output::json(result)?,
            Format::Yaml => output::yaml(result)?,
            _ => as_text(result, self.layout),
        };
        match self.host {
            Some(host) => host.print(&text),
            None => _ = terminal::print(&text)?,
        }
        Ok(())
    }

    fn backend(&self, target: Target, argocd: Option<ArgoCdTarget>) -> Backend {
        self.host.map_or(Backend::Live { target, argocd, audit_store: AuditStore::Files }, Host::backend)
    }

    fn request(&self, judging: &Judging) -> Request {
        Request {
            namespace: self.cli.namespace.clone(),
            apps: judging.apps.clone(),
            grace: judging.grace.unwrap_or(self.settings.grace),
            upgrade_to: match &self.cli.command {
                Command::Diagnose { upgrade_to, .. } => upgrade_to.clone(),
                _ => None,
            },
            fleet: self.fleet(&judging.following),
        }
    }

    fn fleet(&self, following: &Following) -> engine::Fleet {
        let (searches, named) = (following.fleet, following.spokes.clone());
        engine::Fleet {
            searches,
            named,
            kubeconfigs: Vec::new(),
            target: self.targets().into_iter().next().unwrap_or_default(),
        }
    }

    fn sources(&self, input: &Input) -> Result<Vec<Source>, Usage> {
        let cli = self.cli;
        if input.demo || !input.from.is_empty() {
            if !cli.context.is_empty() {
                return Err(Usage::ContextWithDump);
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

    /// The cluster for a command that cannot work on several. `command` names it in the error.
    fn only_target(&self, command: &'static str) -> Result<Target, Usage> {
        let [target] = self.targets().try_into().map_err(|_| Usage::SeveralContexts { command })?;
        Ok(target)
    }

    fn source(&self, input: &Input) -> Result<Source, Usage> {
        let [source] = self.sources(input)?.try_into().map_err(|_| Usage::SeveralSources)?;
        Ok(source)
    }
}
