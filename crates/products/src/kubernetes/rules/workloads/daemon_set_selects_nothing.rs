use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::kinds::{DAEMON_SET, NODE};
use crate::kubernetes::scheduling::labels_on;

pub(super) const RULE: Rule = Rule {
    id: "daemon-set-selects-nothing",
    title: "A DaemonSet's node selector is misspelt",
    detects: "A DaemonSet that wants no pods, and whose node selector is nearly a label that the nodes have. Many \
              DaemonSets are meant for nodes that a cluster lacks, so any other selector is in order. It is a warning.",
    why: "With no pods to wait for, it counts as healthy.",
    repair: "Correct the selector.",
    subjects: Subjects::Every(&[DAEMON_SET]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, set: &'a Object) -> Option<Finding<'a>> {
    if set.int("status.desiredNumberScheduled") != Some(0) || !set.owner_references().is_empty() {
        return None;
    }
    let nodes: Vec<&Object> = cx.all(NODE).collect();
    let pairs = set.at("spec.template.spec.nodeSelector").as_map().iter();
    let unmet = pairs.filter(|(key, value)| !nodes.iter().any(|node| node.label(key) == Some(value.as_str())));
    let mut with_hints = unmet.map(|(key, value)| (key, value, labels_on(&nodes, key, &[value.as_str()])));
    let (key, value, (hint, _)) = with_hints.find(|(.., (_, is_slip))| *is_slip)?;
    let summary = format!("{} runs no pods: no node matches {key}={value} of its node selector; {hint}", set.title());
    Some(
        Finding::on(set, summary)
            .warning()
            .side_note()
            .field(set, "spec.template.spec.nodeSelector")
            .change("correct its node selector"),
    )
}
