# Small repositories with one fault each. `crates/refloat/tests/cli/checking.rs` runs them, and explains their form.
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
pair 11, a Secret in a later wave:
  finds: ["error dependency-late a.yaml:4"]
  files:
    a.yaml: |
      {$CORE Secret, metadata: {name: connection}}
      {$JOB, metadata: {name: fill, annotations: {$WAVE '-90'}}, spec: {template: {spec: {$ONCE, containers: [{envFrom: [{secretRef: {name: connection}}]}]}}}}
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
  finds: ["warning unknown-kind a.yaml:4"]
  files:
    a.yaml: |
      {$SUB, metadata: {name: logging, namespace: openshift-operators}, spec: {name: cluster-logging, $CATALOG}}
      {apiVersion: observability.openshift.io/v1, kind: ClusterLogForwarder, metadata: {name: all, annotations: {$WAVE '10'}}}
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
only a PostSync hook makes what a workload needs:
  finds: ["error dependency-late a.yaml:2"]
  files:
    a.yaml: |
      {$CORE Pod, metadata: {name: web}, spec: {volumes: [{secret: {secretName: token}}]}}
      {$JOB, metadata: {name: mint, annotations: {$HOOK: PostSync}}, spec: {template: {spec: {$ONCE, serviceAccountName: deployer, containers: [{command: [oc, create, secret, generic, token]}]}}}}
  cure: [a.yaml, PostSync, PreSync]
mechanical slips:
  finds: ["error annotation-misspelt a.yaml:2", "error object-invalid a.yaml:4", "error catalog-missing a.yaml:6", "warning deleted-too-early a.yaml:8", "warning hook-left-in-the-way a.yaml:12", "warning claim-before-consumer a.yaml:14"]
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
    apps/old/a.yaml: "{$CORE ConfigMap, metadata: {name: excluded, namespace: nowhere}}"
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
an object that is too large:
  finds: ["warning annotation-too-long templates/a.yaml:3"]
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
a hook that waits for its own app:
  finds: ["error hook-awaits-later a.yaml:4"]
  files:
    a.yaml: |
      {$CORE ConfigMap, metadata: {name: flag, namespace: default}}
      {$JOB, metadata: {name: wait, namespace: default, annotations: {$HOOK: PreSync}}, spec: {template: {spec: {$ONCE, serviceAccountName: deployer, containers: [{command: [sh, -c, 'until oc get cm flag; do sleep 1; done']}]}}}}
  cure: [a.yaml, PreSync, PostSync]
a field at the wrong depth:
  finds: ["error field-misspelt root.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: app}, syncPolicy: {selfHeal: true}}}"
    app/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
  cure: [root.yaml, "{selfHeal: true}", "{automated: {selfHeal: true}}"]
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
a slip that is part of a correct word, and values that YAML reads as no text:
  finds: ["error annotation-misspelt a.yaml:2", "error object-invalid a.yaml:4"]
  files:
    a.yaml: |
      {$CORE ConfigMap, metadata: {name: a, annotations: {$HOOK: 'PreSync,Syn'}}}
      {$CORE ConfigMap, metadata: {name: b, namespace: openshift-insights}, data: {audit: off, 'on': !!str yes}}
a PostDelete hook loses its account:
  finds: ["warning delete-hook-unprovided a/a.yaml:4"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: a}}}"
    a/a.yaml: |
      {$CORE ServiceAccount, metadata: {name: cleaner}}
      {$JOB, metadata: {name: last, annotations: {$HOOK: PostDelete}}, spec: {template: {spec: {$ONCE, serviceAccountName: cleaner, containers: [{name: a, image: a}]}}}}
  cure: [a/a.yaml, "{name: cleaner}", "{name: cleaner, annotations: {$HOOK: PostDelete}}"]
