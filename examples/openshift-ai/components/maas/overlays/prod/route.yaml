apiVersion: v1
kind: Namespace
metadata:
  name: maas-api
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: maas-api
  namespace: maas-api
spec:
  parentRefs:
    - name: maas-gateway
      namespace: openshift-ingress
  hostnames:
    - maas.apps.prod.example.com
  rules:
    - backendRefs:
        - name: maas-api
          port: 8080
