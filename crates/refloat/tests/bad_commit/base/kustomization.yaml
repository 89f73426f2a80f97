resources:
  - postgres.yaml
  - shop.yaml
