//! What the logs and termination messages of a pod say, and the words for it in a summary.
//!
//! A summary is stored and sent on, so it names only the class of a fault. The lines themselves go into the evidence.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::logs::{Class, Digest, Level, Listener, Protocol, Trouble};
use analysis::{Finding, Health, Inventory, Origin};
use api::Severity;
use objects::mask::hide_known;
use objects::text::{after, enumerate};
use objects::time::elapsed;
use objects::{Object, ObjectRef, Value};

use super::kinds::{JOB, POD, STATEFUL_SET};
use super::views::{Container, Job, Pod};

/// For how long after a restart the run before it may still explain a running container's state.
const AFTERMATH: Duration = Duration::from_secs(600);
/// Containers that a mesh or the platform adds to a pod. What they log is about others.
const PROXIES: [&str; 5] = ["istio-proxy", "linkerd-proxy", "envoy", "kube-rbac-proxy", "oauth-proxy"];

/// What one container has logged.
#[derive(Clone, Debug)]
pub(crate) struct Logged<'a> {
    /// The pod whose log was read. It may be another replica than the one that was asked about.
    pub(crate) pod: Pod<'a>,
    pub(crate) container: &'a str,
    pub(crate) trouble: Option<Trouble>,
    pub(crate) listeners: BTreeSet<Listener>,
    pub(crate) was_read: bool,
    last_line: Option<String>,
}

/// The replica whose log stands for those of all that are in the same state.
struct Witness(ObjectRef);

fn witness<'a>(inventory: &Inventory<'a>, pod: Pod<'a>, container: &str, exit_code: &str) -> Pod<'a> {
    // A dump has the logs of all pods, and the members of a StatefulSet have roles of their own.
    let owner = pod.0.main_owner_reference().filter(|owner| owner.str("kind") != STATEFUL_SET.name || pod.is_ready());
    let Some(owner) = owner.filter(|owner| inventory.facts.origin == Origin::Live && owner.str("kind") != JOB.name)
    else {
        return pod;
    };
    let key = format!("{}/{}/{container}/{}/{exit_code}", pod.namespace(), owner.str("name"), pod.is_ready());
    let first = inventory.remember(key, || Witness(pod.id().clone()));
    inventory.object(&first.0).map_or(pod, Pod)
}

impl<'a> Logged<'a> {
    /// Why a container has failed, or is not ready.
    pub(crate) fn of(inventory: &Inventory<'a>, pod: Pod<'a>, container: Container<'a>) -> Self {
        let (name, now) = (container.name(), inventory.facts.captured_at);
        let own_ending = termination_trouble(pod, name);
        let pod = witness(inventory, pod, name, container.last_exit().str("exitCode"));
        let was_restarted_lately =
            container.started().zip(now).is_none_or(|(started, now)| elapsed(started, now) < AFTERMATH);
        let has_previous = container.status.has("lastState.terminated") && was_restarted_lately;
        let current = inventory.log(pod.0, name, false);
        let previous = has_previous.then(|| inventory.log(pod.0, name, true)).flatten();

        let recurring = current
            .and_then(|log| log.recurring.as_ref())
            .filter(|trouble| container.is_running() && trouble.lasts_until(now));
        let endings = [current, previous].map(|log| log.and_then(|log| log.ending.as_ref()));
        let candidates: Vec<&Trouble> =
            [recurring].into_iter().chain(endings).chain([own_ending.as_ref()]).flatten().collect();
        let trouble = candidates.iter().find(|trouble| trouble.class.is_some()).or(candidates.first()).copied();
        let logs = || current.into_iter().chain(previous);
        let message =
            pod.at("refloat.unstored.endings").get(name).as_list().first().map(|line| line.as_str().to_owned());
        Logged {
            pod,
            container: name,
            trouble: trouble.cloned(),
            listeners: logs().flat_map(|log| &log.listeners).copied().collect(),
            was_read: logs().next().is_some(),
            last_line: message.or_else(|| logs().find_map(|log| log.last_line.clone())),
        }
    }

