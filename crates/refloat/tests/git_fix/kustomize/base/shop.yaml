# The shop, as every cluster runs it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 1
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: web
          image: registry.example.com/shop:1.0   # Overlays choose the tag.
          ports:
            - containerPort: 8080
          envFrom:
            - configMapRef: {name: shop-settings}
          readinessProbe:
            httpGet:
              path: /ready
              port: 8080
          resources:
            limits:
              memory: 128Mi
