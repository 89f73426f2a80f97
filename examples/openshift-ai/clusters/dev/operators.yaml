- op: replace
  path: /spec/generators/0/list/elements
  value:
    - name: catalog
      path: components/catalog/overlays/dev
    - name: operator
      path: components/operator/overlays/dev
