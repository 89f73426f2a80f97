# The Prometheus operator, from the source of its status reporters for the v1 API.
name: prometheus-operator
kinds:
  - group: [monitoring.coreos.com, monitoring.rhobs]
    kind: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
    health:
      - state: suspended
        when: self.spec.paused == true || self.spec.replicas == 0
      - state: failed
        when: conditions.Reconciled.status == 'False'
        message: "its configuration is not applied: {{ conditions.Reconciled.message }}"
      # Available has a third value, Degraded.
      - state: failed
        severity: warning
        when: conditions.Available.status in ['False', 'Degraded']
        message: "{{ conditions.Available.reason }}: {{ conditions.Available.message }}"

  - group: monitoring.coreos.com
    kind: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
    controller: [prometheus-operator, "*-prometheus-operator", "*prometheus-stack-operator"]

  - group: monitoring.coreos.com
    kind: [ServiceMonitor, PodMonitor, Probe, ScrapeConfig, PrometheusRule]
    health:
      - state: failed
        severity: warning
        each: self.status.bindings
        when: item.conditions.exists(c, c.type == 'Accepted' && c.status == 'False')
        message: "{{ item.namespace }}/{{ item.name }} ignores it: {{ item.conditions.filter(c, c.type == 'Accepted')[0].message }}"

  - group: monitoring.coreos.com
    kind: [ServiceMonitor, PodMonitor]
    rules:
      - id: prometheus-timeout-above-interval
        in: [repository]
        each: "self.kind == 'PodMonitor' ? self.spec.podMetricsEndpoints : self.spec.endpoints"
        when: >-
          item.interval.matches('^[0-9]{1,6}[sm]$') && item.scrapeTimeout.matches('^[0-9]{1,6}[sm]$') &&
          int(item.scrapeTimeout.replace('s', '').replace('m', '')) * (item.scrapeTimeout.endsWith('m') ? 60 : 1) >
          int(item.interval.replace('s', '').replace('m', '')) * (item.interval.endsWith('m') ? 60 : 1)
        summary: >-
          the operator ignores {{ self.kind }} {{ self.metadata.name }}, since its scrapeTimeout of {{ item.scrapeTimeout }} is longer
          than its interval of {{ item.interval }}
        remedy: shorten scrapeTimeout, or lengthen interval
        field: spec

cases:
  - name: a server leads to its StatefulSet
    given:
      - apiVersion: monitoring.coreos.com/v1
        kind: Prometheus
        metadata: {name: main, namespace: watch, uid: p}
        status: {conditions: [{type: Available, status: Degraded, reason: SomePodsNotReady}, {type: Reconciled, status: "True"}]}
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: prometheus-main, namespace: watch, ownerReferences: [{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, name: main, uid: p, controller: true}]}
        spec: {replicas: 2}
        status: {replicas: 2, readyReplicas: 1}
    expect:
      - {cause: StatefulSet/prometheus-main}
  - name: a configuration is refused while the old one runs
    given:
      - apiVersion: monitoring.coreos.com/v1
        kind: Alertmanager
        metadata: {name: main, namespace: watch}
        status: {conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "False", reason: ReconciliationFailed, message: undefined receiver "team"}]}
    expect:
      - {cause: Alertmanager/main, severity: error, says: undefined receiver}
  - name: a server without replicas is fine
    given:
      - apiVersion: monitoring.coreos.com/v1
        kind: Prometheus
        metadata: {name: main, namespace: watch}
        spec: {replicas: 0}
        status: {conditions: [{type: Available, status: "False", reason: NoPodReady}]}
    expect: []
  - name: a timeout above the interval
    in: repository
    given:
      - {apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: a, namespace: shop}, spec: {endpoints: [{interval: 30s, scrapeTimeout: 1m}]}}
      - {apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: b, namespace: shop}, spec: {endpoints: [{interval: 1m, scrapeTimeout: 30s}]}}
    expect:
      - {cause: ServiceMonitor/a, rule: prometheus-timeout-above-interval}
