# Small repositories with one fault each; `cli/checking.rs` has the short forms. A line that starts with a brace
# gets a `---` above it, so the nth such document is on line 2n. "Pair" names a fault from the corpus's README.
pair 1, no OperatorGroup:
  finds: ["error operator-group-missing a.yaml:4"]
  files:
    kustomization.yaml: "resources: [a.yaml]"
    group.yaml: "{$GROUP, metadata: {name: g, namespace: storage}, spec: {targetNamespaces: [storage]}}"
    a.yaml: |
      {$CORE Namespace, metadata: {name: storage}}
      {$SUB, metadata: {name: ocs, namespace: storage}, spec: {name: ocs-operator, $CATALOG}}
  cure: [kustomization.yaml, "a.yaml", "a.yaml, group.yaml"]
pair 2, neither group nor namespace:
  finds: ["warning operator-group-missing a.yaml:2"]
  files:
    a.yaml: "{$SUB, metadata: {name: es, namespace: search}, spec: {name: es, $CATALOG}}"
  cure: [a.yaml, "namespace: search", "namespace: openshift-operators"]
pair 3, no ServiceAccount:
  finds: ["error dependency-absent job.yaml:2"]
  files:
    kustomization.yaml: "resources: [job.yaml]"
    job.yaml: "{$JOB, metadata: {name: approve}, spec: {template: {spec: {$ONCE, serviceAccountName: approver}}}}"
    account.yaml: "{$CORE ServiceAccount, metadata: {name: approver}}"
  cure: [kustomization.yaml, "job.yaml", "job.yaml, account.yaml"]
pairs 4, 6 and 16, no kustomization, component or file:
  finds: ["error path-missing overlay/kustomization.yaml:1", "error path-missing overlay/kustomization.yaml:2", "error path-missing overlay/kustomization.yaml:3"]
  files:
    overlay/kustomization.yaml: "resources: [../base]\ncomponents: [../wait]\npatches: [{path: renamed.yaml}]"
    overlay/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
    base/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
  cure: [overlay/kustomization.yaml, "[../base]\ncomponents: [../wait]\npatches: [{path: renamed.yaml}]", "[a.yaml]"]
pair 5, a patched list names no folder:
  finds: ["error path-missing root/list.yaml:5"]
  files:
    root/kustomization.yaml: "resources: [set.yaml]\npatches: [{path: list.yaml, target: {kind: ApplicationSet}}]"
    root/set.yaml: "{$APPSET, metadata: {name: s}, spec: {generators: [{list: {elements: []}}], template: {metadata: {name: '{{name}}'}, spec: {$HERE, source: {$REPO, path: '{{path}}'}}}}}"
    root/list.yaml: "- op: replace\n  path: /spec/generators/0/list/elements\n  value:\n    - name: a\n      path: apps/link\n    - {name: b, path: apps/b}"
    apps/a/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
    apps/b/a.yaml: "{$CORE ConfigMap, metadata: {name: b}}"
  cure: [root/list.yaml, apps/link, apps/a]
pair 7, a Namespace as a hook:
  finds: ["error hook-holds-data a.yaml:2", "warning annotation-misspelt a.yaml:2"]
  files:
    a.yaml: |
      {$CORE Namespace, metadata: {name: ai, annotations: {$HOOK: PreSync, $HOOK-delete-policy: Never}}}
      {$CORE ConfigMap, metadata: {name: a, namespace: ai}}
  cure: [a.yaml, "$HOOK: PreSync, $HOOK-delete-policy: Never", ""]
pairs 8 and 9, a hook in the wrong namespace, and a Namespace that is pulled forward:
  finds: ["error dependency-absent app/a.yaml:6"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app}}}"
    app/a.yaml: |
      {$CORE Namespace, metadata: {name: pre}}
      {$CORE ServiceAccount, metadata: {name: waiter, namespace: pre, annotations: {$HOOK: PreSync, $WAVE '-10'}}}
      {$JOB, metadata: {name: wait, annotations: {$HOOK: PreSync}}, spec: {template: {spec: {$ONCE, serviceAccountName: waiter}}}}
  cure: [app/a.yaml, "name: wait,", "name: wait, namespace: pre,"]
