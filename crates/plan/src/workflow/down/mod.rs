//! `down`: find the target that the command line names, and remove it.

mod removal;
mod target;

use api::change::Plan;
use api::outcome::Outcome;

use super::outcome::{confirm, is_confirmed};
use super::{Next, Observation, Planned, Workflow};
use crate::down::Options;
pub use removal::Removal;
use target::Resolved;

#[derive(Clone, Debug, Default)]
pub struct DownRequest {
    /// `app/A`, `kustomization/K`, `helmrelease/H`, `namespace/N` or `operator/P`.
    pub target: Option<String>,
    pub all: bool,
    pub pruned: bool,
    pub options: Options,
    /// The namespace of the Application or of the Subscription.
    pub namespace: Option<String>,
    pub grace: std::time::Duration,
}

#[derive(Clone, Debug)]
pub enum Down<'a> {
    Resolving(&'a DownRequest),
    /// The target does not exist, which is what was asked for. The user is shown a plan that says so.
    Absent(Box<Outcome>),
    Removing(Box<Removal>),
}

impl Workflow for Down<'_> {
    type Output = Outcome;
    const NAME: &'static str = "down";

    fn next(&mut self, seen: &Observation<'_>) -> Planned<Next<Outcome>> {
        match self {
            Down::Resolving(request) => match target::resolve(seen.inventory, request, &*seen.records()?)? {
                Resolved::Found(target) => {
                    *self = Down::Removing(Box::new(Removal::new(target, request.options)));
                    self.next(seen)
                }
                Resolved::Absent { note } => {
                    let mut outcome = Box::default();
                    let effect = confirm(&mut outcome, Plan { notes: vec![note], ..Plan::default() });
                    *self = Down::Absent(outcome);
                    Ok(effect.into())
                }
            },
            Down::Absent(outcome) => {
                outcome.reached = is_confirmed(outcome, seen);
                Ok(Next::Finish(Outcome::clone(outcome)))
            }
            Down::Removing(removal) => removal.next(seen),
        }
    }
}
