use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::change::{Action, Step};
use api::ownership::Route;
use objects::Object;
use objects::text::enumerate;

use crate::kubernetes::named_in_failures;
use crate::olm::kinds::{CSV, INSTALL_PLAN, SUBSCRIPTION};
use crate::olm::views::{Plan, Subscription};

pub(super) const RULE: Rule = Rule {
    id: "plan-failed",
    title: "An InstallPlan failed",
    detects: "A Failed plan that a Subscription still points at. Older failed plans are history.",
    why: "Failed is final, and steps already done are not undone. The Subscription may say `AtLatestKnown` beside a \
          CSV that stays Pending.",
    repair: "Repair the cause. Then delete the plan if it created no CSV; otherwise reinstall, since deleting the \
             plan alone does nothing.",
    subjects: Subjects::Unready(&[INSTALL_PLAN, SUBSCRIPTION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (failure, subscriptions): (_, Vec<_>) = match object.kind() {
        INSTALL_PLAN if object.phase() == "Failed" => {
            (object.when_not("Installed"), Plan(object).subscriptions(cx).collect())
        }
        SUBSCRIPTION if Subscription(object).plan(cx).is_none() => {
            (Some(object.when("InstallPlanFailed")?), vec![Subscription(object)])
        }
        _ => return None,
    };
    let reason = failure.map_or(object.str("status.message"), |failure| failure.explanation());
    let what = if object.kind() == INSTALL_PLAN {
        format!("{} for {}", object.title(), enumerate(Plan(object).csv_names()))
    } else {
        format!("the InstallPlan of {}", object.title())
    };
    let first = match () {
        () if reason.contains("risk of data loss") => {
            "Migrate the stored objects to a version that the new CRD keeps, and remove the old one from its \
             status.storedVersions"
        }
        () if reason.contains("error validating existing CRs") => {
            "Change the object that the message names so that the new schema accepts it"
        }
        () => "Repair what the message names. If the bundle is at fault, point the catalog at a corrected one",
    };
    let finding = Finding::on(object, format!("{what} failed: {reason}"))
        .when(named_in_failures(cx, object).iter().any(|server| cx.is_unready(server)), Finding::unless_waiting)
        .field(object, "status.phase")
        .with(failure, |finding, failure| finding.condition(object, failure))
        .when(object.kind() == INSTALL_PLAN, |finding| super::plan_details::add(finding, object))
        .by(Route::Person, Risk::Disruptive)
        .say(first);
    // A shared plan creates all its CSVs first, so the neighbours of the broken one may be running well.
    let is_half_installed = |subscription: &Subscription<'a>| {
        let csv = subscription.target().and_then(|name| cx.get(CSV, subscription.namespace(), name));
        subscription.str("status.state") == "AtLatestKnown" && csv.is_none_or(|csv| cx.is_unready(csv))
    };
    let half_installed: Vec<_> = subscriptions.iter().copied().filter(is_half_installed).collect();
    let finding = match half_installed.as_slice() {
        [] if object.kind() == INSTALL_PLAN => {
            // Under automatic approval the new plan runs at once, upgrades and all.
            let delete = Step::new(object, Action::DELETE, "a failed plan is final; OLM makes a new one");
            finding
                .run("Delete the plan; OLM makes a new one", cx.command("delete", object.id(), &[]))
                .automate([delete.at_least(Risk::Disruptive)])
        }
        [] => finding.say("Delete the failed InstallPlan; OLM makes a new one"),
        _ => super::reinstall::advise(cx, finding, &half_installed),
    };
    Some(super::plan_details::to_the_end(
        cx,
        finding,
        if half_installed.is_empty() { &subscriptions } else { &half_installed },
    ))
}
