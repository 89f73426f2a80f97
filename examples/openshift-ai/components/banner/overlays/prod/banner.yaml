apiVersion: console.openshift.io/v1
kind: ConsoleNotification
metadata:
  name: build
spec:
  location: BannerTop
  text: "Production: OpenShift AI 3.0, build of 2026-01-15"
