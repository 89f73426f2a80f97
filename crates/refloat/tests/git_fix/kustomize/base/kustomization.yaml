resources:
- shop.yaml
- services.yaml

configMapGenerator:
- name: shop-settings
  literals:
  - WORKERS=4
