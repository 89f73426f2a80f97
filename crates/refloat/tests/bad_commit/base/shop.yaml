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
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: registry.example/busybox:1
          command:
            - sh
            - -c
            - |
              for attempt in 1 2 3; do
                wget -q -O /tmp/index.html "http://$DB_ADDR" && exec httpd -f -p 8080 -h /tmp
                sleep 1
              done
              exit 1
          env:
            - name: DB_ADDR
              value: localhost:5432
          readinessProbe:
            httpGet: {port: 8080}
            periodSeconds: 1