    /// What each container of a ready pod has logged, with the errors that keep coming.
    pub(crate) fn while_ready(inventory: &Inventory<'a>, pod: Pod<'a>) -> Vec<Self> {
        let names = pod.0.list("spec.containers").iter().map(|container| container.str("name"));
        let read = |container: &'a str| {
            let pod = witness(inventory, pod, container, "");
            let Digest { recurring, listeners, .. } = inventory.log(pod.0, container, false)?;
            let trouble = recurring.clone().filter(|trouble| trouble.lasts_until(inventory.facts.captured_at));
            Some(Logged { pod, container, trouble, listeners: listeners.clone(), was_read: true, last_line: None })
        };
        names.filter(|name| !PROXIES.contains(name)).filter_map(read).collect()
    }

    /// The log that explains the state of an unready pod or a failing Job, with the container if that has failed.
    pub(crate) fn explaining(inventory: &Inventory<'a>, object: &'a Object) -> Option<(Self, Option<Container<'a>>)> {
        let pod = match object.kind() {
            POD => Pod(object),
            JOB => Job(object).last_failed_pod(inventory)?,
            _ => return None,
        };
        match pod.failing_container(inventory.facts.captured_at) {
            Some(container) => Some((Logged::of(inventory, pod, container), Some(container))),
            None if pod.is_ready() => Some((gravest(inventory, pod)?, None)),
            None => None,
        }
    }

    pub(crate) fn class(&self) -> Option<Class> {
        self.trouble.as_ref()?.class
    }

    pub(crate) fn lines(&self) -> &[String] {
        self.trouble.as_ref().map_or(self.last_line.as_slice(), |trouble| &trouble.lines)
    }

    pub(crate) fn has_lines(&self) -> bool {
        !self.lines().is_empty()
    }

    /// Adds the telling lines to a finding, without the secrets that the pod's spec spells out.
    pub(crate) fn quote(&self, inventory: &Inventory<'a>, finding: Finding<'a>) -> Finding<'a> {
        let secrets = self.pod.template_holder(inventory).at("refloat.unstored.secrets");
        finding.log(self.pod.0, self.lines().iter().map(|line| hide_known(line, secrets)))
    }

    /// Like [`Logged::quote`], and if a setting may be to blame also names where the pod gets its settings from.
    pub(crate) fn quote_with_sources(&self, inventory: &Inventory<'a>, finding: Finding<'a>) -> Finding<'a> {
        let holder = self.pod.template_holder(inventory);
        let named = |kind: &'static str, path| holder.strings(path).map(move |name| format!("{kind} {name}"));
        let secrets = named("Secret", "refloat.inputs.secrets");
        let sources = match self.class() {
            Some(Class::RefusedCredentials) => enumerate(secrets),
            Some(class) if class == Class::BadSetting || class.is_about_reaching() => {
                enumerate(named("ConfigMap", "refloat.inputs.configMaps").chain(secrets))
            }
            _ => String::new(),
        };
        self.quote(inventory, finding).evidence(inventory.workload_of(self.pod.0), "settings from", sources)
    }

    /// The class of the fault as the end of a sentence about the container.
    pub(crate) fn fault(&self) -> Option<String> {
        let trouble = self.trouble.as_ref()?;
        let address = trouble.addresses.first();
        let peer = address.map_or(server_named(trouble.protocol).to_owned(), ToString::to_string);
        Some(match trouble.class? {
            Class::UnresolvedName => match address {
                Some(address) => format!("the name {} does not resolve", address.host),
                None => "a host name does not resolve".into(),
            },
            Class::StrayAtSign => {
                "a host name with an @ in it does not resolve, so a password in its URL is not escaped".into()
            }
            Class::RefusedConnection => format!("its connection to {peer} is refused"),
            Class::TimedOutConnection => format!("its connection to {peer} times out"),
            Class::UnavailablePeer => format!("it cannot get an answer from {peer}"),
            Class::RefusedCredentials => format!("{peer} refuses its credentials"),
            Class::MissingRight => "it lacks a right that it needs".into(),
            Class::Certificate => "a TLS certificate is not accepted".into(),
            Class::WrongScheme => "it speaks TLS (https) to a port that does not, or the other way round".into(),
            Class::ServiceLink => {
                "it takes a variable NAME_PORT=tcp://…, which the kubelet sets for each Service, for its own".into()
            }
            Class::ReadOnlyServer => format!("{peer} is read-only, and refuses its writes"),
            Class::FullServer => format!("{peer} has too many connections, and refuses more"),
            Class::FullStore => format!("{peer} is full, and refuses its writes"),
            Class::PrivilegedPort => {
                "it is denied permission to bind its port, as any user but root is below 1024".into()
            }
            Class::PortInUse => "its port is already in use".into(),
            Class::MissingFile => "a file or program that it needs is missing".into(),
            Class::ReadOnlyFile => "it writes to a read-only file system".into(),
            Class::ForbiddenFile => "it is denied permission to a file".into(),
            Class::FullDisk => "its disk is full".into(),
            Class::WrongArchitecture => "exec format error, so its program is not built for this node".into(),
            Class::OutOfMemory => "it runs out of memory".into(),
            Class::BadSetting => "it rejects one of its settings".into(),
        })
    }

    /// What to change, for the class of the fault.
    pub(crate) fn cure(&self) -> Option<&'static str> {
        Some(match self.class()? {
            Class::UnresolvedName => "correct the host name, or make it resolve",
            Class::RefusedConnection | Class::TimedOutConnection | Class::UnavailablePeer => {
                "correct the address that it calls, or bring back the server behind it"
            }
            Class::RefusedCredentials => "give it the user and password or token that the server expects",
            Class::StrayAtSign => "write each @ of the password as %40 in the URL",
            Class::MissingRight => "grant it the right that its log names",
            Class::Certificate => {
                "renew the certificate, correct the name that is called, or mount the CA that signed it"
            }
            Class::WrongScheme => "correct the scheme or the port of the address that it calls",
            Class::ServiceLink => "set that variable itself, or set enableServiceLinks: false",
            Class::ReadOnlyServer => "point it at a server that takes writes, or make this one take them",
            Class::FullStore => "give that server more memory or disk, or store less in it",
            Class::PrivilegedPort => "make it listen on a port above 1023, and map that in its Service",
            Class::FullServer => "shrink its connection pool, or raise the server's limit",
            Class::PortInUse => "give it a port that no other container of the pod uses, nor the node with hostNetwork",
            Class::MissingFile => "correct the path or the mount, or add the file or module to its image",
            Class::ReadOnlyFile => "mount a writable volume, such as an emptyDir, where it writes",
            Class::ForbiddenFile => {
                "run it as a user or fsGroup that may use the file, or change the file's owner or mode"
            }
            Class::FullDisk => "enlarge its volume, or free space on it",
            Class::WrongArchitecture => "use an image for the node's architecture",
            Class::OutOfMemory => "raise the limit that its log names: of its heap, its memory or its threads",
            Class::BadSetting => "correct the setting that its log names",
        })
    }
}

