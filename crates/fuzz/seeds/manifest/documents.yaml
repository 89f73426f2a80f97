# A comment
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: &all [a.yaml, "../b"]
components: *all
patches:
- patch: |-
    - {op: add, path: /a, value: 0x1f}
  target: {<<: {kind: Job}, name: !!str 1}
---
? a
: >+
  folded
