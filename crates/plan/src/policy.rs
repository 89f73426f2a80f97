//! What stands between a plan and the executor. It is the same for every command and front.

use std::collections::BTreeSet;

use analysis::{Inventory, guard};
use api::Risk;
use api::change::{Action, Plan, Step, Task, highest_risk};
use objects::text::glob_matches;
use objects::{Object, ObjectRef, Resource};
use products::kubernetes::loss;
use products::kubernetes::loss::{Data, Loss};

use crate::protection;
use crate::reasons::{Refusal, Rerun};
use crate::scope::{affected_namespace, subject};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// The highest risk that `fix` may take. Other commands do only what they are for.
    pub allow: Risk,
    /// The globs of each settings file that limits the namespaces. A change must be within the limit of every file.
    pub namespaces: Vec<Vec<String>>,
    /// Globs of `Kind/name` or `Kind/namespace/name`, which are never changed.
    pub protected: Vec<String>,
    /// For a run that nobody has approved: its limits, which each task meets again when its turn comes.
    pub unattended: Option<crate::automatic::Automatic>,
}

impl Policy {
    /// Adds a task to the plan, or the refusal that bars it.
    pub(crate) fn admit(&self, plan: &mut Plan, inventory: &Inventory<'_>, task: Task) {
        match self.bars(inventory, &task) {
            Some(why) => plan.refuse(&task.id, &task.object, why),
            None => plan.tasks.push(task),
        }
    }

    /// Why the task may not run, whatever its risk.
    pub fn bars(&self, inventory: &Inventory<'_>, task: &Task) -> Option<Refusal> {
        let bars_step =
            |step| self.shields(inventory, step).or_else(|| guard::refusal(inventory, step).map(Refusal::guard));
        if let Some(why) = task.writes().find_map(bars_step).or_else(|| self.shields_cascade(inventory, &task.steps)) {
            return Some(why);
        }
        // Finishing what a journal has begun does less harm than leaving it halfway.
        let limits = self.unattended.as_ref().filter(|_| !task.resumed)?;
        limits.limit(inventory, std::slice::from_ref(task)).map(Refusal::Unattended)
    }

    /// Why the task needs `--allow destructive`, for a command that runs all other steps as part of its job.
    pub fn exceeds(&self, task: &Task) -> Option<Refusal> {
        let step = task.writes().find(|step| step.risk > self.allow.max(Risk::Disruptive) && step.loses.is_some())?;
        Some(Refusal::Destructive { step: step.text(), loss: step.loses.clone()? })
    }

    /// What a repair needs that it has not been given: more risk than `allow`, or its cause's id.
    pub(crate) fn withholds(task: &Task, allow: Risk, is_named: bool) -> Option<Refusal> {
        let risk = highest_risk(&task.steps);
        let riskiest = task.writes().find(|step| step.risk == risk)?;
        let rerun = Rerun::Fix { cause: task.id.clone(), risk };
        let conditions: BTreeSet<_> = task.steps.iter().filter_map(|step| step.only_if.clone()).collect();
        if !is_named && !conditions.is_empty() {
            return Some(Refusal::NeedsJudgement { conditions: conditions.into_iter().collect(), rerun });
        }
        let (step, purpose, loss) = (riskiest.text(), riskiest.reason.clone(), riskiest.loses.clone());
        (risk > allow).then_some(Refusal::TooRisky { risk, step, purpose, loss, rerun })
    }

    fn shields(&self, inventory: &Inventory<'_>, step: &Step) -> Option<Refusal> {
        if let Action::HelmRollback { release, .. } = &step.action {
            let is_part = |object: &Object| {
                object.annotation("meta.helm.sh/release-name") == Some(release)
                    && object.annotation("meta.helm.sh/release-namespace") == Some(&step.object.namespace)
            };
            // A chart may hold objects of any kind, in any namespace.
            _ = self.read_protected_kinds(inventory, "");
            if let Some((_, why)) = self.protected_objects(inventory).into_iter().find(|(object, _)| is_part(object)) {
                return Some(why);
            }
        }
        let extras = if let Action::Sync { extras, .. } = &step.action { extras.as_slice() } else { &[] };
        let pruned = extras.iter().map(|extra| Step::on_name(extra.clone(), Action::DELETE, ""));
        pruned.chain([step.clone()]).find_map(|step| self.shields_object(inventory, &step))
    }

