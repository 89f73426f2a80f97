- op: replace
  path: /spec/generators/0/list/elements
  value:
    - name: banner
      path: components/banner/overlays/dev
    - name: rbac
      path: components/rbac/overlays/dev
    - name: gateway
      path: components/gateway/overlays/dev
    - name: maas
      path: components/maas/overlays/dev
