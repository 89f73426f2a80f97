{{- if .Values.serviceMonitor.enabled }}
# Prometheus gets an account that may do nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refloat-metrics
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: Secret
metadata:
  name: refloat-metrics
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    kubernetes.io/service-account.name: refloat-metrics
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refloat-metrics
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
{{- include "refloat.bind" (list . "refloat-metrics" "refloat-metrics" "refloat-metrics") }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: refloat
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.serviceMonitor.labels }}
spec:
  selector:
    matchLabels: { {{- include "refloat.labels" . -}} }
  endpoints:
    - port: https
      scheme: https
      authorization:
        credentials: {name: refloat-metrics, key: token}
      tlsConfig:
        serverName: refloat.{{ .Release.Namespace }}.svc
        {{- if and (include "refloat.openshift" .) (not .Values.tls.secretName) }}
        ca: {configMap: {name: openshift-service-ca.crt, key: service-ca.crt}}
        {{- else }}
        ca: {secret: {name: {{ include "refloat.tlsSecret" . | quote }}, key: tls.crt}}
        {{- end }}
{{- end }}
