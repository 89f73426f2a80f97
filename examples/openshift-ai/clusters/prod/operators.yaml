- op: replace
  path: /spec/generators/0/list/elements
  value:
    - name: catalog
      path: components/catalog/overlays/prod
    - name: operator
      path: components/operator/overlays/prod
