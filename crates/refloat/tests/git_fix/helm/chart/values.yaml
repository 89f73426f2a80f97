replicaCount: 1

image:
  repository: registry.example.com/shop
  tag: ""   # The default is the chart's appVersion.

service:
  selects: shop
  targetPort: 8080   # Where the program listens.

readinessProbe:
  httpGet:
    path: /ready
    port: 8080

resources:
  limits:
    memory: 128Mi

workers: 4
env: []
extraObjects: []
