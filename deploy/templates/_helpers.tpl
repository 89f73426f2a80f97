{{/* The names are fixed: a cluster has one service, since two would repair the same faults. */}}
{{- define "refloat.labels" -}}
app.kubernetes.io/name: refloat
{{- end }}

{{- define "refloat.metadata" -}}
name: refloat
namespace: {{ .Release.Namespace | quote }}
labels: { {{- include "refloat.labels" . -}} }
{{- end }}

{{/* Not empty on OpenShift. */}}
{{- define "refloat.openshift" -}}
{{- if kindIs "bool" .Values.openshift }}{{ ternary "yes" "" .Values.openshift }}
{{- else if .Capabilities.APIVersions.Has "config.openshift.io/v1" }}yes{{ end }}
{{- end }}

{{- define "refloat.tlsSecret" -}}
{{ .Values.tls.secretName | default "refloat-tls" }}
{{- end }}

{{- define "refloat.settings" -}}
{{- if .Values.remediation.mco_integration.create_configs }}
{{- fail "remediation.mco_integration.create_configs: refloat never writes a MachineConfig, since each one drains and reboots a whole pool; commit it to Git instead" }}
{{- end }}
{{- $settings := pick .Values "remediation" "incidents" "grace" "timeout" "requestTimeout" "namespaces" "protected" }}
{{- if .Values.packs }}{{ $_ := set $settings "packs" (list "../packs") }}{{ end }}
{{- set $settings "stateNamespace" .Release.Namespace | toYaml }}
{{- end }}

{{/* Takes the root, the binding's name, the ClusterRole and the ServiceAccount. */}}
{{- define "refloat.bind" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ index . 1 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ index . 2 }}}
subjects:
  - {kind: ServiceAccount, name: {{ index . 3 }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}