pair 10, an overlay moves a group:
  finds: ["error operator-group-duplicate kustomization.yaml:2"]
  files:
    kustomization.yaml: "resources: [a.yaml]\nnamespace: openshift-operators"
    a.yaml: "{$GROUP, metadata: {name: g, namespace: keda}}"
  cure: [kustomization.yaml, openshift-operators, keda]
pair 11, a Secret in a later wave:
  finds: ["error dependency-late a.yaml:4"]
  files:
    a.yaml: |
      {$CORE Secret, metadata: {name: connection}}
      {$JOB, metadata: {name: fill, annotations: {$WAVE '-90'}}, spec: {template: {spec: {$ONCE, containers: [{envFrom: [{secretRef: {name: connection}}]}]}}}}
pairs 12 and 15, Manual approval in the shared namespace:
  finds: ["warning manual-approval-shared a.yaml:2", "warning plan-awaiting-approval a.yaml:2"]
  files:
    a.yaml: "{$SUB, metadata: {name: mesh, namespace: openshift-operators}, spec: {name: mesh, installPlanApproval: Manual, $CATALOG}}"
  cure: [a.yaml, Manual, Automatic]
pair 13, a chart's hook may exec but not get:
  finds: ["error hook-forbidden templates/job.yaml:11"]
  files:
    Chart.yaml: "apiVersion: v2\nname: c\nversion: 1.0.0"
    values.yaml: "target: security"
    templates/role.yaml: |
      {$CORE ServiceAccount, metadata: {name: installer, namespace: default}}
      {$RBAC Role, metadata: {name: r, namespace: security}, rules: [{apiGroups: [''], resources: [pods/exec], verbs: ['*']}]}
      {$RBAC RoleBinding, metadata: {name: r, namespace: security}, roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: installer, namespace: default}]}
    templates/job.yaml: |
      apiVersion: batch/v1
      kind: Job
      metadata: {name: ldap, namespace: default}
      spec:
        template:
          spec:
            $ONCE
            serviceAccountName: installer
            containers:
              - env: [{name: TARGET, value: {{ .Values.target }} }]
                command: [sh, -c, 'oc cp -n $TARGET tools:/bin/ctl ctl']
  cure: [templates/role.yaml, "pods/exec", "pods, pods/exec"]
pair 14, a resource beside its operator:
  finds: ["error unknown-kind a.yaml:4"]
  files:
    a.yaml: |
      {$SUB, metadata: {name: logging, namespace: openshift-operators}, spec: {name: cluster-logging, $CATALOG}}
      {apiVersion: observability.openshift.io/v1, kind: ClusterLogForwarder, metadata: {name: all, annotations: {$WAVE '10'}}}
pair 17, a Service without ports:
  finds: ["error object-invalid a.yaml:2"]
  files:
    a.yaml: "{$CORE Service, metadata: {name: authorino}}"
  cure: [a.yaml, "}}", "}, spec: {ports: [{port: 80}]}}"]
a mounted script, reached by two overlays:
  finds: ["error hook-forbidden base/wait.sh:2"]
  files:
    one/kustomization.yaml: "resources: [../base]"
    two/kustomization.yaml: "resources: [../base]\ncommonAnnotations: {a: b}"
    base/kustomization.yaml: "namespace: default\nresources: [a.yaml, role.yaml]\nconfigMapGenerator: [{name: script, files: [wait.sh]}]"
    base/wait.sh: "set -e\nuntil oc get csv x &>/dev/null; do sleep 5; done"
    base/role.yaml: "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: r}\nrules:\n- {apiGroups: [''], resources: [pods], verbs: [get]} # kept"
    base/a.yaml: |
      {$CORE ServiceAccount, metadata: {name: waiter}}
      {$RBAC RoleBinding, metadata: {name: r}, roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: waiter}]}
      {$JOB, metadata: {name: wait}, spec: {template: {spec: {$ONCE, serviceAccountName: waiter, volumes: [{name: v, configMap: {name: script}}], containers: [{name: c, command: [/scripts/wait.sh], volumeMounts: [{name: v, mountPath: /scripts}]}]}}}}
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
only a PostSync hook makes what a workload needs:
  finds: ["error dependency-late a.yaml:2"]
  files:
    a.yaml: |
      {$CORE Pod, metadata: {name: web}, spec: {volumes: [{secret: {secretName: token}}]}}
      {$JOB, metadata: {name: mint, annotations: {$HOOK: PostSync}}, spec: {template: {spec: {$ONCE, serviceAccountName: deployer, containers: [{command: [oc, create, secret, generic, token]}]}}}}
  cure: [a.yaml, PostSync, PreSync]
