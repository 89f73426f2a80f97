//! What stands behind a Service, and the webhooks that depend on one.

use std::collections::HashSet;

use analysis::{Index, IndexKey, Inventory, Lookup, Snapshot};
use jiff::Timestamp;
use objects::{Object, Value, selector};

use crate::kubernetes::kinds::{
    ENDPOINT_SLICE, ENDPOINTS, MUTATING_WEBHOOKS, NAMESPACE, POD, SERVICE, VALIDATING_WEBHOOKS, lasting_workloads,
};

pub(crate) static SLICES_BY_SERVICE: Index = Index {
    entries: |snapshot| {
        let slices = snapshot.all(ENDPOINT_SLICE);
        slices
            .filter_map(|slice| Some(([slice.namespace(), slice.label("kubernetes.io/service-name")?, "", ""], slice)))
            .collect()
    },
};

/// The pods by their namespace, and by each of their labels that a Service there selects on.
pub(crate) static PODS_BY_LABEL: Index = Index {
    entries: |snapshot| {
        let selected: HashSet<IndexKey<'_>> =
            snapshot.all(SERVICE).flat_map(|service| label_keys(service, "spec.selector")).collect();
        let pods = snapshot.all(POD).filter(|_| !selected.is_empty());
        let labelled = pods.flat_map(|pod| label_keys(pod, "metadata.labels").map(move |key| (key, pod)));
        labelled.filter(|(key, _)| selected.contains(key)).collect()
    },
};

fn label_keys<'a>(object: &'a Object, path: &str) -> impl Iterator<Item = IndexKey<'a>> + use<'a> {
    object.at(path).as_map().iter().map(|(key, value)| [object.namespace(), key.as_str(), value.as_str(), ""])
}

fn endpoint_slices<'i, 'a>(inventory: &'i Inventory<'a>, service: &'a Object) -> &'i [&'a Object] {
    inventory.indexed(&SLICES_BY_SERVICE, [service.namespace(), service.name(), "", ""])
}

#[derive(Clone, Copy, Debug)]
pub enum Backend<'a> {
    Serving,
    NoService,
    NoEndpoints(&'a Object),
    Unknown,
}

impl<'a> Backend<'a> {
    /// The backend of a `{namespace, name}` reference to a Service.
    pub fn behind(inventory: &Inventory<'a>, reference: &Value) -> Self {
        let Some(name) = reference.text("name") else { return Backend::Unknown };
        match inventory.lookup(SERVICE, reference.str("namespace"), name) {
            Lookup::Found(service) => Backend::of(inventory, service),
            Lookup::Absent => Backend::NoService,
            Lookup::Unknown => Backend::Unknown,
        }
    }

    pub fn of(inventory: &Inventory<'a>, service: &'a Object) -> Self {
        let namespace = service.namespace();
        let slices = endpoint_slices(inventory, service);
        let legacy = inventory.get(ENDPOINTS, namespace, service.name());
        let mut endpoints = slices.iter().flat_map(|slice| slice.list("endpoints"));
        let serving = endpoints.any(|endpoint| endpoint.str("conditions.ready") != "false")
            || legacy
                .is_some_and(|legacy| legacy.list("subsets").iter().any(|subset| !subset.list("addresses").is_empty()));
        let has_record = !slices.is_empty() || legacy.is_some() || inventory.is_complete(ENDPOINT_SLICE, namespace);
        // The API server's own Service needs no endpoints to work from inside it.
        let is_external =
            service.str("spec.type") == "ExternalName" || (namespace, service.name()) == ("default", "kubernetes");
        match () {
            () if serving => Backend::Serving,
            () if is_external => Backend::Unknown,
            // Pods and endpoints are read at different moments, so a ready pod counts even if no endpoint lists it yet.
            () if Backend::pods(inventory, service).any(|pod| pod.when("Ready").is_some()) => Backend::Serving,
            () if has_record || (service.has("spec.selector") && inventory.is_complete(POD, namespace)) => {
                Backend::NoEndpoints(service)
            }
            () => Backend::Unknown,
        }
    }

    pub fn is_dead(self) -> bool {
        matches!(self, Backend::NoService | Backend::NoEndpoints(_))
    }

    /// When the Service lost its last endpoint, where its EndpointSlices record that.
    pub fn empty_since(self, inventory: &Inventory<'a>) -> Option<Timestamp> {
        let Backend::NoEndpoints(service) = self else { return None };
        let slices = endpoint_slices(inventory, service);
        // The time is of no use while a pod is still listed, since it changes whenever that pod restarts.
        if slices.iter().any(|slice| !slice.list("endpoints").is_empty()) {
            return None;
        }
        let times =
            slices.iter().filter_map(|slice| slice.annotation("endpoints.kubernetes.io/last-change-trigger-time"));
        times.filter_map(|time| time.parse().ok()).max()
    }

    /// The pods that a Service selects.
    pub fn pods<'i>(
        inventory: &'i Inventory<'a>,
        service: &'a Object,
    ) -> impl Iterator<Item = &'a Object> + use<'i, 'a> {
        let wanted = service.at("spec.selector");
        let having = label_keys(service, "spec.selector").map(|key| inventory.indexed(&PODS_BY_LABEL, key));
        let fewest = having.min_by_key(|pods| pods.len()).unwrap_or_default();
        fewest.iter().copied().filter(move |pod| selector::has_all(wanted, pod.labels()))
    }

    /// The workloads whose pods the Service would select.
    pub fn workloads(snapshot: &'a Snapshot, service: &'a Object) -> impl Iterator<Item = &'a Object> {
        let wanted = service.at("spec.selector");
        let beside = lasting_workloads().flat_map(move |kind| snapshot.within(kind, service.namespace()));
        beside.filter(move |workload| {
            wanted.size() > 1 && selector::has_all(wanted, workload.at("spec.template.metadata.labels"))
        })
    }
}

