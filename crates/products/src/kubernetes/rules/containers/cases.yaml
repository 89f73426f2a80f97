- fires: error crash-loop Deployment shop/web
  says: "keeps exiting"
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-crashing]
  given:
    Service shop/web: {spec: {selector: {app: web}}}
    ValidatingWebhookConfiguration guard: {webhooks: [{name: guard.example, clientConfig: {service: {namespace: shop, name: web}}, rules: [{operations: [CREATE], apiGroups: ["*"], resources: [pods]}]}]}
  unless:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {waiting: {reason: ContainerCreating}}}]}}
  then: error not-ready Deployment shop/web

- fires: error image-pull-failed Deployment shop/web
  says: "web:1: the registry has no such image"
  base: [web, web-down]
  given:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {waiting: {reason: ErrImagePull, message: "manifest unknown"}}}]}}
  unless:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {waiting: {reason: ContainerCreating, message: ""}}}]}}
  then: error not-ready Deployment shop/web

- fires: error config-missing Deployment shop/web
  says: "needs Secret db"
  base: [web, web-down]
  given:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {waiting: {reason: CreateContainerConfigError, message: "secret \"db\" not found"}}}]}}
  unless:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {waiting: {reason: CreateContainerConfigError, message: "container has runAsNonRoot"}}}]}}
  then: error crash-loop Deployment shop/web

- fires: error config-missing Deployment shop/web
  says: "needs ConfigMap settings"
  base: [web, web-down]
  given:
    Pod shop/web-1-a: {spec: {volumes: [{name: v, configMap: {name: settings}}]}, status: {phase: Pending}}
  unless:
    Pod shop/web-1-a: {spec: {volumes: [{name: v, configMap: {name: settings, optional: true}}]}}
  then: error not-ready Deployment shop/web

- fires: error out-of-memory Deployment shop/web
  says: "limit 64Mi"
  base: [web, web-down]
  given:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled}}}]}}
  unless:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {waiting: {reason: CrashLoopBackOff, message: ""}}}]}}
  then: error crash-loop Deployment shop/web

- fires: error crash-loop Deployment shop/web
  says: "exit code 2: exec format error"
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-crashing]
  given:
    Pod shop/web-1-a: {log: "exec /app: exec format error"}
  unless:
    Pod shop/web-1-a: {status: {conditions: [{type: Ready, status: "True"}]}}
    Deployment shop/web: {status: {readyReplicas: 1}}
    ReplicaSet shop/web-1: {status: {readyReplicas: 1}}

- fires: error probe-failing Deployment shop/web
  says: "readiness or startup probe"
  plan: [Restart Deployment disruptive]
  base: [web, web-down]
  given:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {running: {}}}]}}
  unless:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, ready: true, state: {running: {}}}]}}
  then: error not-ready Deployment shop/web

- fires: error config-missing Deployment shop/web
  says: "without committing its value"
  base: [web, web-down]
  given:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {waiting: {reason: CreateContainerConfigError, message: 'secret "tls" not found'}}}]}}
  unless:
    Certificate.cert-manager.io shop/web: {spec: {secretName: tls}, status: {conditions: [{type: Ready, status: "False"}]}}
  then: warning not-ready Certificate shop/web

- fires: error config-missing Deployment shop/web
  says: "needs Secret db"
  base: [app, web, web-down]
  given:
    Pod shop/web-1-a: {spec: {volumes: [{name: v, secret: {secretName: db}}]}, status: {phase: Pending}}
  unless:
    Application argocd/shop: {status: {sync: {status: OutOfSync}, operationState: {phase: Failed, syncResult: {resources: [
      {kind: Secret, namespace: shop, name: db, status: SyncFailed, message: illegal base64}]}}}}
  then: error autosync-gave-up Application argocd/shop

- fires: error out-of-memory Deployment shop/web
  says: "limit 64Mi"
  base: [web, web-down]
  given:
    Pod shop/web-1-a:
      status:
        conditions: [{type: Ready, status: "False", lastTransitionTime: 48h ago}]
        containerStatuses: [{name: web, restartCount: 1, state: {running: {startedAt: 48h ago}}, lastState: {terminated: {reason: OOMKilled, finishedAt: 48h ago}}}]
  unless:
    Pod shop/web-1-a: {status: {conditions: [{type: Ready, status: "False", lastTransitionTime: 1h ago}]}}
  then: error probe-failing Deployment shop/web

