//! What rules and waits may ask about the cluster.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Deref;
use std::time::Duration;

use jiff::Timestamp;
use model::readiness::{self, Unready};
use model::text::shell_quote;
use model::views::{App, closed_window};
use model::{Inventory, Object, ObjectRef, Severity, Snapshot, Want};

/// The time after which the Machine Config Operator itself gives up on a drain.
const SLOW_WORK: Duration = Duration::from_secs(3600);

pub(crate) struct Context<'a> {
    inventory: Inventory<'a>,
    unready: HashMap<&'a ObjectRef, Unready>,
    client: &'static str,
    pub(crate) grace: Duration,
    latest_time: OnceCell<Option<Timestamp>>,
}

impl<'a> Deref for Context<'a> {
    type Target = Inventory<'a>;

    fn deref(&self) -> &Inventory<'a> {
        &self.inventory
    }
}

impl<'a> Context<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, grace: Duration) -> Self {
        let inventory = Inventory::new(snapshot);
        let unready =
            snapshot.objects().filter_map(|object| Some((object.id(), readiness::of(&inventory, object)?))).collect();
        Context {
            inventory,
            unready,
            grace,
            latest_time: OnceCell::new(),
            client: if snapshot.is_openshift() { "oc" } else { "kubectl" },
        }
    }

    pub(crate) fn into_wants(self) -> BTreeSet<Want> {
        self.inventory.into_wants()
    }

    pub(crate) fn unready(&self, object: &Object) -> Option<&Unready> {
        self.unready.get(object.id())
    }

    pub(crate) fn is_unready(&self, object: &Object) -> bool {
        self.unready(object).is_some()
    }

    /// Unready in a way that is wrong even if nothing waits for it.
    pub(crate) fn is_failing(&self, object: &Object) -> bool {
        self.unready(object).is_some_and(|unready| unready.impact > Severity::Info)
    }

    /// Unready in a way that a mere warning must not be taken to explain.
    pub(crate) fn is_broken(&self, object: &Object) -> bool {
        self.unready(object).is_some_and(|unready| unready.impact == Severity::Error)
    }

    /// Unknown for a dump with no capture time.
    pub(crate) fn age(&self, since: Option<Timestamp>) -> Option<Duration> {
        Some(model::time::elapsed(since?, self.facts.captured_at?))
    }

    /// The age, or in a dump with no capture time the least it can be: the dump is no older than anything in it.
    fn least_age(&self, since: Option<Timestamp>) -> Option<Duration> {
        let latest_in = |object: &Object| {
            let conditions = object.list("status.conditions").iter();
            let changes = conditions
                .flat_map(|condition| ["lastTransitionTime", "lastHeartbeatTime"].map(|field| condition.time(field)));
            changes
                .chain([object.created(), object.time("status.reconciledAt"), object.time("lastTimestamp")])
                .max()
                .flatten()
        };
        let latest = || *self.latest_time.get_or_init(|| self.objects().filter_map(latest_in).max());
        Some(model::time::elapsed(since?, self.facts.captured_at.or_else(latest)?))
    }

    /// Whether slow work has shown a sign of life lately. With no time to go by, it gets the benefit of the doubt.
    pub(crate) fn is_recent(&self, last_sign: Option<Timestamp>) -> bool {
        self.least_age(last_sign).is_none_or(|age| age < SLOW_WORK)
    }

    /// Whether a sync window holds automatic syncs of the app back.
    pub(crate) fn is_outside_window(&self, app: App<'_>) -> bool {
        self.facts.captured_at.is_some_and(|now| closed_window(self, app, now, false).is_some())
    }

    /// One of refloat's own commands, aimed at the context that was diagnosed.
    pub(crate) fn refloat(&self, words: &[&str]) -> String {
        self.invocation("refloat", words, true)
    }

    /// A client command with quoted words, aimed at the context that was diagnosed.
    pub(crate) fn client(&self, words: &[&str]) -> String {
        self.invocation(self.client, words, false)
    }

    fn invocation(&self, program: &str, words: &[&str], context_last: bool) -> String {
        let mut words: Vec<String> = words.iter().map(|word| shell_quote(word)).collect();
        if let Some(name) = &self.facts.context {
            words.insert(if context_last { words.len() } else { 0 }, shell_quote(&format!("--context={name}")));
        }
        format!("{program} {}", words.join(" "))
    }

    /// A command on one object, such as `oc delete job.batch/x -n y`, with `arguments` after it.
    pub(crate) fn command(&self, verb: &str, object: &ObjectRef, arguments: &[&str]) -> String {
        let kind = object.as_kind();
        // Short names such as `subscription` are ambiguous across groups.
        let group = if kind.is_built_in() { "" } else { kind.group };
        let target = format!("{}/{}", model::kinds::qualify(&kind.name.to_lowercase(), group), object.name);
        let mut words: Vec<&str> = verb.split(' ').chain([target.as_str()]).collect();
        if !object.namespace.is_empty() {
            words.extend(["-n", &object.namespace]);
        }
        words.extend(arguments);
        self.client(&words)
    }

    pub(crate) fn patch(&self, object: &ObjectRef, merge_patch: &str) -> String {
        self.command("patch", object, &["--type=merge", "-p", merge_patch])
    }

    /// Removes one finalizer and no other, and only if it is still where it was seen.
    pub(crate) fn remove_finalizer(&self, object: &Object, finalizer: &str) -> String {
        let index = object.finalizers().position(|name| name == finalizer).unwrap_or_default();
        let name = model::Value::from_iter([finalizer]).to_string();
        let name = name.trim_start_matches('[').trim_end_matches(']');
        let path = format!("/metadata/finalizers/{index}");
        let patch = format!(r#"[{{"op":"test","path":"{path}","value":{name}}},{{"op":"remove","path":"{path}"}}]"#);
        self.command("patch", object.id(), &["--type=json", "-p", &patch])
    }

    /// A command of Argo CD's own client.
    pub(crate) fn argocd(&self, verb: &str, app: App<'_>) -> String {
        let name = if app.control_plane() == app.namespace() { app.name().to_owned() } else { app.id().path() };
        format!("argocd app {verb} {}", shell_quote(&name))
    }
}
