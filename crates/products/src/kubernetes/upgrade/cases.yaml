- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "will hold the drain of node n1"
  to: 1.30.9
  base: [two-nodes, web, web-budget]
  given: {}
  unless:
    PodDisruptionBudget shop/web: {status: {disruptionsAllowed: 1, desiredHealthy: 0}}
# A drain leaves the pods of a DaemonSet alone.
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "maxUnavailable: 1"
  to: "1.31"
  base: [two-nodes, web, web-budget]
  given:
    PodDisruptionBudget shop/web: {spec: {maxUnavailable: 0}}
  unless:
    Pod shop/web-1-a: {owner: DaemonSet web}
# A budget without pods allows no disruption either, and holds nothing.
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "one more replica"
  to: 1.31.2
  base: [two-nodes, web, web-budget]
  given: {}
  unless:
    Pod shop/web-1-a: null
    PodDisruptionBudget shop/web: {status: {currentHealthy: 0, expectedPods: 0}}
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "while only 1 of its 2 pods are healthy"
  to: 1.31.2
  base: [two-nodes, web, web-twice, web-budget]
  given:
    PodDisruptionBudget shop/web: {status: {expectedPods: 2}}
    Pod shop/web-1-b: {status: {conditions: [{type: Ready, status: "False"}]}}
  unless:
    Pod shop/web-1-b: {created: 1m ago}
  then: warning upgrade-budget-blocks PodDisruptionBudget shop/web
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/all
  says: "two disruption budgets, all and web"
  to: 1.31.2
  base: [two-nodes, web, web-budget]
  given:
    PodDisruptionBudget shop/web: {status: {disruptionsAllowed: 1}}
    PodDisruptionBudget shop/all: {spec: {selector: {}}, status: {disruptionsAllowed: 1}}
  unless:
    PodDisruptionBudget shop/all: {spec: {selector: {matchLabels: {app: db}}}}
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/db-primary
  says: "second ready instance"
  to: 1.31.2
  base: [two-nodes]
  given:
    PodDisruptionBudget shop/db-primary:
      owner: Cluster.postgresql.cnpg.io db
      spec: {selector: {matchLabels: {cnpg.io/cluster: db, role: primary}}}
      status: &spent {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}
    Pod shop/db-1:
      owner: Cluster.postgresql.cnpg.io db
      labels: {cnpg.io/cluster: db, role: primary}
      spec: {nodeName: n1}
      status: &serving {phase: Running, conditions: [{type: Ready, status: "True"}]}
  unless:
    Pod shop/db-2: {owner: Cluster.postgresql.cnpg.io db, labels: {cnpg.io/cluster: db}, spec: {nodeName: n2}, status: *serving}
- fires: warning upgrade-budget-blocks PodDisruptionBudget shop/rook-ceph-osd-host-n1
  says: "until Ceph has healed"
  to: 1.31.2
  base: [two-nodes, web]
  given:
    PodDisruptionBudget shop/rook-ceph-osd-host-n1: {spec: {selector: {matchLabels: {app: web}}}, status: *spent}
    Pod shop/osd-2: {owner: ReplicaSet osd-2, labels: {app: rook-ceph-osd}, status: {phase: Pending}}
  unless:
    Pod shop/osd-2: null
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/rook-ceph-osd-host-n1
  says: "for as long as Pod osd-2 is down"
  to: 1.31.2
  base: [two-nodes, web]
  given:
    PodDisruptionBudget shop/rook-ceph-osd-host-n1:
      {metadata: {creationTimestamp: "2020-01-01T00:00:00Z"}, spec: {selector: {matchLabels: {app: web}}}, status: *spent}
    Pod shop/osd-2: {owner: ReplicaSet osd-2, labels: {app: rook-ceph-osd}, status: {phase: Pending}}
  unless:
    Pod shop/osd-2: null
- fires: warning upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "until its Job has ended"
  to: 1.31.2
  base: [two-nodes, web, web-budget]
  given:
    Job shop/encode: {status: {active: 1}}
    Pod shop/web-1-a: {owner: Job encode}
  unless:
    Pod shop/web-1-a: {status: {phase: Succeeded}}
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "allows no eviction"
  to: 1.31.2
  base: [two-nodes, web, web-budget]
  given:
    PodDisruptionBudget shop/web: {spec: {selector: {matchLabels: {strimzi.io/cluster: bus}}}}
    Pod shop/web-1-a: {labels: {strimzi.io/cluster: bus}}
  unless:
    ValidatingWebhookConfiguration cleaner: {webhooks: [{name: strimzi-drain-cleaner.strimzi.io, failurePolicy: Ignore}]}
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "allows no eviction"
  to: 1.31.2
  base: [two-nodes, web, web-budget]
  given:
    Pod shop/web-1-a: {labels: {longhorn.io/component: instance-manager}}
  unless:
    PodDisruptionBudget shop/web: {spec: {selector: {matchLabels: {longhorn.io/component: instance-manager}}}}
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "allows no eviction"
  to: 1.31.2
  base: [two-nodes, web, web-budget]
  given:
    Pod shop/web-1-a: {labels: {spilo-role: master}}
  unless:
    PodDisruptionBudget shop/web: {spec: {selector: {matchLabels: {spilo-role: master}}}}