- fires: error crash-loop Deployment shop/web
  says: "Through terraform, which manages it"
  base: [web, web-down, web-crashing]
  given:
    Deployment shop/web: {labels: {app.kubernetes.io/managed-by: terraform}}
  unless: {Deployment shop/web: null, ReplicaSet shop/web-1: null, Pod shop/web-1-a: null}

- fires: error crash-loop Deployment shop/web
  says: "log: FATAL WORKERS must be a number"
  never: [WORKERS]
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-crashing]
  given:
    Pod shop/web-1-a: {log: "WARN no tracing endpoint: connection refused\nFATAL WORKERS must be a number\nINFO bye"}
  unless: &gone {Deployment shop/web: null, ReplicaSet shop/web-1: null, Pod shop/web-1-a: null}

- fires: error crash-loop Deployment shop/web
  says: "log: login failed with …, giving up"
  plan: [Restart Deployment disruptive]
  base: [web, web-down]
  given:
    Pod shop/web-1-a:
      spec: {containers: [{name: web, env: [{name: DB_PASSWORD, value: swordfish-42}]}]}
      status:
        containerStatuses:
          - name: web
            restartCount: 9
            state: {waiting: {reason: CrashLoopBackOff}}
            lastState: {terminated: {exitCode: 1, message: "login failed with swordfish-42, giving up"}}
  unless: *gone

- fires: error crash-loop Deployment shop/web
  says: "differs from the working one in variable DB_ADDR (a.example:80 → b.example:80), variable MODE and image (web:1 → web:2)"
  never: [fast, slow]
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-crashing, web-old-pod]
  given:
    ReplicaSet shop/web-0:
      annotations: {deployment.kubernetes.io/revision: "1"}
      spec: {template: {spec: {containers: [{name: web, image: "web:1", env: [{name: MODE, value: slow}, {name: SAME, value: x}, {name: DB_ADDR, value: "a.example:80"}]}]}}}
    ReplicaSet shop/web-1:
      annotations: {deployment.kubernetes.io/revision: "2"}
      spec: {template: {spec: {containers: [{name: web, image: "web:2", env: [{name: MODE, value: fast}, {name: SAME, value: x}, {name: DB_ADDR, value: "b.example:80"}]}]}}}
  unless: *gone

# A fault that no waiting cures is an error from the first second.
- fires: error crash-loop Deployment shop/web
  says: "its command /app/serve is not found in the image"
  plan: [Restart Deployment disruptive]
  base: [web, web-down]
  given:
    Deployment shop/web: {created: 20s ago}
    Pod shop/web-1-a:
      created: 20s ago
      status:
        containerStatuses:
          - name: web
            restartCount: 1
            state: {waiting: {reason: CrashLoopBackOff}}
            lastState: {terminated: {reason: StartError, exitCode: 128, message: 'exec: "/app/serve": stat /app/serve: no such file or directory'}}
  unless:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1}}}]}}
  then: info crash-loop Deployment shop/web

# The Event is about the other container, so its probe is not why this one exits.
- fires: error crash-loop Deployment shop/web
  says: "keeps exiting with exit code 137"
  never: [probe]
  plan: [Restart Deployment disruptive]
  base: [web, web-down]
  given:
    Pod shop/web-1-a: {status: {containerStatuses: [{name: web, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137}}}]}}
    Event shop/probe:
      {type: Warning, reason: Unhealthy, count: 9, message: "Liveness probe failed: no", involvedObject: {kind: Pod, namespace: shop, name: web-1-a, fieldPath: "spec.containers{proxy}"}}
  unless: *gone

# Between two kills the pod counts as ready.
- fires: error crash-loop Deployment shop/web
  says: "liveness probe, which comes too early: it allows 30 s"
  base: [web, web-unready]
  given:
    Pod shop/web-1-a:
      created: 10m ago
      spec: {containers: [{name: web, ports: [{containerPort: 80}], livenessProbe: {httpGet: {port: 80, path: /}}}]}
      status:
        containerStatuses:
          - {name: web, ready: true, restartCount: 6, state: {running: {startedAt: 10s ago}}, lastState: {terminated: {exitCode: 137, startedAt: 50s ago, finishedAt: 20s ago}}}
    Event shop/probe: {message: "Liveness probe failed: dial tcp 10.0.0.1:80: connect: connection refused"}
  unless:
    Pod shop/web-1-a:
      status:
        containerStatuses:
          - {name: web, ready: true, restartCount: 6, state: {running: {startedAt: 4m ago}}, lastState: {terminated: {exitCode: 137, startedAt: 5m ago, finishedAt: 270s ago}}}
  then: warning probe-restarts Deployment shop/web

