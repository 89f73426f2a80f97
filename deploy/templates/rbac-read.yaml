apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "refloat.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refloat-read
rules:
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  {{- if .Values.rbac.listSecrets }}
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
  {{- end }}
  {{- $groups := .Values.rbac.extraGroups }}
  {{- range .Values.packs }}
  {{- range (kindIs "string" . | ternary (fromYaml (toString .)) .).kinds }}
  {{- range (kindIs "slice" .group | ternary .group (list .group)) }}
  {{- /* A pack must not open the groups of Kubernetes or OpenShift, which have Secrets, tokens and credentials. */}}
  {{- if and (regexMatch `^[a-z0-9-]+(\.[a-z0-9-]+)+$` (toString .)) (not (regexMatch `\.(k8s|openshift)\.io$` (toString .))) }}
  {{- $groups = append $groups . }}
  {{- end }}
  {{- end }}
  {{- end }}
  {{- end }}
  {{- range uniq $groups }}
  - {apiGroups: [{{ quote . }}], resources: ["*"], verbs: [get, list, watch]}
  {{- end }}
  # `cargo xtask docs` writes the rest of this list from the products. MachineConfigs may hold credentials, and are left out.
  - {apiGroups: [""], resources: ["configmaps", "endpoints", "events", "namespaces", "nodes", "persistentvolumeclaims", "persistentvolumes", "pods", "replicationcontrollers", "resourcequotas", "serviceaccounts", "services"], verbs: [get, list, watch]}
  - {apiGroups: ["acme.cert-manager.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["addon.open-cluster-management.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["admissionregistration.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["apiextensions.crossplane.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["apiextensions.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["apiregistration.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["apiserver.openshift.io"], resources: ["apirequestcounts"], verbs: [get, list, watch]}
  - {apiGroups: ["apps"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["apps.openshift.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["argoproj.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["autoscaling"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["autoscaling.internal.knative.dev"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["batch"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["bitnami.com"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["bootstrap.cluster.x-k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["cdi.kubevirt.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["ceph.rook.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["cert-manager.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["certificates.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["cloudcredential.openshift.io"], resources: ["credentialsrequests"], verbs: [get, list, watch]}
  - {apiGroups: ["cluster.open-cluster-management.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["cluster.x-k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["config.openshift.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["constraints.gatekeeper.sh"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["controlplane.cluster.x-k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["datasciencecluster.opendatahub.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["discovery.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["dscinitialization.opendatahub.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["enterprise.gloo.solo.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["extensions.istio.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["external-secrets.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["gateway.networking.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["gateway.solo.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["gloo.solo.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["groupsnapshot.storage.k8s.io"], resources: ["volumegroupsnapshotcontents", "volumegroupsnapshots"], verbs: [get, list, watch]}
  - {apiGroups: ["helm.toolkit.fluxcd.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["hiveinternal.openshift.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["hypershift.openshift.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["infrastructure.cluster.x-k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["install.istio.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["internal.open-cluster-management.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["kafka.strimzi.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["karpenter.azure.com"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["karpenter.k8s.aws"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["karpenter.sh"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["keda.sh"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["kubevirt.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["kustomize.toolkit.fluxcd.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["kyverno.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["longhorn.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["machine.openshift.io"], resources: ["controlplanemachinesets", "machinehealthchecks", "machines", "machinesets"], verbs: [get, list, watch]}
  - {apiGroups: ["machineconfiguration.openshift.io"], resources: ["machineconfigpools"], verbs: [get, list, watch]}
  - {apiGroups: ["maintenance.nvidia.com"], resources: ["nodemaintenances"], verbs: [get, list, watch]}
  - {apiGroups: ["mellanox.com"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["metal3.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["monitoring.coreos.com"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["monitoring.rhobs"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["multicluster.openshift.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["networking.internal.knative.dev"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["networking.istio.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["networking.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["nodemaintenance.kubevirt.io"], resources: ["nodemaintenances"], verbs: [get, list, watch]}
  - {apiGroups: ["nodemaintenance.medik8s.io"], resources: ["nodemaintenances"], verbs: [get, list, watch]}
  - {apiGroups: ["noobaa.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["nvidia.com"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["oadp.openshift.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["objectbucket.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["objectstorage.k8s.io"], resources: ["bucketclaims", "buckets"], verbs: [get, list, watch]}
  - {apiGroups: ["ocs.openshift.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["olm.operatorframework.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["operator.open-cluster-management.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["operator.openshift.io"], resources: ["ingresscontrollers"], verbs: [get, list, watch]}
  - {apiGroups: ["operators.coreos.com"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["packages.operators.coreos.com"], resources: ["packagemanifests"], verbs: [get, list, watch]}
  - {apiGroups: ["pkg.crossplane.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["policies.kyverno.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["policy"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["postgresql.cnpg.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["rbac.authorization.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["resolution.tekton.dev"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["sailoperator.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["security.istio.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["serving.knative.dev"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["serving.kserve.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["snapshot.storage.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["source.toolkit.fluxcd.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["sriovnetwork.openshift.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["storage.k8s.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["tekton.dev"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["telemetry.istio.io"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["templates.gatekeeper.sh"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: ["upgrade.cattle.io"], resources: ["plans"], verbs: [get, list, watch]}
  - {apiGroups: ["velero.io"], resources: ["*"], verbs: [get, list, watch]}
{{- include "refloat.bind" (list . "refloat-read" "refloat-read" "refloat") }}
{{- /* Operators add their kinds to the role `view`, which by convention grants nothing secret. */}}
{{- include "refloat.bind" (list . "refloat-view" "view" "refloat") }}
{{- include "refloat.bind" (list . "refloat-reviews" "system:auth-delegator" "refloat") }}
{{- if include "refloat.openshift" . }}
{{- include "refloat.bind" (list . "refloat-cluster-reader" "cluster-reader" "refloat") }}
{{- include "refloat.bind" (list . "refloat-monitoring" "cluster-monitoring-view" "refloat") }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "refloat.metadata" . | nindent 2 }}
rules:
  - {apiGroups: [refloat.dev], resources: [incidents], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update, delete]}
  {{- if ne .Values.remediation.level "recommend" }}
  # Journals.
  - {apiGroups: [""], resources: [configmaps], verbs: [create, update, delete]}
  # The audit log and backups, which it writes and never reads.
  - {apiGroups: [""], resources: [secrets], verbs: [create, update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "refloat.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: refloat}
subjects:
  - {kind: ServiceAccount, name: refloat, namespace: {{ .Release.Namespace | quote }}}
{{- with .Values.alertSenders }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refloat-alerts
  namespace: {{ $.Release.Namespace | quote }}
rules:
  - {apiGroups: [refloat.dev], resources: [incidents/alerts], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: refloat-alerts
  namespace: {{ $.Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: refloat-alerts}
subjects:
  {{- range . }}
  - {kind: ServiceAccount, name: {{ quote .name }}, namespace: {{ quote .namespace }}}
  {{- end }}
{{- end }}
