use objects::schema::{Misfit, Origin};

use crate::kubernetes::rollout::schema::Flaw;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "field-misspelt",
    title: "A field is unknown, misspelt or misplaced",
    detects: "A field that the kind's schema does not have. It is an error if it is a slip for another field or stands \
              at the wrong depth, and a warning if it may only be newer than the schema.",
    why: "The API server refuses the object or drops the field. So the object does not do what it says, and may never \
          be in sync.",
    repair: "Correct the name or the indentation, or give the CRD with `--crds`.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let finding = |flaw: Flaw<'_>| {
        let Misfit::Unknown(hint) = &flaw.mismatch.misfit else { return None };
        let summary = format!("{} has the unknown field {}{hint}", flaw.item.title(), flaw.field());
        let is_exact = flaw.origin == Origin::DeployedCrd;
        let cure = match flaw.mismatch.is_sure || is_exact || flaw.is_native() {
            true => "correct the name or the indentation, or remove the field",
            false => "correct or remove the field. If the operator's release has it, give its CRD with --crds",
        };
        // A server-side apply refuses what any other apply drops.
        let is_refused = is_exact && rollout.applies_on_server(flaw.item) && !flaw.field().starts_with("status");
        Some(flaw.finding(rollout, summary, cure).error_if(is_refused))
    };
    rollout.flaws().filter_map(finding).collect()
}
