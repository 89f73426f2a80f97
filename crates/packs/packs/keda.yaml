# KEDA 2, from the source of its ScaledObject controller and its scale executors.
name: keda
kinds:
  - group: keda.sh
    kind: "*"
    controller: keda-operator
    finalizers:
      - {name: finalizer.keda.sh, does: "stops the scaling, and restores the number of replicas if that was asked for"}

  - group: keda.sh
    kind: [ScaledObject, ScaledJob]
    health:
      - state: suspended
        when: conditions.Paused.status == 'True'
      - state: failed
        when: conditions.Ready.status == 'False'
        message: "{{ conditions.Ready.message }}"
        remedy: Check its scaleTargetRef, and the address, query and credentials of each trigger
      - state: failed
        severity: warning
        when: conditions.Fallback.status == 'True'
        message: a trigger keeps failing, so it runs its fallback number of replicas
        remedy: Check the address, query and credentials of each trigger
      - state: failed
        severity: warning
        when: conditions.Ready.reason == 'PartialTriggerError'
        message: "{{ conditions.Ready.message }}"
      # Active is False whenever there is no work.
      - state: ready
        when: conditions.Ready.status == 'True' && conditions.?HPAActive.?status.orValue('') != 'False'
      - state: progressing
        when: size(conditions) == 0
        message: KEDA has not reported on it, so nothing is scaled
        patience: 10m
    # A broken trigger is not the fault of the workload, which may be scaled to zero.
    waitsFor:
      - when: conditions.Ready.message.matches('scaleTargetRef|Target resource')
        kind: "{{ self.spec.scaleTargetRef.?kind.orValue('Deployment') }}"
        name: "{{ self.spec.scaleTargetRef.name }}"
        required: true
      - each: self.spec.triggers
        when: has(item.authenticationRef)
        group: keda.sh
        kind: "{{ item.authenticationRef.?kind.orValue('TriggerAuthentication') }}"
        name: "{{ item.authenticationRef.name }}"
        required: true

  - group: keda.sh
    kind: ScaledObject
    rules:
      - id: keda-replica-bounds
        in: [cluster, repository]
        when: >-
          self.spec.minReplicaCount > self.spec.?maxReplicaCount.orValue(100) ||
          has(self.spec.idleReplicaCount) && !has(self.spec.minReplicaCount) ||
          self.spec.minReplicaCount > 0 && self.spec.idleReplicaCount >= self.spec.minReplicaCount
        summary: "the replica counts of ScaledObject {{ self.metadata.name }} contradict each other, so KEDA refuses it"
        remedy: keep idleReplicaCount below minReplicaCount, and that at or below maxReplicaCount
        field: spec.minReplicaCount

cases:
  - name: idle and paused are fine
    given:
      - apiVersion: keda.sh/v1alpha1
        kind: ScaledObject
        metadata: {name: idle, namespace: mail}
        spec: {minReplicaCount: 0}
        status: {conditions: [{type: Ready, status: "True"}, {type: Active, status: "False", reason: ScalerNotActive}, {type: Fallback, status: Unknown}]}
      - apiVersion: keda.sh/v1alpha1
        kind: ScaledObject
        metadata: {name: paused, namespace: mail}
        status: {conditions: [{type: Ready, status: Unknown}, {type: Paused, status: "True", reason: ScaledObjectPaused}]}
    expect: []
  - name: a fallback hides a broken trigger
    given:
      - apiVersion: keda.sh/v1alpha1
        kind: ScaledObject
        metadata: {name: worker, namespace: mail}
        status: {conditions: [{type: Ready, status: "True"}, {type: Fallback, status: "True", reason: FallbackExists}]}
    expect:
      - {cause: ScaledObject/worker, severity: warning, says: fallback}
  - name: a trigger's authentication does not exist
    given:
      - apiVersion: keda.sh/v1alpha1
        kind: ScaledObject
        metadata: {name: worker, namespace: mail}
        spec: {scaleTargetRef: {name: worker}, triggers: [{type: rabbitmq, authenticationRef: {name: queue}}]}
        status:
          conditions: [{type: Ready, status: "False", reason: ScaledObjectCheckFailed, message: Failed to ensure HPA is correctly created for ScaledObject}]
    expect:
      - {cause: ScaledObject/worker, rule: reference-missing, says: TriggerAuthentication}
  - name: an object without a status waits for the operator
    given:
      - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: worker, namespace: mail}, spec: {scaleTargetRef: {name: worker}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: keda-operator, namespace: keda}
        spec: {replicas: 1}
        status: {replicas: 1, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}
    expect:
      - {cause: Deployment/keda-operator}
  - name: bounds that contradict each other
    in: repository
    given:
      - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: a, namespace: mail}, spec: {minReplicaCount: 5, maxReplicaCount: 3}}
      - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: b, namespace: mail}, spec: {idleReplicaCount: 0}}
      - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: c, namespace: mail}, spec: {idleReplicaCount: 0, minReplicaCount: 2}}
    expect:
      - {cause: ScaledObject/a, rule: keda-replica-bounds}
      - {cause: ScaledObject/b, rule: keda-replica-bounds}
