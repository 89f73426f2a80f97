# Objects that do not fit their schemas. `crates/refloat/tests/cli/checking.rs` runs them, and explains their form.
a slip in the metadata:
  finds: ["error field-misspelt a.yaml:5"]
  files:
    a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: banner\n  namepsace: kube-public"
  cure: [a.yaml, namepsace, namespace]
a patch that leaves out a level:
  finds: ["error field-misspelt prod/limits.yaml:5"]
  files:
    base/kustomization.yaml: "resources: [web.yaml]"
    base/web.yaml: &web |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - {name: proxy, image: proxy, resources: {limits: {memory: 1Gi}}}
              - {name: web, image: web}
    prod/kustomization.yaml: "resources: [../base]\npatches: [{path: limits.yaml}]"
    prod/limits.yaml: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  spec: {containers: [{name: web}]}"
  cure: [prod/limits.yaml, "spec: {containers: [{name: web}]}", "template: {spec: {containers: [{name: web}]}}"]
an inline patch with a slip:
  finds: ["error field-misspelt prod/kustomization.yaml:8"]
  files:
    base/kustomization.yaml: "resources: [web.yaml]"
    base/web.yaml: *web
    prod/kustomization.yaml: |
      resources: [../base]
      patches:
        - patch: |
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: web}
            spec:
              replica: 3
  cure: [prod/kustomization.yaml, "replica:", "replicas:"]
a JSON patch that sets no quantity:
  finds: ["error object-invalid prod/kustomization.yaml:7"]
  files:
    base/kustomization.yaml: "resources: [web.yaml]"
    base/web.yaml: *web
    prod/kustomization.yaml: |
      resources: [../base]
      patches:
        - target: {kind: Deployment}
          patch: |
            - op: replace
              path: /spec/template/spec/containers/0/resources/limits/memory
              value: 4GiB
  cure: [prod/kustomization.yaml, GiB, Gi]
