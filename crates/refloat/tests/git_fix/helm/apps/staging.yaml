apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-staging
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: staging
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example.com/team/shop.git
    targetRevision: main
    path: chart
    helm:
      # The cluster's own settings.
      valueFiles: [values-staging.yaml]
