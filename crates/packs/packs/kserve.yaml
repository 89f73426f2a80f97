# KServe, from the source of its v1beta1 API in 2026.
name: kserve
kinds:
  - group: serving.kserve.io
    kind: InferenceService
    controller: kserve-controller-manager
    finalizers:
      - {name: inferenceservice.finalizers, does: deletes its TrainedModels}
    health:
      - state: suspended
        when: conditions.Stopped.status == 'True' || self.metadata.annotations['serving.kserve.io/stop'] == 'true'
      - state: failed
        when: self.status.modelStatus.transitionStatus == 'InvalidSpec'
        message: "{{ self.status.modelStatus.lastFailureInfo.reason }}: {{ self.status.modelStatus.lastFailureInfo.message }}"
      - state: failed
        when: self.status.modelStatus.transitionStatus == 'BlockedByFailedLoad' && conditions.?Ready.?status.orValue('') != 'True'
        message: "its model failed to load: {{ self.status.modelStatus.lastFailureInfo.?message.orValue('the server exited') }}"
        remedy: Check the storageUri and its credentials, and that the model fits the runtime and its memory
      - state: failed
        severity: warning
        when: self.status.modelStatus.transitionStatus == 'BlockedByFailedLoad'
        message: "it still serves, but a model failed to load: {{ self.status.modelStatus.lastFailureInfo.message }}"
      # lastFailureInfo outlives the failure.
      - state: ready
        when: conditions.Ready.status == 'True'
      - state: progressing
        when: conditions.Ready.status == 'Unknown' || self.status.modelStatus.transitionStatus == 'InProgress'
        patience: 1h
    waitsFor:
      - {group: apps, kind: Deployment, labels: {serving.kserve.io/inferenceservice: "{{ self.metadata.name }}"}, when: "self.status.deploymentMode in ['RawDeployment', 'Standard']"}
      - when: self.spec.predictor.model.storageUri.startsWith('pvc://')
        kind: PersistentVolumeClaim
        name: "{{ self.spec.predictor.model.storageUri.split('/')[2] }}"
        required: true
    rules:
      - id: kserve-no-runtime
        when: >-
          self.status.modelStatus.transitionStatus == 'InvalidSpec' &&
          self.status.modelStatus.lastFailureInfo.reason in ['NoSupportingRuntime', 'RuntimeNotRecognized', 'RuntimeDisabled']
        summary: >-
          InferenceService {{ self.metadata.name }} has no runtime for the format {{ self.spec.predictor.model.modelFormat.name }}:
          {{ self.status.modelStatus.lastFailureInfo.message }}
        remedy: >-
          name an enabled ServingRuntime of its namespace in spec.predictor.model.runtime, or install one that lists the format with autoSelect
        field: spec.predictor.model

cases:
  - name: no runtime serves the format
    given:
      - apiVersion: serving.kserve.io/v1beta1
        kind: InferenceService
        metadata: {name: iris, namespace: models}
        spec: {predictor: {model: {modelFormat: {name: sklearn}}}}
        status:
          modelStatus:
            transitionStatus: InvalidSpec
            lastFailureInfo: {reason: NoSupportingRuntime, message: No runtime found to support specified framework/version}
    expect:
      - {cause: InferenceService/iris, rule: kserve-no-runtime, says: sklearn}
  - name: the claim with the model does not exist
    given:
      - apiVersion: serving.kserve.io/v1beta1
        kind: InferenceService
        metadata: {name: chat, namespace: models}
        spec: {predictor: {model: {storageUri: "pvc://weights/chat"}}}
        status: {conditions: [{type: Ready, status: "False"}], modelStatus: {transitionStatus: InProgress}}
    expect:
      - {cause: InferenceService/chat, rule: reference-missing, says: weights}
  - name: a stopped service, and one that has recovered, are fine
    given:
      - apiVersion: serving.kserve.io/v1beta1
        kind: InferenceService
        metadata: {name: stopped, namespace: models}
        status: {conditions: [{type: Ready, status: "False", reason: Stopped}, {type: Stopped, status: "True"}]}
      - apiVersion: serving.kserve.io/v1beta1
        kind: InferenceService
        metadata: {name: recovered, namespace: models}
        status:
          conditions: [{type: Ready, status: "True"}]
          modelStatus: {transitionStatus: UpToDate, lastFailureInfo: {reason: ModelLoadFailed, exitCode: 1}}
    expect: []