mechanical slips:
  finds: ["error annotation-misspelt a.yaml:2", "error object-invalid a.yaml:4", "error catalog-missing a.yaml:6", "error deleted-too-early a.yaml:8", "warning hook-left-in-the-way a.yaml:12", "warning claim-before-consumer a.yaml:14"]
  files:
    a.yaml: |
      {$CORE ConfigMap, metadata: {name: a, annotations: {$HOOK: Presync}}}
      {$CORE ConfigMap, metadata: {name: b, annotations: {$WAVE 1}}}
      {$SUB, metadata: {name: s, namespace: openshift-operators}, spec: {name: s, source: redhat-operator, sourceNamespace: openshift-marketplace}}
      {$CORE Namespace, metadata: {name: metal}}
      {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: h, namespace: metal}}
      {$JOB, metadata: {name: j, annotations: {$HOOK: Sync, $HOOK-delete-policy: HookSucceeded}}, spec: {template: {spec: {$ONCE, volumes: [{persistentVolumeClaim: {claimName: data}}]}}}}
      {$CORE PersistentVolumeClaim, metadata: {name: data, annotations: {$WAVE '-1'}}}
an app that fights itself, from a matrix of Go templates:
  finds: ["warning job-reruns-for-ever apps/shop/a.yaml:2", "warning autoscaler-fights-self-heal apps/shop/a.yaml:4"]
  files:
    root.yaml: "{$APPSET, metadata: {name: s}, spec: {goTemplate: true, generators: [{matrix: {generators: [{git: {$REPO, directories: [{path: 'apps/*'}, {path: apps/old, exclude: true}]}}, {clusters: {}}]}}], template: {metadata: {name: '{{ .path.basename | lower }}-{{ .name }}'}, spec: {$HERE, syncPolicy: {automated: {selfHeal: true}}, source: {$REPO, path: '{{ .path.path }}'}}}}}"
    apps/old/a.yaml: "{$CORE Service, metadata: {name: excluded}}"
    apps/shop/a.yaml: |
      {$JOB, metadata: {name: j}, spec: {ttlSecondsAfterFinished: 5, template: {spec: {$ONCE}}}}
      {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}
      {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {kind: Deployment, name: web}}}
  cure: [root.yaml, "selfHeal: true", "selfHeal: false"]
a merge of files and a list lacks a key:
  finds: ["error applicationset-error root.yaml:2"]
  files:
    root.yaml: "{$APPSET, metadata: {name: s}, spec: {goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{merge: {mergeKeys: [name], generators: [{git: {$REPO, files: [{path: 'teams/*.json'}]}}, {list: {elements: [{name: other, folder: app}]}}]}}], template: {metadata: {name: '{{.name}}'}, spec: {$HERE, source: {$REPO, path: '{{.folder}}'}}}}}"
    teams/a/team.json: '{"name": "a"}'
    app/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
  cure: [root.yaml, "name: other", "name: a"]
