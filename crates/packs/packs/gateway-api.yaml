# Gateway API, from the source of v1.6. Many products implement it, so the pack names no controller.
# A Gateway reports on each listener, and a route on each parent. The object as a whole may read as fine.
name: gateway-api
kinds:
  - group: gateway.networking.k8s.io
    kind: GatewayClass
    finalizers:
      - {name: gateway-exists-finalizer.gateway.networking.k8s.io, does: keeps the class while Gateways use it}
    health:
      - state: failed
        when: conditions.Accepted.status == 'False'
        message: "{{ conditions.Accepted.message }}"
      # Charts often install a class that nobody uses.
      - state: failed
        severity: info
        when: conditions.Accepted.status == 'Unknown'
        message: "no controller named {{ self.spec.controllerName }} has accepted it"
        remedy: Install that controller or turn on its support for Gateway API, and restart it if the CRDs came after it

  - group: gateway.networking.k8s.io
    kind: Gateway
    health:
      - state: failed
        each: self.status.listeners
        when: item.conditions.exists(c, c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False')
        message: >-
          listener {{ item.name }}: {{ item.conditions.filter(c, c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False')
          .map(c, c.reason + ': ' + c.?message.orValue(''))[0] }}
      - state: failed
        when: conditions.Accepted.status == 'False'
        message: "{{ conditions.Accepted.reason }}: {{ conditions.Accepted.message }}"
      - state: progressing
        when: conditions.Accepted.status == 'Unknown'
        message: "the controller of the class {{ self.spec.gatewayClassName }} has not accepted it"
        patience: 10m
      - state: progressing
        when: conditions.Programmed.status == 'False' && conditions.Programmed.reason == 'AddressNotAssigned'
        message: "it has no address: {{ conditions.Programmed.message }}"
        remedy: Give its Service a load balancer, or an address pool with a free address
        patience: 10m
    waitsFor:
      - {group: gateway.networking.k8s.io, kind: GatewayClass, name: "{{ self.spec.gatewayClassName }}", required: true}
      - each: self.spec.listeners
        when: self.status.listeners.exists(l, l.name == item.name && l.conditions.exists(c, c.reason == 'InvalidCertificateRef'))
        kind: Secret
        name: "{{ item.tls.certificateRefs[0].name }}"
        namespace: "{{ item.tls.certificateRefs[0].?namespace.orValue(self.metadata.namespace) }}"
    rules:
      - id: gateway-reference-not-granted
        each: self.spec.listeners
        when: self.status.listeners.exists(l, l.name == item.name && l.conditions.exists(c, c.status == 'False' && c.reason == 'RefNotPermitted'))
        summary: >-
          listener {{ item.name }} of Gateway {{ self.metadata.name }} is not permitted to use the certificate
          {{ item.tls.certificateRefs[0].namespace }}/{{ item.tls.certificateRefs[0].name }}
        remedy: >-
          add a ReferenceGrant to the certificate's namespace, from Gateways in {{ self.metadata.namespace }} to Secrets,
          or issue the certificate in {{ self.metadata.namespace }}
      - id: gateway-listeners-conflict
        each: self.status.listeners
        when: item.conditions.exists(c, c.type == 'Conflicted' && c.status == 'True')
        summary: >-
          listener {{ item.name }} of Gateway {{ self.metadata.name }} conflicts with another:
          {{ item.conditions.filter(c, c.type == 'Conflicted')[0].message }}
        remedy: give the listeners of one port the same protocol and different hostnames
        field: spec.listeners

  # Controllers leave behind their reports on parents that a route no longer names. Those do not count.
  - group: gateway.networking.k8s.io
    kind: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute]
    health:
      - state: progressing
        when: size(self.spec.parentRefs) > 0 && size(self.?status.?parents.orValue([])) == 0
        message: no controller has attached it to a parent
        patience: 10m
      - state: ready
        when: >-
          size(self.status.parents) > size(self.spec.parentRefs) && self.status.parents.all(p,
          !self.spec.parentRefs.exists(ref, ref.name == p.parentRef.name) ||
          p.conditions.all(c, !(c.type in ['Accepted', 'ResolvedRefs']) || c.status == 'True'))
    waitsFor:
      - each: self.spec.parentRefs
        when: item.?kind.orValue('Gateway') == 'Gateway'
        group: gateway.networking.k8s.io
        kind: Gateway
        name: "{{ item.name }}"
        namespace: "{{ item.?namespace.orValue(self.metadata.namespace) }}"
        required: true
    rules:
      - id: gateway-route-not-allowed
        # An entry stays after its parent or its controller has gone, and is then about an earlier generation.
        each: &parents >-
          self.status.parents.filter(p, self.spec.parentRefs.exists(ref, ref.name == p.parentRef.name) &&
          !p.conditions.exists(c, has(c.observedGeneration) && c.observedGeneration < self.metadata.?generation.orValue(0)))
        when: item.conditions.exists(c, c.status == 'False' && c.reason == 'NotAllowedByListeners')
        summary: "no listener of Gateway {{ item.parentRef.name }} allows {{ self.kind }} {{ self.metadata.name }} from the namespace {{ self.metadata.namespace }}"
        remedy: widen allowedRoutes of the listener, which by default admits only the Gateway's own namespace, or label the namespace to fit it
        unlessWaiting: true
      - id: gateway-route-matches-no-listener
        each: *parents
        when: item.conditions.exists(c, c.status == 'False' && c.reason in ['NoMatchingListenerHostname', 'NoMatchingParent'])
        summary: >-
          {{ self.kind }} {{ self.metadata.name }} fits no listener of Gateway {{ item.parentRef.name }}:
          {{ item.conditions.filter(c, c.type == 'Accepted').map(c, c.reason + ': ' + c.?message.orValue(''))[0] }}
        remedy: make its hostnames, sectionName and port fit a listener
        field: spec.parentRefs
        unlessWaiting: true
      - id: gateway-route-backend-missing
        each: *parents
        when: item.conditions.exists(c, c.status == 'False' && c.reason == 'BackendNotFound')
        summary: "a backend of {{ self.kind }} {{ self.metadata.name }} does not exist: {{ item.conditions.filter(c, c.reason == 'BackendNotFound')[0].message }}"
        remedy: correct the name and port in backendRefs, or create the Service
        field: spec.rules
      - id: gateway-route-backend-not-granted
        each: *parents
        when: item.conditions.exists(c, c.status == 'False' && c.reason == 'RefNotPermitted')
        summary: >-
          {{ self.kind }} {{ self.metadata.name }} is not permitted to use a backend in another namespace:
          {{ item.conditions.filter(c, c.reason == 'RefNotPermitted')[0].message }}
        remedy: "add a ReferenceGrant to the backend's namespace, from {{ self.kind }}s in {{ self.metadata.namespace }} to Services"

cases:
  - name: a class without a controller holds up its gateway and that one's route
    given:
      - &unclaimed
        apiVersion: gateway.networking.k8s.io/v1
        kind: GatewayClass
        metadata: {name: edge}
        spec: {controllerName: example.com/edge}
        status: {conditions: [{type: Accepted, status: Unknown, reason: Pending, message: Waiting for controller}]}
      - apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata: {name: public, namespace: edge}
        spec: {gatewayClassName: edge}
        status: {conditions: [{type: Accepted, status: Unknown, reason: Pending, message: Waiting for controller}]}
      - apiVersion: gateway.networking.k8s.io/v1
        kind: HTTPRoute
        metadata: {name: web, namespace: shop}
        spec: &public {parentRefs: [{name: public, namespace: edge}]}
    expect:
      - {cause: GatewayClass/edge, says: example.com/edge}
  - name: a class that nobody uses is no alarm
    given: [*unclaimed]
    expect: []
  - name: faults of listeners
    given:
      - &class
        apiVersion: gateway.networking.k8s.io/v1
        kind: GatewayClass
        metadata: {name: edge}
        status: {conditions: [{type: Accepted, status: "True", reason: Accepted}]}
      - apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata: {name: public, namespace: edge}
        spec: {gatewayClassName: edge, listeners: [{name: https, tls: {certificateRefs: [{name: web, namespace: certs}]}}]}
        status: {listeners: [{name: https, conditions: [{type: ResolvedRefs, status: "False", reason: RefNotPermitted}]}]}
      - apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata: {name: inner, namespace: edge}
        spec: {gatewayClassName: edge, listeners: [{name: db}]}
        status: {listeners: [{name: db, conditions: [{type: Conflicted, status: "True", reason: ProtocolConflict, message: port 80 is taken}]}]}
    expect:
      - {cause: Gateway/public, rule: gateway-reference-not-granted, says: certs/web}
      - {cause: Gateway/inner, rule: gateway-listeners-conflict}
  - name: faults of routes
    given:
      - *class
      - &gateway
        apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata: {name: public, namespace: edge}
        spec: {gatewayClassName: edge}
        status:
          conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
          listeners: [{name: http, conditions: [{type: Conflicted, status: "False", reason: NoConflicts}]}]
      - apiVersion: gateway.networking.k8s.io/v1
        kind: HTTPRoute
        metadata: {name: a, namespace: shop}
        spec: *public
        status: {parents: [{parentRef: {name: public}, conditions: [{type: Accepted, status: "False", reason: NotAllowedByListeners}]}]}
      - apiVersion: gateway.networking.k8s.io/v1
        kind: HTTPRoute
        metadata: {name: b, namespace: shop}
        spec: *public
        status: {parents: [{parentRef: {name: public}, conditions: [{type: Accepted, status: "False", reason: NoMatchingListenerHostname}]}]}
      - apiVersion: gateway.networking.k8s.io/v1
        kind: GRPCRoute
        metadata: {name: c, namespace: shop}
        spec: *public
        status: {parents: [{parentRef: {name: public}, conditions: [{type: ResolvedRefs, status: "False", reason: BackendNotFound, message: no cart}]}]}
      - apiVersion: gateway.networking.k8s.io/v1
        kind: HTTPRoute
        metadata: {name: d, namespace: shop}
        spec: *public
        status: {parents: [{parentRef: {name: public}, conditions: [{type: ResolvedRefs, status: "False", reason: RefNotPermitted}]}]}
    expect:
      - {cause: HTTPRoute/a, rule: gateway-route-not-allowed}
      - {cause: HTTPRoute/b, rule: gateway-route-matches-no-listener}
      - {cause: GRPCRoute/c, rule: gateway-route-backend-missing, says: no cart}
      - {cause: HTTPRoute/d, rule: gateway-route-backend-not-granted}
  - name: a report on a former parent is no fault
    given:
      - *class
      - *gateway
      - apiVersion: gateway.networking.k8s.io/v1
        kind: HTTPRoute
        metadata: {name: web, namespace: shop}
        spec: *public
        status:
          parents:
            - {parentRef: {name: public}, conditions: [{type: Accepted, status: "True", reason: Accepted}]}
            - {parentRef: {name: former}, conditions: [{type: Accepted, status: "False", reason: NoMatchingParent}]}
    expect: []
