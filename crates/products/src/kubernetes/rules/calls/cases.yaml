- fires: error service-without-endpoints Service shop/web
  says: "app=wbe"
  base: [web, web-without-pods]
  given:
    Service shop/web: {spec: {selector: {app: wbe}}}
    Deployment shop/web: {spec: {replicas: 0}}
    ReplicaSet shop/web-1: {spec: {replicas: 0}}
  unless:
    Service shop/web: {spec: {selector: {app: web}}}

- fires: error wrong-address Deployment shop/web
  says: "calls postgress:5432 by its variable DB_URL, and no such Service exists; postgres does"
  never: [hunter2]
  base: [web, db, web-down, web-crashing]
  given:
    Service shop/postgres: {spec: {selector: {app: db}, ports: [{port: 5432}]}}
    Pod shop/web-1-a: {spec: {containers: [{name: web, env: [{name: DB_URL, value: "postgres://ann:hunter2@postgress:5432/shop"}]}]}}
  unless:
    Pod shop/web-1-a: {log: "FATAL WORKERS must be a number"}
  then: error crash-loop Deployment shop/web

- fires: error wrong-address Deployment shop/web
  says: "by key DB_HOST of ConfigMap settings, but Service db has no port 5433, only 5432"
  base: [web, db, web-down, web-crashing]
  given:
    ConfigMap shop/settings: {data: {DB_HOST: db, DB_PORT: "5433"}}
    Pod shop/web-1-a: {spec: {containers: [{name: web, envFrom: [{configMapRef: {name: settings}}]}]}}
  unless:
    ConfigMap shop/settings: {data: {DB_PORT: "5432"}}
  then: error crash-loop Deployment shop/web

- fires: error wrong-address Deployment shop/web
  says: "calls ledger, and no such Service exists; ledger.bank does"
  base: [web, web-down, web-crashing]
  given:
    Service bank/ledger: {spec: {ports: [{port: 80}]}}
    Pod shop/web-1-a: {log: "java.net.UnknownHostException: ledger\n\tat java.base/java.net.Socket.connect(Socket.java:633)"}
  unless:
    Pod shop/web-1-a: {log: "java.net.UnknownHostException: ledger.example.com"}
  then: error crash-loop Deployment shop/web

- fires: error wrong-address Deployment shop/web
  says: "which is its own pod (localhost); Service db has that port"
  base: [web, db, web-down, web-crashing]
  given:
    Pod shop/web-1-a: {log: "Error: connect ECONNREFUSED 127.0.0.1:5432"}
  unless:
    Pod shop/web-1-a: {log: "Error: connect ECONNREFUSED 127.0.0.1:15000"}
  then: error crash-loop Deployment shop/web

# A ready workload may name a Service that is optional, so only a slip of the name counts.
- fires: warning wrong-address Deployment shop/web
  says: "catalog does"
  base: [web]
  given:
    Service shop/catalog: {spec: {ports: [{port: 80}]}}
    Deployment shop/web: {spec: {template: {spec: {containers: [{name: web, args: [--catalog, "http://catalgo:80"]}]}}}}
  unless:
    Deployment shop/web: {spec: {template: {spec: {containers: [{name: web, args: [--catalog, "http://catalog-replica:80"]}]}}}}

- fires: error wrong-address ResourceQuota shop/small
  says: "Service db does not exist, and ResourceQuota small has no room for it: services: 2 of 2 used"
  asked: true
  base: [web, db, web-calls-db]
  given:
    Service shop/db: null
    ResourceQuota shop/small: {status: {hard: {services: "2"}, used: {services: "2"}}}
  unless:
    ResourceQuota shop/small: {status: {used: {services: "1"}}}
  then: error wrong-address Deployment shop/db

