//! The calls from workloads to Services: where each leads, and what stands in its way.

mod failed;
mod lookalikes;
mod policies;
mod ports;

use core::net::Ipv4Addr;

use analysis::logs::Address;
use analysis::{Context, Finding, Index, Inventory, Lookup};
use objects::text::mentions;
use objects::{Object, Value, selector};

use super::kinds::{CONFIG_MAP, NAMESPACE, POD, SERVICE, lasting_workloads};

pub(crate) use failed::{FailedCalls, awaited, logged_failure, name_servers};
pub(crate) use lookalikes::{Likeness, lookalike};
pub(crate) use policies::{Denial as PolicyDenial, denial, denial_of_dns};
pub(crate) use ports::{Misrouting, misrouting};

/// Services by their name alone, and by each of their addresses.
pub(crate) static SERVICES_BY_HOST: Index = Index {
    entries: |snapshot| {
        let hosts = snapshot.all(SERVICE).flat_map(|one| [(one.name(), one), (one.str("spec.clusterIP"), one)]);
        hosts.map(|(host, service)| ([host, "", "", ""], service)).collect()
    },
};

/// The workloads that are meant to run, by the first label of each host that they call.
pub(crate) static CALLERS_BY_NAME: Index = Index {
    entries: |snapshot| {
        let workloads = lasting_workloads().flat_map(|kind| snapshot.all(kind));
        let running = workloads.filter(|workload| workload.int("spec.replicas") != Some(0));
        let calls =
            running.flat_map(|workload| workload.list("refloat.inputs.calls").iter().map(move |call| (call, workload)));
        calls.map(|(call, workload)| ([first_label(call.str("host")), "", "", ""], workload)).collect()
    },
};

/// Parts of the names of variables and hosts that a program can do without.
const OPTIONAL: [&str; 12] = [
    "otel",
    "otlp",
    "jaeger",
    "zipkin",
    "trac",
    "telemetry",
    "metric",
    "statsd",
    "sentry",
    "collector",
    "profil",
    "optional",
];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Target<'a> {
    Service(&'a Object),
    /// The host has the form of a Service's name, and there is no such Service.
    Absent,
    /// The pod itself.
    Loopback,
    /// A host outside the cluster, or in a namespace that was not read.
    Elsewhere,
}

#[derive(Clone, Debug)]
pub(crate) struct Call<'a> {
    /// The workload that makes the call.
    pub(crate) caller: &'a Object,
    /// The object that holds the address, with the place in it. An address that only a log shows has none.
    pub(crate) source: Option<(&'a Object, &'a str)>,
    pub(crate) address: Address,
    pub(crate) target: Target<'a>,
}

fn first_label(host: &str) -> &str {
    host.split('.').next().unwrap_or(host)
}

impl<'a> Call<'a> {
    fn new(
        inventory: &Inventory<'a>,
        caller: &'a Object,
        source: Option<(&'a Object, &'a str)>,
        address: Address,
    ) -> Self {
        let target = resolve(inventory, caller.namespace(), &address.host);
        Call { caller, source, address, target }
    }

    /// The calls that a pod or a template spells out, and those in the ConfigMaps that it uses and that were read.
    pub(crate) fn declared_by(inventory: &Inventory<'a>, holder: &'a Object) -> Vec<Self> {
        let caller = inventory.workload_of(holder);
        let call = |source: &'a Object, found: &'a Value| {
            let address = Address { host: found.str("host").into(), port: found.str("port").parse().ok() };
            Call::new(inventory, caller, Some((source, found.str("place"))), address)
        };
        let mut calls: Vec<Self> =
            holder.list("refloat.inputs.calls").iter().map(|found| call(caller, found)).collect();
        for used in holder.strings("refloat.inputs.configMaps") {
            let (name, key) = used.split_once('/').map_or((used, None), |(name, key)| (name, Some(key)));
            let Some(config_map) = inventory.get(CONFIG_MAP, holder.namespace(), name) else { continue };
            let is_used = |found: &&Value| key.is_none() || found.str("place").strip_prefix("key ") == key;
            calls.extend(
                config_map.list("refloat.inputs.calls").iter().filter(is_used).map(|found| call(config_map, found)),
            );
        }
        calls
    }

    /// The calls of all running workloads that lead to a Service.
    pub(crate) fn to(inventory: &Inventory<'a>, service: &'a Object) -> Vec<Self> {
        let callers = inventory.indexed(&CALLERS_BY_NAME, [service.name(), "", "", ""]).iter();
        let calls = callers.flat_map(|caller| Call::declared_by(inventory, caller));
        calls.filter(|call| call.leads_to(service) && !call.is_optional() && !call.is_to_itself()).collect()
    }

