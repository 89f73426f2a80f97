apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
patches:
  - target:
      kind: Subscription
    patch: |-
      - op: replace
        path: /spec/installPlanApproval
        value: Manual