- fires: warning upgrade-pod-cannot-move Deployment shop/web
  says: "no other node that suits it has 3 of cpu free"
  to: 1.31.2
  base: [two-nodes, web]
  given:
    Pod shop/web-1-a: {spec: {containers: [{name: web, resources: {requests: {cpu: "3"}}}]}}
    Pod shop/agent: {owner: DaemonSet agent, spec: {nodeName: n2, containers: [{resources: {requests: {cpu: 1100m}}}]}, status: *serving}
  unless:
    Pod shop/agent: {spec: {containers: [{resources: {requests: {cpu: "1"}}}]}}
# Each would fit alone.
- fires: warning upgrade-pod-cannot-move Deployment shop/web
  says: "3Gi of memory"
  to: 1.31.2
  base: [two-nodes, web, web-twice]
  given:
    Node n2: {status: {allocatable: {memory: 5Gi}}}
    Pod shop/web-1-a: {spec: &large {nodeName: n1, containers: [{resources: {requests: {memory: 3Gi}}}]}}
    Pod shop/web-1-b: {spec: *large}
  unless:
    Node n2: {status: {allocatable: {memory: 6Gi}}}
- fires: warning upgrade-pod-cannot-move Deployment shop/web
  says: "suits its selectors and tolerations"
  to: 1.31.2
  base: [two-nodes, web]
  given:
    Node n2: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}
  unless:
    Pod shop/web-1-a: {spec: {tolerations: [{key: gpu, operator: Exists}]}}
# A replica on a local disk is as it should be while another one serves.
- fires: warning upgrade-pod-cannot-move Deployment shop/web
  says: "can reach its volume disk"
  to: 1.31.2
  base: [two-nodes, web, web-twice]
  given:
    Pod shop/web-1-a: {spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}
    Pod shop/web-1-b: {spec: {nodeName: n1}}
    PersistentVolumeClaim shop/data: {spec: {volumeName: disk}}
    PersistentVolume disk:
      spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}]}}}
  unless:
    Pod shop/web-1-b: {spec: {nodeName: n2}}
- fires: error upgrade-pod-cannot-move Deployment shop/web
  says: "2 pods there cannot move, more than budget web lets go"
  to: 1.31.2
  base: [two-nodes, web, web-twice, web-budget]
  given:
    PodDisruptionBudget shop/web: {status: {disruptionsAllowed: 1, currentHealthy: 2, expectedPods: 2}}
    Node n1: {labels: {disk: fast}}
    Pod shop/web-1-a: {spec: &choosy {nodeName: n1, nodeSelector: {disk: fast}}}
    Pod shop/web-1-b: {spec: *choosy}
  unless:
    Node n2: {labels: {disk: fast}}
# One replica on each node gets through if its budget lets one wait.
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "allows no eviction"
  to: 1.31.2
  base: [two-nodes, web, web-twice, web-budget]
  given:
    PodDisruptionBudget shop/web: {status: {currentHealthy: 2, desiredHealthy: 2, expectedPods: 2}}
    Pod shop/web-1-a:
      spec: &apart
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]
    Pod shop/web-1-b: {spec: *apart}
  unless:
    PodDisruptionBudget shop/web: {status: {disruptionsAllowed: 1, desiredHealthy: 1}}
- fires: warning upgrade-pod-cannot-move Deployment shop/web
  says: "an anti-affinity or a host port"
  to: 1.31.2
  base: [two-nodes, web]
  given:
    Pod shop/web-1-a: {spec: *apart}
    Pod shop/agent: {owner: DaemonSet agent, labels: {app: web}, spec: {nodeName: n2}, status: *serving}
  unless:
    Pod shop/agent: {labels: {app: agent}}
- fires: warning upgrade-pod-unmanaged Pod shop/tool
  says: "ends it for good"
  to: 1.31.2
  base: [two-nodes]
  given:
    Pod shop/tool: {spec: {nodeName: n1}, status: *serving}
  unless:
    Pod shop/tool: {status: {phase: Succeeded, conditions: null}}
