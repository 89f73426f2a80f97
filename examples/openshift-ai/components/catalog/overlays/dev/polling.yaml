apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: rhoai-catalog
  namespace: openshift-marketplace
spec:
  # Without this, OLM never notices that the tag has moved.
  updateStrategy:
    registryPoll:
      interval: 30m
