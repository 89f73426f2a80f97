//! One file per rule, in a folder per layer. To add one, see `docs/architecture.md`.

mod argocd;
mod deletion;
pub(crate) mod general;
mod nvidia;
mod olm;
mod platform;
mod workloads;

use model::{Kind, Object};

use crate::context::Context;
use crate::finding::{Finding, Standing};

/// What every rule file starts from.
mod prelude {
    pub(super) use model::change::{Action, Step};
    pub(super) use model::kinds::*;
    pub(super) use model::ownership::{Method, managing_app};
    pub(super) use model::report::{Risk, Route};
    pub(super) use model::text::*;
    pub(super) use model::views::*;
    pub(super) use model::{Lookup, Object, Severity};

    pub(super) use serde_json::json;

    pub(super) use super::Check::{Graph, Many, One};
    pub(super) use super::Rule;
    pub(super) use super::Subjects::{AnyUnready, Every, Terminating, Unready};
    pub(super) use crate::context::Context;
    pub(super) use crate::finding::Finding;
    pub(super) use crate::messages::*;
    pub(super) use crate::repair::{self, patch};
    pub(super) use crate::waits;
}

pub(crate) struct Rule {
    /// Named for the fault, never the cure. Ids are a promise: they are neither changed nor reused.
    pub(crate) id: &'static str,
    pub(crate) title: &'static str,
    pub(crate) detects: &'static str,
    pub(crate) why: &'static str,
    pub(crate) repair: &'static str,
    subjects: Subjects,
    check: Check,
}

/// The objects that a rule looks at. An empty list of kinds stands for all kinds.
enum Subjects {
    /// Unready, and not being deleted.
    Unready(&'static [Kind<'static>]),
    /// Past its deletion time.
    Terminating(&'static [Kind<'static>]),
    /// Unready or being deleted.
    AnyUnready(&'static [Kind<'static>]),
    Every(&'static [Kind<'static>]),
}

enum Check {
    One(for<'a> fn(&Context<'a>, &'a Object) -> Option<Finding<'a>>),
    Many(for<'a> fn(&Context<'a>, &'a Object) -> Vec<Finding<'a>>),
    /// The graph calls it, on what no other rule explains.
    Graph,
}

/// In order of precedence: of the rules that explain an object, the first one speaks.
const LAYERS: [(&str, &[&Rule]); 7] = [
    ("NVIDIA and OpenShift AI", nvidia::RULES),
    ("Deletion", deletion::RULES),
    ("Argo CD", argocd::RULES),
    ("OLM", olm::RULES),
    ("Nodes and platform", platform::RULES),
    ("Workloads", workloads::RULES),
    ("General", general::RULES),
];

pub(crate) fn all() -> impl Iterator<Item = (&'static str, &'static Rule)> {
    LAYERS.into_iter().flat_map(|(layer, rules)| rules.iter().map(move |&rule| (layer, rule)))
}

/// Every aside about the object, and the findings of the first rule that proves a fault, or else the first
/// residual one.
pub(crate) fn judge<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<(&'static Rule, Finding<'a>)> {
    let (unready, terminating) = (cx.is_unready(object), object.is_terminating());
    let mut verdict: Vec<(&'static Rule, Finding<'a>)> = Vec::new();
    let has =
        |verdict: &[(&Rule, Finding<'_>)], standing| verdict.iter().any(|(_, finding)| finding.standing == standing);
    for (_, rule) in all() {
        let (applies, kinds) = match rule.subjects {
            Subjects::Unready(kinds) => (unready && !terminating, kinds),
            Subjects::Terminating(kinds) => (terminating && cx.is_failing(object), kinds),
            Subjects::AnyUnready(kinds) => (unready, kinds),
            Subjects::Every(kinds) => (true, kinds),
        };
        if !applies || !(kinds.is_empty() || kinds.contains(&object.kind())) {
            continue;
        }
        let mut findings = match rule.check {
            Check::One(check) => Vec::from_iter(check(cx, object)),
            Check::Many(check) => check(cx, object),
            Check::Graph => continue,
        };
        findings.retain(|finding| match finding.standing {
            Standing::Aside => true,
            Standing::Proven => !has(&verdict, Standing::Proven),
            Standing::Residual => !has(&verdict, Standing::Proven) && !has(&verdict, Standing::Residual),
        });
        verdict.extend(findings.into_iter().map(|finding| (rule, finding)));
    }
    verdict
}
