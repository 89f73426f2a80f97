# Small repositories with one fault each. `crates/refloat/tests/cli/checking.rs` runs them, and explains their form.
a path has moved:
  finds: ["error path-missing prod/apps.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS web, $FLUX, path: ./services/web}}"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}}"
  cure: [prod/apps.yaml, services/web, web]
a folder without a kustomization file holds a file of values:
  finds: ["error render-error web/deep/values.yaml:1"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS web, $FLUX, path: ./web}}"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}}"
    web/deep/values.yaml: "replicas: 2"
    .sourceignore: "*.md"
  cure: [.sourceignore, "*.md", "values.yaml"]
the source leaves out a listed file:
  finds: ["error path-missing prod/apps.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS web, $FLUX, path: ./web}}"
    web/kustomization.yaml: "resources: [../shared/a.yaml]"
    shared/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}}"
    .sourceignore: "/*\n!/prod/\n!/web"
  cure: [.sourceignore, "!/web", "!/web\n!/shared"]
a component is missing, and patches, images and the namespace apply once it is there:
  finds: ["error path-missing prod/apps.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: >-
      {$KS web, $FLUX, path: ./web, targetNamespace: default, components: [../acount], images: [{name: old, newName: web}],
      patches: [{target: {kind: Pod}, patch: '- {op: replace, path: /spec/serviceAccountName, value: web}'}]}}
    web/a.yaml: "{$CORE Pod, metadata: {name: a}, spec: {serviceAccountName: other, containers: [{name: a, image: old}]}}"
    account/kustomization.yaml: "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [a.yaml]"
    account/a.yaml: "{$CORE ServiceAccount, metadata: {name: web}}"
  cure: [prod/apps.yaml, acount, account]
a dependency is in another namespace:
  finds: ["error flux-dependency-missing prod/apps.yaml:4"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS db, $FLUX, path: ./db}}\n{$KS web, $FLUX, path: ./web, dependsOn: [{name: db, namespace: default}]}}"
    db/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}}"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: b, namespace: default}}"
  cure: [prod/apps.yaml, "db, namespace: default", db]
a child depends on the parent that waits for it:
  finds: ["error flux-dependency-cycle apps/web.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS apps, $FLUX, path: ./apps, wait: true}}"
    apps/web.yaml: "{$KS web, $FLUX, path: ./web, dependsOn: [{name: apps}]}}"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}}"
  cure: [prod/apps.yaml, "wait: true", "wait: false"]
the file of a chart repository is not listed:
  finds: ["error flux-source-missing prod/web.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/kustomization.yaml: "resources: [flux-system/gotk-sync.yaml, web.yaml]"
    prod/web.yaml: "{$RELEASE web}, spec: {interval: 1m, chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}}}"
    prod/charts.yaml: "{$CHARTS url: 'https://charts.example'}}"
  cure: [prod/kustomization.yaml, web.yaml, "web.yaml, charts.yaml"]
a registry lacks its type:
  finds: ["error flux-source-failed prod/charts.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/charts.yaml: "{$CHARTS url: 'oci://charts.example/all'}}"
  cure: [prod/charts.yaml, "url:", "type: oci, url:"]
generated values get a hash, and reach the chart and its post-renderer once they do not:
  finds: ["error flux-config-missing prod/web/release.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/web/kustomization.yaml: |
      resources: [release.yaml]
      configMapGenerator: [{name: values, namespace: flux-system, files: [values.yaml], options: {disableNameSuffixHash: false}}]
    prod/web/values.yaml: "name: web"
    prod/web/release.yaml: >-
      {$RELEASE web}, spec: {interval: 1m, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}, valuesFrom: [{kind: ConfigMap, name: values}],
      postRenderers: [{kustomize: {patches: [{target: {name: web}, patch: '- {op: remove, path: /data/host}'}]}}]}}
    chart/Chart.yaml: "apiVersion: v2\nname: c\nversion: 1.0.0"
    chart/templates/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name | default `other` }}\ndata: {host: {{ if .Values.name }}CHANGEME{{ else }}a{{ end }}}"
  cure: [prod/web/kustomization.yaml, "false", "true"]
a local chart lacks a value:
  finds: ["error render-error chart/templates/a.yaml:4"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/web.yaml: "{$RELEASE web}, spec: {interval: 1m, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}, values: {nmae: web}}}"
    chart/Chart.yaml: "apiVersion: v2\nname: c\nversion: 1.0.0"
    chart/templates/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ required `a name` .Values.name }}"
  cure: [prod/web.yaml, nmae, name]
a health check names another release:
  finds: ["error flux-health-check-failed prod/apps.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS web, $FLUX, path: ./web, healthChecks: [{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: portal, namespace: flux-system}]}}"
    web/a.yaml: "{$CHARTS url: 'https://charts.example'}}\n{$RELEASE web}, spec: {interval: 1m, chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}}}"
  cure: [prod/apps.yaml, portal, web]
a variable is misspelt, beside one that is encrypted, one with a default and one that is escaped:
  finds: ["error flux-variable-unfilled web/a.yaml:6"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: >-
      {$KS web, $FLUX, path: ./web,
      postBuild: {substitute: {PLACE: default}, substituteFrom: [{kind: Secret, name: hidden}]}}}
    prod/secrets.yaml: "{$KS secrets, $FLUX, path: ./secrets, decryption: {provider: sops}}}"
    secrets/a.yaml: "{$CORE Secret, metadata: {name: hidden, namespace: flux-system}, stringData: {DOMAIN: 'ENC[a]'}, sops: {mac: 'ENC[b]'}}"
    web/a.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${DOMAIN}", namespace: "${PLACE}"}
      data:
        fine: ${SIZE:=5}Gi $${HOME}
        host: www.${DOMIAN}
  cure: [web/a.yaml, DOMIAN, DOMAIN]
a dashboard has an expression that Flux cannot parse:
  finds: ["error flux-variable-unfilled web/a.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS web, $FLUX, path: ./web, postBuild: {substitute: {A: b}}}}"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}, data: {title: '${__field.name}'}}"
  cure: [web/a.yaml, "name: a,", "name: a, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled},"]
