apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  labels:
    app.kubernetes.io/version: {{ .Values.image.tag | default .Chart.AppVersion | quote }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
      annotations:
        checksum/settings: {{ .Values.workers | toString | sha256sum }}
    spec:
      containers:
        - name: web
          image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
          ports:
            - containerPort: 8080
          envFrom:
            - configMapRef: {name: shop-settings}
          env: {{ toJson .Values.env }}
          readinessProbe: {{ toJson .Values.readinessProbe }}
          resources: {{ toJson .Values.resources }}
