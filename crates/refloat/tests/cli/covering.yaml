# Small repositories, each with all its errors. `covering.rs` runs them, and explains their form.
what no app leads to:
  errors: [object-invalid chart/templates/a.yaml, render-error component/patch.yaml, object-invalid plain/a.yaml, render-error plain/b.yaml]
  files:
    root.yaml: &web "{$APP, metadata: {name: web}, spec: {$HERE, source: {$REPO, path: web}}}"
    web/a.yaml: $FINE
    plain/a.yaml: $WRONG
    plain/b.yaml: $TORN
    chart/Chart.yaml: $CHART
    chart/templates/a.yaml: $WRONG
    component/kustomization.yaml: "kind: Component\npatches: [{path: patch.yaml}]"
    component/patch.yaml: $TORN
one torn file hides no other:
  errors: [render-error base/a.yaml, object-invalid base/b.yaml, render-error web/patch.yaml]
  files:
    root.yaml: *web
    web/kustomization.yaml: "resources: [../base]\npatches: [{path: patch.yaml}]"
    web/patch.yaml: $TORN
    base/kustomization.yaml: "resources: [a.yaml, b.yaml]"
    base/a.yaml: $TORN
    base/b.yaml: $WRONG
around a remote base, with a patch and a generator for what it holds:
  errors: [object-invalid web/a.yaml]
  says: ["https://git.example/vendor/base is remote", "1 app or folder needs something"]
  files:
    root.yaml: *web
    web/kustomization.yaml: |
      resources: ['https://git.example/vendor/base', a.yaml]
      patches: [{path: patch.yaml}]
      replicas: [{name: remote, count: 2}]
      configMapGenerator: [{name: settings, behavior: merge, literals: [a=b]}]
    web/a.yaml: "{$CORE Service, metadata: {name: own}, spec: {ports: [{port: 80}]}}"
    web/patch.yaml: |
      {$CORE Service, metadata: {name: remote}, spec: {type: NodePort}}
      {$CORE Service, metadata: {name: own}, spec: {ports: null}}
a remote component may fill a hole:
  files:
    root.yaml: *web
    web/kustomization.yaml: "resources: [a.yaml]\ncomponents: ['https://git.example/vendor/ports']"
    web/a.yaml: "{$CORE Service, metadata: {name: own}, spec: {}}"
the values of a remote chart, and those that kustomize only copies:
  errors: [render-error release/values.yaml, path-missing root.yaml, render-error web/live.yaml]
  files:
    root.yaml: |
      {$APP, metadata: {name: a}, spec: {$HERE, sources: [{$REPO, ref: v}, {repoURL: 'https://charts.example', chart: c, helm: {valueFiles: [$v/web/live.yaml]}}]}}
      {$APP, metadata: {name: b}, spec: {$HERE, sources: [{$REPO, ref: v}, {repoURL: 'https://charts.example', chart: c, helm: {valueFiles: [own.yaml, $v/web/gone.yaml]}}]}}
    web/live.yaml: "a: [b"
    release/kustomization.yaml: "configMapGenerator: [{name: a, files: [values.yaml]}]"
    release/values.yaml: "a: [b"
around a remote library, whose templates cannot be rendered:
  errors: [object-invalid web/templates/b.yaml]
  says: ["templates that Helm could not render: web/templates/a.yaml"]
  files:
    root.yaml: *web
    web/Chart.yaml: "$CHART\ndependencies: [{name: common, version: 1.0.0, repository: 'https://charts.example'}]"
    web/templates/a.yaml: '{{ include "common.all" . }}'
    web/templates/b.yaml: $WRONG
a chart that demands values hides no torn template:
  errors: [render-error c/templates/b.yaml]
  files:
    c/Chart.yaml: $CHART
    c/templates/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ required \"give it\" .Values.name }}\ndata:\n  a: {{ .Values.a.b }}"
    c/templates/b.yaml: $TORN
