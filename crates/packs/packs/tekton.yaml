# Tekton Pipelines, from the source of its v1 API.
name: tekton
kinds:
  - group: tekton.dev
    kind: [PipelineRun, TaskRun, CustomRun]
    controller: tekton-pipelines-controller
    series: >-
      {{ ['tekton.dev/pipeline', 'tekton.dev/pipelineTask', 'tekton.dev/task'].filter(key, key in self.metadata.labels)
      .map(key, self.metadata.labels[key]).join('/') }}
    finalizers:
      - {name: chains.tekton.dev*, does: signs the run}
      - {name: results.tekton.dev/*, does: archives the run and its logs}
    health:
      - state: suspended
        when: conditions.Succeeded.reason.matches('Cancelled$|RunPending$')
      - state: ready
        when: conditions.Succeeded.reason == 'FailureIgnored'
      # A task of a pipeline matters only through its PipelineRun.
      - state: failed
        severity: info
        when: conditions.Succeeded.status == 'False' && self.kind != 'PipelineRun' && 'tekton.dev/pipelineRun' in self.metadata.labels
        message: "{{ conditions.Succeeded.message }}"
      - state: failed
        severity: warning
        when: conditions.Succeeded.status == 'False' && conditions.Succeeded.reason in ['CouldntGetPipeline', 'CouldntGetTask', 'TaskRunResolutionFailed']
        message: "{{ conditions.Succeeded.message }}"
        remedy: Create the Pipeline or Task in this namespace, or correct the resolver's parameters. ClusterTasks no longer exist
      - state: failed
        severity: warning
        when: conditions.Succeeded.status == 'False'
        message: "{{ conditions.Succeeded.reason }}: {{ conditions.Succeeded.message }}"
      # A run has a timeout of its own.
      - state: progressing
        when: conditions.Succeeded.reason == 'Running'
        patience: 24h
      - state: progressing
        when: conditions.Succeeded.status == 'Unknown' || size(conditions) == 0

  - group: resolution.tekton.dev
    kind: ResolutionRequest
    controller: tekton-pipelines-remote-resolvers
    health:
      - state: failed
        severity: info
        when: conditions.Succeeded.status == 'False'
        message: "{{ conditions.Succeeded.message }}"

  - group: tekton.dev
    kind: Pipeline
    rules:
      - id: tekton-run-after-unknown
        in: [repository]
        each: self.spec.tasks
        when: item.runAfter.exists(name, !self.spec.tasks.exists(task, task.name == name))
        summary: >-
          the task {{ item.name }} of Pipeline {{ self.metadata.name }} runs after
          {{ item.runAfter.filter(name, !self.spec.tasks.exists(task, task.name == name))[0] }}, which is not among its tasks
        remedy: correct the name in runAfter
        field: spec.tasks

cases:
  - name: a failed run leads to its task
    given:
      - &run
        apiVersion: tekton.dev/v1
        kind: PipelineRun
        metadata: {name: first, namespace: ci, uid: p, creationTimestamp: "2026-01-01T00:00:00Z", labels: {tekton.dev/pipeline: build}}
        status: {conditions: [{type: Succeeded, status: "False", reason: Failed, message: "Tasks Completed: 1 (Failed: 1, Cancelled 0), Skipped: 2"}]}
      - &task
        apiVersion: tekton.dev/v1
        kind: TaskRun
        metadata:
          name: first-test
          namespace: ci
          labels: {tekton.dev/pipeline: build, tekton.dev/pipelineRun: first, tekton.dev/pipelineTask: test}
          ownerReferences: [{apiVersion: tekton.dev/v1, kind: PipelineRun, name: first, uid: p, controller: true}]
        status: {conditions: [{type: Succeeded, status: "False", reason: Failed, message: '"step-unit" exited with code 1'}]}
    expect:
      - {cause: TaskRun/first-test, severity: warning, says: step-unit}
  - name: a superseded run and a cancelled one are fine
    given:
      - *run
      - *task
      - apiVersion: tekton.dev/v1
        kind: PipelineRun
        metadata: {name: second, namespace: ci, creationTimestamp: "2026-01-02T00:00:00Z", labels: {tekton.dev/pipeline: build}}
        status: {conditions: [{type: Succeeded, status: "True", reason: Succeeded}]}
      - apiVersion: tekton.dev/v1
        kind: PipelineRun
        metadata: {name: dropped, namespace: ci}
        status: {conditions: [{type: Succeeded, status: "False", reason: Cancelled}]}
    expect: []
  - name: a task runs after one that does not exist
    in: repository
    given:
      - {apiVersion: tekton.dev/v1, kind: Pipeline, metadata: {name: a, namespace: ci}, spec: {tasks: [{name: clone}, {name: test, runAfter: [fetch]}]}}
      - {apiVersion: tekton.dev/v1, kind: Pipeline, metadata: {name: b, namespace: ci}, spec: {tasks: [{name: clone}, {name: test, runAfter: [clone]}]}}
    expect:
      - {cause: Pipeline/a, rule: tekton-run-after-unknown, says: fetch}