/// One admission webhook of a configuration.
#[derive(Clone, Copy, Debug)]
pub struct Webhook<'a> {
    pub configuration: &'a Object,
    pub spec: &'a Value,
}

impl<'a> Webhook<'a> {
    pub fn all(snapshot: &'a Snapshot) -> impl Iterator<Item = Webhook<'a>> {
        snapshot.all(VALIDATING_WEBHOOKS).chain(snapshot.all(MUTATING_WEBHOOKS)).flat_map(Webhook::of)
    }

    pub fn of(configuration: &'a Object) -> impl Iterator<Item = Webhook<'a>> {
        configuration.list("webhooks").iter().map(move |spec| Webhook { configuration, spec })
    }

    pub fn name(self) -> &'a str {
        self.spec.str("name")
    }

    pub fn service(self) -> &'a Value {
        self.spec.at("clientConfig.service")
    }

    /// Whether the webhook refuses every request that it matches, because it has no server.
    pub fn is_dead(self, inventory: &Inventory<'a>) -> bool {
        self.spec.str("failurePolicy") != "Ignore" && Backend::behind(inventory, self.service()).is_dead()
    }

    /// Whether an operation such as `UPDATE` on the object would be sent to it.
    pub fn intercepts(self, snapshot: &Snapshot, operation: &str, object: &Object) -> bool {
        let plural = snapshot.resource(object.kind()).plural;
        let names = |rule: &Value, field, wanted: &str| {
            rule.strings(field).any(|name| matches!(name, "*" | "*/*") || name == wanted)
        };
        let matched = self.spec.list("rules").iter().any(|rule| {
            names(rule, "operations", operation)
                && names(rule, "apiGroups", object.kind().group)
                && names(rule, "resources", &plural)
        });
        let admits = |field, labels| !self.spec.has(field) || selector::matches(self.spec.get(field), labels);
        let namespace =
            if object.kind() == NAMESPACE { Some(object) } else { snapshot.get(NAMESPACE, "", object.namespace()) };
        matched
            && admits("objectSelector", object.labels())
            && namespace.is_none_or(|namespace| admits("namespaceSelector", namespace.labels()))
    }
}
