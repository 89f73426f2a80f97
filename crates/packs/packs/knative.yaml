# Knative Serving, from the source of its v1 API. Convention judges Eventing.
# Serving's Deployment is named `controller`, as are those of other operators, so the pack does not name it.
name: knative
kinds:
  - group: serving.knative.dev
    kind: [Service, Configuration, Route]
    health:
      - state: failed
        when: conditions.Ready.status == 'False'
        message: "{{ conditions.Ready.message }}"
      - state: progressing
        when: conditions.Ready.status == 'Unknown'
        message: "{{ conditions.Ready.reason }}: {{ conditions.Ready.message }}"

  - group: serving.knative.dev
    kind: Configuration
    waitsFor:
      - {group: serving.knative.dev, kind: Revision, name: "{{ self.status.latestCreatedRevisionName }}"}

  - group: serving.knative.dev
    kind: Route
    waitsFor:
      - {each: self.spec.traffic, group: serving.knative.dev, kind: Configuration, name: "{{ item.configurationName }}", required: true}
      - {each: self.spec.traffic, group: serving.knative.dev, kind: Revision, name: "{{ item.revisionName }}", required: true}

  # Failed revisions stay as history. One matters while its Configuration or a Route waits for it.
  - group: serving.knative.dev
    kind: Revision
    series: "{{ self.metadata.labels['serving.knative.dev/configuration'] }}"
    health:
      - state: failed
        severity: info
        when: conditions.Ready.status == 'False' && conditions.Ready.reason == 'ContainerMissing'
        message: "{{ conditions.Ready.message }}"
        remedy: Correct the image. Knative's controller looks up its tag, so it needs the registry's credentials and certificate too
      - state: failed
        severity: info
        when: conditions.Ready.status == 'False'
        message: "{{ conditions.Ready.reason }}: {{ conditions.Ready.message }}"
      - state: ready
        when: conditions.Ready.status == 'True'

  # These read as not ready whenever a revision is scaled to zero. The Revision reports their faults.
  - group: autoscaling.internal.knative.dev
    kind: PodAutoscaler
    health:
      - state: ready
        when: conditions.Active.reason in ['NoTraffic', 'TimedOut'] || self.spec.reachability == 'Unreachable'
  - group: autoscaling.internal.knative.dev
    kind: Metric
    health:
      - state: ready
        when: conditions.Ready.reason == 'NoEndpoints'
  - group: networking.internal.knative.dev
    kind: ServerlessService
    health:
      - state: ready
        when: self.spec.mode == 'Proxy' && conditions.Ready.reason == 'NoHealthyBackends'

  - group: networking.internal.knative.dev
    kind: Ingress
    controller: [net-kourier-controller, net-istio-controller, net-contour-controller, net-gateway-api-controller]
    health:
      - state: progressing
        when: size(conditions) == 0
        message: "no controller serves its class {{ self.metadata.annotations['networking.knative.dev/ingress.class'] }}"
        remedy: Set ingress-class in the ConfigMap config-network to the networking layer that is installed
        patience: 10m
      - state: progressing
        when: conditions.LoadBalancerReady.reason == 'Uninitialized'
        message: "{{ conditions.LoadBalancerReady.message }}"
        remedy: The networking controller probes the service through the gateway's pods. Check its log, and any NetworkPolicy on the way

cases:
  - name: a missing image is the one cause of four objects
    given:
      - apiVersion: serving.knative.dev/v1
        kind: Service
        metadata: {name: web, namespace: shop, uid: s}
        status: &missing {conditions: [{type: Ready, status: "False", reason: RevisionMissing, message: Configuration "web" does not have any ready Revision.}]}
      - apiVersion: serving.knative.dev/v1
        kind: Route
        metadata: {name: web, namespace: shop, ownerReferences: &service [{apiVersion: serving.knative.dev/v1, kind: Service, name: web, uid: s, controller: true}]}
        spec: {traffic: [{configurationName: web, percent: 100}]}
        status: *missing
      - apiVersion: serving.knative.dev/v1
        kind: Configuration
        metadata: {name: web, namespace: shop, ownerReferences: *service}
        status: {latestCreatedRevisionName: web-00001, conditions: [{type: Ready, status: "False", reason: RevisionFailed}]}
      - &failed
        apiVersion: serving.knative.dev/v1
        kind: Revision
        metadata: {name: web-00001, namespace: shop}
        status: {conditions: [{type: Ready, status: "False", reason: ContainerMissing, message: 'Unable to fetch image "web:2"'}]}
    expect:
      - {cause: Revision/web-00001, severity: error, says: Unable to fetch image}
  - name: a revision that is scaled to zero, and one that failed before it, are fine
    given:
      - *failed
      - apiVersion: serving.knative.dev/v1
        kind: Revision
        metadata: {name: web-00002, namespace: shop}
        status: {conditions: [{type: Ready, status: "True"}, {type: Active, status: "False", reason: NoTraffic}]}
      - apiVersion: autoscaling.internal.knative.dev/v1alpha1
        kind: PodAutoscaler
        metadata: {name: web-00002, namespace: shop}
        status: {conditions: [{type: Ready, status: "False", reason: NoTraffic}, {type: Active, status: "False", reason: NoTraffic}]}
      - apiVersion: networking.internal.knative.dev/v1alpha1
        kind: ServerlessService
        metadata: {name: web-00002, namespace: shop}
        spec: {mode: Proxy}
        status: {conditions: [{type: Ready, status: Unknown, reason: NoHealthyBackends}]}
    expect: []
  - name: no networking layer serves the class
    given:
      - apiVersion: serving.knative.dev/v1
        kind: Route
        metadata: {name: web, namespace: shop, uid: r}
        status: {conditions: [{type: Ready, status: Unknown, reason: IngressNotConfigured, message: Ingress has not yet been reconciled.}]}
      - apiVersion: networking.internal.knative.dev/v1alpha1
        kind: Ingress
        metadata:
          name: web
          namespace: shop
          annotations: {networking.knative.dev/ingress.class: istio.ingress.networking.knative.dev}
          ownerReferences: [{apiVersion: serving.knative.dev/v1, kind: Route, name: web, uid: r, controller: true}]
    expect:
      - {cause: Ingress/web, says: config-network}
