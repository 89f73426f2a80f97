- fires: error deadlock ValidatingWebhookConfiguration guard
  says: "and Deployment web wait for each other"
  base: [web, web-without-pods]
  given:
    Service shop/web: {spec: {selector: {app: web}}}
    ValidatingWebhookConfiguration guard: {webhooks: [{name: guard.example, clientConfig: {service: {namespace: shop, name: web}}, rules: [{operations: [CREATE], apiGroups: ["*"], resources: [pods]}]}]}
    ReplicaSet shop/web-1: {status: {conditions: [{type: ReplicaFailure, status: "True", message: "Internal error occurred: failed calling webhook \"guard.example\": no endpoints"}]}}
  unless:
    ReplicaSet shop/web-1: {status: {conditions: [{type: ReplicaFailure, status: "True", message: "violates PodSecurity"}]}}
  then: error pods-refused Deployment shop/web

- fires: warning not-ready Thing shop/t
  says: "no quorum"
  given:
    Thing.x.io shop/t: {status: {conditions: [{type: Ready, status: "False", message: no quorum}]}}
  unless:
    Thing.x.io shop/t: {status: {conditions: [{type: Ready, status: "False", reason: Suspended}]}}

- fires: warning not-ready Thing shop/t
  says: "latest change not observed"
  given:
    Thing.x.io shop/t:
      metadata: {generation: 3, managedFields: [{manager: thingd, subresource: status, time: 9h ago}, {manager: kubectl, time: 1h ago}]}
      status: {observedGeneration: 2}
  unless:
    Thing.x.io shop/t: {status: {observedGeneration: 3}}
