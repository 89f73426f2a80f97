apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  selector:
    app: {{ .Values.service.selects }}
  ports:
    - name: http
      port: 80
      targetPort: {{ .Values.service.targetPort }}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  type: ExternalName
  externalName: db.example.com
  ports:
    - port: 5432
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-settings
data:
  WORKERS: {{ .Values.workers | quote }}
---
# This differs in each rendering.
apiVersion: v1
kind: Secret
metadata:
  name: shop-session
stringData:
  key: {{ randAlphaNum 16 | quote }}
{{- range .Values.extraObjects }}
---
{{ toYaml . }}
{{- end }}
