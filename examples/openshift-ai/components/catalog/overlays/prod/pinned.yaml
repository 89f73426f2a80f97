apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: rhoai-catalog
  namespace: openshift-marketplace
spec:
  # Built on 2026-01-15
  image: registry.example.com/rhoai/catalog:3.0@sha256:0000000000000000000000000000000000000000000000000000000000000000
