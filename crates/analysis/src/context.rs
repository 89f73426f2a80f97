//! What rules and waits may ask about the cluster, and the commands that they suggest.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Deref;
use std::time::Duration;

use api::Severity;
use jiff::Timestamp;
use objects::kinds::qualify;
use objects::text::shell_quote;
use objects::time::elapsed;
use objects::{Object, ObjectRef};

use crate::health::{CloserLook, State};
use crate::{Extension, Health, Inventory, Origin, Snapshot, Want, health};

/// How long slow work, such as a drain or a reboot, may go without a sign of life.
const SLOW_WORK: Duration = Duration::from_secs(3600);

/// The command-line client of a distribution of Kubernetes, which suggested commands use in place of `kubectl`.
pub struct Client {
    pub program: &'static str,
    /// The words that go before an administrator's command, such as `uncordon`.
    pub admin_prefix: &'static [&'static str],
    pub applies: fn(&Snapshot) -> bool,
}
impl Extension for Client {}

const KUBECTL: Client = Client { program: "kubectl", admin_prefix: &[], applies: |_| true };

/// An inventory in which every object has been judged.
pub struct Context<'a> {
    inventory: Inventory<'a>,
    unready: HashMap<&'a ObjectRef, Health>,
    pending: HashMap<&'a ObjectRef, Health>,
    /// The objects that have no status to judge.
    unknown: HashSet<&'a ObjectRef>,
    asked_about: HashSet<&'a ObjectRef>,
    client: &'static Client,
    /// How long something that may still be on its way counts as `info`.
    pub grace: Duration,
}

impl<'a> Deref for Context<'a> {
    type Target = Inventory<'a>;

    fn deref(&self) -> &Inventory<'a> {
        &self.inventory
    }
}

impl<'a> Context<'a> {
    pub fn new(snapshot: &'a Snapshot, grace: Duration) -> Self {
        let inventory = Inventory::new(snapshot);
        let (mut unready, mut pending, mut unknown) = (HashMap::new(), HashMap::new(), HashSet::new());
        for object in snapshot.objects() {
            match health::of(&inventory, object) {
                health if health.is_pending => _ = pending.insert(object.id(), health),
                health if health.is_unready => _ = unready.insert(object.id(), health),
                health if health.state == State::Unknown => _ = unknown.insert(object.id()),
                _ => {}
            }
        }
        let client = snapshot.registry.extensions::<Client>().find(|client| (client.applies)(snapshot));
        Context {
            inventory,
            unready,
            pending,
            unknown,
            asked_about: HashSet::new(),
            grace,
            client: client.unwrap_or(&KUBECTL),
        }
    }

    /// Takes a closer look at the objects that the user has asked about, since someone who asks has a complaint.
    pub(crate) fn look_closer(&mut self, is_asked_about: impl Fn(&Object) -> bool) {
        let snapshot: &'a Snapshot = *self.inventory;
        let has_logs = snapshot.facts.origin == Origin::Dump && !snapshot.facts.logs.is_empty();
        self.asked_about = snapshot.objects().filter(|object| is_asked_about(object)).map(Object::id).collect();
        for (kind, look) in snapshot.registry.kinds_with::<CloserLook>() {
            for object in snapshot.all(kind) {
                let judge = if self.is_asked_about(object) {
                    Some(look.when_asked)
                } else {
                    has_logs.then_some(look.in_passing)
                };
                if let Some(health) =
                    judge.filter(|_| !self.is_unready(object)).and_then(|judge| judge(&self.inventory, object))
                {
                    self.unready.insert(object.id(), health);
                }
            }
        }
    }

    /// Whether the user has asked about the object, by naming its namespace or its app.
    pub fn is_asked_about(&self, object: &Object) -> bool {
        self.asked_about.contains(object.id())
    }

    pub(crate) fn into_wants(self) -> BTreeSet<Want> {
        self.inventory.into_wants()
    }

    /// The object's health if its latest change has yet to take effect, and nothing else is wrong with it.
    pub fn pending(&self, object: &Object) -> Option<&Health> {
        self.pending.get(object.id())
    }

    /// The object's health if it is unready in a way that rules can judge, which excludes one that is only pending.
    pub fn unready(&self, object: &Object) -> Option<&Health> {
        self.unready.get(object.id())
    }

    /// Whether the object has no status to judge.
    pub fn is_unknown(&self, object: &Object) -> bool {
        self.unknown.contains(object.id())
    }

    pub fn is_unready(&self, object: &Object) -> bool {
        self.unready(object).is_some()
    }

    /// Whether the object is unready in a way that is wrong even if nothing waits for it.
    pub fn is_failing(&self, object: &Object) -> bool {
        self.unready(object).is_some_and(Health::is_failing)
    }

    /// Whether the object's state is so bad that a mere warning cannot explain it.
    pub fn is_broken(&self, object: &Object) -> bool {
        self.unready(object).is_some_and(|health| health.impact == Severity::Error)
    }

    /// How long ago something happened. That is unknown in a dump with no capture time.
    pub fn age(&self, since: Option<Timestamp>) -> Option<Duration> {
        Some(elapsed(since?, self.facts.captured_at?))
    }

