# Kyverno, from the status types of kyverno.io/v1 and policies.kyverno.io, with the faults that are reported up to 1.18.
name: kyverno
kinds:
  - group: kyverno.io
    kind: [ClusterPolicy, Policy]
    controller: [kyverno, "*kyverno-admission-controller"]
    # Kyverno deletes what a synchronized rule has generated, along with the policy.
    holdsData: >-
      self.spec.?rules.orValue([]).exists(rule, has(rule.generate) && has(rule.generate.data) &&
      rule.generate.?synchronize.orValue(false) && !rule.generate.?orphanDownstreamOnPolicyDelete.orValue(false))
    health:
      # The status also says why no ValidatingAdmissionPolicy was generated, which is no fault.
      - state: ready
        when: conditions.Ready.status == 'True'
      - state: progressing
        when: conditions.Ready.status == 'False'
        message: "it is not in Kyverno's webhooks: {{ conditions.Ready.message }}"
        patience: 10m

  - group: policies.kyverno.io
    kind: "*Policy"
    controller: "*kyverno-admission-controller"
    health:
      # These rights are needed only for scans in the background.
      - state: ready
        when: >-
          self.spec.evaluation.background.enabled == false &&
          self.status.conditionStatus.conditions.all(c, c.status == 'True' || c.type == 'RBACPermissionsGranted')
      - state: failed
        severity: warning
        each: self.status.conditionStatus.conditions
        when: item.type == 'RBACPermissionsGranted' && item.status == 'False'
        message: "{{ item.message }}"
        remedy: Let the reports controller read those kinds, with a ClusterRole labelled rbac.kyverno.io/aggregate-to-reports-controller=true

  - group: kyverno.io
    kind: UpdateRequest
    controller: "*kyverno-background-controller"
    series: "{{ self.spec.policy }}"
    health:
      - state: failed
        severity: warning
        when: self.status.state == 'Failed'
        message: "the policy {{ self.spec.policy }} was not applied: {{ self.status.message }}"
      - state: ready
        when: self.status.state in ['Completed', 'Skip']
    rules:
      - id: kyverno-generate-forbidden
        when: self.status.state == 'Failed' && self.status.message.matches('is forbidden.*(cannot|not currently held)')
        summary: "Kyverno lacks the rights to apply the policy {{ self.spec.policy }}: {{ self.status.message }}"
        remedy: grant them in a ClusterRole labelled rbac.kyverno.io/aggregate-to-background-controller=true

cases:
  - name: a policy waits for the admission controller
    given:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: labels}
        status: {conditions: [{type: Ready, status: "False", reason: Failed, message: Not ready yet}]}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: kyverno-admission-controller, namespace: kyverno}
        spec: {replicas: 1}
        status: {replicas: 1, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}
    expect:
      - {cause: Deployment/kyverno-admission-controller}
  - name: the background controller lacks a right
    given:
      - apiVersion: kyverno.io/v2
        kind: UpdateRequest
        metadata: {name: ur-a, namespace: kyverno}
        spec: {policy: add-quota}
        status: {state: Failed, message: "resourcequotas is forbidden: the service account cannot create them"}
    expect:
      - {cause: UpdateRequest/ur-a, rule: kyverno-generate-forbidden, says: add-quota}
  - name: a policy that only admits needs no right to scan
    given:
      - apiVersion: policies.kyverno.io/v1
        kind: ValidatingPolicy
        metadata: {name: tokens}
        spec: {evaluation: {background: {enabled: false}}}
        status: {conditionStatus: {ready: false, conditions: [{type: WebhookConfigured, status: "True"}, {type: RBACPermissionsGranted, status: "False"}]}}
    expect: []