    /// Checks all that the steps' deletions take along against the setting `protected`.
    pub(crate) fn shields_cascade(&self, inventory: &Inventory<'_>, steps: &[Step]) -> Option<Refusal> {
        if self.protected.is_empty() {
            return None;
        }
        let loss = Loss::of(inventory, steps);
        loss.objects().next()?;
        let mut unread = None;
        for (namespace, is_open_ended) in loss.reach() {
            unread = unread.or(self.read_protected_kinds(inventory, namespace).filter(|_| is_open_ended));
        }
        let mut protected = self.protected_objects(inventory).into_iter();
        let taken = protected.find(|(object, _)| loss.may_take(inventory, object)).map(|(_, why)| why);
        let is_erased = |data: &&Data<'_>| steps.get(data.cause).is_some_and(|step| step.erases.contains(&data.holder));
        let erased = loss.data.iter().filter(is_erased).find_map(|data| {
            let protection = Box::new(self.protects(inventory, data.store.found()?.id())?);
            Some(Refusal::ErasesProtected { holder: data.holder.clone(), protection })
        });
        taken.or(erased).or(unread)
    }

    /// Has every kind listed that a pattern may cover, in one namespace or in all. Refuses if one could not be listed.
    fn read_protected_kinds(&self, inventory: &Inventory<'_>, namespace: &str) -> Option<Refusal> {
        let mut unread = None;
        for pattern in &self.protected {
            let is_within = |resource: &&Resource| resource.namespaced || namespace.is_empty();
            let covers_kind = protection::kind_matcher(pattern);
            for resource in loss::stored_kinds(inventory).filter(is_within).filter(|one| covers_kind(one)) {
                if !inventory.knows(resource.as_kind(), namespace) && unread.is_none() {
                    unread = Some(Refusal::ProtectedUnlisted {
                        resource: resource.qualified_name(),
                        pattern: pattern.clone(),
                    });
                }
            }
        }
        unread
    }

    fn protects(&self, inventory: &Inventory<'_>, object: &ObjectRef) -> Option<Refusal> {
        let covers = |pattern: &&String| protection::matcher(pattern, &inventory.resource(object.as_kind()))(object);
        self.protected.iter().find(covers).map(|pattern| is_protected(object, pattern))
    }

    /// The protected objects among those that have been read, each with the refusal to touch it.
    fn protected_objects<'a>(&self, inventory: &Inventory<'a>) -> Vec<(&'a Object, Refusal)> {
        let mut found = Vec::new();
        for pattern in &self.protected {
            for kind in inventory.kinds() {
                let covers = protection::matcher(pattern, &inventory.resource(kind));
                let covered = inventory.all(kind).filter(|object| covers(object.id()));
                found.extend(covered.map(|object| (object, is_protected(object.id(), pattern))));
            }
        }
        found
    }

    fn shields_object(&self, inventory: &Inventory<'_>, step: &Step) -> Option<Refusal> {
        let object = &step.object;
        if let Some(why) = self.protects(inventory, object) {
            return Some(why);
        }
        let (subject, namespace) = (subject(step), affected_namespace(inventory, step));
        let lists_it = |patterns: &Vec<String>| patterns.iter().any(|pattern| glob_matches(pattern, &namespace));
        let is_listed = !namespace.is_empty() && self.namespaces.iter().all(lists_it);
        (!self.namespaces.is_empty() && !is_listed).then(|| Refusal::OutsideNamespaces(subject.clone()))
    }
}

fn is_protected(object: &ObjectRef, pattern: &str) -> Refusal {
    Refusal::Protected { object: object.clone(), pattern: pattern.into() }
}