- fires: warning probe-restarts Deployment shop/web
  says: "after 3 restarts by its liveness probe"
  base: [web, web-unready]
  given:
    Pod shop/web-1-a:
      spec: {containers: [{name: web, livenessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}]}
      status:
        containerStatuses:
          - {name: web, ready: true, restartCount: 3, state: {running: {startedAt: 2m ago}}, lastState: {terminated: {exitCode: 143, startedAt: 130s ago, finishedAt: 125s ago}}}
    Event shop/probe: {message: "Liveness probe failed: dial tcp 10.0.0.1:80: connect: connection refused"}
  unless:
    Event shop/probe: null

- fires: error probe-failing Deployment shop/web
  says: "readiness probe, which uses the wrong port: 8081, but the container listens on 8080"
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-unready]
  given:
    Pod shop/web-1-a: {log: "Tomcat started on port(s): 8080 (http)", spec: {containers: [{name: web, readinessProbe: {tcpSocket: {port: 8081}}}]}}
    Event shop/probe: {message: "Readiness probe failed: dial tcp 10.0.0.1:8081: connect: connection refused"}
  unless: *gone

- fires: error probe-failing Deployment shop/web
  says: "startup probe, which asks for the path /up, which is not served"
  never: [token]
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-unready]
  given:
    Pod shop/web-1-a: {spec: {containers: [{name: web, startupProbe: {httpGet: {port: 80, path: "/up?token=1"}}}]}}
    Event shop/probe: {message: "Startup probe failed: HTTP probe failed with statuscode: 404"}
  unless: *gone

- fires: error probe-failing Deployment shop/web
  says: "it speaks HTTPS, and port 80 speaks plain HTTP"
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-unready]
  given:
    Pod shop/web-1-a: {spec: {containers: [{name: web, readinessProbe: {httpGet: {port: 80, scheme: HTTPS}}}]}}
    Event shop/probe: {message: "Readiness probe failed: http: server gave HTTP response to HTTPS client"}
  unless: *gone

- fires: error init-container-waiting Deployment shop/web
  says: "init container wait of Deployment web does not end"
  base: [web, db, web-down]
  given:
    Pod shop/web-1-a:
      spec: {initContainers: [{name: wait, command: [sh, -c, "until nc -z db 5432; do sleep 1; done"]}]}
      status: {phase: Pending, initContainerStatuses: [{name: wait, state: {running: {}}}]}
  unless: {Deployment shop/db: {spec: {replicas: 0}}, ReplicaSet shop/db-1: null, Pod shop/db-1-a: null}
  then: error backend-scaled-to-zero Deployment shop/db

- fires: error errors-in-log Deployment shop/web
  says: "keeps logging that its MySQL database refuses its credentials"
  asked: true
  base: [web]
  given:
    Pod shop/web-1-a: {log: &denied "ERROR Access denied for user 'shop'\nERROR Access denied for user 'shop'\nERROR Access denied for user 'shop'"}
  unless:
    Pod shop/web-1-a: {log: "ERROR Access denied for user 'shop'\nERROR Access denied for user 'shop'\nERROR Access denied for user 'shop'\nINFO connected"}

- fires: info errors-in-log Deployment shop/web
  says: "keeps logging an error"
  asked: true
  base: [web]
  given:
    Pod shop/web-1-a: {log: "ERROR no such cart\nERROR no such cart\nERROR no such cart"}
  unless:
    Pod shop/web-1-a: {log: "ERROR traces: no such host\nERROR traces: no such host\nERROR traces: no such host"}

- fires: error mount-failed Deployment shop/web
  says: "held by its own old pod"
  base: [web, web-down, web-creating, web-old-pod]
  given:
    Pod shop/web-0-a: {spec: {nodeName: n2, volumes: &claim [{name: v, persistentVolumeClaim: {claimName: data}}]}}
    Pod shop/web-1-a: {spec: {volumes: *claim}}
    Event shop/attach: {type: Warning, reason: FailedAttachVolume, message: 'Multi-Attach error for volume "pvc-1"', involvedObject: &pod {kind: Pod, namespace: shop, name: web-1-a}}
  unless:
    Event shop/attach: null
  then: error not-ready Deployment shop/web

