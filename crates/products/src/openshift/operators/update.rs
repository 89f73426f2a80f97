//! The ClusterVersion, and what a cluster update waits for.

use analysis::waits::Awaited;
use analysis::{Context, Health, Inventory};
use api::Severity::{Error, Warning};
use objects::text::{after, mentions, names, pattern};
use objects::{Condition, Object};

use super::waits::managed;
use crate::kubernetes::{API_SERVICE, DAEMON_SET, DEPLOYMENT, JOB, POD, Webhook, view};
use crate::openshift::kinds::{CLUSTER_OPERATOR, POOL};

const NAMESPACE: &str = "openshift-cluster-version";

view!(
    /// The ClusterVersion.
    Version
);

impl<'a> Version<'a> {
    pub(crate) fn is_updating(self) -> bool {
        let has_completed =
            self.list("status.history").first().is_some_and(|newest| newest.str("state") == "Completed");
        self.when("Progressing").is_some() && !has_completed
    }

    /// The version that was asked for. The status keeps the old one until the new release has been accepted.
    pub(crate) fn target(self) -> &'a str {
        self.0.text("spec.desiredUpdate.version").unwrap_or(self.0.str("status.desired.version"))
    }

    /// `RetrievedUpdates=False` is harmless, and there is `Failing` in place of `Degraded`.
    pub(crate) fn failure(self) -> Option<Condition<'a>> {
        self.0.when_not("ReleaseAccepted").or(self.0.when("Invalid")).or(self.0.when("Failing"))
    }

    /// The condition by which newer releases say that an operator takes longer than it should.
    pub(crate) fn slowness(self) -> Option<Condition<'a>> {
        self.0.condition("Failing").filter(|failing| failing.reason() == "SlowClusterOperator")
    }

    /// The refusal of the release because of a precondition.
    pub(crate) fn unmet_precondition(self) -> Option<Condition<'a>> {
        let failure = self.failure()?;
        matches!(failure.reason(), "PreconditionChecks" | "UpgradePreconditionCheckFailed").then_some(failure)
    }

    /// The Cluster Version Operator's Deployment, if an update was asked for and that is not running to begin it.
    pub(crate) fn absent_operator(self, inventory: &Inventory<'a>) -> Option<&'a Object> {
        let has_work = self.is_updating() || self.target() != self.str("status.desired.version");
        let operator = inventory.get(DEPLOYMENT, NAMESPACE, "cluster-version-operator")?;
        (has_work && operator.count("status.readyReplicas") == 0).then_some(operator)
    }

    /// The operators that the update says it is waiting for.
    pub(crate) fn named_operators(self, inventory: &Inventory<'a>) -> Vec<&'a Object> {
        let progress = || {
            let message = self.0.when("Progressing")?.message();
            ["waiting on ", "minutes on "].iter().find_map(|marker| after(message, marker))
        };
        let complaint = self.0.when("Failing").or(self.slowness()).or(self.unmet_precondition());
        let text = complaint.map(Condition::message).or_else(progress).unwrap_or_default();
        inventory.all(CLUSTER_OPERATOR).filter(|operator| names(text, operator.name())).collect()
    }

    pub(crate) fn health(self, inventory: &Inventory<'a>) -> Health {
        if let Some(failure) = self.failure() {
            return match failure.name() {
                "ReleaseAccepted" => Health::failed(Error, "release not accepted", failure.since()),
                "Failing" if !self.is_updating() => Health::failed(Warning, "Failing", failure.since()),
                name => Health::failed(Error, name, failure.since()),
            };
        }
        // An update takes hours, so its start says nothing about the age of the step it has reached.
        let updating = |reason: &str, since| Health::progressing(Warning, format!("{reason} {}", self.target()), since);
        match self.slowness() {
            Some(slow) => updating("slow to update to", slow.since()),
            None if self.is_updating() => updating("updating to", None),
            None if self.absent_operator(inventory).is_some() => updating("has not begun to update to", None),
            None => Health::ready(),
        }
    }

    pub(crate) fn awaited(self, cx: &Context<'a>) -> Awaited<'a> {
        let mut awaited = Vec::from_iter(self.absent_operator(cx));
        let failure = self.failure();
        let message = failure.map_or("", Condition::message);
        match failure.map(|failure| (failure.name(), failure.reason())) {
            // The release is downloaded by a pod, which older versions start through a Job.
            Some(("ReleaseAccepted", "RetrievePayload")) if !message.contains("cannot be verified") => {
                let runs = cx.within(JOB, NAMESPACE).chain(cx.within(POD, NAMESPACE));
                awaited.extend(runs.filter(|run| run.name().starts_with("version-") && cx.is_failing(run)));
            }
            _ if self.unmet_precondition().is_some() => {
                awaited
                    .extend(self.named_operators(cx).into_iter().filter(|one| one.when_not("Upgradeable").is_some()));
                awaited
                    .extend(cx.all(POOL).filter(|_| mentions(message, &["degradedpool", "poolupdating", "pools are"])));
            }
            Some(("ReleaseAccepted" | "Invalid", _)) => {}
            _ => awaited.extend([self.awaited_operators(cx), unapplied(cx, message)].concat()),
        }
        awaited
    }

    fn awaited_operators(self, cx: &Context<'a>) -> Awaited<'a> {
        let named = self.named_operators(cx);
        if named.is_empty() && self.failure().is_none() {
            return cx.all(CLUSTER_OPERATOR).collect();
        }
        // An operator whose new pod does not run leaves its last status standing, however good that was.
        let silent = named.iter().filter(|operator| !cx.is_unready(operator));
        silent.flat_map(|operator| managed(cx, operator.name(), "")).chain(named.iter().copied()).collect()
    }
}

/// What keeps the release's own manifests from being applied or from rolling out, going by the message about them.
fn unapplied<'a>(cx: &Context<'a>, message: &str) -> Awaited<'a> {
    let mut awaited = Vec::new();
    for found in pattern!(r#"(deployment|daemonset|job) "?([a-z0-9-]+)/([a-z0-9.-]*[a-z0-9])"#).captures_iter(message) {
        let kind = [DEPLOYMENT, DAEMON_SET, JOB].into_iter().find(|kind| kind.name.eq_ignore_ascii_case(&found[1]));
        awaited.extend(kind.and_then(|kind| cx.get(kind, &found[2], &found[3])));
    }
    // The API server's own words are left out, and only the class of its error is given.
    if message.contains("reporting an internal error") {
        let resources: Vec<_> =
            pattern!(r"Could not update (\w+)").captures_iter(message).map(|one| one[1].to_owned()).collect();
        let covers = |webhook: &Webhook<'a>| {
            let mut covered = webhook.spec.list("rules").iter().flat_map(|rule| rule.strings("resources"));
            covered.any(|plural| {
                plural.starts_with('*') || resources.iter().any(|kind| plural.starts_with(kind.trim_end_matches('y')))
            })
        };
        awaited.extend(Webhook::all(cx).filter(|hook| hook.is_dead(cx) && covers(hook)).map(|hook| hook.configuration));
    }
    if mentions(message, &["down or not responding", "check extension api servers"]) {
        awaited.extend(cx.all(API_SERVICE).filter(|service| service.name().ends_with(".openshift.io")));
    }
    awaited
}
