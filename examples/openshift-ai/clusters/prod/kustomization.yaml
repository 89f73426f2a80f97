apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../argocd
patches:
  - path: operators.yaml
    target:
      kind: ApplicationSet
      name: operators
  - path: instances.yaml
    target:
      kind: ApplicationSet
      name: instances
  - path: configuration.yaml
    target:
      kind: ApplicationSet
      name: configuration
