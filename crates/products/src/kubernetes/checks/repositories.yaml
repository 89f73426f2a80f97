# Small repositories with one fault each. `crates/refloat/tests/cli/checking.rs` runs them, and explains their form.
pair 3, no ServiceAccount:
  finds: ["error dependency-absent job.yaml:2"]
  files:
    kustomization.yaml: "resources: [job.yaml]"
    job.yaml: "{$JOB, metadata: {name: approve}, spec: {template: {spec: {$ONCE, serviceAccountName: approver}}}}"
    account.yaml: "{$CORE ServiceAccount, metadata: {name: approver}}"
  cure: [kustomization.yaml, "job.yaml", "job.yaml, account.yaml"]
pairs 8 and 9, a hook in the wrong namespace, and a Namespace that is pulled forward:
  finds: ["error dependency-absent app/a.yaml:6"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app}}}"
    app/a.yaml: |
      {$CORE Namespace, metadata: {name: pre}}
      {$CORE ServiceAccount, metadata: {name: waiter, namespace: pre, annotations: {$HOOK: PreSync, $WAVE '-10'}}}
      {$JOB, metadata: {name: wait, annotations: {$HOOK: PreSync}}, spec: {template: {spec: {$ONCE, serviceAccountName: waiter}}}}
  cure: [app/a.yaml, "name: wait,", "name: wait, namespace: pre,"]
pair 17, a Service without ports:
  finds: ["error object-invalid a.yaml:2"]
  files:
    a.yaml: "{$CORE Service, metadata: {name: authorino}}"
  cure: [a.yaml, "}}", "}, spec: {ports: [{port: 80}]}}"]
a clean-up on a timer:
  finds: ["warning script-strips-finalizers a.yaml:4", "warning script-clears-operation a.yaml:5", "warning script-deletes-csvs a.yaml:6"]
  files:
    a.yaml: |
      {apiVersion: batch/v1, kind: CronJob, metadata: {name: sweep}, spec: {jobTemplate: {spec: {template: {spec: {$ONCE, serviceAccountName: deployer, containers: [{command: [sh, -c, "\n
        true\n
        oc patch job a -p finalizers:null\n
        oc patch app a -p 'remove /operation'\n
        oc delete csv a\n
        "]}]}}}}}}
  cure: [a.yaml, "[sh, -c,", "[echo,"]
two apps wait for each other:
  finds: ["error deadlock a/a.yaml:2"]
  files:
    root.yaml: |
      {$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: a}}}
      {$APP, metadata: {name: b}, spec: {$HERE, source: {$REPO, path: b}}}
    a/a.yaml: |
      {$JOB, metadata: {name: a}, spec: {template: {spec: {$ONCE, volumes: [{secret: {secretName: of-b}}]}}}}
      {$CORE Secret, metadata: {name: of-a, annotations: {$WAVE '1'}}}
    b/a.yaml: |
      {$JOB, metadata: {name: b}, spec: {template: {spec: {$ONCE, volumes: [{secret: {secretName: of-a}}]}}}}
      {$CORE Secret, metadata: {name: of-b, annotations: {$WAVE '1'}}}
  cure: [b/a.yaml, "'1'", "'0'"]
a slip for a field that a CRD requires:
  finds: ["error field-misspelt a.yaml:4"]
  files:
    a.yaml: |
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.x.example}, spec: {group: x.example, names: {kind: Queue, plural: queues}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, required: [size], properties: {size: {type: integer}}}}}}}]}}
      {apiVersion: x.example/v1, kind: Queue, metadata: {name: q}, spec: {sise: 3}}
  cure: [a.yaml, sise, size]
a key that is not there:
  finds: ["error key-absent a.yaml:4"]
  files:
    a.yaml: |
      {$CORE Secret, metadata: {name: db}, stringData: {password: x}}
      {$JOB, metadata: {name: fill}, spec: {template: {spec: {$ONCE, containers: [{env: [{name: P, valueFrom: {secretKeyRef: {name: db, key: pw}}}]}]}}}}
  cure: [a.yaml, "key: pw", "key: password"]
a binding that misses its role:
  finds: ["error role-missing a.yaml:4"]
  files:
    a.yaml: |
      {$RBAC Role, metadata: {name: pod-reader, namespace: default}}
      {$RBAC RoleBinding, metadata: {name: r, namespace: default}, roleRef: {kind: Role, name: pod-raeder}}
  cure: [a.yaml, raeder, reader]
a version that is gone:
  finds: ["error api-not-served a.yaml:2"]
  files:
    a.yaml: "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {selector: {}}}"
  cure: [a.yaml, v1beta1, v1]
a slip in a kind:
  finds: ["error api-not-served a.yaml:2"]
  files:
    a.yaml: "{$CORE Configmap, metadata: {name: a}}"
  cure: [a.yaml, Configmap, ConfigMap]
a placeholder in a set's template is shown at its own line:
  finds: ["error placeholder-left root.yaml:13"]
  files:
    root.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      metadata: {name: s}
      spec:
        generators: [{list: {elements: [{name: a}]}}]
        template:
          metadata: {name: '{{name}}'}
          spec:
            project: default
            source: {$REPO, path: app}
            destination:
              server: https://kubernetes.default.svc
              namespace: CHANGEME
    app/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}}"
  cure: [root.yaml, CHANGEME, default]
a fraction is a number from the cache too:
  finds: ["error schema-violation a.yaml:4"]
  files:
    kustomization.yaml: "resources: [a.yaml]"
    a.yaml: |
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.x.example}, spec: {group: x.example, names: {kind: Queue, plural: queues}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {share: {type: number, maximum: 0.75}}}}}}}]}}
      {apiVersion: x.example/v1, kind: Queue, metadata: {name: q}, spec: {share: 0.8}}
  cure: [a.yaml, "share: 0.8", "share: 0.5"]
