//! Plays a scenario line by line, and writes its transcript. `scenarios/README.md` describes the lines.

mod edits;
mod expectation;
mod files;
mod templates;
mod words;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use jiff::SignedDuration;
use testbed::stand_ins::machine_config;

use crate::command::Command;
use crate::diagnosis::diagnose;
use crate::disruption::{Disruption, Trial};
use crate::process::{Circumstances, Edit, Moment};
use crate::remediation::Remediation;
use crate::run::{Ended, Program};
use crate::site::Site;
use crate::world::World;
use expectation::Expectation;
use templates::Templates;
use words::{lines, split, substitute};

const SCENARIOS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios");

pub(crate) struct Player {
    site: Site,
    world: World,
    templates: Arc<Templates>,
    /// Scripts that other scripts call by name.
    routines: BTreeMap<String, String>,
    seed: u64,
    /// These two are for the next command.
    circumstances: Circumstances,
    disruptions: Vec<Disruption>,
    /// What the last command changed.
    changes: Vec<String>,
    transcript: String,
}

fn read_library<T: serde::de::DeserializeOwned>(name: &str) -> Result<T> {
    let text = std::fs::read_to_string(Path::new(SCENARIOS).join(name))?;
    serde_saphyr::from_str(&text).with_context(|| format!("cannot read {name}"))
}

impl Player {
    pub(crate) fn new(folder: &Path, seed: u64) -> Result<Self> {
        let site = Site::create(folder)?;
        let mut world = World::new(site.remote.clone())?;
        world.variables.insert("git".into(), site.remote.url());
        Ok(Player {
            site,
            world,
            templates: Arc::new(read_library("templates.yaml")?),
            routines: read_library("routines.yaml")?,
            seed,
            circumstances: Circumstances::default(),
            disruptions: Vec::new(),
            changes: Vec::new(),
            transcript: String::new(),
        })
    }

    pub(crate) fn play(&mut self, script: &str) -> Result<()> {
        for line in lines(script) {
            self.transcript += &format!("{}\n", line.text);
            self.play_line(&line.text).with_context(|| format!("line {}: {}", line.number, line.text))?;
        }
        Ok(())
    }

    pub(crate) fn transcript(&self) -> String {
        self.site.normalise(&self.transcript)
    }

    fn print(&mut self, text: &str) {
        for line in text.lines() {
            self.transcript += format!("  | {line}").trim_end();
            self.transcript.push('\n');
        }
    }

    fn play_line(&mut self, line: &str) -> Result<()> {
        let words = split(&substitute(line, &self.world.variables))?;
        let Some((verb, arguments)) = words.split_first() else { return Ok(()) };
        if self.prepare_command(verb, arguments)? {
            return Ok(());
        }
        match (verb.as_str(), arguments) {
            ("refloat" | "service", _) => self.run_command(verb, arguments)?,
            ("start", _) => arguments.iter().try_for_each(|name| self.start(name))?,
            ("sleep", [time]) => self.world.let_pass(time.parse::<SignedDuration>()?.try_into()?),
            ("cause", [variable, rule, name, texts @ ..]) => self.find_cause(variable, rule, name, texts)?,
            ("wrote", _) => ensure!(are_named_by(&self.changes, arguments), "it wrote {:#?}", self.changes),
            ("wrote-in-order", _) => check_order(&self.changes, arguments)?,
            ("never-recorded", [text]) => {
                let mut records = self.world.audit_log.iter().chain(&self.world.backups);
                ensure!(!records.any(|record| record.to_string().contains(text)), "a record or a backup holds it");
            }
            _ if self.routines.contains_key(verb) => self.call(verb, arguments)?,
            _ => match files::run(&mut self.site, &mut self.world, &self.templates, &words)? {
                Some(output) => self.print(&output),
                None => edits::run(&mut self.world, &self.templates, &words)?,
            },
        }
        self.world.settle();
        Ok(())
    }

