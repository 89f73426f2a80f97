# Build the image from the Containerfile, and push it where the cluster can pull it.
image:
  repository: refloat
  tag: ""  # the chart's appVersion
  pullSecrets: []
replicas: 2
resources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 768Mi}
nodeSelector: {}
tolerations: []
podAnnotations: {}
priorityClassName: ""

log:
  level: info  # or "off", error, warn, debug, trace
  format: text  # or json, with one object on each line

# These keys are those of refloat.yaml. So are grace, timeout, requestTimeout, namespaces and protected.
remediation:
  level: recommend  # or approval, automatic; only those get the rights to write
  allow: safe
  automatic: {risk: safe, namespaces: [], cooldown: 10m, budget_per_hour: 5, max_failures: 2}
  deployment_detection: {enabled: true, argocd_indicators: [argocd.argoproj.io/tracking-id], fallback_strategy: recommend}
  argocd_integration: {enabled: true, prefer_sync: true, api_url: null}
  mco_integration: {enabled: true, watch_pools: true, create_configs: false}
incidents: {open_after: 10s, resolve_after: 2m, keep_for: 168h, keep_at_most: 500}

# Null asks the cluster. `helm template` has none to ask.
openshift: null

# Your own packs by name, each as its text or as values. The service may read the API groups that they name.
packs: {}

rbac:
  # Further API groups to read. The service can already read those of the built-in packs, and what operators add to the
  # role `view` or to OpenShift's `cluster-reader`. Its report names the kinds that it may not read.
  extraGroups: []
  # refloat asks only for their names, but Kubernetes has no right that stops there. Without it, Helm releases and
  # missing Secrets are gaps.
  listSecrets: false

# The clusters to which this one's Argo CD deploys, each as {name, secret, key}. `name` is the name or URL by which apps
# call it, and the Secret holds its kubeconfig under `key`, by default `kubeconfig`.
spokes: []

# A Secret whose keys become variables: REFLOAT_SLACK_WEBHOOK, REFLOAT_WEBHOOK, ARGOCD_AUTH_TOKEN, PROMETHEUS_TOKEN.
envSecret: ""

prometheus:
  # Empty means Thanos on OpenShift, and none elsewhere.
  url: ""

tls:
  # Empty means the service CA on OpenShift, and a self-signed certificate elsewhere.
  secretName: ""

route: {enabled: false, host: ""}
ingress: {enabled: false, host: "", className: "", secretName: "", annotations: {}}
serviceMonitor: {enabled: false, labels: {}}

# The ServiceAccounts that may post alerts, each as {namespace, name}.
alertSenders: []
