namespace: shop
resources:
  - ../../base
patches:
  - path: env.yaml