values from a second source leave the driver version empty:
  finds: ["error ofed-version-invalid env/values.yaml:1"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, sources: [{$REPO, ref: values}, {$REPO, path: chart, helm: {valueFiles: [$values/env/values.yaml]}}]}}"
    env/values.yaml: "version: latest"
    chart/Chart.yaml: "apiVersion: v2\nname: c\nversion: 1.0.0"
    chart/templates/a.yaml: |
      {$SUB, metadata: {name: s, namespace: default, annotations: {$WAVE '-1'}}, spec: {name: nvidia-network-operator, $CATALOG}}
      {$GROUP, metadata: {name: g, annotations: {$WAVE '-1'}}, spec: {targetNamespaces: [default]}}
      ---
      apiVersion: mellanox.com/v1alpha1
      kind: NicClusterPolicy
      metadata: {name: nic-cluster-policy, annotations: {argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true}}
      spec:
        ofedDriver:
          version: {{ .Values.version }}
  cure: [env/values.yaml, latest, 24.10-0.7.0.0-0]
an app's own override breaks the build:
  finds: ["error render-error root.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app, kustomize: {namePrefix: p-, patches: [{target: {kind: ConfigMap}, patch: '[{\"op\": \"remove\", \"path\": \"/absent\"}]'}]}}}}"
    app/kustomization.yaml: "resources: [a.yaml]"
    app/a.yaml: "{$CORE ConfigMap, metadata: {name: a}, data: {k: v}}"
  cure: [root.yaml, /absent, /data]
a root that manages itself, its project and its children:
  finds: ["error project-refusal root/a.yaml:4", "warning namespace-missing one/a.yaml:2", "warning project-deleted-first root/a.yaml:4", "warning ignore-differences-malformed root/a.yaml:6", "warning wave-does-not-wait root/a.yaml:8", "warning namespace-missing two/a.yaml:2", "warning shared-resource two/a.yaml:2"]
  files:
    root/a.yaml: |
      {$APP, metadata: {name: root}, spec: {$HERE, source: {$REPO, path: root}}}
      {$PROJECT, metadata: {name: team}, spec: {sourceRepos: ['https://git.example/other/*']}}
      {$APP, metadata: {name: one, finalizers: [resources-finalizer.argocd.argoproj.io]}, spec: {project: team, source: {$REPO, path: one}, ignoreDifferences: [{kind: ConfigMap, jsonPointers: [data]}]}}
      {$APP, metadata: {name: two, annotations: {$WAVE '-1'}}, spec: {$HERE, source: {$REPO, path: two}}}
    one/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: shop}}"
    two/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: shop}}"
  cure: [root/a.yaml, "path: root", "path: root, directory: {exclude: a.yaml}"]
a schema, and a field that it drops:
  finds: ["error schema-violation a.yaml:4", "warning self-heal-loop a.yaml:4"]
  files:
    a.yaml: |
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.x.example}, spec: {group: x.example, names: {kind: Queue, plural: queues}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, required: [size], properties: {size: {type: integer}}}}}}}]}}
      {apiVersion: x.example/v1, kind: Queue, metadata: {name: q}, spec: {sise: 3}}
  cure: [a.yaml, sise, size]
a production overlay with what was left for later:
  finds: ["error catalog-floats prod/a.yaml:2", "error install-mode-unsupported prod/a.yaml:4", "warning placeholder-left prod/a.yaml:4", "warning gpu-driver-awaits-mofed prod/a.yaml:6"]
  files:
    refloat.yaml: "production: [prod*]"
    prod/kustomization.yaml: "resources: [a.yaml]"
    prod/b.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
    prod/a.yaml: |
      {apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: nightly}, spec: {image: 'registry.example/index:latest'}}
      {$SUB, metadata: {name: gpu, namespace: openshift-operators}, spec: {name: gpu-operator-certified, channel: patch-me, $CATALOG}}
      {apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: p, annotations: {argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true}}, spec: {driver: {rdma: {enabled: true}}}}
  cure: [prod/kustomization.yaml, a.yaml, b.yaml]
