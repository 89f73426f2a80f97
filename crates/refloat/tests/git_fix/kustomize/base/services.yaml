apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  selector:
    app: shop   # The pods' label.
  ports:
    - name: http
      port: 80
      targetPort: 8080   # Where the program listens.
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  type: ExternalName
  externalName: db.example.com
  ports:
    - port: 5432
