# Argo Rollouts, from the source of v1.10.
name: argo-rollouts
kinds:
  - group: argoproj.io
    kind: [Rollout, AnalysisRun, Experiment]
    controller: [argo-rollouts, "*-argo-rollouts"]

  - group: argoproj.io
    kind: Rollout
    health:
      - state: failed
        when: self.status.abort == true
        message: "{{ self.status.?message.orValue('its update was aborted') }}"
        remedy: >-
          The stable version still serves. Revert or correct the template, or try it again:
          kubectl argo rollouts retry rollout -n {{ self.metadata.namespace }} {{ self.metadata.name }}
      - state: failed
        when: self.status.phase == 'Degraded' || conditions.Progressing.reason == 'ProgressDeadlineExceeded'
      - state: failed
        severity: warning
        each: self.status.pauseConditions
        when: item.reason.startsWith('Inconclusive')
        message: "it has paused for a decision: {{ item.reason }}"
        remedy: Promote or abort it with kubectl argo rollouts
      - state: suspended
        when: self.status.phase == 'Paused' || self.spec.paused == true || size(self.status.pauseConditions) > 0
        message: it is paused until it is promoted or its step has passed
      - state: progressing
        when: self.status.phase == 'Progressing'
        patience: 2h
      - state: ready
        when: self.status.phase == 'Healthy'
    # The Deployment of a workloadRef is scaled to zero on purpose, so it matters only while the spec is refused.
    waitsFor:
      - {kind: Deployment, group: apps, name: "{{ self.spec.workloadRef.name }}", when: "conditions.InvalidSpec.message.contains('deployments')", required: true}
    rules:
      - id: rollout-spec-invalid
        when: conditions.InvalidSpec.status == 'True'
        summary: "Argo Rollouts refuses Rollout {{ self.metadata.name }}: {{ conditions.InvalidSpec.message }}"
        remedy: correct that field, or create the Service, route or AnalysisTemplate that it names
      - id: rollout-without-strategy
        in: [repository]
        when: has(self.spec.strategy) && has(self.spec.strategy.canary) == has(self.spec.strategy.blueGreen)
        summary: "Rollout {{ self.metadata.name }} needs exactly one of the strategies canary and blueGreen"
        remedy: set either spec.strategy.canary or spec.strategy.blueGreen
        field: spec.strategy

  # A Rollout keeps its failed runs as history. They matter while it is aborted.
  - group: argoproj.io
    kind: [AnalysisRun, Experiment]
    series: "{{ self.metadata.ownerReferences[0].name }}"
    health:
      - state: failed
        severity: info
        each: self.status.metricResults
        when: has(self.metadata.ownerReferences) && self.status.phase == 'Error' && item.phase == 'Error'
        message: "{{ self.status.?message.orValue('the metric ' + item.name + ' could not be measured') }}"
        remedy: Correct the address or the query of that metric in its AnalysisTemplate, then retry the Rollout
      - state: failed
        severity: info
        when: has(self.metadata.ownerReferences) && self.status.phase in ['Failed', 'Error', 'Inconclusive']
        remedy: Correct the new version or the metric's condition, then retry the Rollout
      - state: failed
        severity: warning
        when: self.status.phase in ['Failed', 'Error', 'Inconclusive']
      - state: progressing
        when: self.status.phase == 'Running'
        patience: 24h

cases:
  - name: an aborted rollout leads to its analysis
    given:
      - apiVersion: argoproj.io/v1alpha1
        kind: Rollout
        metadata: {name: web, namespace: shop, uid: r}
        status: {abort: true, phase: Degraded, message: "RolloutAborted: Rollout aborted update to revision 4"}
      - &analysis
        apiVersion: argoproj.io/v1alpha1
        kind: AnalysisRun
        metadata: {name: web-5d8-4, namespace: shop, ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web, uid: r, controller: true}]}
        status: {phase: Failed, message: 'Metric "errors" assessed Failed due to failed (1) > failureLimit (0)'}
    expect:
      - {cause: AnalysisRun/web-5d8-4, severity: error, says: failureLimit}
  - name: a pause step and an old analysis are fine
    given:
      - apiVersion: argoproj.io/v1alpha1
        kind: Rollout
        metadata: {name: web, namespace: shop, uid: r}
        status:
          phase: Paused
          pauseConditions: [{reason: CanaryPauseStep}]
          conditions: [{type: Healthy, status: "False", reason: RolloutHealthy, message: Rollout is not healthy}]
      - *analysis
    expect: []
  - name: a refused spec
    given:
      - apiVersion: argoproj.io/v1alpha1
        kind: Rollout
        metadata: {name: web, namespace: shop}
        status: {phase: Degraded, conditions: [{type: InvalidSpec, status: "True", reason: InvalidSpec, message: "AnalysisTemplate 'errors' not found"}]}
    expect:
      - {cause: Rollout/web, rule: rollout-spec-invalid}
  - name: the strategy of a Deployment is none for a Rollout
    in: repository
    given:
      - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: a, namespace: shop}, spec: {strategy: {type: RollingUpdate}}}
      - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: b, namespace: shop}, spec: {strategy: {canary: {}}}}
    expect:
      - {cause: Rollout/a, rule: rollout-without-strategy}