    /// Takes in a line that sets the circumstances of the next command, and returns whether it was one.
    fn prepare_command(&mut self, verb: &str, arguments: &[String]) -> Result<bool> {
        match (verb, arguments) {
            ("as", [user]) => self.circumstances.user = Some(user.clone()),
            ("answer", [answer]) => self.circumstances.answer = Some(answer == "yes"),
            ("refuse", [write]) => self.circumstances.refusals.push(write.clone()),
            ("disrupt", _) => self.disruptions = arguments.iter().map(|word| word.parse()).collect::<Result<_>>()?,
            ("when", _) => {
                let mut parts = arguments.split(|word| word == "do");
                let moment = self.moment(parts.next().unwrap_or_default())?;
                let triggers: Vec<_> = parts.map(|line| (moment.clone(), self.edit(line))).collect();
                ensure!(!triggers.is_empty(), "the line lacks `do`");
                self.circumstances.triggers.extend(triggers);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn edit(&self, words: &[String]) -> Edit {
        let (templates, words) = (self.templates.clone(), words.to_vec());
        Arc::new(move |world| edits::run(world, &templates, &words).with_context(|| words.join(" ")))
    }

    fn moment(&self, words: &[String]) -> Result<Moment> {
        Ok(match Vec::from_iter(words.iter().map(String::as_str)).as_slice() {
            ["always"] => Moment::Always,
            ["confirmed"] => Moment::Confirmation,
            ["elapsed", time] => Moment::Elapsed(time.parse::<SignedDuration>()?.try_into()?),
            &["before", write] => Moment::BeforeWrite(write.into()),
            &["after", write] => Moment::AfterWrite(write.into()),
            _ => Moment::Holds(self.edit(words)),
        })
    }

    fn call(&mut self, name: &str, arguments: &[String]) -> Result<()> {
        let parameters = (1..).zip(arguments).map(|(number, word)| (number.to_string(), word.clone())).collect();
        for line in lines(&substitute(self.routines.get(name).map_or("", |routine| routine), &parameters)) {
            self.play_line(&line.text).with_context(|| line.text.clone())?;
        }
        Ok(())
    }

    fn start(&mut self, name: &str) -> Result<()> {
        let World { controllers, store, .. } = &mut self.world;
        match name {
            "argocd" => controllers.start_argocd(store)?,
            "argocd-3.0" => {
                store.drops_enabled_flag = true;
                controllers.start_argocd(store)?;
            }
            "flux" => controllers.start_flux(store)?,
            "olm" => controllers.has_olm = true,
            "bare-metal" => controllers.has_bare_metal = true,
            "machine-config" => controllers.machine_config = Some(machine_config::Operator::default()),
            _ => bail!("there is no controller {name}"),
        }
        Ok(())
    }

    /// Prints a diagnosis, and keeps the id of one of its causes, and the command that it suggests, in variables.
    fn find_cause(&mut self, variable: &str, rule: &str, name: &str, texts: &[String]) -> Result<()> {
        let (report, _) = diagnose(&self.world.store);
        for cause in &report.causes {
            self.print(&format!("{}[{}] {}", cause.severity, cause.rule, cause.object));
        }
        let cause = report.causes.iter().find(|cause| cause.rule == rule && cause.object.name.starts_with(name));
        let cause = cause.context("the diagnosis has no such cause")?;
        let whole = serde_json::to_string(cause)?;
        ensure!(texts.iter().all(|text| whole.contains(text)), "the cause is {whole}");
        self.world.variables.insert(variable.into(), cause.id.clone());
        self.world
            .variables
            .extend(cause.remedy.command.clone().map(|command| (format!("{variable}-command"), command)));
        Ok(())
    }

    fn run_command(&mut self, verb: &str, words: &[String]) -> Result<()> {
        let (arguments, expectation) = Expectation::split_off(words)?;
        let command = Command {
            program: match verb {
                "service" => Program::Service(Remediation::read(arguments)?),
                _ => Program::Command(arguments.to_vec()),
            },
            circumstances: std::mem::take(&mut self.circumstances),
            leaving: expectation.leaving.clone(),
            changed_before: self.world.monitor.temporary_changes(),
        };
        let disruptions = std::mem::take(&mut self.disruptions);
        let commits = !disruptions.is_empty() && command.program.has_argument("--repo");
        let files = commits.then(|| self.site.save()).transpose()?;

        let ended = command.run(self.world.clone())?;
        self.report(&ended);
        let said = format!("{}{}", ended.trace.output, ended.trace.progress);
        expectation.check(ended.status, &said).with_context(|| format!("progress:\n{}", ended.trace.progress))?;
        ensure!(ended.unfired == 0, "the moment of a `when` never came");

        let files_after = commits.then(|| self.site.save()).transpose()?;
        let git = files.as_ref().map(|files| self.site.history().map(|history| (files, history))).transpose()?;
        let trial = Trial {
            command: &command,
            before: &self.world,
            undisturbed: &ended,
            site: &self.site,
            git,
            seed: self.seed,
        };
        let verdicts = disruptions.iter().map(|&disruption| trial.hold(disruption)).collect::<Result<Vec<_>>>()?;
        files_after.map_or(Ok(()), |files| self.site.restore(&files))?;
        self.transcript.extend(verdicts.iter().map(|verdict| format!("  * {verdict}\n")));

        (self.world, self.changes) = (ended.world, ended.trace.changes);
        self.world.workflow = None;
        self.world.monitor.end_command(ended.status == Some(0));
        Ok(())
    }

    fn report(&mut self, ended: &Ended) {
        self.print(&ended.trace.output);
        self.transcript.extend(ended.trace.changes.iter().map(|change| format!("  > {change}\n")));
    }
}

fn are_named_by(changes: &[String], starts: &[String]) -> bool {
    changes.len() == starts.len() && changes.iter().zip(starts).all(|(change, start)| change.starts_with(start))
}

/// Checks the order of the first change that starts like each of the words.
fn check_order(changes: &[String], starts: &[String]) -> Result<()> {
    let place = |start: &String| changes.iter().position(|change| change.starts_with(start));
    let places: Option<Vec<_>> = starts.iter().map(place).collect();
    ensure!(places.is_some_and(|places| places.is_sorted()), "it wrote {changes:#?}");
    Ok(())
}
