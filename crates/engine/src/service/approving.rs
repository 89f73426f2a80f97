//! Showing a plan, and taking its approval.

use model::Inventory;
use model::change::{Action, Plan, Right};
use model::incident::{Proposal, Workflow};
use model::kinds::{CONFIG_MAP, EVENT, LEASE};

use super::sight::unknown_cause;
use super::view::View;
use super::{Caller, Refusal, Service};

impl Service {
    pub async fn plan(&self, caller: &Caller, cause: &str) -> Result<Proposal, Refusal> {
        self.plan_in(&*self.view().await?, caller, cause).await
    }

    async fn plan_in(&self, view: &View, caller: &Caller, id: &str) -> Result<Proposal, Refusal> {
        let cause = view.cause(id).ok_or_else(|| unknown_cause(id))?;
        let made = view.plans.get(id).cloned();
        let plan = made.unwrap_or_else(|| self.propose(&Inventory::new(&view.snapshot), cause, &view.stored));
        self.seen_in(view, caller, |sight, _| sight.plan(cause, &plan)).await?
    }

    /// The plan with this id, if it is still the present one and the caller could take each step themselves.
    pub async fn approvable(&self, caller: &Caller, plan_id: &str) -> Result<Proposal, Refusal> {
        let unreadable = || Refusal::Unavailable("nothing is changed while the cluster cannot be read".into());
        self.ready().await?;
        let view = self.sound_view().ok_or_else(unreadable)?;
        let stale = |why| {
            Refusal::Stale(format!("plan {plan_id} is stale or was never shown: {why}; ask for the present plan"))
        };
        let plan = match self.plan_in(&view, caller, plan::proposal::cause_of(plan_id)).await {
            Err(Refusal::NotFound(_)) => return Err(stale("it has no cause now")),
            plan => plan?,
        };
        if plan.id.as_deref() != Some(plan_id) {
            return Err(stale("its cause now calls for another"));
        }
        if let Some(why) = plan.refusal {
            return Err(Refusal::Forbidden(why));
        }
        let steps = Plan { tasks: plan.tasks.clone(), ..Plan::default() };
        if caller.name().is_some() && steps.writes().any(|step| matches!(step.action, Action::HelmRollback { .. })) {
            return Err(Refusal::Forbidden(
                "only helm knows which rights a rollback needs; run `refloat fix` yourself".into(),
            ));
        }
        let place = &self.options.settings.state_namespace;
        let mut rights = plan::rights::needed(&view.snapshot, &steps, place, false);
        // Locks, journals and Events are the service's own.
        let is_own = |right: &Right| {
            let Right::Kubernetes { resource, namespace, name, .. } = right else { return false };
            let is = |kind| *resource == view.snapshot.resource(kind).plural;
            name.is_empty() && (is(EVENT) || (namespace == place && (is(LEASE) || is(CONFIG_MAP))))
        };
        rights.retain(|right| !is_own(right));
        self.require_now(caller, rights).await?;
        Ok(plan)
    }

    /// Queues the plan for the leader. Approving it twice gives one workflow.
    pub async fn approve(&self, caller: &Caller, plan_id: &str) -> Result<Workflow, Refusal> {
        let plan = self.approvable(caller, plan_id).await?;
        let (view, user, now) = (self.view().await?, self.name_of(caller).await, self.now());
        let cause = view.cause(&plan.cause).ok_or_else(|| unknown_cause(&plan.cause))?;
        let queue = |old| {
            let mut incident = plan::incidents::follow(old, cause, Some(&plan), now);
            plan::incidents::queue(&mut incident, &plan, Some(&user), now);
            Some(incident)
        };
        let incident = self.put(self.own().await, &plan::incidents::name_of(cause), queue).await?;
        match incident.as_ref().and_then(|incident| incident.workflows.last()) {
            Some(workflow) if workflow.plan == plan_id => Ok(Workflow { tasks: Vec::new(), ..workflow.clone() }),
            _ => Err(Refusal::Stale("another plan for this cause is under way".into())),
        }
    }
}
