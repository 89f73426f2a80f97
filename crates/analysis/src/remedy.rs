//! Turns a rule's advice into steps for a person and a plan for `fix`, by who owns what is to be changed.

use std::collections::BTreeSet;

use api::Risk;
use api::change::{self, highest_risk};
use api::layers::Fallback;
use api::ownership::Route;
use api::report::{Remedy, Step};
use objects::Object;

use crate::finding::Advice;
use crate::{Context, Extension, Finding, guard, ownership};

/// The most steps in one plan, since nobody reads a longer one. Running `fix` again takes the rest.
const MAX_STEPS: usize = 500;

/// A remedy that is being put together.
pub struct Draft<'f, 'a> {
    /// The finding that speaks for the fault.
    pub finding: &'f Finding<'a>,
    pub remedy: Remedy,
    /// The objects whose state is due to the fault.
    pub suffering: Vec<&'a Object>,
    /// The objects that the advice changes in Git.
    pub changed_in_git: Vec<&'a Object>,
    /// The objects that the advice wants to deploy again.
    pub to_redeploy: Vec<&'a Object>,
}

/// What a tool that deploys from Git adds to a remedy, since a cure takes effect only once the tool has run again.
pub struct Redeployment {
    /// The steps for `fix` when no rule has offered any, as one list for each thing to redeploy.
    pub plans: for<'a> fn(&Context<'a>, &Draft<'_, 'a>) -> Vec<Vec<change::Step>>,
    /// Adds the steps that follow the cure.
    pub finish: for<'a> fn(&Context<'a>, &mut Draft<'_, 'a>),
}
impl Extension for Redeployment {}

/// The remedy for a fault. `finding` speaks for `all` of its findings.
pub(crate) fn of<'a>(
    cx: &Context<'a>,
    finding: &Finding<'a>,
    all: &[Finding<'a>],
    suffering: Vec<&'a Object>,
) -> Remedy {
    let remedy = Remedy { risk: finding.risk, corrections: finding.corrections.clone(), ..Remedy::default() };
    let mut draft = Draft { finding, remedy, suffering, changed_in_git: Vec::new(), to_redeploy: Vec::new() };
    draft.add_advice(cx);
    let tools = cx.registry.extensions::<Redeployment>();
    let mut plans: Vec<Vec<change::Step>> = all.iter().map(|finding| finding.plan.clone()).collect();
    if plans.iter().all(Vec::is_empty) {
        plans = tools.clone().flat_map(|tool| (tool.plans)(cx, &draft)).collect();
    }
    draft.add_plans(cx, plans);
    if draft.remedy.route == Route::Git {
        draft.remedy.patches = finding.patches.clone();
    }
    for tool in tools {
        (tool.finish)(cx, &mut draft);
    }
    on_one_cluster(draft.remedy)
}

/// A run holds its locks and its journal on one cluster, so it cannot take the steps of one plan on two.
fn on_one_cluster(mut remedy: Remedy) -> Remedy {
    let Some(cluster) = remedy.plan.first().map(|step| step.object.cluster.clone()) else { return remedy };
    if remedy.plan.iter().any(|step| step.object.cluster != cluster) {
        remedy.plan.clear();
        remedy.refusal = Some("its repair has steps on both the hub and the spoke; take those of its remedy".into());
    }
    remedy.afterwards.retain(|step| !remedy.plan.is_empty() && step.object.cluster == cluster);
    remedy
}

impl<'a> Draft<'_, 'a> {
    fn add_advice(&mut self, cx: &Context<'a>) {
        let mut owners_route = None;
        for advice in &self.finding.advice {
            match advice {
                Advice::Do { text, command } => {
                    self.remedy.steps.push(Step { text: text.clone(), command: command.clone() })
                }
                Advice::Change { object, what } => {
                    let (route, text) = ownership::of(cx, object).advice(what);
                    self.remedy.steps.push(Step { text, command: None });
                    self.changed_in_git.extend((route == Route::Git).then_some(*object));
                    owners_route.get_or_insert(route);
                }
                Advice::Redeploy(object) => self.to_redeploy.push(object),
            }
        }
        self.remedy.route = self.finding.route.or(owners_route).unwrap_or(Route::Person);
    }

    /// Each list of steps is taken whole or not at all.
    fn add_plans(&mut self, cx: &Context<'a>, plans: Vec<Vec<change::Step>>) {
        let remedy = &mut self.remedy;
        let mut seen = BTreeSet::new();
        for steps in plans {
            if let Some(why) = steps.iter().find_map(|step| cx.facts.layers.withholds(step)) {
                remedy.refusal = Some(why);
                continue;
            }
            if let Some(why) = steps.iter().find_map(|step| guard::refusal(cx, step)) {
                // If the rule has left the route to the owner, that route already says why there is no plan.
                if self.finding.route.is_some() {
                    remedy.refusal.get_or_insert(why);
                }
                continue;
            }
            if remedy.plan.len() >= MAX_STEPS {
                break;
            }
            // The replicas of one workload all ask for the same steps.
            let outline: Vec<_> = steps.iter().map(|step| (step.object.clone(), step.action.name())).collect();
            if seen.insert(outline) {
                remedy.plan.extend(steps);
            }
        }
        let unconditional = remedy.plan.iter().filter(|step| step.only_if.is_none());
        remedy.risk = remedy.risk.max(highest_risk(unconditional));
    }
}

/// What the settings leave of a remedy for an object whose owner is unknown.
pub(crate) fn for_unknown_owner(cx: &Context<'_>, mut remedy: Remedy) -> Remedy {
    match cx.facts.layers.fallback {
        Fallback::Conservative => {
            let why = "its owner is unknown, and the setting fallback_strategy is conservative";
            return Remedy { refusal: Some(why.into()), ..Remedy::default() };
        }
        Fallback::Manual if !remedy.plan.is_empty() && remedy.route == Route::Person => remedy.route = Route::Direct,
        Fallback::Manual | Fallback::Recommend => {}
    }
    remedy
}

/// The command that runs the plan of the cause with this id.
pub(crate) fn command(cx: &Context<'_>, id: &str, remedy: &Remedy) -> Option<String> {
    let risk = highest_risk(&remedy.plan);
    let level = risk.to_string();
    let allowance = if risk > Risk::Safe { vec!["--allow", &level] } else { Vec::new() };
    (!remedy.plan.is_empty()).then(|| cx.fix(&[vec![id], allowance].concat()))
}
