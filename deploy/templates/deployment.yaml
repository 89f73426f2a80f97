{{- $openshift := include "refloat.openshift" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "refloat.metadata" . | nindent 2 }}
data:
  refloat.yaml: |
    {{- include "refloat.settings" . | nindent 4 }}
{{- with .Values.packs }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: refloat-packs
  namespace: {{ $.Release.Namespace | quote }}
data:
  {{- range $name, $pack := . }}
  {{ printf "%s.yaml" $name | quote }}: {{ kindIs "string" $pack | ternary $pack (toYaml $pack) | toJson }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "refloat.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { {{- include "refloat.labels" . -}} }
  template:
    metadata:
      labels: { {{- include "refloat.labels" . -}} }
      annotations:
        refloat.dev/settings: {{ include "refloat.settings" . | sha256sum | quote }}
        refloat.dev/packs: {{ toJson .Values.packs | sha256sum | quote }}
        {{- range $name, $value := .Values.podAnnotations }}
        {{ quote $name }}: {{ quote $value }}
        {{- end }}
    spec:
      serviceAccountName: refloat
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { {{- include "refloat.labels" . -}} }
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: refloat
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          args:
            - serve
            - --config=/etc/refloat/settings/refloat.yaml
            - --listen=0.0.0.0:8443
            - --tls-cert=/etc/refloat/tls/tls.crt
            - --tls-key=/etc/refloat/tls/tls.key
            {{- $service := print "refloat." .Release.Namespace }}
            {{- range list "refloat" $service (print $service ".svc") (print $service ".svc.cluster.local") .Values.route.host .Values.ingress.host | compact }}
            - {{ print "--host=" . | quote }}
            {{- end }}
            {{- range $index, $spoke := .Values.spokes }}
            - {{ printf "--spoke-kubeconfig=%s=/etc/refloat/spokes/%d/%s" $spoke.name $index ($spoke.key | default "kubeconfig") | quote }}
            {{- end }}
            {{- if .Values.prometheus.url }}
            - {{ print "--prometheus=" .Values.prometheus.url | quote }}
            {{- else if $openshift }}
            - --prometheus=https://thanos-querier.openshift-monitoring.svc:9091
            - --prometheus-token-file=/var/run/secrets/kubernetes.io/serviceaccount/token
            {{- end }}
            {{- if $openshift }}
            - --prometheus-ca=/var/run/secrets/kubernetes.io/serviceaccount/service-ca.crt
            {{- end }}
          env:
            - {name: REFLOAT_LOG, value: {{ quote .Values.log.level }}}
            - {name: REFLOAT_LOG_FORMAT, value: {{ quote .Values.log.format }}}
          {{- with .Values.envSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/refloat/settings, readOnly: true}
            {{- if .Values.packs }}
            - {name: packs, mountPath: /etc/refloat/packs, readOnly: true}
            {{- end }}
            {{- range $index, $_ := .Values.spokes }}
            - {name: spoke-{{ $index }}, mountPath: /etc/refloat/spokes/{{ $index }}, readOnly: true}
            {{- end }}
            - {name: tls, mountPath: /etc/refloat/tls, readOnly: true}
      volumes:
        - {name: settings, configMap: {name: refloat}}
        {{- if .Values.packs }}
        - {name: packs, configMap: {name: refloat-packs}}
        {{- end }}
        {{- range $index, $spoke := .Values.spokes }}
        {{- /* A Secret that is missing makes its spoke a gap, and does not keep the service from starting. */}}
        - {name: spoke-{{ $index }}, secret: {secretName: {{ quote $spoke.secret }}, optional: true}}
        {{- end }}
        - {name: tls, secret: {secretName: {{ include "refloat.tlsSecret" . | quote }}}}