- fires: warning service-quota-full ResourceQuota shop/small
  says: "Deployment db serves port 5432 and has no Service"
  asked: true
  base: [db]
  given:
    Service shop/db: null
    ResourceQuota shop/small: {status: {hard: {services: "2"}, used: {services: "2"}}}
  unless:
    ResourceQuota shop/small: {status: {used: {services: "1"}}}

- fires: error backend-scaled-to-zero Deployment shop/db
  says: "scaled to zero"
  base: [web, db, web-calls-db, web-down, web-crashing, db-parked]
  given:
    Pod shop/web-1-a: {log: "panic: dial tcp 10.96.0.7:5432: connect: connection refused"}
  unless:
    Deployment shop/web: {spec: {template: {spec: null}}}
    Pod shop/web-1-a: {log: "panic: assignment to entry in nil map"}
  then: error crash-loop Deployment shop/web

- fires: info backend-scaled-to-zero Deployment shop/db
  says: "variable DB_ADDR: db:5432"
  base: [web, db, web-calls-db, db-parked]
  given: {}
  unless:
    Deployment shop/db: {annotations: {idling.alpha.openshift.io/idled-at: x}}

# Clients that fail for want of their database are not causes of their own.
- fires: error image-pull-failed Deployment shop/db
  says: "no such image"
  base: [web, db, web-calls-db, web-down, web-crashing]
  given:
    Deployment shop/db: {status: {readyReplicas: 0}}
    ReplicaSet shop/db-1: {status: {readyReplicas: 0}}
    Pod shop/db-1-a:
      status:
        conditions: [{type: Ready, status: "False"}]
        containerStatuses: [{name: db, state: {waiting: {reason: ErrImagePull, message: manifest unknown}}}]
  unless: {Deployment shop/db: null, ReplicaSet shop/db-1: null, Pod shop/db-1-a: null}
  then: error service-without-endpoints Service shop/db

- fires: warning service-port-mismatch Service shop/db
  says: "targetPort 5433, but its pods listen on 5432"
  base: [db]
  given:
    Service shop/db: {spec: {ports: [{port: 5432, targetPort: 5433}]}}
  unless:
    ReplicaSet shop/db-1: {spec: {template: {spec: {containers: [{name: db, args: [--pooler-port=5433], readinessProbe: {tcpSocket: {port: 5432}}}]}}}}

# Without a probe or a setting, a declared port proves nothing until a caller is refused.
- fires: error service-port-mismatch Service shop/db
  says: "Set its targetPort to 5432"
  asked: true
  base: [web, db, web-calls-db]
  given:
    Service shop/db: {spec: {ports: [{port: 5432, targetPort: 5433}]}}
    ReplicaSet shop/db-1: {spec: {template: null}}
    Pod shop/web-1-a: {log: &refused "ERROR dial tcp 10.96.0.7:5432: connection refused\nERROR dial tcp 10.96.0.7:5432: connection refused\nERROR dial tcp 10.96.0.7:5432: connection refused"}
  unless:
    Pod shop/web-1-a: {log: ""}

- fires: error service-port-mismatch Service shop/db
  says: "no port of that name; they have sql (5432)"
  base: [db]
  given:
    Service shop/db: {spec: {ports: [{port: 5432, targetPort: postgres}]}}
  unless:
    Service shop/db: {spec: {ports: [{port: 5432, targetPort: sql}, {port: 9187, targetPort: metrics}]}}

- fires: error service-port-mismatch Service shop/db
  says: "over UDP, but its pods serve 5432 over TCP"
  base: [db]
  given:
    Service shop/db: {spec: {ports: [{port: 5432, protocol: UDP}]}}
  unless:
    Service shop/db: {spec: {ports: [{port: 5432, protocol: UDP}, {port: 5432, protocol: TCP}]}}

