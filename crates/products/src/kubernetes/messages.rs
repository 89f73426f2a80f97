//! Where each kind writes down why it failed, and the API server's phrases in those messages.

use analysis::{Context, Extension, Snapshot};
use objects::kinds::qualify;
use objects::text::{after, between, mentions, pattern, word_after};
use objects::{Kind, Object};

use super::kinds::{CONFIG_MAP, DAEMON_SET, JOB, KindRole, POD, REPLICA_SET, SECRET, SERVICE_ACCOUNT, STATEFUL_SET};
use super::views::{Job, Pod, Webhook};

#[derive(Clone, Debug)]
pub(crate) struct Message<'a> {
    pub(crate) field: String,
    pub(crate) text: &'a str,
}

/// On a kind that does not report its failures in the usual way. Start from [`FailureLog::USUAL`].
pub(crate) struct FailureLog {
    pub(crate) messages: for<'a> fn(&Context<'a>, &'a Object) -> Vec<Message<'a>>,
    /// Whether the messages are about this cluster. Another cluster's refusals name that cluster's webhooks.
    pub(crate) is_local: fn(&Snapshot, &Object) -> bool,
    /// Whether the messages are about an attempt that has ended, so that their cause may be gone.
    pub(crate) is_history: fn(&Object) -> bool,
}
impl Extension for FailureLog {}

impl FailureLog {
    pub(crate) const USUAL: FailureLog =
        FailureLog { messages: usual_failures, is_local: |_, _| true, is_history: |_| false };

    pub(crate) fn of(object: &Object) -> &'static FailureLog {
        crate::registry().extension_of(object.kind()).unwrap_or(&FailureLog::USUAL)
    }
}

/// The errors that stand against an unready object.
pub(crate) fn failures<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<Message<'a>> {
    (FailureLog::of(object).messages)(cx, object)
}

fn usual_failures<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<Message<'a>> {
    match object.kind() {
        kind if kind.is_workload() => Vec::from_iter(creation_failure(cx, object)),
        POD => Vec::new(),
        _ => {
            let status = Message { field: "status.message".into(), text: object.str("status.message") };
            condition_messages(object).chain([status]).collect()
        }
    }
}

pub(crate) fn condition_messages(object: &Object) -> impl Iterator<Item = Message<'_>> {
    object.conditions().map(|condition| Message {
        field: format!("status.conditions[{}]", condition.name()),
        text: condition.message(),
    })
}

/// Why a workload's controller cannot make its pods.
pub(crate) fn creation_failure<'a>(cx: &Context<'a>, workload: &'a Object) -> Option<Message<'a>> {
    if let Some(failure) = workload.when("ReplicaFailure") {
        return Some(Message { field: "status.conditions[ReplicaFailure]".into(), text: failure.message() });
    }
    // The other kinds only write an Event, which outlives the fault. So the Event counts only while pods are missing.
    let lacks_pods = match workload.kind() {
        JOB => workload.count("status.active") == 0 && Job(workload).ending().is_none(),
        DAEMON_SET => workload.count("status.currentNumberScheduled") < workload.count("status.desiredNumberScheduled"),
        STATEFUL_SET | REPLICA_SET => workload.count("status.replicas") < workload.int("spec.replicas").unwrap_or(1),
        _ => false,
    };
    let has_unready_pod = || cx.dependents(workload).iter().any(|pod| pod.kind() == POD && cx.is_unready(pod));
    let event = Some(workload)
        .filter(|_| lacks_pods && !has_unready_pod())
        .and_then(|workload| cx.event(workload, "FailedCreate"))?;
    Some(Message { field: "events[FailedCreate]".into(), text: event.str("message") })
}

/// The webhook that the API server could not call.
pub(crate) fn uncallable_webhook<'a>(cx: &Context<'a>, text: &str) -> Option<Webhook<'a>> {
    let name = word_after(text, "failed calling webhook")?;
    Webhook::all(cx).find(|webhook| webhook.name() == name)
}

