- fires: error reference-missing Queue shop/orders
  says: "needs Broker shop/mian, which does not exist; Broker shop/main does"
  given:
    Broker.mq.example shop/main: {status: {phase: Running}}
    Queue.mq.example shop/orders:
      spec: {brokerRef: {name: mian}}
      status: {conditions: [{type: Ready, status: "False", message: 'Broker.mq.example "mian" not found'}]}
  unless:
    Broker.mq.example shop/mian: {status: {phase: Running}}
  then: warning not-ready Queue shop/orders

- fires: error reference-missing Queue shop/a
  says: "Queue a and 1 more need Secret shop/login"
  given:
    Queue.mq.example shop/a: &without-login
      spec: {auth: {passwordSecretRef: {name: login, key: password}}}
      status: {phase: Error, message: secret login does not exist}
    Queue.mq.example shop/b: *without-login
  unless:
    ExternalSecret.external-secrets.io shop/login:
      status: {conditions: [{type: Ready, status: "False", message: could not get the secret from the provider}]}
  then: warning not-ready ExternalSecret shop/login

- fires: warning switched-off Broker shop/main
  says: "spec.paused is true"
  given:
    Broker.mq.example shop/main: {spec: {paused: true}, status: {conditions: [{type: Ready, status: "False"}]}}
    Queue.mq.example shop/orders:
      spec: {brokerName: main}
      status: {conditions: [{type: Ready, status: "False", message: broker main is not ready}]}
  unless:
    Queue.mq.example shop/orders: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: warning controller-stopped Deployment operators/courier
  says: "is scaled to zero"
  given:
    Deployment operators/courier: {spec: {replicas: 0}}
    Queue.mq.example shop/orders:
      metadata:
        generation: 2
        managedFields: [{manager: courier, subresource: status, time: 9h ago}, {manager: kubectl, time: 2h ago}]
      status: {observedGeneration: 1, phase: Ready}
  unless:
    Deployment operators/courier: {spec: {replicas: 1}, status: {readyReplicas: 1}}
  then: warning not-ready Queue shop/orders

# As in a snapshot that was taken with a pack.
- fires: error pack-rule Queue shop/orders
  says: "Free some space"
  given:
    Queue.mq.example shop/orders:
      refloat: {pack: {finding: {id: queue-full, severity: error, summary: the queue is full, remedy: free some space}}}
  unless:
    Queue.mq.example shop/orders: {spec: {suspend: true}}