- fires: error sandbox-failed Deployment shop/web
  says: "the network plugin (CNI) fails for Deployment web on node n1: no IP addresses available"
  base: [web, web-down, web-creating]
  given:
    Event shop/sandbox: {type: Warning, reason: FailedCreatePodSandBox, message: 'failed to setup network for sandbox "a": plugin type="bridge" failed (add): no IP addresses available', involvedObject: *pod}
  unless:
    DaemonSet kube-system/calico-node: {}
    Pod kube-system/calico-node-a:
      owner: DaemonSet calico-node
      spec: {nodeName: n1}
      status: {containerStatuses: [{name: calico, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]}
  then: error crash-loop DaemonSet kube-system/calico-node

- fires: error out-of-memory Deployment shop/web
  says: "its memory limit 64Mi is too low"
  base: [web, web-down, web-creating]
  given:
    Event shop/sandbox: {type: Warning, reason: FailedCreatePodSandBox, message: "container init was OOM-killed (memory limit too low?)", involvedObject: *pod}
  unless:
    Event shop/sandbox: {message: 'no runtime for "kata" is configured'}
  then: error sandbox-failed Deployment shop/web

- fires: error image-pull-failed Deployment shop/api
  says: "registry quay.example does not answer, so Deployment api and 1 more cannot pull their images"
  base: [web, web-down]
  given:
    Deployment shop/api: {}
    Pod shop/api-a: &unreachable
      owner: Deployment api
      spec: {containers: [{name: web, image: "quay.example/a:1"}]}
      status: {containerStatuses: [{name: web, state: {waiting: {reason: ErrImagePull, message: "dial tcp 192.0.2.1:443: i/o timeout"}}}]}
    Pod shop/web-1-a: {<<: *unreachable, owner: ReplicaSet web-1}
  unless: {Deployment shop/api: null, Pod shop/api-a: null}
  then: error image-pull-failed Deployment shop/web

- fires: error probe-failing Deployment shop/web
  says: "its readiness gate example.com/registered is not"
  base: [web, web-down]
  given:
    Pod shop/web-1-a:
      spec: {readinessGates: [{conditionType: example.com/registered}]}
      status: {conditions: [{type: Ready, status: "False"}, {type: ContainersReady, status: "True"}]}
  unless: *gone

- fires: error crash-loop Deployment shop/web
  says: "ConfigMap settings is mounted read-only at /app, where it hides all that the image has"
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-crashing]
  given:
    ConfigMap shop/settings: {}
    Pod shop/web-1-a:
      spec: {volumes: [{name: v, configMap: {name: settings}}], containers: [{name: web, volumeMounts: [{name: v, mountPath: /app}]}]}
      log: "Error: Cannot find module '/app/server.js'"
  unless: *gone

- fires: info probe-failing Deployment shop/web
  says: "still starting, within the 7200 s of its startup probe"
  base: [web, web-down, web-unready]
  given:
    Pod shop/web-1-a: {spec: {containers: [{name: web, startupProbe: {tcpSocket: {port: 80}, failureThreshold: 720}}]}}
    Event shop/probe: {message: "Startup probe failed: connection refused"}
  unless: *gone

# The failures of its startup probe are from a start that it got through.
- fires: error crash-loop Deployment shop/web
  says: "keeps exiting with exit code 1"
  never: [probe]
  plan: [Restart Deployment disruptive]
  base: [web, web-down, web-unready]
  given:
    Pod shop/web-1-a:
      spec: {containers: [{name: web, startupProbe: {tcpSocket: {port: 80}}}]}
      status: {containerStatuses: [{name: web, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, startedAt: 6m ago, finishedAt: 1m ago}}}]}
    Event shop/probe: {message: "Startup probe failed: connection refused"}
  unless: *gone

- fires: error image-pull-failed Deployment shop/web
  says: "the mirror mirror.example does not answer"
  base: [web, web-down]
  given:
    Pod shop/web-1-a:
      status: {containerStatuses: [{name: web, state: {waiting: {reason: ErrImagePull, message: "(Mirrors also failed: [mirror.example/web: i/o timeout]): quay.example/web: no such host"}}}]}
  unless: *gone
