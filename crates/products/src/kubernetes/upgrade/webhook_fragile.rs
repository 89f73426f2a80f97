use std::collections::BTreeSet;

use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::{Risk, Severity};
use objects::text::enumerate;
use objects::{Kind, Object, Value};

use super::drains::{Drain, drain_of};
use crate::kubernetes::kinds::{MUTATING_WEBHOOKS, NAMESPACE, POD, SERVICE, VALIDATING_WEBHOOKS};
use crate::kubernetes::platform::{is_platform_kind, is_run_by_platform, is_system_namespace};
use crate::kubernetes::views::{Backend, Pod, Webhook};

pub(super) const RULE: Rule = Rule {
    id: "upgrade-webhook-fragile",
    title: "A webhook that fails closed would lose its server",
    detects: "An admission webhook that fails closed, whose ready pods are all on one node that the update drains, or \
              that has none. It is an error if it would refuse its own new pod, or if it has no server and judges \
              evictions, nodes or the platform's pods. It is a warning if it judges other kinds of the platform, and \
              `info` if it judges only an operator's own.",
    why: "While its pod moves, it refuses every request that it matches. If that includes the creation of its own \
          pod, it never comes back.",
    repair: "Run two replicas on different nodes, and leave its own namespace and the platform's out of its reach.",
    subjects: Subjects::Every(&[VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let configurations = [VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS].into_iter().flat_map(|kind| upgrade.list(cx, kind));
    let closed = configurations.flat_map(Webhook::of).filter(|webhook| webhook.spec.str("failurePolicy") != "Ignore");
    closed.filter_map(|webhook| judge(cx, upgrade, webhook)).collect()
}

fn judge<'a>(cx: &Context<'a>, upgrade: &Upgrade, webhook: Webhook<'a>) -> Option<Finding<'a>> {
    let (namespace, name) = (webhook.service().str("namespace"), webhook.service().text("name")?);
    let path = format!("{namespace}/{name}");
    if webhook.is_dead(cx) {
        return Some(without_server(cx, webhook, &path));
    }
    // The platform's own webhooks are made to get through its updates.
    if is_run_by_platform(namespace) {
        return None;
    }
    let service = cx.get(SERVICE, namespace, name).filter(|_| cx.is_complete(POD, namespace));
    if service.is_none() && judges_platform(webhook) {
        upgrade
            .cannot_tell(format!("the server of webhook {}", webhook.name()), "its Service or its pods were not read");
    }
    let pods: Vec<Pod<'a>> = Backend::pods(cx, service?).map(Pod).filter(|pod| pod.is_ready()).collect();
    let pod = *pods.first()?;
    let (node, drain) = (pod.str("spec.nodeName"), drain_of(cx, pod));
    if drain == Drain::Never || pods.iter().any(|other| other.str("spec.nodeName") != node) {
        return None;
    }
    let workload = cx.workload_of(pod.0);
    let server =
        if pods.len() == 1 { "has one replica".to_owned() } else { format!("has all its replicas on node {node}") };
    let found = |effect: &str| {
        Finding::on(webhook.configuration, format!("webhook {} fails closed and {server}{effect}", webhook.name()))
            .one_per(&path)
            .evidence(webhook.configuration, format!("webhooks[{}].rules", webhook.name()), matched(webhook))
            .field(pod.0, "spec.nodeName")
            .change_of(workload, format!("run {} with two replicas on different nodes", workload.title()))
    };
    Some(if !pod.stays_on_its_node() && surely_judges(cx, webhook, pod.0) {
        found(&format!(", so it will refuse its own new pod after {}", drain.title(node)))
            .severity(drain.if_stalled())
            .change(format!("leave the namespace {namespace} out of the webhook with a namespaceSelector"))
    } else if judges_platform(webhook) {
        found(&format!(", so requests for {} will fail during {}", matched(webhook), drain.title(node))).warning()
    } else {
        found(", but judges nothing that an update writes").severity(Severity::Info)
    })
}

fn without_server<'a>(cx: &Context<'a>, webhook: Webhook<'a>, path: &str) -> Finding<'a> {
    let configuration = webhook.configuration;
    let severity = match () {
        () if stops_updates(cx, webhook) => Severity::Error,
        () if judges_platform(webhook) => Severity::Warning,
        () => Severity::Info,
    };
    let summary =
        format!("webhook {} fails closed and has no server, so it refuses {}", webhook.name(), matched(webhook));
    Finding::on(configuration, summary)
        .severity(severity)
        .one_per(path)
        .evidence(configuration, format!("webhooks[{}].clientConfig.service", webhook.name()), path)
        .risk(Risk::Disruptive)
        .run("Before the update, bring its server back, or remove it if its owner is gone", cx.refloat(&["diagnose"]))
}

/// Whether no update gets through while the webhook refuses all that it matches.
pub(super) fn stops_updates<'a>(cx: &Context<'a>, webhook: Webhook<'a>) -> bool {
    let is_unconditional =
        webhook.spec.list("matchConditions").is_empty() && webhook.spec.get("objectSelector").size() <= 1;
    let has = |rule: &Value, field, wanted: &[&str]| rule.strings(field).any(|name| wanted.contains(&name));
    let covers = |operation, resources: &[&str]| {
        webhook.spec.list("rules").iter().any(|rule| {
            has(rule, "apiGroups", &["", "*"])
                && has(rule, "operations", &[operation, "*"])
                && has(rule, "resources", resources)
        })
    };
    let is_everywhere = webhook.spec.get("namespaceSelector").size() <= 1;
    let mut own_pods = cx.all(POD).filter(|pod| is_system_namespace(pod.namespace()) && pod.namespace() != "default");
    let holds_drains = covers("UPDATE", &["nodes", "*", "*/*"])
        || (is_everywhere && covers("CREATE", &["pods", "pods/eviction", "pods/*", "*", "*/*"]));
    (is_unconditional && holds_drains) || own_pods.any(|pod| surely_judges(cx, webhook, pod))
}

/// Whether the webhook is asked before a pod like this one is made, by all that was read.
fn surely_judges<'a>(cx: &Context<'a>, webhook: Webhook<'a>, pod: &Object) -> bool {
    let is_decidable =
        webhook.spec.get("namespaceSelector").size() <= 1 || cx.get(NAMESPACE, "", pod.namespace()).is_some();
    is_decidable && webhook.spec.list("matchConditions").is_empty() && webhook.intercepts(cx, "CREATE", pod)
}

/// Whether the webhook matches a kind that the platform itself has, and so may write during an update.
pub(super) fn judges_platform(webhook: Webhook<'_>) -> bool {
    let mut groups = webhook.spec.list("rules").iter().flat_map(|rule| rule.strings("apiGroups"));
    groups.any(|group| group == "*" || is_platform_kind(Kind::new(group, "")))
}

fn matched(webhook: Webhook<'_>) -> String {
    let resources = webhook.spec.list("rules").iter().flat_map(|rule| rule.strings("resources"));
    let names: BTreeSet<&str> =
        resources.map(|name| if name.starts_with('*') { "all resources" } else { name }).collect();
    if names.is_empty() { "nothing".into() } else { enumerate(names) }
}