blank values spoil the YAML, until the settings give them:
  told: ["helm: [{chart: c, values: {image: a, tag: b, port: 80}}]", [object-invalid c/templates/a.yaml]]
  files:
    c/Chart.yaml: $CHART
    c/templates/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  image: {{ .Values.image }}:{{ .Values.tag }}\n  port: {{ .Values.port }}"
a template that only further values turn on:
  errors: [render-error c/templates/a.yaml]
  files:
    c/Chart.yaml: $CHART
    c/values-live.yaml: "enabled: true"
    c/templates/a.yaml: "{{- if .Values.enabled }}\n$TORN\n{{- end }}"
libraries are parsed:
  errors: [render-error torn/templates/_a.tpl]
  files:
    fine/Chart.yaml: "$CHART\ntype: library"
    fine/templates/_a.tpl: '{{ define "a" }}{{ end }}'
    torn/Chart.yaml: "$CHART\ntype: library"
    torn/templates/_a.tpl: '{{ define "a" }}'
a base with holes, a patch, and files for other tools:
  files:
    base/kustomization.yaml: "resources: [a.yaml]"
    base/a.yaml: "{$CORE Service, metadata: {name: a}, spec: {}}"
    once/patch-service.yaml: "{$CORE Service, metadata: {name: a}}"
    once/a.yaml: "{$CORE ConfigMap, metadata: {name: '${NAME}'}}"
    dev/kind.yaml: "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nmetadata: {labels: {a: 1}}"
    ci/pipeline.yaml: "kind: pipeline\nsteps: [\n"
    ytt/a.yaml: "apiVersion: v1\nkind: Service\nmetadata:\n  name: #@ data.values.name"
apps that are unlisted, excluded or archived:
  says: ["Checked 3 apps from root.yaml"]
  files:
    root.yaml: |
      {$APP, metadata: {name: listed}, spec: {$HERE, source: {$REPO, path: listed}}}
      {$APP, metadata: {name: plain}, spec: {$HERE, source: {$REPO, path: plain, directory: {exclude: 'gone.yaml'}}}}
    listed/kustomization.yaml: "resources: [web.yaml]"
    listed/web.yaml: *web
    listed/gone.yaml: &gone "{$APP, metadata: {name: gone}, spec: {$HERE, source: {$REPO, path: gone, helm: {}}}}"
    plain/gone.yaml: *gone
    archive/gone.yaml: *gone
    archive/torn.yaml: $TORN
    web/a.yaml: $FINE
the app that deploys the kustomization beside it is a root:
  says: ["Checked 2 apps from apps/root.yaml"]
  files:
    apps/root.yaml: "{$APP, metadata: {name: root}, spec: {$HERE, source: {$REPO, path: apps}}}"
    apps/kustomization.yaml: "resources:\n- web.yaml\n# - root.yaml"
    apps/web.yaml: *web
    web/a.yaml: $FINE
a variable in a path, until the settings give it:
  says: ["something fills in ${STAGE}"]
  told: ["variables: {STAGE: test}", [path-missing root.yaml]]
  files:
    root.yaml: |
      {$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: 'stages/${STAGE}'}}}
      {$APP, metadata: {name: web}, spec: {$HERE, source: {$REPO, path: web}}}
    Makefile: "up:\n\tenvsubst < root.yaml | oc apply -f -"
    stages/live/a.yaml: $FINE
    web/a.yaml: $FINE
a variable that nothing fills in:
  errors: [object-invalid root.yaml]
  files:
    root.yaml: "{$APP, metadata: {name: $NAME}, spec: {$HERE, source: {$REPO, path: web}}}"
    web/a.yaml: $FINE
