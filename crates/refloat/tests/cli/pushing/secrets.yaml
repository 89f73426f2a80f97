# Each MARKER must stay out of a difference, and each SHOWN must be in it.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {word: MARKER, file.yaml: "MARKER: a\nb: c\n"}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {word: MARKER}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}, annotations: {checksum/secret: MARKER}}
    spec:
      containers:
        - name: api
          image: r.example/api:SHOWN
          args: [--word, MARKER]
          env: [{name: WORD, value: MARKER}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: far}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc"}
  sources:
    - repoURL: https://ann:MARKER@charts.example
      chart: far
      targetRevision: 1.0.0
      helm:
        values: "word: MARKER\nimage: {tag: SHOWN}\n"
        valuesObject: {deep: {list: [MARKER]}}
        parameters: [{name: word, value: MARKER}, {name: image.tag, value: SHOWN}]
    - repoURL: https://git.example/other
      path: far
      kustomize:
        patches: [{patch: "- {op: add, path: /data, value: {host: MARKER}}\n"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: release}
spec: {values: {word: MARKER, host: SHOWN, resources: {limits: {memory: SHOWN}}}}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {name: file}
spec: {config: {storage: {files: [{path: /etc/a, contents: {source: "data:,MARKER"}}]}}}
---
apiVersion: a.example/v1
kind: Policy
metadata: {name: policy}
spec:
  adminPassword: MARKER
  config: '{"token": "MARKER"}'
  template: "{{ if .a }}\nkind: Secret\ndata:\n  word: MARKER\n{{ end }}\n"
