# Small repositories with one fault each. `crates/refloat/tests/cli/checking.rs` runs them, and explains their form.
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

a NicNodePolicy has no driver version:
  finds: ["error ofed-version-invalid a/policy.yaml:6"]
  files:
    root.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: a}}}"
    a/operator.yaml: |
      {$SUB, metadata: {name: s, namespace: default, annotations: {$WAVE '-1'}}, spec: {name: nvidia-network-operator, $CATALOG}}
      {$GROUP, metadata: {name: g, annotations: {$WAVE '-1'}}, spec: {targetNamespaces: [default]}}
    a/policy.yaml: |
      apiVersion: mellanox.com/v1alpha1
      kind: NicNodePolicy
      metadata: {name: gpu-nodes, annotations: {argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true}}
      spec:
        ofedDriver:
          version: latest
  cure: [a/policy.yaml, latest, 24.10-0.7.0.0-0]
