# Gloo Edge 1, from the status type of solo-kit.
# Each installation reports under its namespace in status.statuses, or directly in older releases. A state is a word or its number.
name: gloo
kinds:
  - group: [gloo.solo.io, gateway.solo.io, enterprise.gloo.solo.io]
    kind: "*"
    controller: gloo
    health:
      - state: failed
        each: &reports "has(self.status.statuses) ? self.status.statuses.map(name, self.status.statuses[name]) : [self.status]"
        when: string(item.state) in ['Rejected', '2']
        message: "Gloo rejects it: {{ item.reason }}"
      - state: failed
        severity: warning
        each: *reports
        when: string(item.state) in ['Warning', '3']
        message: "Gloo accepts only a part of it: {{ item.reason }}"
      - state: ready
        each: *reports
        when: string(item.state) in ['Accepted', '1']

  - group: gateway.solo.io
    kind: [VirtualService, RouteTable]
    waitsFor:
      - each: "self.kind == 'RouteTable' ? self.spec.routes : self.spec.virtualHost.routes"
        group: gloo.solo.io
        kind: Upstream
        name: "{{ item.routeAction.single.upstream.name }}"
        namespace: "{{ item.routeAction.single.upstream.?namespace.orValue(self.metadata.namespace) }}"

cases:
  - name: a route leads to the upstream that is rejected
    given:
      - apiVersion: gateway.solo.io/v1
        kind: VirtualService
        metadata: {name: web, namespace: edge}
        spec: {virtualHost: {routes: [{routeAction: {single: {upstream: {name: cart}}}}]}}
        status: {statuses: {gloo-system: {state: Warning, reason: a route is invalid}}}
      - {apiVersion: gloo.solo.io/v1, kind: Upstream, metadata: {name: cart, namespace: edge}, status: {state: 2, reason: it has no hosts}}
    expect:
      - {cause: Upstream/cart, severity: error, says: no hosts}
  - name: the state 1 is fine
    given:
      - {apiVersion: gloo.solo.io/v1, kind: Upstream, metadata: {name: cart, namespace: edge}, status: {statuses: {gloo-system: {state: 1}}}}
    expect: []
