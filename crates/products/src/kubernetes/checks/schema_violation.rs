use objects::schema::Misfit;

use crate::kubernetes::rollout::schema::Flaw;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "schema-violation",
    title: "A custom resource does not fit its schema",
    detects: "A wrong type, a value outside its enumeration, pattern or range, a field that its CRD requires, or a CEL \
              rule of its CRD that does not hold.",
    why: "The API server refuses the object.",
    repair: "Correct the field.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let finding = |flaw: Flaw<'_>| match flaw.mismatch.misfit {
        Misfit::Missing if flaw.is_by_crd() && !rollout.lacks_values(flaw.item) => {
            let summary = format!("{}: {} is required", flaw.item.title(), flaw.field());
            Some(flaw.finding(rollout, summary, "add the field"))
        }
        _ if flaw.is_native() => None,
        _ => super::refusals::of_value(rollout, flaw),
    };
    rollout.flaws().filter_map(finding).collect()
}
