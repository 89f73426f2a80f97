//! Which calls of a failing pod may be why it fails, and so what it waits for.

use analysis::logs::{Address, Class, Level, Protocol, Trouble};
use analysis::waits::Awaited;
use analysis::{Context, Health, Inventory};
use api::Severity;
use objects::{Object, ObjectRef};

use super::{CALLERS_BY_NAME, Call, Target, first_label, want_config_maps};
use crate::kubernetes::kinds::SERVICE;
use crate::kubernetes::logs::Logged;
use crate::kubernetes::views::{Backend, Pod};

/// The Services of the cluster's name server, in Kubernetes and in OpenShift.
const NAME_SERVERS: [(&str, &str); 2] = [("kube-system", "kube-dns"), ("openshift-dns", "dns-default")];

pub(crate) struct FailedCalls<'a> {
    pub(crate) logged: Logged<'a>,
    pub(crate) calls: Vec<Call<'a>>,
    /// Whether the log points at these very calls. Otherwise they are all that the pod makes, and only suspects.
    pub(crate) are_named: bool,
    /// Whether the pod is ready and stays up, so that nothing but its log shows a fault.
    pub(crate) is_only_logged: bool,
}

impl<'a> FailedCalls<'a> {
    /// The calls that may account for the state of an unready pod or a failing Job.
    pub(crate) fn of(cx: &Context<'a>, object: &'a Object) -> Option<Self> {
        let (logged, container) = Logged::explaining(cx, object)?;
        if container.is_some_and(|container| !container.has_failed_by_itself()) {
            return None;
        }
        // A log that tells of something else clears the calls, and one that tells of nothing leaves them all open.
        let is_about_peer = |class: Class| class.is_about_reaching() || class.is_about_server();
        if logged.trouble.is_some() && !logged.class().is_some_and(is_about_peer) {
            return None;
        }
        let holder = logged.pod.template_holder(cx);
        if logged.was_read {
            want_config_maps(cx, holder);
        }
        let mut declared = Call::declared_by(cx, holder);
        let named = logged.trouble.as_ref().map(|trouble| named_by(cx, logged.pod, trouble, &declared));
        if let Some(calls) = named.flatten() {
            return Some(FailedCalls { logged, calls, are_named: true, is_only_logged: container.is_none() });
        }
        declared.retain(|call| !call.is_optional() && !call.is_to_itself());
        Some(FailedCalls { logged, calls: declared, are_named: false, is_only_logged: container.is_none() })
    }

    /// Whether the log shows that connections are refused or get no answer.
    pub(crate) fn cannot_connect(&self) -> bool {
        matches!(self.logged.class(), Some(Class::RefusedConnection | Class::TimedOutConnection))
            || (self.are_named && self.logged.class() == Some(Class::UnavailablePeer))
    }

    /// A Service that exists, and whose name the log says does not resolve. The name of a headless Service does not
    /// resolve either while it has no ready pods.
    pub(crate) fn unresolved_service(&self) -> Option<&'a Object> {
        let with_address = |call: &Call<'a>| {
            call.service().filter(|service| !super::is_headless(service) && service.str("spec.type") != "ExternalName")
        };
        let is_sure = self.are_named || self.calls.iter().all(|call| with_address(call).is_some());
        self.calls
            .iter()
            .find_map(with_address)
            .filter(|_| is_sure && self.logged.class() == Some(Class::UnresolvedName))
    }
}

/// The calls that a log points at, by an address or by the kind of server. It is `None` if the log points at none, and
/// empty if it points only outside the cluster.
fn named_by<'a>(cx: &Context<'a>, pod: Pod<'a>, trouble: &Trouble, declared: &[Call<'a>]) -> Option<Vec<Call<'a>>> {
    let is_unresolved = trouble.class == Some(Class::UnresolvedName);
    let mut calls = Vec::new();
    let mut points_outside = false;
    for (index, address) in trouble.addresses.iter().enumerate() {
        let call = trace(cx, pod, address, declared);
        match call.target {
            Target::Service(_) => calls.push(call),
            // Any word before a number may look like the name of a Service that does not exist.
            _ if call.source.is_some() || (is_unresolved && index == 0) => calls.push(call),
            Target::Loopback => calls.push(call),
            Target::Elsewhere => points_outside |= address.port.is_some() || address.host.contains('.'),
            Target::Absent => {}
        }
    }
    if !calls.is_empty() || points_outside {
        return Some(calls);
    }
    Some(by_protocol(cx, pod, trouble.protocol?, declared)).filter(|calls| !calls.is_empty())
}

/// The call behind an address in a log. A program often logs the errors of those that it calls, so the address may be
/// that of another workload's call.
fn trace<'a>(cx: &Context<'a>, pod: Pod<'a>, address: &Address, declared: &[Call<'a>]) -> Call<'a> {
    let seen = Call::new(cx, cx.workload_of(pod.0), None, address.clone());
    let is_it = |call: &Call<'a>| {
        let has_same_end = match seen.target {
            Target::Service(service) => call.leads_to(service),
            Target::Loopback => matches!(call.target, Target::Loopback),
            // A resolver reports a name with the last suffix that it has tried.
            _ => address.host == call.address.host || address.host.starts_with(&format!("{}.", call.address.host)),
        };
        has_same_end && address.port.zip(call.address.port).is_none_or(|(logged, declared)| logged == declared)
    };
    let of_others = || {
        let name = seen.service().map_or(first_label(&address.host), |service| service.name());
        let callers =
            cx.find_indexed(&CALLERS_BY_NAME, name).into_iter().filter(|one| one.namespace() == pod.namespace());
        callers.flat_map(|caller| Call::declared_by(cx, caller)).find(|call| is_it(call))
    };
    // An address that the pod takes from a Secret is not known. So another's call counts only if it is itself broken.
    let is_broken = |call: &Call<'a>| match call.target {
        Target::Service(_) => call.address.port.is_some() && call.service_port().is_none(),
        Target::Loopback => false,
        Target::Absent | Target::Elsewhere => true,
    };
    let own = declared.iter().find(|call| is_it(call)).cloned();
    let mut call = own.or_else(|| of_others().filter(|call| is_broken(call) && pod.is_ready())).unwrap_or(seen.clone());
    call.address.port = call.address.port.or(address.port);
    call
}