- fires: error service-port-mismatch Deployment shop/db
  says: "only at 127.0.0.1"
  base: [web, db, web-calls-db, web-down, web-crashing]
  given:
    ReplicaSet shop/db-1: {spec: {template: null}}
    Pod shop/db-1-a: {log: 'LOG:  listening on IPv4 address "127.0.0.1", port 5432'}
    Pod shop/web-1-a: {log: *refused}
  unless:
    Pod shop/db-1-a: {log: 'LOG:  listening on IPv4 address "0.0.0.0", port 5432'}
  then: error crash-loop Deployment shop/web

- fires: error network-policy-blocks NetworkPolicy shop/to-db
  says: "on port 5432: it allows ingress only on port 80"
  base: [web, db, web-calls-db, web-down, web-crashing]
  given:
    NetworkPolicy shop/deny: {spec: {podSelector: {}}}
    NetworkPolicy shop/to-db: {spec: {podSelector: {matchLabels: {app: db}}, ingress: [{from: [{podSelector: {matchLabels: {app: web}}}], ports: [{port: 80}]}]}}
    Pod shop/web-1-a: {log: "panic: dial tcp 10.96.0.7:5432: i/o timeout"}
  unless:
    NetworkPolicy shop/to-db: {spec: {ingress: [{from: [{podSelector: {matchLabels: {app: web}}}], ports: [{port: sql}]}]}}
  then: error crash-loop Deployment shop/web

- fires: error dns-failing NetworkPolicy shop/out
  says: "no egress to DNS"
  base: [web, db, web-calls-db, web-down, web-crashing]
  given:
    NetworkPolicy shop/out: {spec: {podSelector: {}, policyTypes: [Egress], egress: [{ports: [{port: 5432}]}]}}
    Pod shop/web-1-a: {log: "panic: dial tcp: lookup db on 10.96.0.10:53: read udp 10.0.0.1:4000->10.96.0.10:53: i/o timeout"}
  unless:
    NetworkPolicy shop/out: null
    Service kube-system/kube-dns: {spec: {selector: {app: dns}}}
    Deployment kube-system/coredns: {spec: {replicas: 0, template: {metadata: {labels: {app: dns}}}}}
  then: error backend-scaled-to-zero Deployment kube-system/coredns

- fires: error dns-failing Deployment shop/web
  says: "Set its dnsPolicy to ClusterFirstWithHostNet"
  base: [web, db, web-calls-db, web-down, web-crashing]
  given:
    Pod shop/web-1-a: {spec: {hostNetwork: true}, log: "wget: bad address 'db:5432'"}
  unless:
    Pod shop/web-1-a: {log: "wget: bad address 'example.com'"}
  then: error crash-loop Deployment shop/web

# The address is in a Secret, so the server is found by its usual port.
- fires: error server-refuses Deployment shop/db
  says: "is read-only, and refuses the writes of Deployment web"
  base: [web, db, web-down, web-crashing]
  given:
    Pod shop/web-1-a: {log: "psycopg2.errors.ReadOnlySqlTransaction: cannot execute INSERT in a read-only transaction"}
  unless:
    Pod shop/web-1-a: {log: 'psycopg2.OperationalError: FATAL:  password authentication failed for user "shop"'}
  then: error crash-loop Deployment shop/web

- fires: error ingress-backend-missing Ingress shop/site
  says: "has no port 80, only 5432"
  base: [db]
  given:
    Ingress shop/site: {spec: {rules: [{http: {paths: [{backend: {service: {name: db, port: {number: 80}}}}]}}]}}
  unless:
    Service shop/db: {spec: {ports: [{port: 80, targetPort: 5432}]}}

- fires: warning wrong-address Deployment shop/web
  says: "calls store:5432 by its variable DB_ADDR, and no such Service exists; db does"
  base: [web, db, web-calls-db]
  given:
    ReplicaSet shop/web-1: {annotations: {deployment.kubernetes.io/revision: "1"}}
    ReplicaSet shop/web-2:
      owner: Deployment web
      created: 1h ago
      annotations: {deployment.kubernetes.io/revision: "2"}
      spec: {replicas: 0, template: {spec: &moved {containers: [{name: web, env: [{name: DB_ADDR, value: "store:5432"}]}]}}}
    Deployment shop/web: {spec: {template: {spec: *moved}}}
  unless:
    ReplicaSet shop/web-1: {spec: {template: {spec: *moved}}}

