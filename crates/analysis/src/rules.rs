//! Rules, and which of them speaks when several have something to say about one object.

use api::report::RulePage;
use objects::{Kind, Object};

use crate::upgrade::Upgrade;
use crate::{Context, Extension, Finding, Registry, Weight};

pub struct Rule {
    /// Named for the fault, never the cure. Ids are a promise: they are neither changed nor reused.
    pub id: &'static str,
    pub title: &'static str,
    pub detects: &'static str,
    pub why: &'static str,
    pub repair: &'static str,
    pub subjects: Subjects,
    pub check: Check,
}

/// The objects that a rule looks at. An empty list of kinds stands for all kinds.
pub enum Subjects {
    /// Those that are unready, and are not being deleted.
    Unready(&'static [Kind<'static>]),
    /// Those that are past their deletion time.
    Terminating(&'static [Kind<'static>]),
    /// Those that are unready, whether or not they are being deleted.
    AnyUnready(&'static [Kind<'static>]),
    Every(&'static [Kind<'static>]),
}

pub enum Check {
    One(for<'a> fn(&Context<'a>, &'a Object) -> Option<Finding<'a>>),
    Many(for<'a> fn(&Context<'a>, &'a Object) -> Vec<Finding<'a>>),
    /// The graph calls this on objects that wait for each other, when no rule has proven a fault among them.
    Cycle(for<'a> fn(&Context<'a>, &[&'a Object]) -> Option<Finding<'a>>),
    /// The graph calls this on an object at which the waiting ends, when no other rule has anything to say about it.
    DeadEnd(for<'a> fn(&Context<'a>, &'a Object) -> Option<Finding<'a>>),
    /// This is called once for the whole cluster, and only when an update of it is asked about.
    Upgrade(for<'a> fn(&Context<'a>, &Upgrade) -> Vec<Finding<'a>>),
}

/// Rules of one product. Of the rules that explain an object the first speaks, so specific ones go before general ones.
pub struct Rules {
    /// The heading under which the reference lists them.
    pub layer: &'static str,
    /// Sets with a lower rank are asked first. The general rules of Kubernetes start at 10, so the default of 0 suits
    /// a product that knows its own kinds best.
    pub rank: i8,
    pub rules: &'static [&'static Rule],
}

impl Extension for Rules {
    fn rank(&self) -> i8 {
        self.rank
    }
}

/// The ids of the rules that look at an app on its hub. All others look at it as a guest of its spoke.
pub struct JudgedOnHub(pub &'static [&'static str]);
impl Extension for JudgedOnHub {}

pub(crate) fn is_judged_on_hub(registry: &Registry, rule: &Rule) -> bool {
    registry.extensions().any(|JudgedOnHub(ids)| ids.contains(&rule.id))
}

/// Every rule, in the order in which they are asked.
pub fn all(registry: &Registry) -> impl Iterator<Item = &'static Rule> {
    registry.extensions::<Rules>().flat_map(|set| set.rules).copied()
}

/// Every rule's page, by layer and id.
pub fn pages(registry: &Registry) -> Vec<RulePage> {
    let mut pages = Vec::new();
    for set in registry.extensions::<Rules>() {
        for &&Rule { id, title, detects, why, repair, .. } in set.rules {
            pages.push(RulePage { id, layer: set.layer, title, detects, why, repair, in_repository: None });
        }
    }
    pages.sort_by_key(|page| (page.layer.to_lowercase(), page.id));
    pages
}

/// The findings about an object that count: every side note, and those of the first rule that proves a fault. Until a
/// fault is proven, the first rule whose findings count unless the object is waiting is heard too. For a guest,
/// `on_hub` is the hub and the app there, if the hub is at hand.
pub(crate) fn judge<'a>(
    cx: &Context<'a>,
    rules: &[&'static Rule],
    object: &'a Object,
    on_hub: Option<(&Context<'a>, &'a Object)>,
) -> Vec<(&'static Rule, Finding<'a>)> {
    let (is_unready, is_terminating) = (cx.is_unready(object), object.is_terminating());
    let (mut is_proven, mut has_fallback) = (false, false);
    let mut counted = Vec::new();
    for &rule in rules {
        let (applies, kinds) = match rule.subjects {
            Subjects::Unready(kinds) => (is_unready && !is_terminating, kinds),
            Subjects::Terminating(kinds) => (is_terminating && cx.is_failing(object), kinds),
            Subjects::AnyUnready(kinds) => (is_unready, kinds),
            Subjects::Every(kinds) => (true, kinds),
        };
        if !applies || !(kinds.is_empty() || kinds.contains(&object.kind())) {
            continue;
        }
        let belongs_on_hub = !object.id().cluster.is_empty() && is_judged_on_hub(cx.registry, rule);
        let Some((cx, object)) = (if belongs_on_hub { on_hub } else { Some((cx, object)) }) else { continue };
        let mut findings = match rule.check {
            Check::One(check) => Vec::from_iter(check(cx, object)),
            Check::Many(check) => check(cx, object),
            Check::Cycle(_) | Check::DeadEnd(_) | Check::Upgrade(_) => continue,
        };
        findings.retain(|finding| {
            let counts = match finding.weight {
                Weight::SideNote => true,
                Weight::Proven => !is_proven,
                Weight::UnlessWaiting => !is_proven && !has_fallback,
            };
            tracing::debug!(rule = rule.id, %object, weight = ?finding.weight, counts, "a rule made a finding");
            counts
        });
        is_proven |= findings.iter().any(|finding| finding.weight == Weight::Proven);
        has_fallback |= findings.iter().any(|finding| finding.weight == Weight::UnlessWaiting);
        counted.extend(findings.into_iter().map(|finding| (rule, finding)));
    }
    counted
}