/// The kind in `conversion webhook for example.com/v1, Kind=Thing failed`.
pub(crate) fn unconvertible_kind(text: &str) -> Option<Kind<'_>> {
    let api_version = between(text, "conversion webhook for ", ",")?;
    Some(Kind::of(api_version, word_after(after(text, "conversion webhook for ")?, "Kind=")?))
}

pub(crate) fn is_about_immutable_field(text: &str) -> bool {
    let fragments = [
        "is immutable",
        "updates to statefulset spec for fields other than",
        "cannot change roleref",
        "may not change once set",
    ];
    mentions(text, &fragments)
}

/// Who refused a write at admission, and why.
pub(crate) fn admission_denial(text: &str) -> Option<(String, &str)> {
    if let Some(why) = after(text, "denied the request") {
        return Some((
            format!("webhook {}", word_after(text, "admission webhook")?),
            why.trim_start_matches([':', ' ']),
        ));
    }
    let policy = word_after(text, "ValidatingAdmissionPolicy")?;
    Some((format!("ValidatingAdmissionPolicy {policy}"), after(text, "denied request: ")?))
}

/// A Secret, ConfigMap, ServiceAccount or claim that a pod cannot do without.
#[derive(Clone, Debug)]
pub(crate) struct Missing<'a> {
    pub(crate) kind: Kind<'static>,
    pub(crate) name: &'a str,
    pub(crate) message: Message<'a>,
}

fn not_found(message: Message<'_>) -> Option<Missing<'_>> {
    let kinds = [(SECRET, "secret \""), (CONFIG_MAP, "configmap \""), (SERVICE_ACCOUNT, "serviceaccount \"")];
    let (kind, name) =
        kinds.into_iter().find_map(|(kind, marker)| Some((kind, between(message.text, marker, "\" not found")?)))?;
    Some(Missing { kind, name, message })
}

/// The Secret or ConfigMap for which a pod's containers do not start.
pub(crate) fn missing_config<'a>(cx: &Context<'a>, pod: &'a Object) -> Option<Missing<'a>> {
    let pod = Pod(pod);
    if let Some(container) = pod.waiting_for(&["CreateContainerConfigError"]) {
        return not_found(Message { field: container.field("state.waiting"), text: container.waiting_message() });
    }
    if pod.phase() != "Pending"
        || pod.unschedulable().is_some()
        || pod.containers().any(|container| container.is_running() || container.restarts() > 0)
    {
        return None;
    }
    let mounts = cx.events(pod.0).into_iter().filter(|event| event.str("reason") == "FailedMount");
    let reported = mounts
        .filter_map(|event| not_found(Message { field: "events[FailedMount]".into(), text: event.str("message") }));
    let still_missing =
        |missing: &Missing<'a>| cx.lookup(missing.kind, pod.namespace(), missing.name).found().is_none();
    // Events expire within hours, so the pod's volumes are checked too.
    let mounted = pod.0.list("spec.volumes").iter().filter_map(|volume| {
        let (kind, source, field) =
            if volume.has("secret") { (SECRET, "secret", "secretName") } else { (CONFIG_MAP, "configMap", "name") };
        let name = volume.get(source).text(field).filter(|_| !volume.get(source).flag("optional"))?;
        let message = Message { field: format!("spec.volumes[{}].{source}", volume.str("name")), text: name };
        cx.lookup(kind, pod.namespace(), name).is_absent().then_some(Missing { kind, name, message })
    });
    reported.filter(still_missing).chain(mounted).next()
}

/// The missing ServiceAccount because of which a workload's pods are refused.
pub(crate) fn missing_account<'a>(cx: &Context<'a>, workload: &'a Object) -> Option<Missing<'a>> {
    let account = |name| cx.lookup(SERVICE_ACCOUNT, workload.namespace(), name);
    if let Some(message) = creation_failure(cx, workload) {
        return not_found(message)
            .filter(|missing| missing.kind == SERVICE_ACCOUNT && account(missing.name).found().is_none());
    }
    let field = "spec.template.spec.serviceAccountName";
    let name = workload.text(field).filter(|_| {
        workload.kind() == JOB && cx.dependents(workload).is_empty() && workload.count("status.active") == 0
    })?;
    let never_ran = Job(workload).ending().is_none();
    (never_ran && account(name).is_absent()).then(|| Missing {
        kind: SERVICE_ACCOUNT,
        name,
        message: Message { field: field.into(), text: name },
    })
}

/// An error without the layers of wrapping that gRPC and its callers put around it.
pub(crate) fn gist(text: &str) -> &str {
    let wrappers = ["rpc error: code = ", " desc = ", "Error creating: ", "reason: ", "exit status 1: ", "Error: "];
    wrappers.iter().fold(text, |text, wrapper| after(text, wrapper).unwrap_or(text)).trim()
}

/// What is left of an error without the given names and the ids of one request. Errors with one cause then read alike.
pub(crate) fn likeness(text: &str, names: &[&str]) -> String {
    let ids = pattern!(concat!(
        r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b(?:i|vol)-[0-9a-f]+|[0-9a-f]{20,}|[\w+=-]{80,}",
        r"|\d{4}-\d\d-\d\d[t ][\d:.]+z?|:\d{5}\b"
    ));
    names.iter().fold(ids.replace_all(text, "").into_owned(), |text, name| without_word(&text, name))
}

/// The text without each place at which the word is not part of a longer one.
fn without_word(text: &str, word: &str) -> String {
    let mut pieces = text.split(word);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if kept.ends_with(char::is_alphanumeric) || piece.starts_with(char::is_alphanumeric) {
            kept.push_str(word);
        }
        kept.push_str(piece);
    }
    kept
}