an object that is too large:
  finds: ["error annotation-too-long templates/a.yaml:3"]
  files:
    Chart.yaml: "apiVersion: v2\nname: c\nversion: 1.0.0"
    templates/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: dashboards}\ndata: {all: {{ repeat 300000 \"x\" }} }"
  cure: [templates/a.yaml, "300000", "3"]
a Secret that a later resource makes:
  finds: ["error dependency-late a.yaml:4"]
  files:
    a.yaml: |
      {apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: e, annotations: {$WAVE '1'}}, spec: {target: {name: token}}}
      {$JOB, metadata: {name: fill}, spec: {template: {spec: {$ONCE, containers: [{envFrom: [{secretRef: {name: token}}]}]}}}}
  cure: [a.yaml, "'1'", "'-1'"]
a key that is not there:
  finds: ["error key-absent a.yaml:4"]
  files:
    a.yaml: |
      {$CORE Secret, metadata: {name: db}, stringData: {password: x}}
      {$JOB, metadata: {name: fill}, spec: {template: {spec: {$ONCE, containers: [{env: [{name: P, valueFrom: {secretKeyRef: {name: db, key: pw}}}]}]}}}}
  cure: [a.yaml, "key: pw", "key: password"]
a hook that waits for its own app:
  finds: ["error hook-awaits-later a.yaml:4"]
  files:
    a.yaml: |
      {$CORE ConfigMap, metadata: {name: flag, namespace: default}}
      {$JOB, metadata: {name: wait, namespace: default, annotations: {$HOOK: PreSync}}, spec: {template: {spec: {$ONCE, serviceAccountName: deployer, containers: [{command: [sh, -c, 'until oc get cm flag; do sleep 1; done']}]}}}}
  cure: [a.yaml, PreSync, PostSync]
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
    a.yaml: "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}}"
  cure: [a.yaml, v1beta1, v1]
a slip in a kind:
  finds: ["error api-not-served a.yaml:2"]
  files:
    a.yaml: "{$CORE Configmap, metadata: {name: a}}"
  cure: [a.yaml, Configmap, ConfigMap]
a field at the wrong depth:
  finds: ["error field-misspelt root.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app}, syncPolicy: {selfHeal: true}}}"
    app/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
  cure: [root.yaml, "{selfHeal: true}", "{automated: {selfHeal: true}}"]
a catalog that the Subscription cannot see:
  finds: ["error catalog-missing a.yaml:4"]
  files:
    a.yaml: |
      {apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: own, namespace: default}}
      {$SUB, metadata: {name: a, namespace: openshift-operators}, spec: {name: a, source: own, sourceNamespace: default}}
  cure: [a.yaml, "own, sourceNamespace: default", "redhat-operators, sourceNamespace: openshift-marketplace"]
a cluster goes by the name in its Secret:
  finds: ["error path-missing root.yaml:4"]
  files:
    root.yaml: |
      {$CORE Secret, metadata: {name: c1, labels: {argocd.argoproj.io/secret-type: cluster}}, data: {name: ZWFzdA==}, stringData: {server: 'https://kubernetes.default.svc'}}
      {$APPSET, metadata: {name: s}, spec: {generators: [{clusters: {}}], template: {metadata: {name: '{{name}}'}, spec: {$HERE, source: {$REPO, path: 'site/{{name}}'}}}}}
      {$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: other}}}
    sites/east/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
    other/a.yaml: "{$CORE ConfigMap, metadata: {name: b}}"
  cure: [root.yaml, "site/", "sites/"]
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
a slip that is part of a correct word, and values that YAML reads as no text:
  finds: ["error annotation-misspelt a.yaml:2", "error object-invalid a.yaml:4"]
  files:
    a.yaml: |
      {$CORE ConfigMap, metadata: {name: a, annotations: {$HOOK: 'PreSync,Syn'}}}
      {$CORE ConfigMap, metadata: {name: b, namespace: openshift-insights}, data: {audit: off, 'on': !!str yes}}
a fraction is a number from the cache too:
  finds: ["error schema-violation a.yaml:4"]
  files:
    kustomization.yaml: "resources: [a.yaml]"
    a.yaml: |
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.x.example}, spec: {group: x.example, names: {kind: Queue, plural: queues}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {share: {type: number, maximum: 0.75}}}}}}}]}}
      {apiVersion: x.example/v1, kind: Queue, metadata: {name: q}, spec: {share: 0.8}}
  cure: [a.yaml, "share: 0.8", "share: 0.5"]
