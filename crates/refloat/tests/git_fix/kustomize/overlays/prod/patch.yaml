apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2   # One for each zone.
  template:
    spec:
      containers:
        - name: web
          env:
            # The database.
            - name: DB_ADDR
              value: postgres:5432
            - name: MODE
              value: careful   # Do not hurry.
