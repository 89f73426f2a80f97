apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-prod
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: prod
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example.com/team/shop.git
    targetRevision: main
    path: overlays/prod
