# References that match nothing. `crates/refloat/tests/cli/checking.rs` runs them, and explains their form.
a Service whose Deployment was renamed:
  finds: ["error selector-unmatched app/a.yaml:2"]
  files:
    root.yaml: &root "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app}}}"
    app/web.yaml: &web |
      {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web, ports: [{name: http, containerPort: 8080}]}]}}}}
    app/a.yaml: "{$CORE Service, metadata: {name: web}, spec: {selector: {app: front}, ports: [{port: 80, targetPort: http}]}}"
  cure: [app/a.yaml, front, web]
a Service for the pods of an operator is left alone:
  finds: ["warning selector-unmatched app/a.yaml:2"]
  files:
    root.yaml: *root
    app/web.yaml: *web
    app/a.yaml: "{$CORE Service, metadata: {name: db}, spec: {selector: {cluster: db}, ports: [{port: 5432}]}}"
  cure: [app/a.yaml, "]}}", "]}}\n---\n{apiVersion: db.example/v1, kind: Database, metadata: {name: db}}"]
a port that the pods do not have:
  finds: ["error port-unmatched app/a.yaml:2"]
  files:
    root.yaml: *root
    app/web.yaml: *web
    app/a.yaml: "{$CORE Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: web}]}}"
  cure: [app/a.yaml, "targetPort: web", "targetPort: http"]
a Route to the number of the Service's own port:
  finds: ["error port-unmatched app/a.yaml:2"]
  files:
    root.yaml: *root
    app/web.yaml: *web
    app/service.yaml: &service "{$CORE Service, metadata: {name: website}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}"
    app/a.yaml: "{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web}, spec: {to: {name: website}, port: {targetPort: 80}}}"
  cure: [app/a.yaml, "80", "8080"]
a slip in a backend:
  finds: ["error target-absent app/a.yaml:2"]
  files:
    root.yaml: *root
    app/web.yaml: *web
    app/service.yaml: *service
    app/a.yaml: "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: webiste, port: {number: 80}}}}}"
  cure: [app/a.yaml, webiste, website]
an autoscaler for the wrong kind:
  finds: ["error target-absent app/a.yaml:2"]
  files:
    root.yaml: *root
    app/web.yaml: *web
    app/a.yaml: "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 3, scaleTargetRef: {kind: StatefulSet, name: web}}}"
  cure: [app/a.yaml, StatefulSet, Deployment]
an account in another namespace than its binding says:
  finds: ["warning target-absent app/a.yaml:4"]
  files:
    root.yaml: *root
    app/a.yaml: |
      {$CORE ServiceAccount, metadata: {name: backup}}
      {$RBAC ClusterRoleBinding, metadata: {name: backup}, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: backup, namespace: storage}]}
  cure: [app/a.yaml, storage, default]
a mount without its volume:
  finds: ["error object-invalid a.yaml:2"]
  files:
    a.yaml: "{$CORE Pod, metadata: {name: a}, spec: {volumes: [{name: files}], containers: [{name: a, image: a, volumeMounts: [{name: file, mountPath: /a}]}]}}"
  cure: [a.yaml, "name: file,", "name: files,"]
a key that a SealedSecret lacks:
  finds: ["error key-absent a.yaml:4"]
  files:
    a.yaml: |
      {apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: db}, spec: {encryptedData: {password: AgB}}}
      {$CORE Pod, metadata: {name: a}, spec: {volumes: [{name: a, secret: {secretName: db, items: [{key: pw, path: a}]}}], containers: [{name: a, image: a}]}}
  cure: [a.yaml, "key: pw", "key: password"]
a resource under the wrong group:
  finds: ["warning rule-unmatched a.yaml:2"]
  files:
    a.yaml: "{$RBAC Role, metadata: {name: a}, rules: [{apiGroups: [''], resources: [pods, deployments], verbs: [get]}]}"
  cure: [a.yaml, "['']", "['', apps]"]
a route that looks for a shared Gateway in the wrong namespace:
  finds: ["warning target-absent app/a.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: web}, spec: {$HERE, source: {$REPO, path: app}}}\n{$APP, metadata: {name: edge}, spec: {$HERE, source: {$REPO, path: edge}}}"
    edge/a.yaml: |
      {$CORE Namespace, metadata: {name: edge}}
      {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: door, namespace: edge}, spec: {gatewayClassName: a, listeners: [{name: a, port: 80, protocol: HTTP}]}}
    app/a.yaml: "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web}, spec: {parentRefs: [{name: door}]}}"
  cure: [app/a.yaml, "name: door", "name: door, namespace: edge"]
