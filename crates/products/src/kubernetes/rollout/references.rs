//! What the rules on references share: where an object names another, and which objects are around it.

use std::collections::HashSet;

use objects::schema::is_unfilled;
use objects::text::has_word;
use objects::{Kind, Value};

use super::Rollout;
use super::item::Item;
use super::tree::below;
use crate::kubernetes::kinds::{CRON_JOB, POD};
use crate::kubernetes::platform::is_platform_namespace;

/// The values at a path, each with its JSON pointer. In the path, `*` is each item of a list.
pub(crate) fn values_at<'v>(value: &'v Value, pointer: &str, path: &str) -> Vec<(String, &'v Value)> {
    let (step, rest) = path.split_once('/').unwrap_or((path, ""));
    match (step, value) {
        (_, Value::Null) => Vec::new(),
        ("", _) => vec![(pointer.into(), value)],
        (_, Value::List(items)) => {
            let chosen = items.iter().enumerate().filter(|(at, _)| step == "*" || step.parse() == Ok(*at));
            chosen.flat_map(|(at, item)| values_at(item, &format!("{pointer}/{at}"), rest)).collect()
        }
        _ => match value.get(&step.replace("~1", "/").replace("~0", "~")) {
            Value::Null => Vec::new(),
            inner => values_at(inner, &format!("{pointer}/{step}"), rest),
        },
    }
}

/// Whether two namespaces may be the same one. An empty one is not known.
pub(crate) fn may_be_same(one: &str, other: &str) -> bool {
    one == other || [one, other].iter().any(|name| name.is_empty() || is_unfilled(name))
}

/// A field in which one object names another.
pub(crate) struct Reference<'a> {
    pub(crate) user: Item<'a>,
    /// The map that holds the name, and its JSON pointer.
    pub(crate) holder: &'a Value,
    pub(crate) pointer: String,
    /// The key of the name in that map.
    pub(crate) key: &'static str,
    pub(crate) kind: &'a str,
    /// Whether the user is of no use without what it names, and nothing but a repository usually makes that.
    pub(crate) is_vital: bool,
}

impl<'a> Reference<'a> {
    pub(crate) fn name(&self) -> &'a str {
        self.holder.str(self.key)
    }

    pub(crate) fn namespace(&self) -> &'a str {
        self.holder.text("namespace").unwrap_or(self.user.manifest.namespace())
    }

    pub(crate) fn name_pointer(&self) -> String {
        below(&self.pointer, self.key)
    }
}

/// For some kinds: the path of a reference, the key of its name, the kind that it means unless it says so, and whether
/// it is vital. `POD` is the spec of a workload's pods.
const REFERENCES: [(&str, &str, &str, &str, bool); 24] = [
    ("Ingress", "spec/rules/*/http/paths/*/backend/service", "name", "Service", true),
    ("Ingress", "spec/defaultBackend/service", "name", "Service", true),
    ("Ingress", "spec/tls/*", "secretName", "Secret", false),
    ("Ingress", "spec", "ingressClassName", "IngressClass", false),
    ("Route", "spec/to", "name", "Service", true),
    ("Route", "spec/alternateBackends/*", "name", "Service", true),
    ("HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute", "spec/rules/*/backendRefs/*", "name", "Service", true),
    ("HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute", "spec/parentRefs/*", "name", "Gateway", false),
    ("IngressRoute IngressRouteTCP IngressRouteUDP", "spec/routes/*/services/*", "name", "Service", true),
    ("IngressRoute", "spec/routes/*/middlewares/*", "name", "Middleware", false),
    ("HorizontalPodAutoscaler ScaledObject", "spec/scaleTargetRef", "name", "Deployment", true),
    ("VerticalPodAutoscaler", "spec/targetRef", "name", "Deployment", true),
    (
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        "webhooks/*/clientConfig/service",
        "name",
        "Service",
        true,
    ),
    ("APIService", "spec/service", "name", "Service", true),
    ("ConsolePlugin", "spec/backend/service", "name", "Service", true),
    ("RoleBinding ClusterRoleBinding", "subjects/*", "name", "ServiceAccount", false),
    ("PersistentVolumeClaim", "spec", "volumeName", "PersistentVolume", false),
    ("PersistentVolumeClaim", "spec", "storageClassName", "StorageClass", false),
    ("Certificate", "spec/issuerRef", "name", "Issuer", false),
    ("ExternalSecret", "spec/secretStoreRef", "name", "SecretStore", false),
    ("ScheduledBackup Backup Pooler", "spec/cluster", "name", "Cluster", false),
    ("ReplicationSource", "spec", "sourcePVC", "PersistentVolumeClaim", false),
    ("POD", "imagePullSecrets/*", "name", "Secret", false),
    ("POD", "", "priorityClassName", "PriorityClass", false),
];

