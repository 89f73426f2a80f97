apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: rhoai-catalog
  namespace: openshift-marketplace
spec:
  displayName: OpenShift AI nightly
  sourceType: grpc
  image: registry.example.com/rhoai/catalog:nightly