fn server_named(protocol: Option<Protocol>) -> &'static str {
    match protocol {
        Some(Protocol::MySql) => "its MySQL database",
        Some(Protocol::Postgres) => "its PostgreSQL database",
        Some(Protocol::Mongo) => "its MongoDB database",
        Some(Protocol::Redis) => "its Redis server",
        Some(Protocol::Amqp | Protocol::Kafka) => "its message broker",
        None => "a server that it calls",
    }
}

fn termination_trouble(pod: Pod<'_>, container: &str) -> Option<Trouble> {
    let stored = pod.at("refloat.endings").get(container).get("trouble");
    let trouble: Trouble = serde_json::to_value(stored).and_then(serde_json::from_value).ok()?;
    let lines = pod.at("refloat.unstored.endings").get(container).as_list().iter().map(Value::as_str);
    Some(Trouble { lines: lines.map(String::from).collect(), ..trouble })
}

fn gravest<'a>(inventory: &Inventory<'a>, pod: Pod<'a>) -> Option<Logged<'a>> {
    // A database logs the failed logins of its clients in the same words as they do.
    let is_database = pod.ports().any(|port| Protocol::on_port(port.number).is_some());
    let is_about_client = |logged: &Logged<'a>| {
        is_database && matches!(logged.class(), Some(Class::RefusedCredentials | Class::MissingRight))
    };
    let complaining = Logged::while_ready(inventory, pod)
        .into_iter()
        .filter(|logged| logged.trouble.is_some() && !is_about_client(logged));
    complaining.max_by_key(|logged| logged.trouble.as_ref().map(severity))
}

/// How bad it is that a ready pod keeps logging this. Most programs log errors in good health, and many of those are
/// about the mistakes of their clients, so only a plain fault of the pod's own is an alarm.
fn severity(trouble: &Trouble) -> Severity {
    match trouble.class {
        _ if trouble.level < Level::Error => Severity::Info,
        Some(Class::RefusedCredentials | Class::MissingRight) if !trouble.is_from_client => Severity::Info,
        None | Some(Class::UnavailablePeer | Class::BadSetting | Class::MissingFile | Class::ForbiddenFile) => {
            match trouble.has_stack_trace {
                true => Severity::Warning,
                false => Severity::Info,
            }
        }
        Some(Class::TimedOutConnection) if trouble.addresses.is_empty() && !trouble.has_stack_trace => Severity::Info,
        Some(Class::TimedOutConnection | Class::RefusedConnection | Class::OutOfMemory) => Severity::Warning,
        Some(_) => Severity::Error,
    }
}

/// The health of a ready pod that keeps logging an error.
pub(super) fn closer_look<'a>(inventory: &Inventory<'a>, pod: &'a Object) -> Option<Health> {
    let trouble = Some(Pod(pod)).filter(|pod| pod.is_ready()).and_then(|pod| gravest(inventory, pod))?.trouble?;
    Some(Health::failed(severity(&trouble), "ready, but logs errors", trouble.first_seen))
}

/// The known phrases in the termination messages and logs of a pod's containers that have run.
pub(crate) fn clues<'a>(inventory: &Inventory<'a>, pod: Pod<'a>) -> Vec<&'a str> {
    let telling = pod.containers().filter(|container| container.has_run() && !container.has_succeeded());
    let logged = telling.flat_map(|container| {
        let witness = witness(inventory, pod, container.name(), container.last_exit().str("exitCode"));
        inventory.clues(witness.0, container.name(), false)
    });
    pod.0.strings("refloat.clues").chain(logged).collect()
}

/// The runtime's reason for not starting a container's program, without the layers around it.
pub(crate) fn start_error<'a>(pod: Pod<'a>, container: Container<'a>) -> Option<&'a str> {
    pod.0.at("refloat.endings").get(container.name()).text("startError").map(without_runtime)
}

pub(crate) fn without_runtime(message: &str) -> &str {
    let inner = after(message, "container process: ").or(after(message, "OCI runtime create failed: "));
    inner.unwrap_or(message).trim_end_matches(": unknown")
}
