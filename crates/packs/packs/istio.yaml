# Istio, from its analysis API and the types of the Sail operator at Istio 1.26.
# Istio's configuration has a status only where istiod runs its analyzers, so none is no fault.
name: istio
kinds:
  - group: [networking.istio.io, security.istio.io, telemetry.istio.io, extensions.istio.io]
    kind: "*"
    health:
      # Older releases write a level as its number. The analyzers can be wrong, and traffic may flow all the same.
      - state: failed
        severity: warning
        each: self.status.validationMessages
        when: string(item.level) in ['ERROR', '3']
        message: "Istio's analysis reports {{ item.type.code }} {{ item.type.name }}"
        remedy: "See what it refers to: istioctl analyze -n {{ self.metadata.namespace }}"
      - state: ready
        when: has(self.status.validationMessages) && size(conditions) == 0

  - group: networking.istio.io
    kind: VirtualService
    rules:
      - id: istio-route-without-action
        in: [cluster, repository]
        each: self.spec.http
        when: "!['route', 'redirect', 'directResponse', 'direct_response', 'delegate'].exists(action, action in item)"
        summary: "an HTTP rule of VirtualService {{ self.metadata.name }} has no route, redirect or response, which makes it invalid"
        remedy: give the rule a route. A stray hyphen before `route` splits one rule into two
        field: spec.http

  - group: install.istio.io
    kind: IstioOperator
    health:
      - state: failed
        when: self.status.status in ['ERROR', 'ACTION_REQUIRED']
      - state: progressing
        when: self.status.status in ['RECONCILING', 'UPDATING']

  - group: sailoperator.io
    kind: "*"
    controller: [sail-operator, servicemesh-operator3]

  - group: sailoperator.io
    kind: [Istio, IstioRevision]
    health:
      - state: failed
        when: conditions.Reconciled.status == 'False'
        message: "{{ conditions.Reconciled.message }}"
      # A revision that no workload uses yet reports InUse as False.
      - state: ready
        when: self.status.state == 'Healthy'
    waitsFor:
      - {group: sailoperator.io, kind: IstioCNI, when: "conditions.DependenciesHealthy.reason == 'IstioCNINotHealthy'"}
      - {group: sailoperator.io, kind: ZTunnel, when: "conditions.DependenciesHealthy.reason == 'ZTunnelNotHealthy'"}
    rules:
      - id: istio-cni-missing
        when: self.kind == 'Istio' && conditions.DependenciesHealthy.reason == 'IstioCNINotFound'
        summary: "Istio {{ self.metadata.name }} needs the CNI plugin, and no IstioCNI exists"
        remedy: create an IstioCNI named default, of the same version

cases:
  - name: an error of the analysis counts, and its advice does not
    given:
      - apiVersion: networking.istio.io/v1
        kind: VirtualService
        metadata: {name: web, namespace: shop}
        status: {validationMessages: [{level: ERROR, type: {code: IST0101, name: ReferencedResourceNotFound}}]}
      - apiVersion: networking.istio.io/v1
        kind: DestinationRule
        metadata: {name: web, namespace: shop}
        status: {validationMessages: [{level: WARNING, type: {code: IST0002, name: Deprecated}}]}
    expect:
      - {cause: VirtualService/web, says: IST0101}
  - name: a rule without a route
    in: repository
    given:
      - apiVersion: networking.istio.io/v1
        kind: VirtualService
        metadata: {name: split, namespace: shop}
        spec: {http: [{match: [{uri: {prefix: /cart}}]}, {route: [{destination: {host: cart}}]}]}
      - apiVersion: networking.istio.io/v1
        kind: VirtualService
        metadata: {name: whole, namespace: shop}
        spec: {http: [{match: [{uri: {prefix: /cart}}], route: [{destination: {host: cart}}]}]}
    expect:
      - {cause: VirtualService/split, rule: istio-route-without-action}
  - name: a mesh without its CNI plugin
    given:
      - apiVersion: sailoperator.io/v1
        kind: Istio
        metadata: {name: default}
        status: {state: IstioCNINotFound, conditions: [{type: DependenciesHealthy, status: "False", reason: IstioCNINotFound}]}
    expect:
      - {cause: Istio/default, rule: istio-cni-missing}
  - name: a mesh waits for its CNI plugin
    given:
      - apiVersion: sailoperator.io/v1
        kind: Istio
        metadata: {name: default}
        status: {state: IstioCNINotHealthy, conditions: [{type: DependenciesHealthy, status: "False", reason: IstioCNINotHealthy}]}
      - apiVersion: sailoperator.io/v1
        kind: IstioCNI
        metadata: {name: default}
        status: {conditions: [{type: Ready, status: "False", reason: DaemonSetNotReady}]}
    expect:
      - {cause: IstioCNI/default}
  - name: a revision that is not in use is fine
    given:
      - apiVersion: sailoperator.io/v1
        kind: IstioRevision
        metadata: {name: default}
        status: {state: Healthy, conditions: [{type: Ready, status: "True"}, {type: InUse, status: "False", reason: NotReferencedByAnything}]}
    expect: []
