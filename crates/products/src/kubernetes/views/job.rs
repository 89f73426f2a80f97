//! A Job, and the hooks that tools run as one.

use analysis::{Extension, Inventory};
use jiff::Timestamp;
use objects::{Condition, Object};

use super::pod::Pod;
use super::view;
use crate::kubernetes::kinds::{CRON_JOB, JOB, POD};

view!(Job);

impl<'a> Job<'a> {
    pub fn failure(self) -> Option<Condition<'a>> {
        self.0.when("Failed")
    }

    pub fn is_running(self) -> bool {
        self.count("status.active") > 0 && self.ending().is_none()
    }

    /// The condition that ended the Job.
    pub fn ending(self) -> Option<Condition<'a>> {
        self.0.when("Complete").or(self.failure())
    }

    /// The Job's pods, the newest first.
    pub fn pods(self, inventory: &Inventory<'a>) -> Vec<Pod<'a>> {
        let pods = inventory.dependents(self.0).iter().copied().filter(|pod| pod.kind() == POD);
        let mut pods: Vec<Pod<'a>> = pods.map(Pod).collect();
        pods.sort_by_key(|pod| std::cmp::Reverse(pod.created()));
        pods
    }

    /// The Job's newest pod that has ended, if that has failed.
    pub(crate) fn last_failed_pod(self, inventory: &Inventory<'a>) -> Option<Pod<'a>> {
        self.pods(inventory).into_iter().find(|pod| pod.is_finished()).filter(|pod| pod.phase() == "Failed")
    }

    /// Whether a later Job of the same CronJob has ended, so that this one no longer matters.
    pub fn is_superseded(self, inventory: &Inventory<'a>) -> bool {
        let Some(cron) = self.main_owner_reference().filter(|owner| owner.str("kind") == CRON_JOB.name) else {
            return false;
        };
        let later = |time: Option<Timestamp>| time > self.created();
        let is_sibling =
            |job: &Object| job.main_owner_reference().is_some_and(|owner| owner.str("name") == cron.str("name"));
        inventory.parent(self.0).is_some_and(|cron| later(cron.time("status.lastSuccessfulTime")))
            || inventory
                .within(JOB, self.namespace())
                .any(|job| later(job.created()) && is_sibling(job) && Job(job).ending().is_some())
    }
}

/// Picks the objects that a tool runs as a hook, and so deletes and creates again.
pub(crate) struct Hooks(pub(crate) fn(&Object) -> bool);
impl Extension for Hooks {}

pub fn is_hook(object: &Object) -> bool {
    crate::registry().extensions().any(|Hooks(applies)| applies(object))
}
