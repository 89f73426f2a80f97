apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  template:
    spec:
      containers:
        - name: web
          env:
            # Production has a database of its own.
            - name: DB_ADDR
              value: postgres:5432   # The Service in base/postgres.yaml.
            - name: CURRENCY
              value: EUR