clusters from the settings:
  told: ["clusters: [{name: west, labels: {version: 1.30}}]", [path-missing root.yaml]]
  files:
    root.yaml: |
      {$APPSET, metadata: {name: s}, spec: {generators: [{clusters: {selector: {matchLabels: {version: '1.30'}}}}], template: {metadata: {name: '{{name}}'}, spec: {$HERE, source: {$REPO, path: 'sites/{{name}}'}}}}}
      {$APP, metadata: {name: web}, spec: {$HERE, source: {$REPO, path: web}}}
    sites/east/a.yaml: $FINE
    web/a.yaml: $FINE
paths that the settings leave out:
  errors: [object-invalid web/a.yaml, render-error work/in/progress.yaml]
  told: ["exclude: [work, 'web/*.yaml']", []]
  files:
    root.yaml: *web
    web/a.yaml: $WRONG
    work/in/progress.yaml: $TORN
a file that a script makes, and what only a fresh install or a teardown meets:
  says: ["Only on a fresh install", "Only in a teardown", "key.yaml does not exist", "ClusterLogForwarder all fails"]
  files:
    a/kustomization.yaml: "resources: [key.yaml]"
    make.sh: "kubeseal < plain > a/key.yaml"
    b/a.yaml: |
      {$SUB, metadata: {name: logging, namespace: openshift-operators}, spec: {name: cluster-logging, $CATALOG}}
      {apiVersion: observability.openshift.io/v1, kind: ClusterLogForwarder, metadata: {name: all}}
      {$CORE Namespace, metadata: {name: metal}}
      {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: h, namespace: metal}}
global projects in the values of a chart that is not at hand:
  says: ["the limits of projects"]
  files:
    root.yaml: |
      {$APP, metadata: {name: argo}, spec: {$HERE, source: {repoURL: 'https://charts.example', chart: argo-cd, helm: {valuesObject: {configs: {cm: {globalProjects: a}}}}}}}
      {$PROJECT, metadata: {name: team}, spec: {sourceRepos: []}}
      {$APP, metadata: {name: web}, spec: {project: team, destination: {name: in-cluster}, source: {$REPO, path: web}}}
    web/a.yaml: $FINE
messages name the cause:
  errors: [render-error a/kustomization.yaml, role-missing b/a.yaml]
  says: ["missing metadata.name", "Role r, which is in namespace one, while the binding is in two"]
  files:
    a/kustomization.yaml: "resources: [nameless.yaml]"
    a/nameless.yaml: "apiVersion: example.com/v1\nkind: Thing\nmetadata: {}"
    b/a.yaml: |
      {$RBAC Role, metadata: {name: r, namespace: one}}
      {$RBAC RoleBinding, metadata: {name: r, namespace: two}, roleRef: {kind: Role, name: r}}
an alias as a key in braces, which only the standard forbids:
  says: ["that kustomize takes"]
  files:
    a/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: &app a}\ndata: {*app: b}"
    b/a.yaml: $FINE
only an app's own options make an object too large:
  errors: [annotation-too-long web/templates/a.yaml]
  files:
    root.yaml: *web
    web/Chart.yaml: $CHART
    web/templates/a.yaml: &large "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {all: {{ repeat 300000 \"x\" }} }"
    lone/Chart.yaml: $CHART
    lone/templates/a.yaml: *large
the installer's settings are no manifest without a kind:
  errors: [api-not-served plain/a.yaml]
  files:
    root.yaml: *web
    web/a.yaml: $FINE
    okd/install-config.yaml: "apiVersion: v1\nmetadata: {name: okd}\nbaseDomain: example.com"
    plain/a.yaml: "apiVersion: v1\nmetadata: {name: a}\ndata: {a: b}"
a chart's home above the kustomization:
  files:
    web/kustomization.yaml: "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: c}]"
    charts/c/Chart.yaml: $CHART
    charts/c/values.yaml: "{}"
    charts/c/templates/a.yaml: $FINE
a name that a patch completes, in a kustomization that does not build:
  errors: [path-missing web/kustomization.yaml]
  files:
    root.yaml: *web
    web/kustomization.yaml: "resources: [a.yaml, gone]"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: shop-}}"