- fires: error wrong-address Service shop/db
  says: "calls peer-0.db, which does not resolve: Service db is not headless"
  base: [web, db, web-down, web-crashing]
  given:
    StatefulSet shop/peer: {spec: {serviceName: db}, status: {readyReplicas: 1}}
    Pod shop/web-1-a: {log: "Error: getaddrinfo ENOTFOUND peer-0.db"}
  unless:
    Service shop/db: {spec: {clusterIP: None}}
  then: error crash-loop Deployment shop/web

- fires: error service-without-endpoints Service shop/db
  says: "has no selector, and no endpoints"
  base: [web, db, web-calls-db, web-down, web-crashing]
  given:
    Service shop/db: {spec: {selector: null}}
    Pod shop/web-1-a: {log: *refused}
  unless:
    Service shop/db: {spec: {type: ExternalName, externalName: db.example.com}}
    Pod shop/web-1-a: {log: "Error: getaddrinfo ENOTFOUND db"}
  then: error dns-failing Service shop/db

- fires: error server-refuses Deployment shop/web
  says: "writes to Service db-ro, which leads to a read-only replica; db may be the primary"
  base: [web, db, web-down, web-crashing]
  given:
    Service shop/db-ro: {spec: {selector: {app: db}, ports: [{port: 5432}]}}
    Pod shop/web-1-a:
      spec: {containers: [{name: web, env: [{name: DB_HOST, value: db-ro}]}]}
      log: "ERROR: cannot execute INSERT in a read-only transaction"
  unless:
    Pod shop/web-1-a: {log: "ERROR: no such table"}
  then: error crash-loop Deployment shop/web

- fires: error ingress-without-address Ingress shop/web
  says: "Deployment traefik, runs but publishes none"
  base: [app, ingress]
  given: {}
  unless: {Application argocd/shop: {status: {health: {status: Healthy}}}}

- fires: error ingress-without-address Ingress shop/web
  says: "IngressClass trafik does not exist; did you mean traefik?"
  base: [app, ingress]
  given: {Ingress shop/web: {spec: {ingressClassName: trafik}}}
  unless: {Ingress shop/web: {status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}}
  then: error app-unhealthy Application argocd/shop

- fires: warning ingress-without-address Ingress shop/web
  says: "no address: unable to discover at least one subnet"
  given:
    Ingress shop/web: {}
    Event shop/a: {type: Warning, reason: FailedBuildModel, involvedObject: {kind: Ingress, namespace: shop, name: web}, message: unable to discover at least one subnet}
  unless: {Event shop/a: null}

- fires: error load-balancer-pending Service edge/traefik
  says: "the cluster may have no controller that provides them"
  base: [app, ingress]
  given:
    Service edge/traefik: {spec: {type: LoadBalancer, selector: {app: traefik}}}
    EndpointSlice edge/traefik-a: {labels: {kubernetes.io/service-name: traefik}, endpoints: [{conditions: {ready: true}}]}
  unless: {Deployment metallb-system/controller: {spec: {replicas: 1}}}
  then: error not-ready Deployment metallb-system/controller

- fires: warning load-balancer-pending Service shop/web
  says: "no available IPs"
  base: [web]
  given:
    Service shop/web: {spec: {type: LoadBalancer, selector: {app: web}}}
    Event shop/a: {type: Warning, reason: AllocationFailed, involvedObject: {kind: Service, namespace: shop, name: web}, message: 'Failed to allocate IP for "shop/web": no available IPs'}
  unless: {Event shop/a: null}
  then: info load-balancer-pending Service shop/web