    /// Whether slow work has shown a sign of life lately. With no time to go by, it gets the benefit of the doubt.
    pub fn is_recent(&self, last_sign: Option<Timestamp>) -> bool {
        last_sign.is_none_or(|then| self.now().is_none_or(|now| elapsed(then, now) < SLOW_WORK))
    }

    /// One of refloat's own commands, aimed at the context that was diagnosed.
    pub fn refloat(&self, words: &[&str]) -> String {
        command_line("refloat", &[words, self.context_flag().as_deref().as_slice()].concat())
    }

    /// A command of the cluster's client, aimed at the context that was diagnosed.
    pub fn client(&self, words: &[&str]) -> String {
        command_line(self.client.program, &[self.context_flag().as_deref().as_slice(), words].concat())
    }

    /// Like [`Context::client`], for an administrator's command such as `uncordon`.
    pub fn admin_client(&self, words: &[&str]) -> String {
        self.client(&[self.client.admin_prefix, words].concat())
    }

    /// Whether the cluster runs a distribution of Kubernetes that has a client of its own.
    pub fn is_distribution(&self) -> bool {
        self.client.program != KUBECTL.program
    }

    fn context_flag(&self) -> Option<String> {
        context_flag(self)
    }

    /// `refloat fix` with these arguments. A spoke is repaired by way of its hub, which knows who owns what.
    pub(crate) fn fix(&self, arguments: &[&str]) -> String {
        fix_command(arguments, context_flag(self.hub()).into_iter().chain(self.spoke_flags(None)))
    }

    /// `refloat fix --branch`, for this cluster and `others` of its hub. It reads whichever dumps they were read from.
    pub(crate) fn fix_in_git(&self, arguments: &[&str], others: &[&Context<'_>]) -> String {
        let (hub, dumps) = (self.hub(), &self.hub().facts.read_from);
        let source = dumps.iter().map(|path| format!("--from={path}"));
        let source = source.chain(context_flag(hub).filter(|_| dumps.is_empty()));
        let flags = |cx: &Context<'_>| cx.spoke_flags(cx.facts.read_from.first());
        fix_command(arguments, source.chain(flags(self)).chain(others.iter().flat_map(|other| flags(other))))
    }

    /// The cluster itself, unless it is a spoke.
    fn hub(&self) -> &Snapshot {
        self.links.hub.as_ref().map_or(self.snapshot(), |hub| &*hub.settings)
    }

    /// The flags by which a command on the hub reaches this cluster or its `dump`, if it is a spoke.
    fn spoke_flags(&self, dump: Option<&String>) -> Vec<String> {
        let Some(hub) = &self.links.hub else { return Vec::new() };
        let way = dump.or(self.facts.context.as_ref()).unwrap_or(&hub.spoke);
        hub.destinations.iter().map(|destination| format!("--spoke={destination}={way}")).collect()
    }

    /// A command on one object, such as `kubectl delete job.batch/x -n y`, with `arguments` after it.
    pub fn command(&self, verb: &str, object: &ObjectRef, arguments: &[&str]) -> String {
        let kind = object.as_kind();
        // The name of a custom kind may exist in several groups.
        let group = if kind.is_built_in() { "" } else { kind.group };
        let target = format!("{}/{}", qualify(&kind.name.to_lowercase(), group), object.name);
        let mut words: Vec<&str> = verb.split(' ').chain([target.as_str()]).collect();
        if !object.namespace.is_empty() {
            words.extend(["-n", &object.namespace]);
        }
        words.extend(arguments);
        let flag = context_flag(self.home_of(object));
        command_line(self.client.program, &[flag.as_deref().as_slice(), &words].concat())
    }

    pub fn patch(&self, object: &ObjectRef, merge_patch: &str) -> String {
        self.command("patch", object, &["--type=merge", "-p", merge_patch])
    }

    /// Removes one finalizer and no other, and only if it is still where it was seen.
    pub fn remove_finalizer(&self, object: &Object, finalizer: &str) -> String {
        let index = object.finalizers().position(|name| name == finalizer).unwrap_or_default();
        let name = serde_json::Value::from(finalizer);
        let path = format!("/metadata/finalizers/{index}");
        let patch = format!(r#"[{{"op":"test","path":"{path}","value":{name}}},{{"op":"remove","path":"{path}"}}]"#);
        self.command("patch", object.id(), &["--type=json", "-p", &patch])
    }
}

fn context_flag(snapshot: &Snapshot) -> Option<String> {
    snapshot.facts.context.as_ref().map(|name| format!("--context={name}"))
}

fn fix_command(arguments: &[&str], flags: impl Iterator<Item = String>) -> String {
    let flags = Vec::from_iter(flags);
    command_line("refloat", &[&["fix"], arguments, &Vec::from_iter(flags.iter().map(String::as_str))].concat())
}

fn command_line(program: &str, words: &[&str]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| shell_quote(word)).collect();
    format!("{program} {}", quoted.join(" "))
}
