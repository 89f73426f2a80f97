//! Carries out the plans on the scratch copy, and holds each against `check`.

use std::collections::BTreeMap;

use api::Severity;
use api::commit::{FieldEdit, GitFix};
use api::report::Cause;
use objects::ObjectRef;
use repo::repair::{AppId, Wish, Workshop};

use super::message;
use super::planning::Plan;
use super::reason::{Reason, Stop, unrepaired};
use crate::commands::check::examine_rendered;
use crate::commands::check_request::CheckRequest;
use crate::error::Error;

/// Grants the wishes of each plan, or none of them. Returns the plans that were carried out.
pub(super) fn make<'p>(
    workshop: &mut Workshop<'_>,
    check: &CheckRequest,
    plans: &'p [(&'p Cause, Plan)],
    fix: &mut GitFix,
) -> Result<Vec<&'p (&'p Cause, Plan)>, Error> {
    let wishes: Vec<Wish> = plans.iter().flat_map(|(_, plan)| plan.wishes.iter().cloned()).collect();
    let (mut repaired, mut first) = (Vec::new(), 0);
    for both @ (cause, plan) in plans {
        let own = (first..).zip(&plan.wishes).filter(|(_, wish)| !wish.is_optional);
        let (added, set): (Vec<_>, Vec<_>) = own.partition(|(_, wish)| wish.is_addition());
        first += plan.wishes.len();

        let (mark, before) = (workshop.mark(), findings(workshop, check, plan.app)?);
        let added: Vec<usize> = added.into_iter().map(|(index, _)| index).collect();
        let mut stop = workshop.add(&wishes, &added, &cause.object).err().map(Stop::from);
        for (index, wish) in set {
            if stop.is_none()
                && let Err(obstacle) = workshop.grant(&wishes, index)
            {
                let locations = Vec::from_iter(workshop.locate(wish.app, &wish.object, &wish.field));
                stop = Some(Stop { reason: Reason::Unmade { edit: message::wish(wish), obstacle }, locations });
            }
        }
        if stop.is_none() {
            let mut new = findings(workshop, check, plan.app)?;
            new.retain(|key, now| before.get(key).is_none_or(|then| then.len() < now.len()));
            for ((severity, rule, _), summaries) in new {
                let summary = summaries.last().cloned().unwrap_or_default();
                match severity {
                    Severity::Error => stop = Some(Reason::CheckFails { rule, summary }.into()),
                    _ => fix.notes.push(format!("With the edit, check warns: {summary} [{rule}].")),
                }
            }
        }
        match stop {
            None => repaired.push(both),
            Some(stop) => {
                workshop.go_back(mark)?;
                fix.left.push(unrepaired(cause, stop));
            }
        }
    }
    let owners = plans.iter().flat_map(|(cause, plan)| plan.wishes.iter().map(move |wish| (cause, plan, wish)));
    for (index, (cause, plan, wish)) in owners.enumerate() {
        let Some(location) = workshop.edit_of(index) else { continue };
        let (app, field) = (workshop.name(wish.app), wish.field.to_string());
        // A plan may also wish for other apps, whose clusters it does not know.
        let cluster = Some(cause.object.cluster.to_string()).filter(|name| !name.is_empty() && wish.app == plan.app);
        let is_it = |edit: &FieldEdit| {
            (&edit.app, &edit.object, &edit.field) == (&app, &wish.object, &field)
                && (cluster.is_none() || edit.cluster == cluster)
        };
        if !fix.edits.iter().any(is_it) {
            let change = message::change(wish, &workshop.original(wish.app), plan.address.as_ref());
            let (cause, object, location) = (cause.id.clone(), wish.object.clone(), Some(location.clone()));
            fix.edits.push(FieldEdit { cause, app, cluster, object, field, change, location });
        }
    }
    Ok(repaired)
}

/// The summaries of what `check` finds, by severity, rule and object.
type Findings = BTreeMap<(Severity, &'static str, ObjectRef), Vec<String>>;

/// Checks the root of an app, with the edits so far.
fn findings(workshop: &Workshop<'_>, check: &CheckRequest, (root, _): AppId) -> Result<Findings, Error> {
    let tree = workshop.trees().get(root..=root).unwrap_or_default();
    let mut found = Findings::new();
    for cause in examine_rendered(check, &workshop.draft().checkout, tree)?.0.causes {
        found.entry((cause.severity, cause.rule, cause.object)).or_default().push(cause.summary);
    }
    Ok(found)
}
