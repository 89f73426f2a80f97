apiVersion: console.openshift.io/v1
kind: ConsoleNotification
metadata:
  name: build
spec:
  location: BannerTop
  text: "Development: follows the nightly build"
