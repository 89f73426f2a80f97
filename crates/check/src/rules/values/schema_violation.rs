use crate::rules::prelude::*;
use crate::schema::{self, Misfit, Mismatch, dotted};

pub(super) const RULE: Rule = Rule {
    id: "schema-violation",
    title: "A custom resource does not fit its CRD",
    detects: "A wrong type, a missing required field, or a value outside its enumeration, pattern or range, by a CRD \
              of the tree or of `--crds`.",
    why: "The API server refuses the object.",
    repair: "Correct the field.",
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<Finding> {
    let refusals = rollout
        .items
        .iter()
        .flat_map(|item| schema::compare(rollout, *item).into_iter().map(move |mismatch| (*item, mismatch)));
    let finding = |(item, mismatch): (Item<'_>, Mismatch)| match mismatch.kind {
        Misfit::Refused(why) => Some(
            Finding::at(
                item,
                &mismatch.pointer,
                format!("{}: {} {why}", item.title(), dotted(&mismatch.pointer)),
                "correct the field",
            )
            .error_if(true),
        ),
        Misfit::Dropped(_) | Misfit::Defaulted => None,
    };
    refusals.filter_map(finding).collect()
}
