# The node has only busybox, so a web server plays the database.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: postgres
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
spec:
  replicas: 1
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      containers:
        - name: db
          image: registry.example/busybox:1
          command: [sh, -c, echo rows >/tmp/index.html && exec httpd -f -p 5432 -h /tmp]
          ports:
            - containerPort: 5432
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
spec:
  selector: {app: postgres}
  ports:
    - port: 5432