a slip in a chart's values:
  finds: ["error field-misspelt web/values.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: web}}}"
    web/Chart.yaml: "{name: web, version: 1.0.0, apiVersion: v2}"
    web/values.yaml: "resources:\n  limit: {cpu: 1}"
    web/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers:
          - name: web
            image: web
            resources: {{ toJson .Values.resources }}
  cure: [web/values.yaml, "limit:", "limits:"]
a stray letter in a version:
  finds: ["error api-not-served a.yaml:2"]
  files:
    a.yaml: "{apiVersion: rbac.authorization.k8s.io/v1w, kind: Role, metadata: {name: a}}"
  cure: [a.yaml, v1w, v1]
a manifest without its apiVersion:
  finds: ["error api-not-served a.yaml:1"]
  files:
    a.yaml: "kind: ConfigMap\nmetadata: {name: a}"
  cure: [a.yaml, "kind:", "apiVersion: v1\nkind:"]
a capital in a Subscription, whose CRD is not in the tree:
  finds: ["error field-misspelt a.yaml:2"]
  files:
    a.yaml: "{$SUB, metadata: {name: a, namespace: openshift-operators}, spec: {name: a, Channel: fast, $CATALOG}}"
  cure: [a.yaml, Channel, channel]
a field that may only be newer:
  finds: ["warning field-misspelt a.yaml:2"]
  files:
    a.yaml: "{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: a}, spec: {to: {name: a}, shiny: true}}"
  cure: [a.yaml, ", shiny: true", ""]
a reference to a key without its Secret:
  finds: ["error field-missing app/a.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app}}}"
    app/a.yaml: "{$CORE Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a, env: [{name: P, valueFrom: {secretKeyRef: {key: p}}}]}]}}"
  cure: [app/a.yaml, "key: p", "key: p, name: db, optional: true"]
a rule of a CRD that no app deploys:
  finds: ["error schema-violation app/a.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app}}}"
    app/a.yaml: "{apiVersion: x.example/v1, kind: Queue, metadata: {name: q}, spec: {least: 5}}"
    docs/crd.yaml: &queues |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: queues.x.example}
      spec:
        group: x.example
        scope: Namespaced
        names: {kind: Queue, plural: queues}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  spec:
                    type: object
                    x-kubernetes-validations: [{rule: "!has(self.least) || self.least <= self.most"}]
                    properties:
                      least: {type: integer}
                      most: {type: integer, default: 3}
                      lanes: {type: array, items: {type: object, properties: {width: {type: integer, default: 1}}}}
  cure: [app/a.yaml, "least: 5", "least: 2"]
a default within a list, under server-side apply:
  finds: ["warning self-heal-loop app/a.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app}, syncPolicy: {syncOptions: [ServerSideApply=true]}}}"
    app/a.yaml: "{apiVersion: x.example/v1, kind: Queue, metadata: {name: q}, spec: {lanes: [{}]}}"
    app/crd.yaml: *queues
  cure: [app/a.yaml, "[{}]", "[{width: 1}]"]
a Secret that is not in Base64, from the cache too:
  finds: ["error object-invalid a.yaml:2"]
  files:
    kustomization.yaml: "resources: [a.yaml]"
    a.yaml: "{$CORE Secret, metadata: {name: a}, data: {password: 'hunter 2', token: '${TOKEN}'}}"
  cure: [a.yaml, " data:", " stringData:"]
a key twice:
  finds: ["error key-repeated a.yaml:5"]
  files:
    a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: b}\ndata: {c: d}"
  cure: [a.yaml, "}\ndata: {c", ", c"]
a script that lacks its fi:
  finds: ["warning embedded-syntax a.yaml:2"]
  files:
    a.yaml: "{$CORE Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a, command: [sh, -ec], args: ['if true; then echo a; echo b']}]}}"
  cure: [a.yaml, "echo b", "fi"]
a file of a ConfigMap that is no YAML:
  finds: ["warning embedded-syntax a.yaml:2"]
  files:
    a.yaml: '{$CORE ConfigMap, metadata: {name: a}, data: {a.yaml: "a: 1\nb\n  c: 2\n", b.json: "{{ later }}"}}'
  cure: [a.yaml, '\nb\n', '\nb:\n']
a cluster's name in place of its URL:
  finds: ["error destination-invalid root.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {project: default, destination: {server: in-cluster, namespace: default}, source: {$REPO, path: app}}}"
    app/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
  cure: [root.yaml, "server:", "name:"]
a disruption budget without a selector:
  finds: ["warning object-invalid app/a.yaml:2"]
  files:
    app/a.yaml: "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}"
  cure: [app/a.yaml, "minAvailable: 1", "minAvailable: 1, selector: {}"]
labels beside the metadata of a kind without a schema:
  finds: ["warning field-misspelt app/a.yaml:2"]
  files:
    app/a.yaml: |
      {apiVersion: shop.example/v1, kind: Till, metadata: {name: a}, labels: {floor: first}, spec: {size: 1}}
      {apiVersion: shop.example/v1, kind: Sticker, metadata: {name: a}, labels: {floor: first}}
  cure: [app/a.yaml, "}, labels: {floor: first}, spec", ", labels: {floor: first}}, spec"]
a spec within the metadata of a kind without a schema:
  finds: ["warning field-misspelt app/a.yaml:2"]
  files:
    app/a.yaml: "{apiVersion: shop.example/v1, kind: Till, metadata: {name: a, spec: {size: 1}}}"
  cure: [app/a.yaml, ", spec: {size: 1}}", "}, spec: {size: 1}"]
a misspelt field in an object that is named by a variable:
  finds: ["error field-misspelt app/a.yaml:2"]
  files:
    app/a.yaml: "{$CORE ConfigMap, metadata: {name: '${SHOP}-prices'}, datta: {a: b}}"
  cure: [app/a.yaml, datta, data]