/// The calls to a kind of server. If the pod spells out none, those are the Services beside it that have its port.
fn by_protocol<'a>(cx: &Context<'a>, pod: Pod<'a>, protocol: Protocol, declared: &[Call<'a>]) -> Vec<Call<'a>> {
    let has_port = |service: &Object| {
        let mut numbers = service
            .list("spec.ports")
            .iter()
            .flat_map(|port| [port.str("port"), port.str("targetPort")])
            .filter_map(|port| port.parse().ok());
        numbers.any(|number| Protocol::on_port(number) == Some(protocol))
    };
    let speaks_it = |call: &&Call<'a>| {
        call.address.port.and_then(Protocol::on_port).or(Protocol::of(&call.address.host)) == Some(protocol)
            || call.service().is_some_and(has_port)
    };
    let own: Vec<Call<'a>> = declared.iter().filter(speaks_it).cloned().collect();
    if !own.is_empty() {
        return own;
    }
    let call_to = |service: &Object| {
        Call::new(cx, cx.workload_of(pod.0), None, Address { host: service.name().into(), port: None })
    };
    cx.within(SERVICE, pod.namespace()).filter(|service| has_port(service)).map(call_to).collect()
}

/// The health of a ready pod that keeps logging errors about a call which its own settings spell out. That is no fault
/// in itself, but lets the rules about calls look into it.
pub(crate) fn logged_failure<'a>(inventory: &Inventory<'a>, pod: &'a Object) -> Option<Health> {
    let (logged, _) = Some(pod).filter(|pod| Pod(pod).is_ready()).and_then(|pod| Logged::explaining(inventory, pod))?;
    let is_about_peer = logged.class().is_some_and(|class| class.is_about_reaching() || class.is_about_server());
    let trouble = logged.trouble.filter(|trouble| is_about_peer && trouble.level >= Level::Error)?;
    let declared = Call::declared_by(inventory, Pod(pod).template_holder(inventory));
    let is_about = |call: &Call<'a>, address: &Address| {
        first_label(&address.host) == call.name()
            || call.service().is_some_and(|service| service.str("spec.clusterIP") == address.host)
    };
    let is_logged =
        |call: &Call<'a>| !call.is_optional() && trouble.addresses.iter().any(|address| is_about(call, address));
    declared
        .iter()
        .any(is_logged)
        .then(|| Health::failed(Severity::Warning, "ready, but logs errors", trouble.first_seen))
}

pub(crate) fn name_servers<'a>(cx: &Context<'a>) -> impl Iterator<Item = &'a Object> {
    NAME_SERVERS.into_iter().filter_map(|(namespace, name)| cx.get(SERVICE, namespace, name))
}

/// A pod behind a Service that counts as ready, and yet keeps restarting or logging a plain error.
struct Ailing(Option<ObjectRef>);

/// What an unready pod or a failing Job waits for because it calls it.
pub(crate) fn awaited<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let Some(failed) = FailedCalls::of(cx, object) else { return Vec::new() };
    let mut awaited = Vec::new();
    if failed.logged.class() == Some(Class::UnresolvedName) {
        awaited.extend(name_servers(cx).filter(|service| Backend::of(cx, service).is_dead()));
    }
    for (call, service) in failed.calls.iter().filter_map(|call| Some((call, call.service()?))) {
        if call.is_to_itself() || calls_back(cx, service, call.caller) {
            continue;
        }
        if cx.is_unready(service) && Backend::of(cx, service).is_dead() {
            awaited.push(service);
        } else if failed.logged.trouble.is_some() {
            let ailing = cx.remember(service.id().path(), || {
                Ailing(
                    Backend::pods(cx, service)
                        .find(|pod| Pod(pod).is_ready() && cx.is_failing(pod))
                        .map(|pod| pod.id().clone()),
                )
            });
            awaited.extend(ailing.0.as_ref().and_then(|pod| cx.object(pod)));
        }
    }
    awaited
}

/// Whether a workload behind the Service calls the caller in turn. Of two that call each other and both fail, neither
/// can be told to be the cause, so each keeps its own.
fn calls_back<'a>(cx: &Context<'a>, service: &'a Object, caller: &'a Object) -> bool {
    let Some(pod) = Backend::pods(cx, service)
        .find(|pod| Pod(pod).failing_container(cx.facts.captured_at).is_some() || Pod(pod).is_ready())
    else {
        return false;
    };
    let calls = Call::declared_by(cx, Pod(pod).template_holder(cx));
    calls.iter().filter_map(Call::service).any(|called| super::selects(called, caller))
        && Logged::explaining(cx, pod)
            .is_none_or(|(logged, _)| logged.trouble.is_none() || logged.class().is_some_and(Class::is_about_reaching))
}