/// The API groups whose objects make no pods and no Services, but for the kinds in `MAKERS`.
const PASSIVE: &str = "argoproj.io autoscaling.k8s.io bitnami.com build.openshift.io cert-manager.io cilium.io \
    console.openshift.io external-secrets.io externaldns.k8s.io gateway.networking.k8s.io image.openshift.io \
    image.toolkit.fluxcd.io keda.sh kustomize.toolkit.fluxcd.io monitoring.coreos.com networking.istio.io \
    notification.toolkit.fluxcd.io route.openshift.io secrets.hashicorp.com security.istio.io security.openshift.io \
    source.toolkit.fluxcd.io traefik.containo.us traefik.io user.openshift.io volsync.backube";
const MAKERS: &str = "Alertmanager ArgoCD EventBus EventSource Gateway Prometheus PrometheusAgent ThanosRuler";

/// The places in which something may make objects that no manifest shows.
pub(crate) struct Unseen<'a> {
    namespaces: HashSet<&'a str>,
    /// The apps with such a maker that has no namespace.
    apps: HashSet<usize>,
}

impl<'a> Item<'a> {
    /// The labels of the pods that the object makes, and their spec. That covers custom kinds with a usual template.
    pub(crate) fn pod_template(self) -> Option<(&'a Value, &'a Value)> {
        let template = match self.kind() {
            POD => &self.manifest.body,
            CRON_JOB => self.manifest.at("spec.jobTemplate.spec.template"),
            _ => self.manifest.at("spec.template"),
        };
        template.has("spec.containers").then(|| (template.at("metadata.labels"), template.get("spec")))
    }
}

impl<'a> Rollout<'a> {
    /// The objects that are applied, and whose references thus have to hold.
    pub(crate) fn applied(&self) -> impl Iterator<Item = Item<'a>> {
        self.items.iter().copied().filter(|item| item.is_for_the_server())
    }

    /// The objects of this name, of any kind.
    pub(crate) fn called(&self, name: &str) -> impl Iterator<Item = Item<'a>> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    /// The objects of this name that are in the namespace, or that have none.
    pub(crate) fn called_near(&self, name: &'a str, namespace: &'a str) -> impl Iterator<Item = Item<'a>> {
        [namespace, ""].into_iter().filter_map(move |place| self.by_place.get(&(place, name))).flatten().copied()
    }

    pub(crate) fn references(&self) -> Vec<Reference<'a>> {
        let mut all = Vec::new();
        for user in self.applied() {
            let pod = user.pod();
            for (kinds, path, key, usual, is_vital) in REFERENCES {
                let holders = match pod {
                    Some((pointer, pod)) if kinds == "POD" => values_at(pod, pointer, path),
                    None if has_word(kinds, user.kind().name) => values_at(&user.manifest.body, "", path),
                    _ => continue,
                };
                all.extend(holders.into_iter().map(|(pointer, holder)| {
                    let kind = holder.text("kind").filter(|_| key == "name").unwrap_or(usual);
                    Reference { user, holder, pointer, key, kind, is_vital }
                }));
            }
        }
        // Traefik names what other providers define with an `@`. A load balancer's annotation can stand for a Service.
        all.retain(|one| {
            !one.name().is_empty()
                && !one.name().contains('@')
                && !is_unfilled(one.name())
                && one.holder.str("port.name") != "use-annotation"
                && !matches!(one.kind, "User" | "Group")
        });
        all
    }

    pub(crate) fn unseen(&self) -> Unseen<'a> {
        let is_passive =
            |kind: Kind<'_>| kind.is_built_in() || (has_word(PASSIVE, kind.group) && !has_word(MAKERS, kind.name));
        let makers = self.applied().filter(|item| !is_passive(item.kind()) && item.pod_template().is_none());
        let mut unseen = Unseen { namespaces: HashSet::new(), apps: HashSet::new() };
        for maker in makers {
            unseen.namespaces.extend(maker.manifest.text("spec.targetNamespace"));
            unseen.namespaces.insert(maker.manifest.namespace());
            unseen.apps.extend(maker.namespace().is_empty().then_some(maker.place.0));
        }
        unseen
    }
}

impl Unseen<'_> {
    /// Whether all that the namespace will hold is in the tree, as far as the app of `user` can tell.
    pub(crate) fn is_nothing(&self, rollout: &Rollout<'_>, user: Item<'_>, namespace: &str) -> bool {
        !self.namespaces.contains(namespace)
            && !self.apps.contains(&user.place.0)
            && (namespace == "default" || !is_platform_namespace(namespace))
            && rollout.covers(namespace)
    }
}