a variable from a sibling's ConfigMap turns a label into a number:
  finds: ["error object-invalid web/a.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS web, $FLUX, path: ./web, postBuild: {substituteFrom: [{kind: ConfigMap, name: all}]}}}\n{$KS settings, $FLUX, path: ./settings}}"
    settings/a.yaml: "{$CORE ConfigMap, metadata: {name: all, namespace: flux-system}, data: {TIER: '2'}}"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default, labels: {tier: '${TIER}'}}}"
  cure: [settings/a.yaml, "'2'", "two"]
nothing decrypts a Secret:
  finds: ["error flux-apply-failed web/a.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS web, $FLUX, path: ./web}}"
    web/a.yaml: "{$CORE Secret, metadata: {name: a, namespace: default}, stringData: {a: 'ENC[a]'}, sops: {mac: 'ENC[b]'}}"
  cure: [prod/apps.yaml, ./web, "./web, decryption: {provider: sops}"]
an object has no namespace, and Argo CD's annotations mean nothing:
  finds: ["error flux-apply-failed web/a.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS web, $FLUX, path: ./web}}"
    web/a.yaml: |
      {$CORE ServiceAccount, metadata: {name: a, annotations: {$WAVE '1'}}}
      {$CORE Pod, metadata: {name: a, annotations: {$WAVE first}}, spec: {serviceAccountName: a, containers: [{name: a, image: a}]}}
  cure: [prod/apps.yaml, ./web, "./web, targetNamespace: default"]
a namespace is misspelt:
  finds: ["error flux-namespace-missing prod/a.yaml:4"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/a.yaml: "{$CORE Namespace, metadata: {name: monitoring}}\n{$CORE ConfigMap, metadata: {name: a, namespace: monitorng}}"
  cure: [prod/a.yaml, monitorng, monitoring]
an issuer is applied with the release that brings its kind:
  finds: ["warning flux-applied-too-early infra/issuer.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/apps.yaml: "{$KS infra, $FLUX, path: ./infra}}"
    infra/a.yaml: "{$CHARTS url: 'https://charts.example'}}\n{$RELEASE certs}, spec: {interval: 1m, chart: {spec: {chart: cert-manager, sourceRef: {kind: HelmRepository, name: charts}}}}}"
    infra/issuer.yaml: "{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: own}, spec: {selfSigned: {}}}"
  cure: [infra/a.yaml, "chart: cert-manager", "chart: other"]
a path leads back to its own Kustomization:
  finds: ["warning shared-resource prod/web/ks.yaml:2", "warning flux-deploys-only-itself prod/web/ks.yaml:2"]
  files:
    prod/flux-system/gotk-sync.yaml: $SYNC
    prod/web/ks.yaml: "{$KS web, $FLUX, path: ./prod/web}}"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}}"
  cure: [prod/web/ks.yaml, ./prod/web, ./web]
the operator syncs a folder, and an artifact is generated from the repository:
  finds: ["error path-missing live/apps.yaml:4"]
  files:
    setup/values.yaml: "instance:\n  sync:\n    path: live"
    live/apps.yaml: |
      {apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: g, namespace: flux-system}, spec: {sources: [{alias: all, kind: GitRepository, name: flux-system}], artifacts: [{name: apps, copy: [{from: '@all/apps/**', to: '@artifact/'}]}]}}
      {$KS web, namespace: flux-system}, spec: {interval: 1m, prune: true, sourceRef: {kind: ExternalArtifact, name: apps}, path: ./apps/web}}
    apps/web/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: default}}"
  cure: [live/apps.yaml, ./apps/web, ./web]
a tenant that syncs the top of its own repository is no cluster:
  finds: ["error flux-dependency-missing clusters/prod/tenants.yaml:2"]
  files:
    clusters/prod/tenants.yaml: "{$KS tenants, $FLUX, path: ./tenants, dependsOn: [{name: policies}]}}"
    tenants/a.yaml: |
      {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: team, namespace: default}, spec: {interval: 1m, url: 'https://git.example/team/own', ref: {tag: v1}}}
      {$KS team, namespace: default}, spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: team}, path: ./}}
  cure: [clusters/prod/tenants.yaml, "[{name: policies}]", "[]"]
variables do not hide a script that is left open:
  finds: ["warning embedded-syntax web/a.yaml:2"]
  files:
    prod/flux-system/sync.yaml: $SYNC
    prod/web.yaml: "{$KS web, $FLUX, path: ./web, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}}}"
    prod/vars.yaml: "{$CORE Secret, metadata: {name: vars, namespace: flux-system}, stringData: {A: b}}"
    web/a.yaml: "{$CORE ConfigMap, metadata: {name: a, namespace: flux-system}, data: {run.sh: 'if true; then echo ${A}; #end'}}"
  cure: [web/a.yaml, "#end", fi]
