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

bad-setting:
  story: The program rejects a setting, says so before its last lines, and prints its password on the way.
  given:
    Deployment orders:
      pod:
        containers:
          - script: echo "FATAL WORKERS must be a number (login $DB_PASSWORD)"; echo INFO bye; exit 1
            env: [{name: DB_PASSWORD, value: swordfish}]
  cause: Deployment/orders
  says: [WORKERS must be a number]
  never: [swordfish]

termination-message:
  story: The program logs nothing, and leaves its reason in its termination message.
  given:
    Deployment importer:
      pod: {containers: [{script: "echo 'cannot open /data/in: Permission denied' > /dev/termination-log; exit 1"}]}
  cause: Deployment/importer
  says: [denied permission, /data/in]

misspelt-host:
  story: A ConfigMap names a Service that does not exist. The right one does.
  given:
    ConfigMap settings: {data: {CATALOG_URL: "http://catalgo"}}
    Service catalog: {spec: {ports: [{port: 80, targetPort: 8080}]}}
    Deployment catalog: &server
      pod: {containers: [{script: "echo fine > /tmp/index.html; exec httpd -f -p 8080 -h /tmp", ports: [{containerPort: 8080}]}]}
    Deployment shop:
      pod: {containers: [{script: timeout 5 wget -q -O- $CATALOG_URL, envFrom: [{configMapRef: {name: settings}}]}]}
  cause: Deployment/shop
  says: [key CATALOG_URL of ConfigMap settings, catalog does, bad address]

wrong-target-port:
  story: Every pod is ready, and the Service sends traffic to a port that nothing listens on.
  given:
    Service catalog: {spec: {ports: [{port: 80, targetPort: 8081}]}}
    Deployment catalog: *server
    Deployment shop:
      pod: {containers: [{script: "while true; do timeout 5 wget -q -O- http://catalog; sleep 2; done"}]}
  cause: Service/catalog
  says: [targetPort 8081, listen on 8080, Connection refused]

parked-backend:
  story: Two clients crash because their backend is scaled to zero. That is one fault.
  given:
    Service catalog: {spec: {ports: [{port: 80, targetPort: 8080}]}}
    Deployment catalog: {spec: {replicas: 0}}
    Deployment shop: &client
      pod: {containers: [{script: "timeout 5 wget -q -O- http://catalog"}]}
    Deployment search: *client
  then: ["get pods -o jsonpath='{..restartCount}' | grep -E '^[2-9] [2-9]'"]
  cause: Deployment/catalog
  says: [scaled to zero]

readiness-path:
  story: The readiness probe asks for a path that is not served.
  given:
    Deployment web:
      pod: {containers: [{script: exec httpd -f -p 8080 -h /tmp, readinessProbe: {httpGet: {path: /up, port: 8080}, periodSeconds: 3}}]}
  cause: Deployment/web
  says: [readiness probe, path /up, "404"]

early-liveness:
  story: The liveness probe kills the program before it listens.
  given:
    Deployment search:
      pod: {containers: [{script: sleep 600, livenessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2, failureThreshold: 2}}]}
  cause: Deployment/search
  says: [liveness probe, too early]

no-such-command:
  story: The command is not in the image.
  given:
    Deployment report:
      pod: {containers: [{command: [/app/report]}]}
  cause: Deployment/report
  says: [/app/report is not found in the image]

changed-variable:
  story: The new revision dies in silence. It differs from the working one in one variable.
  given:
    Deployment files:
      pod:
        containers:
          - script: '[ "$MODE" = local ] && touch /tmp/up && exec sleep 1d'
            env: [{name: MODE, value: local}]
            readinessProbe: {exec: {command: [test, -e, /tmp/up]}, periodSeconds: 2, timeoutSeconds: 10}
  then:
    - wait deployment/files --for=condition=Available
    - set env deployment/files MODE=remote
  cause: Deployment/files
  says: [differs from the working one in variable MODE]
  never: [remote]
