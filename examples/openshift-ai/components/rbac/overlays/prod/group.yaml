apiVersion: user.openshift.io/v1
kind: Group
metadata:
  name: platform-admins
users:
  - first-admin
  - second-admin
