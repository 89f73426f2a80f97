$ oc get pods,apps -o yaml
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata: &web {name: web, namespace: shop, creationTimestamp: '2026-01-01T00:00:00Z', labels: {app: web}}
  spec: {<<: {nodeName: n1}, other: *web, containers: [{name: main, image: 'registry.example/web:1'}]}
  status:
    phase: Pending
    containerStatuses:
    - name: main
      state: {waiting: {reason: ImagePullBackOff, message: "manifest\tunknown"}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec: {project: default, source: {repoURL: 'https://git.example/a.git', path: shop}, destination: {name: in-cluster}}
status:
  sync: {status: OutOfSync}
  resources: [{kind: Pod, namespace: shop, name: web, status: Synced, syncWave: 1}]
  operationState:
    phase: Failed
    message: |
      one or more objects failed to apply, reason: pods "web" is forbidden: User "a" cannot patch resource "pods"