a Certificate comes before its Issuer:
  finds: ["error dependency-late a/a.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: a}}}"
    a/a.yaml: |
      {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: web, dnsNames: [a.example], issuerRef: {name: own}}}
      {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own, annotations: {$WAVE '1'}}, spec: {selfSigned: {}}}
    a/crds.yaml: |
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: certificates.cert-manager.io}, spec: {group: cert-manager.io, scope: Namespaced, names: {kind: Certificate, plural: certificates}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: issuers.cert-manager.io}, spec: {group: cert-manager.io, scope: Namespaced, names: {kind: Issuer, plural: issuers}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
  cure: [a/a.yaml, "'1'", "'-1'"]
a project takes no apps from a namespace:
  finds: ["error project-refusal root.yaml:2"]
  files:
    root.yaml: |
      {$PROJECT, metadata: {name: default, namespace: argocd}, spec: {sourceNamespaces: [team-a], sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}}
      {$APP, metadata: {name: a, namespace: team-b}, spec: {$HERE, source: {$REPO, path: a}}}
    a/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
  cure: [root.yaml, "[team-a]", "['team-*']"]
a project takes only its own clusters:
  finds: ["error project-refusal root.yaml:2"]
  files:
    root.yaml: |
      {$PROJECT, metadata: {name: default}, spec: {permitOnlyProjectScopedClusters: true, sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}}
      {$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: a}}}
      {$CORE Secret, metadata: {name: here, labels: {argocd.argoproj.io/secret-type: cluster}}, stringData: {name: here, server: 'https://kubernetes.default.svc', project: other}}
    a/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
  cure: [root.yaml, "project: other", "project: default"]
an unknown build variable leaves a value empty:
  finds: ["error render-error a/templates/a.yaml:4"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: a, helm: {parameters: [{name: name, value: $ARGOCD_NAME}]}}}}"
    a/Chart.yaml: "apiVersion: v2\nname: c\nversion: 1.0.0"
    a/templates/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ required `a name` .Values.name }}"
  cure: [root.yaml, ARGOCD_NAME, ARGOCD_APP_NAME]
a chart refuses the version of the cluster:
  finds: ["error render-error root.yaml:2"]
  files:
    refloat.yaml: "kubernetesVersion: '1.33'"
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: a}}}"
    a/Chart.yaml: "apiVersion: v2\nname: c\nversion: 1.0.0\nkubeVersion: '~1.30.2'"
    a/templates/a.yaml: "{$CORE ConfigMap, metadata: {name: a}}"
  cure: [refloat.yaml, "1.33", "1.30"]
the namespace of a remote chart:
  finds: ["warning namespace-missing root.yaml:2"]
  files:
    root.yaml: "{$APP, metadata: {name: web}, spec: {project: default, destination: {name: in-cluster, namespace: shop}, source: {repoURL: 'https://charts.example', chart: web, targetRevision: 1.0.0}}}"
  cure: [root.yaml, "project: default", "project: default, syncPolicy: {syncOptions: [CreateNamespace=true]}"]
a Namespace whose file is not listed:
  finds: ["warning namespace-missing app/a.yaml:2"]
  files:
    app/kustomization.yaml: "resources: [a.yaml]"
    app/a.yaml: "{apiVersion: shop.example/v1, kind: Till, metadata: {name: a, namespace: shop}}"
    app/home.yaml: "{$CORE Namespace, metadata: {name: shop}}"
  cure: [app/kustomization.yaml, a.yaml, "a.yaml, home.yaml"]
a path in the values of a remote chart of apps:
  finds: ["warning path-missing apps/values.yaml:3"]
  files:
    apps/kustomization.yaml: "helmCharts: [{name: apps, repo: 'https://charts.example', valuesFile: values.yaml}]"
    apps/values.yaml: |
      apps:
        shop: {source: {path: parts/shop}}
        till: {source: {path: parts/tills}}
        old: {enabled: false, source: {path: parts/old}}
        other: {source: {repoURL: 'https://git.example/vendor/other', path: parts/other}}
    parts/shop/a.yaml: "{$CORE ConfigMap, metadata: {name: shop}}"
    parts/till/a.yaml: "{$CORE ConfigMap, metadata: {name: till}}"
  cure: [apps/values.yaml, tills, till]
