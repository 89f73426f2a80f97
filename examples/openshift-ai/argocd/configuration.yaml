apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: configuration
spec:
  generators:
    - list:
        elements: []
  template:
    metadata:
      name: "{{name}}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/platform/openshift-ai.git
        targetRevision: main
        path: "{{path}}"
      destination:
        server: https://kubernetes.default.svc
      syncPolicy:
        automated:
          selfHeal: true
        retry:
          limit: 30
          backoff:
            duration: 5s
            maxDuration: 1m
