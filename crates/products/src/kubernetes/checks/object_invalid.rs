use objects::schema::is_unfilled;
use objects::text::pattern;

use super::refusals::{self, Refusal};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout, is_generator_kind};

pub(super) const RULE: CheckRule = CheckRule {
    id: "object-invalid",
    title: "The API server would refuse a built-in object",
    detects: "A wrong type, or a malformed name, label, quantity, port or schedule. Also fields that do not go together, \
              such as a selector and its template, a mount and the volumes, or a request and its limit.",
    why: "The sync fails on it.",
    repair: "Correct the field.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let native = rollout.flaws().filter(|flaw| flaw.is_native());
    let mut findings = Vec::from_iter(native.filter_map(|flaw| refusals::of_value(rollout, flaw)));
    for item in rollout.applied() {
        for Refusal { pointer, why, cure, is_lack, is_sure } in refusals::of_object(item) {
            let may_be_mended = rollout.lacks_values(item) || (is_lack && rollout.may_be_partial(item));
            if !(is_lack && rollout.lacks_values(item)) {
                let finding = CheckFinding::at(item, &pointer, format!("{} {why}", item.title()), cure);
                findings.push(finding.error_if(is_sure && !may_be_mended));
            }
        }
    }
    findings.extend(rollout.apps().filter(|app| is_misnamed(rollout, *app)).map(|app| {
        let cure = "use lower-case letters, digits, - and .";
        CheckFinding::at(app, "/metadata/name", format!("{} has no valid name", app.title()), cure).error_if(true)
    }));
    findings
}

/// Whether an app has a name that it cannot have, and that no schema refuses: one that a generator has made, or one
/// with a variable. The finding is dropped later if something is known to fill that variable in.
fn is_misnamed(rollout: &Rollout<'_>, app: Item<'_>) -> bool {
    if !rollout.tree.manifest(app.place).is_some_and(|set| is_generator_kind(set.kind())) {
        return rollout.tree.reconciler.is_none() && app.name().contains('$') && is_unfilled(app.name());
    }
    !pattern!(r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$").is_match(app.name())
        && !is_unfilled(app.name())
        && super::placeholder_in(app.name()).is_none()
}
