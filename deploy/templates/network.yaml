{{- $openshift := include "refloat.openshift" . }}
apiVersion: v1
kind: Service
metadata:
  {{- include "refloat.metadata" . | nindent 2 }}
  {{- if and $openshift (not .Values.tls.secretName) }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: refloat-tls
  {{- end }}
spec:
  selector: { {{- include "refloat.labels" . -}} }
  # MCP revisions before 2026-07-28 have sessions, which live in one replica.
  sessionAffinity: ClientIP
  ports:
    - {name: https, port: 443, targetPort: https}
{{- if not (or $openshift .Values.tls.secretName) }}
{{- $host := printf "refloat.%s.svc" .Release.Namespace }}
{{- $made := genSelfSignedCert $host (list "127.0.0.1") (list $host (print $host ".cluster.local") "localhost") 3650 }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace "refloat-tls").data }}
---
apiVersion: v1
kind: Secret
metadata:
  name: refloat-tls
  namespace: {{ .Release.Namespace | quote }}
type: kubernetes.io/tls
data: {{ $kept | default (dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key)) | toJson }}
{{- end }}
{{- if .Values.route.enabled }}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  {{- include "refloat.metadata" . | nindent 2 }}
  annotations:
    haproxy.router.openshift.io/balance: source
    haproxy.router.openshift.io/timeout: 11m
spec:
  host: {{ required "route.host: the service answers only to names that it knows" .Values.route.host | quote }}
  to: {kind: Service, name: refloat}
  port: {targetPort: https}
  # The router trusts only the service CA.
  tls: {termination: {{ if .Values.tls.secretName }}passthrough{{ else }}reencrypt{{ end }}, insecureEdgeTerminationPolicy: Redirect}
{{- end }}
{{- if .Values.ingress.enabled }}
{{- $host := required "ingress.host: the service answers only to names that it knows" .Values.ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "refloat.metadata" . | nindent 2 }}
  annotations: {{ merge (dict) .Values.ingress.annotations (dict "nginx.ingress.kubernetes.io/backend-protocol" "HTTPS" "nginx.ingress.kubernetes.io/upstream-hash-by" "$remote_addr") | toJson }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .Values.ingress.secretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: refloat, port: {name: https}}}}
{{- end }}
