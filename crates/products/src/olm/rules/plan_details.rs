//! What support asks about a failed InstallPlan, and the last steps of its remedy.

use analysis::{Context, Finding};
use objects::Object;
use objects::text::counted;

use crate::olm::kinds::SUBSCRIPTION;
use crate::olm::views::Subscription;

/// A piece of evidence is short, so the applied steps are spread over several.
const STEPS_IN_ONE: usize = 4;
const MAX_STEPS_NAMED: usize = 24;

/// Adds the plan's bundles with their catalogs, and the steps that it has applied.
pub(super) fn add<'a>(finding: Finding<'a>, plan: &'a Object) -> Finding<'a> {
    let bundles = plan.list("refloat.progress.bundles").iter().map(|bundle| {
        let lookup = plan.list("status.bundleLookups").iter().find(|one| one.str("identifier") == bundle.str("csv"));
        let image = lookup.and_then(|lookup| lookup.text("path")).map(|path| format!(" ({path})"));
        format!("{}{} from CatalogSource {}", bundle.str("csv"), image.unwrap_or_default(), bundle.str("catalog"))
    });
    let applied: Vec<&str> = plan.strings("refloat.progress.applied").collect();
    let count = plan.text("refloat.progress.next").map(|next| {
        let total = usize::try_from(plan.count("refloat.progress.steps")).unwrap_or_default();
        format!("it stopped at {next}, with {} of {} applied", applied.len(), counted(total, "step"))
    });
    let mut lists: Vec<_> =
        applied.chunks(STEPS_IN_ONE).take(MAX_STEPS_NAMED / STEPS_IN_ONE).map(|steps| steps.join(", ")).collect();
    lists.extend((applied.len() > MAX_STEPS_NAMED).then(|| format!("and {} more", applied.len() - MAX_STEPS_NAMED)));
    finding
        .with(bundles, |finding, bundle| finding.evidence(plan, "bundle", bundle))
        .with(count, |finding, count| finding.evidence(plan, "status.plan", count))
        .with(lists, |finding, steps| finding.evidence(plan, "applied", steps))
}

/// Adds the steps from OLM's new plan to a running operator. One Manual Subscription makes the plans of its whole
/// namespace wait for approval.
pub(super) fn to_the_end<'a>(
    cx: &Context<'a>,
    finding: Finding<'a>,
    subscriptions: &[Subscription<'a>],
) -> Finding<'a> {
    let Some(first) = subscriptions.first() else { return finding };
    let namespace = first.namespace();
    let is_manual = cx.within(SUBSCRIPTION, namespace).any(|neighbour| Subscription(neighbour).is_manual());
    let name = cx.command("get", first.id(), &["-o", "jsonpath={.status.installPlanRef.name}"]);
    let approval = cx.client(&["patch", "installplan", "-n", namespace, "--type=merge", "-p", super::APPROVAL]);
    let targets: Vec<_> =
        subscriptions.iter().map(|one| format!("subscription.{}/{}", SUBSCRIPTION.group, one.name())).collect();
    let wait: Vec<&str> = ["wait", "-n", namespace].into_iter().chain(targets.iter().map(String::as_str)).collect();
    finding
        .when(is_manual, |finding| {
            finding
                .run(
                    "Approval is Manual, so the new plan will wait. Look until it is there, and see what it installs",
                    cx.client(&["get", "installplans", "-n", namespace]),
                )
                .run("If that version is wanted, approve it", format!("{approval} \"$({name})\""))
        })
        .run("Wait until the operator runs", cx.refloat(&wait))
}