- fires: error upgrade-pod-will-not-end Pod shop/web-1-a
  says: "example.com/keep"
  to: 1.31.2
  base: [two-nodes, web]
  given:
    Pod shop/web-1-a: {deleted: 2h ago, finalizers: [example.com/keep]}
  unless:
    Pod shop/web-1-a: {deleted: 10s ago}
- fires: error upgrade-webhook-fragile ValidatingWebhookConfiguration guard
  says: "will refuse its own new pod"
  to: 1.31.2
  base: [two-nodes, web, web-hook]
  given:
    ValidatingWebhookConfiguration guard:
      webhooks:
        - &hook
          name: guard.example
          clientConfig: {service: {namespace: shop, name: hook}}
          rules: [{apiGroups: [""], operations: [CREATE], resources: [pods]}]
  unless:
    ValidatingWebhookConfiguration guard: {webhooks: [{<<: *hook, failurePolicy: Ignore}]}
- fires: warning upgrade-webhook-fragile ValidatingWebhookConfiguration guard
  says: "requests for pods will fail"
  to: 1.31.2
  base: [two-nodes, web, web-twice, web-hook]
  given:
    Pod shop/web-1-b: {spec: {nodeName: n1}}
    ValidatingWebhookConfiguration guard:
      webhooks: [{<<: *hook, namespaceSelector: {matchExpressions: [{key: name, operator: NotIn, values: [shop]}]}}]
  unless:
    Pod shop/web-1-b: {spec: {nodeName: n2}}
- fires: error upgrade-webhook-fragile ValidatingWebhookConfiguration guard
  says: "has no server"
  to: 1.31.2
  base: [two-nodes]
  given:
    ValidatingWebhookConfiguration guard: {webhooks: [*hook]}
  unless:
    ValidatingWebhookConfiguration guard:
      webhooks: [{<<: *hook, rules: [{apiGroups: [acme.example], operations: [CREATE], resources: [widgets]}]}]
  then: info upgrade-webhook-fragile ValidatingWebhookConfiguration guard
# This authority expires six hours after the time of the cases.
- fires: error upgrade-certificate-expiring APIService v1.acme.example
  says: "expires in 6h"
  to: 1.31.2
  base: [two-nodes]
  given:
    APIService v1.acme.example:
      spec: {caBundle: &expiring LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSFlNSUdMb0FNQ0FRSUNBUUV3QlFZREsyVndNQTB4Q3pBSkJnTlZCQU1NQW1OaE1CNFhEVEkxTURFd01UQXcKTURBd01Gb1hEVEkyTURFd01URTRNREF3TUZvd0RURUxNQWtHQTFVRUF3d0NZMkV3S2pBRkJnTXJaWEFESVFBbQpuOEJKS1RtTVJzQk95SnlGMm5VYS9ReHVCbklVek9pVE9Eb0JTM2lRUGFNUU1BNHdEQVlEVlIwVEJBVXdBd0VCCi96QUZCZ01yWlhBRFFRQjMzZ2hDbkhUbldqZWpXb0Jic2xsSEVYdDlGZ2FJU1ZRNkIxNGdHdTZCei9YT2R3bXYKRTlGVk93TjZ6aTNnUGxhT3F0Zm9iNm1vaHoyVDA2UmxrTnNKCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K}
  unless:
    APIService v1.acme.example: {annotations: {service.beta.openshift.io/inject-cabundle: "true"}}
- fires: warning upgrade-certificate-expiring MutatingWebhookConfiguration guard
  says: "the certificate authority of guard.example"
  to: 1.31.2
  base: [two-nodes]
  given:
    MutatingWebhookConfiguration guard: {webhooks: [{name: guard.example, clientConfig: {caBundle: *expiring}}]}
  unless:
    MutatingWebhookConfiguration guard: {labels: {olm.owner: guard.v1}}
- fires: warning upgrade-certificate-expiring Certificate shop/web
  says: "renewal is overdue"
  to: 1.31.2
  base: [two-nodes]
  given:
    Certificate.cert-manager.io shop/web: {status: {notAfter: "2026-01-04T00:00:00Z", renewalTime: 27d ago}}
  unless:
    Certificate.cert-manager.io shop/web: {status: {renewalTime: "2026-01-03T00:00:00Z"}}
- fires: error upgrade-version-skew Node n1
  says: "Update to 1.31 first"
  to: 1.32.0
  base: [two-nodes]
  given:
    Node n1: {labels: {node-role.kubernetes.io/control-plane: ""}}
  unless: {}
  then_to: 1.31.0
- fires: error upgrade-version-skew Node n1
  says: "cannot go back"
  to: 1.29.9
  base: [two-nodes]
  given: {}
  unless: {}
  then_to: 1.32.0
