//! The numbers and types of the fields that refloat reads from a pod. Kubernetes never changes or reuses a number.
//!
//! A field that the products keep of a pod, or from which they derive a fact, must be listed here.

use Type::*;

pub(super) type Message = &'static [Field];

/// A field's number, its name in JSON, and its type.
pub(super) struct Field(pub(super) u64, pub(super) &'static str, pub(super) Type);

pub(super) enum Type {
    Text,
    Int,
    /// An integer that JSON has even when it is zero.
    IntOrZero,
    Flag,
    /// A flag that JSON has even when it is false.
    FlagOrFalse,
    Time,
    Quantity,
    IntOrText,
    Nested(Message),
    /// A message whose fields JSON shows as those of its holder.
    Inline(Message),
    List(&'static Type),
    Map(&'static Type),
}

impl Type {
    /// Whether the server sends an empty value in protobuf where it leaves the field out in JSON.
    pub(super) fn omits_zero(&self) -> bool {
        matches!(self, Text | Int | Flag | Time)
    }
}

pub(super) const LIST_METADATA: Message =
    &[Field(2, "resourceVersion", Text), Field(3, "continue", Text), Field(4, "remainingItemCount", IntOrZero)];
pub(super) const STATUS: Message = &[Field(1, "metadata", Nested(LIST_METADATA)), Field(3, "message", Text)];

pub(super) const POD: Message =
    &[Field(1, "metadata", Nested(METADATA)), Field(2, "spec", Nested(SPEC)), Field(3, "status", Nested(POD_STATUS))];
const METADATA: Message = &[
    Field(1, "name", Text),
    Field(3, "namespace", Text),
    Field(5, "uid", Text),
    Field(6, "resourceVersion", Text),
    Field(7, "generation", Int),
    Field(8, "creationTimestamp", Time),
    Field(9, "deletionTimestamp", Time),
    Field(11, "labels", Map(&Text)),
    Field(12, "annotations", Map(&Text)),
    Field(13, "ownerReferences", List(&Nested(OWNER))),
    Field(14, "finalizers", List(&Text)),
    Field(17, "managedFields", List(&Nested(MANAGER))),
];
const OWNER: Message = &[
    Field(1, "kind", Text),
    Field(3, "name", Text),
    Field(4, "uid", Text),
    Field(5, "apiVersion", Text),
    Field(6, "controller", FlagOrFalse),
];
const MANAGER: Message = &[Field(1, "manager", Text), Field(4, "time", Time), Field(8, "subresource", Text)];

const SPEC: Message = &[
    Field(1, "volumes", List(&Nested(VOLUME))),
    Field(2, "containers", List(&Nested(CONTAINER))),
    Field(6, "dnsPolicy", Text),
    Field(7, "nodeSelector", Map(&Text)),
    Field(8, "serviceAccountName", Text),
    Field(10, "nodeName", Text),
    Field(11, "hostNetwork", Flag),
    Field(14, "securityContext", Nested(POD_SECURITY)),
    Field(18, "affinity", Nested(AFFINITY)),
    Field(19, "schedulerName", Text),
    Field(20, "initContainers", List(&Nested(CONTAINER))),
    Field(22, "tolerations", List(&Nested(TOLERATION))),
    Field(23, "hostAliases", List(&Nested(ALIAS))),
    Field(28, "readinessGates", List(&Nested(GATE))),
    Field(33, "topologySpreadConstraints", List(&Nested(SPREAD))),
    Field(38, "schedulingGates", List(&Nested(NAME))),
];
const NAME: Message = &[Field(1, "name", Text)];
const POD_SECURITY: Message = &[Field(2, "runAsUser", IntOrZero), Field(5, "fsGroup", IntOrZero)];
const TOLERATION: Message =
    &[Field(1, "key", Text), Field(2, "operator", Text), Field(3, "value", Text), Field(4, "effect", Text)];
const ALIAS: Message = &[Field(2, "hostnames", List(&Text))];
const GATE: Message = &[Field(1, "conditionType", Text)];

const VOLUME: Message = &[Field(1, "name", Text), Field(2, "volumeSource", Inline(VOLUME_SOURCE))];
const VOLUME_SOURCE: Message = &[
    Field(6, "secret", Nested(SECRET_VOLUME)),
    Field(10, "persistentVolumeClaim", Nested(CLAIM_VOLUME)),
    Field(19, "configMap", Nested(CONFIG_MAP_VOLUME)),
    Field(29, "ephemeral", Nested(EPHEMERAL_VOLUME)),
];
const SECRET_VOLUME: Message = &[Field(1, "secretName", Text), Field(4, "optional", FlagOrFalse)];
const CLAIM_VOLUME: Message = &[Field(1, "claimName", Text)];
const CONFIG_MAP_VOLUME: Message = &[Field(1, "reference", Inline(NAME)), Field(4, "optional", FlagOrFalse)];
const EPHEMERAL_VOLUME: Message = &[Field(1, "volumeClaimTemplate", Nested(CLAIM_TEMPLATE))];
const CLAIM_TEMPLATE: Message = &[Field(1, "metadata", Nested(NAME))];

const CONTAINER: Message = &[
    Field(1, "name", Text),
    Field(2, "image", Text),
    Field(3, "command", List(&Text)),
    Field(4, "args", List(&Text)),
    Field(6, "ports", List(&Nested(PORT))),
    Field(7, "env", List(&Nested(VARIABLE))),
    Field(8, "resources", Nested(RESOURCES)),
    Field(9, "volumeMounts", List(&Nested(MOUNT))),
    Field(10, "livenessProbe", Nested(PROBE)),
    Field(11, "readinessProbe", Nested(PROBE)),
    Field(15, "securityContext", Nested(SECURITY)),
    Field(19, "envFrom", List(&Nested(VARIABLES))),
    Field(22, "startupProbe", Nested(PROBE)),
    Field(24, "restartPolicy", Text),
];
const PORT: Message = &[
    Field(1, "name", Text),
    Field(2, "hostPort", Int),
    Field(3, "containerPort", IntOrZero),
    Field(4, "protocol", Text),
];
const RESOURCES: Message = &[Field(1, "limits", Map(&Quantity)), Field(2, "requests", Map(&Quantity))];
const MOUNT: Message =
    &[Field(1, "name", Text), Field(2, "readOnly", Flag), Field(3, "mountPath", Text), Field(4, "subPath", Text)];
const SECURITY: Message = &[Field(4, "runAsUser", IntOrZero), Field(6, "readOnlyRootFilesystem", FlagOrFalse)];
const VARIABLE: Message =
    &[Field(1, "name", Text), Field(2, "value", Text), Field(3, "valueFrom", Nested(VARIABLE_SOURCE))];
const VARIABLE_SOURCE: Message =
    &[Field(3, "configMapKeyRef", Nested(REFERENCE_TO_KEY)), Field(4, "secretKeyRef", Nested(REFERENCE_TO_KEY))];
const REFERENCE_TO_KEY: Message = &[Field(1, "reference", Inline(NAME)), Field(2, "key", Text)];
const VARIABLES: Message = &[Field(2, "configMapRef", Nested(REFERENCE)), Field(3, "secretRef", Nested(REFERENCE))];
const REFERENCE: Message = &[Field(1, "reference", Inline(NAME))];

const PROBE: Message = &[
    Field(1, "handler", Inline(HANDLER)),
    Field(2, "initialDelaySeconds", Int),
    Field(3, "timeoutSeconds", Int),
    Field(4, "periodSeconds", Int),
    Field(6, "failureThreshold", Int),
];
const HANDLER: Message = &[
    Field(1, "exec", Nested(EXEC)),
    Field(2, "httpGet", Nested(HTTP_GET)),
    Field(3, "tcpSocket", Nested(TCP_SOCKET)),
    Field(4, "grpc", Nested(GRPC)),
];
const EXEC: Message = &[Field(1, "command", List(&Text))];
const HTTP_GET: Message = &[Field(1, "path", Text), Field(2, "port", IntOrText), Field(4, "scheme", Text)];
const TCP_SOCKET: Message = &[Field(1, "port", IntOrText)];
const GRPC: Message = &[Field(1, "port", IntOrZero)];

const AFFINITY: Message = &[
    Field(1, "nodeAffinity", Nested(NODE_AFFINITY)),
    Field(2, "podAffinity", Nested(POD_AFFINITY)),
    Field(3, "podAntiAffinity", Nested(POD_AFFINITY)),
];
const NODE_AFFINITY: Message = &[Field(1, "requiredDuringSchedulingIgnoredDuringExecution", Nested(NODE_SELECTOR))];
const NODE_SELECTOR: Message = &[Field(1, "nodeSelectorTerms", List(&Nested(NODE_TERM)))];
const NODE_TERM: Message =
    &[Field(1, "matchExpressions", List(&Nested(REQUIREMENT))), Field(2, "matchFields", List(&Nested(REQUIREMENT)))];
const REQUIREMENT: Message = &[Field(1, "key", Text), Field(2, "operator", Text), Field(3, "values", List(&Text))];
const SELECTOR: Message =
    &[Field(1, "matchLabels", Map(&Text)), Field(2, "matchExpressions", List(&Nested(REQUIREMENT)))];
const POD_AFFINITY: Message = &[Field(1, "requiredDuringSchedulingIgnoredDuringExecution", List(&Nested(POD_TERM)))];
const POD_TERM: Message = &[
    Field(1, "labelSelector", Nested(SELECTOR)),
    Field(2, "namespaces", List(&Text)),
    Field(3, "topologyKey", Text),
    Field(4, "namespaceSelector", Nested(SELECTOR)),
    Field(5, "matchLabelKeys", List(&Text)),
    Field(6, "mismatchLabelKeys", List(&Text)),
];
const SPREAD: Message = &[
    Field(1, "maxSkew", IntOrZero),
    Field(2, "topologyKey", Text),
    Field(3, "whenUnsatisfiable", Text),
    Field(4, "labelSelector", Nested(SELECTOR)),
    Field(5, "minDomains", IntOrZero),
    Field(6, "nodeAffinityPolicy", Text),
    Field(7, "nodeTaintsPolicy", Text),
    Field(8, "matchLabelKeys", List(&Text)),
];

const POD_STATUS: Message = &[
    Field(1, "phase", Text),
    Field(2, "conditions", List(&Nested(CONDITION))),
    Field(3, "message", Text),
    Field(4, "reason", Text),
    Field(8, "containerStatuses", List(&Nested(CONTAINER_STATUS))),
    Field(10, "initContainerStatuses", List(&Nested(CONTAINER_STATUS))),
];
const CONDITION: Message = &[
    Field(1, "type", Text),
    Field(2, "status", Text),
    Field(4, "lastTransitionTime", Time),
    Field(5, "reason", Text),
    Field(6, "message", Text),
    Field(7, "observedGeneration", Int),
];
const CONTAINER_STATUS: Message = &[
    Field(1, "name", Text),
    Field(2, "state", Nested(STATE)),
    Field(3, "lastState", Nested(STATE)),
    Field(4, "ready", FlagOrFalse),
    Field(5, "restartCount", IntOrZero),
    Field(9, "started", FlagOrFalse),
];
const STATE: Message = &[
    Field(1, "waiting", Nested(WAITING)),
    Field(2, "running", Nested(RUNNING)),
    Field(3, "terminated", Nested(TERMINATED)),
];
const WAITING: Message = &[Field(1, "reason", Text), Field(2, "message", Text)];
const RUNNING: Message = &[Field(1, "startedAt", Time)];
const TERMINATED: Message = &[
    Field(1, "exitCode", IntOrZero),
    Field(3, "reason", Text),
    Field(4, "message", Text),
    Field(5, "startedAt", Time),
    Field(6, "finishedAt", Time),
];
