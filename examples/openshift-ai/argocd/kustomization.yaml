apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - operators.yaml
  - instances.yaml
  - configuration.yaml
namespace: openshift-gitops