/// The API server's RBAC refusal, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Denial<'a> {
    pub user: &'a str,
    pub verb: &'a str,
    pub resource: &'a str,
    pub group: &'a str,
    /// The namespace of the request, or `None` at the cluster scope.
    pub namespace: Option<&'a str>,
}

impl<'a> Denial<'a> {
    pub fn parse(message: &'a str) -> Option<Self> {
        let rest = after(message, "User ")?;
        let group = between(rest, "in API group \"", "\"")?;
        Some(Denial {
            user: word_after(rest, "")?,
            verb: word_after(rest, " cannot ")?,
            resource: word_after(rest, " resource ")?,
            group,
            namespace: word_after(rest, "in the namespace "),
        })
    }

    /// What was refused, as in `get deployments.apps`.
    pub fn action(&self) -> String {
        format!("{} {}", self.verb, qualify(self.resource, self.group))
    }

    /// The namespace and name of the ServiceAccount that was refused.
    pub fn service_account(&self) -> Option<(&'a str, &'a str)> {
        self.user.strip_prefix("system:serviceaccount:")?.split_once(':')
    }

    /// The RBAC rule that would allow it, in YAML flow style.
    pub fn rule(&self) -> String {
        format!(r#"{{apiGroups: ["{}"], resources: [{}], verbs: [{}]}}"#, self.group, self.resource, self.verb)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_phrases_survive() {
        let log = r#"token=hunter2
            {"err":"pods is forbidden: User \"system:serviceaccount:a:b\" cannot list resource \"pods\" in API group \"\" in the namespace \"c\" hunter2"}"#;
        let clues = crate::registry().clues_in(log);
        assert_eq!(clues.len(), 1);
        let clue = clues.first().unwrap();
        assert!(!clue.contains("hunter2"));
        let denial = Denial::parse(clue).unwrap();
        assert_eq!(denial.action(), "list pods");
        assert_eq!((denial.service_account(), denial.namespace), (Some(("a", "b")), Some("c")));
    }
}
