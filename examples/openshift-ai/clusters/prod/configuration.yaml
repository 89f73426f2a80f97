- op: replace
  path: /spec/generators/0/list/elements
  value:
    - name: banner
      path: components/banner/overlays/prod
    - name: rbac
      path: components/rbac/overlays/prod
    - name: gateway
      path: components/gateway/overlays/prod
    - name: maas
      path: components/maas/overlays/prod