    pub(crate) fn service(&self) -> Option<&'a Object> {
        if let Target::Service(service) = self.target { Some(service) } else { None }
    }

    pub(crate) fn leads_to(&self, service: &Object) -> bool {
        self.service().is_some_and(|own| own.id() == service.id())
    }

    /// The name of the Service that the address stands for.
    pub(crate) fn name(&self) -> &str {
        first_label(&self.address.host)
    }

    /// Whether the call is of a kind that programs make only if the other end is there, as they do for tracing.
    pub(crate) fn is_optional(&self) -> bool {
        mentions(&self.address.host, &OPTIONAL) || self.source.is_some_and(|(_, place)| mentions(place, &OPTIONAL))
    }

    /// Whether the caller's own pods are behind the Service, as when the members of a cluster look for each other.
    pub(crate) fn is_to_itself(&self) -> bool {
        self.service().is_some_and(|service| selects(service, self.caller))
    }

    /// The port of the Service at which the call arrives, where that is known.
    pub(crate) fn service_port(&self) -> Option<&'a Value> {
        match (self.service()?.list("spec.ports"), self.address.port) {
            (ports, Some(number)) => ports.iter().find(|port| port.int("port") == Some(number.into())),
            ([only], None) => Some(only),
            _ => None,
        }
    }

    /// Adds the place of the address to a finding.
    pub(crate) fn cite(&self, finding: Finding<'a>) -> Finding<'a> {
        finding.with(self.source, |finding, (holder, place)| finding.evidence(holder, place, self.address.to_string()))
    }
}

/// Whether any running workload spells out a call to a Service of this name.
pub(crate) fn is_called(inventory: &Inventory<'_>, name: &str) -> bool {
    !inventory.find_indexed(&CALLERS_BY_NAME, name).is_empty()
}

/// Whether a Service selects a pod, or the pods of a workload.
pub(crate) fn selects(service: &Object, object: &Object) -> bool {
    let labels = if object.has("spec.template") { object.at("spec.template.metadata.labels") } else { object.labels() };
    let wanted = service.at("spec.selector");
    service.namespace() == object.namespace() && wanted.size() > 1 && selector::has_all(wanted, labels)
}

/// Asks for the data of the ConfigMaps that a pod uses, so that the addresses in them count.
pub(crate) fn want_config_maps<'a>(cx: &Context<'a>, holder: &'a Object) {
    const MAX_PER_POD: usize = 4;
    let mut names: Vec<&str> =
        holder.strings("refloat.inputs.configMaps").filter_map(|used| used.split('/').next()).collect();
    names.dedup();
    for name in names.into_iter().take(MAX_PER_POD) {
        cx.want_whole(CONFIG_MAP, holder.namespace(), name, if holder.kind() == POD { holder.uid() } else { "" });
    }
}

/// Where a host leads when a pod in `namespace` looks it up, going by the search list that the kubelet gives to pods.
fn resolve<'a>(inventory: &Inventory<'a>, namespace: &str, host: &str) -> Target<'a> {
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        let owner = inventory.find_indexed(&SERVICES_BY_HOST, host).first().copied();
        return if address.is_loopback() { Target::Loopback } else { owner.map_or(Target::Elsewhere, Target::Service) };
    }
    let look_up = |namespace: &str, name: &str| match inventory.get(SERVICE, namespace, name) {
        Some(service) => Lookup::Found(service),
        None if inventory.is_complete(SERVICE, namespace) => Lookup::Absent,
        None => Lookup::Unknown,
    };
    let is_namespace = |name: &str| {
        name == namespace
            || inventory.get(NAMESPACE, "", name).is_some()
            || inventory.within(SERVICE, name).next().is_some()
    };
    let labels: Vec<&str> = host.split('.').collect();
    let found = match labels.as_slice() {
        ["localhost"] => return Target::Loopback,
        [name] => look_up(namespace, name),
        [name, namespace, "svc", ..] | [_, name, namespace, "svc", ..] => look_up(namespace, name),
        // The name of one pod of a StatefulSet goes before that of its headless Service.
        [_, name] if look_up(namespace, name).found().is_some_and(is_headless) => look_up(namespace, name),
        [name, other] if is_namespace(other) => look_up(other, name),
        [_, name, other] => look_up(other, name).found().map_or(Lookup::Unknown, Lookup::Found),
        _ => Lookup::Unknown,
    };
    match found {
        Lookup::Found(service) => Target::Service(service),
        Lookup::Absent => Target::Absent,
        Lookup::Unknown => Target::Elsewhere,
    }
}

/// Whether the Service's name leads straight to its pods, so that its ports play no part.
pub(crate) fn is_headless(service: &Object) -> bool {
    service.str("spec.clusterIP") == "None"
}
