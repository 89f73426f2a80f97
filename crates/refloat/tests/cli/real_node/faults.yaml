# Faults for a real node. Each key is a namespace, and `refloat diagnose -n NAMESPACE --grace 0s` must come to be right
# about it, both live and in a must-gather that is made at that moment.
#
#   story      What is wrong.
#   given      The objects, each under `Kind name`. They may leave out what is listed below.
#   then       Arguments of kubectl, read by a shell. Each line is tried until it succeeds, before any diagnosis.
#              A `wait` only looks once at each try.
#   cause      A pattern for the start of the `Kind/name` of the only cause above `info`, or null if there is none.
#   says       Patterns that must all occur in the first 2,000 characters of its summary and evidence.
#   never      Patterns that must occur nowhere in any cause. All patterns ignore case.
#   only_live  True if a must-gather cannot decide the fault.
#
# In a workload or a Pod, `pod` stands for the pod's spec. Pods have the label `app: NAME`, which a Service of the same
# name selects. A container is named `app` or `init`, and its image is registry.example/busybox:1, which sleeps. Its
# `script` is run by sh. That registry has no other image, and no other registry resolves.
#
# All faults share the node and whatever else has no namespace, so none may taint, cordon or fill it.

failed-job:
  story: A migration fails, and may not try again.
  given:
    Job migrate:
      spec: {backoffLimit: 0}
      pod: {containers: [{script: "echo 'ERROR: relation orders already exists' >&2; exit 3"}]}
  then: [wait job/migrate --for=condition=Failed]
  cause: Job/migrate
  says: [BackoffLimitExceeded|backoff limit|code 3]

healthy-pair:
  story: The client is ready only once it has reached the server, by the name of its Service.
  given:
    Service catalog: {spec: {ports: [{port: 80, targetPort: 8080}]}}
    Deployment catalog:
      pod:
        containers:
          - script: echo fine > /tmp/index.html; exec httpd -f -p 8080 -h /tmp
            ports: [{containerPort: 8080}]
            readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 2, timeoutSeconds: 10}
    Deployment shop:
      pod:
        containers:
          - script: until timeout 5 wget -q -O /tmp/answer $CATALOG_URL 2>/dev/null; do sleep 1; done; sleep 1d
            env: [{name: CATALOG_URL, value: "http://catalog"}]
            readinessProbe: {exec: {command: [grep, -q, fine, /tmp/answer]}, periodSeconds: 2, timeoutSeconds: 10}
  then: [wait deployment/catalog deployment/shop --for=condition=Available]
  cause: null

memory-kill:
  story: The program needs more memory than its limit.
  given:
    Deployment cache:
      pod:
        containers:
          - command: [dd, if=/dev/zero, of=/dev/null, bs=200M]
            resources: {limits: {memory: 32Mi}}
  cause: Deployment/cache
  says: [memory|OOMKilled]

missing-config-map:
  story: The pod takes its variables from a ConfigMap that nobody has made.
  given:
    Deployment web:
      pod: {containers: [{envFrom: [{configMapRef: {name: settings}}]}]}
  cause: Deployment/web
  says: [settings, not found|not exist|missing]

missing-key:
  story: The Secret is there, but the variable names a key that it lacks.
  given:
    Secret database: {stringData: {password: sesame}}
    Deployment web:
      pod: {containers: [{env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: passwd}}}]}]}
  cause: Deployment/web
  says: [passwd, database]
  never: [sesame]

node-selector:
  story: The pod asks for a label that no node has.
  given:
    Deployment trainer:
      pod: {nodeSelector: {accelerator: a100}}
  cause: Deployment/trainer
  says: [selector]

unknown-registry:
  story: The name of the image's registry does not resolve.
  given:
    Deployment web:
      pod: {containers: [{image: "registry.invalid/web:1"}]}
  cause: Deployment/web
  says: [registry\.invalid]

unknown-tag:
  story: A rollout moves a working Deployment to a tag that the registry does not have.
  given:
    Deployment web: {}
  then:
    - wait deployment/web --for=condition=Available
    - set image deployment/web app=registry.example/busybox:2
  cause: Deployment/web
  says: ["busybox:2"]
