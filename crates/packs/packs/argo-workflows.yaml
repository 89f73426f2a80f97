# Argo Workflows, from the source of its v1alpha1 API.
name: argo-workflows
kinds:
  - group: argoproj.io
    kind: [Workflow, CronWorkflow]
    controller: [workflow-controller, "*-workflow-controller"]

  - group: argoproj.io
    kind: Workflow
    series: "{{ self.metadata.labels[?'workflows.argoproj.io/cron-workflow'].orValue(self.spec.?workflowTemplateRef.?name.orValue(self.metadata.?generateName.orValue(''))) }}"
    finalizers:
      - {name: workflows.argoproj.io/artifact-gc, does: deletes its artifacts from their store}
    health:
      - state: suspended
        when: self.spec.suspend == true || self.spec.shutdown in ['Stop', 'Terminate']
      - state: failed
        severity: warning
        each: self.status.nodes
        when: self.status.phase in ['Failed', 'Error'] && item.value.type == 'Pod' && item.value.phase in ['Failed', 'Error']
        message: "its step {{ item.value.displayName }} failed: {{ item.value.message }}"
      - state: failed
        severity: warning
        when: self.status.phase in ['Failed', 'Error']
        message: "{{ self.status.message }}"
      # A step may have failed and been retried.
      - state: ready
        when: self.status.phase == 'Succeeded'
      - state: suspended
        each: self.status.nodes
        when: item.value.type == 'Suspend' && item.value.phase == 'Running'
      - state: progressing
        when: self.status.phase == 'Running'
        patience: 24h
      - state: progressing

  - group: argoproj.io
    kind: CronWorkflow
    health:
      - state: suspended
        when: self.spec.suspend == true
      - state: failed
        each: self.status.conditions
        when: item.type in ['SpecError', 'SubmissionError'] && item.status == 'True'
        message: "it starts no workflow: {{ item.message }}"
      # It counts the runs that ever failed.
      - state: ready
        when: has(self.status)

cases:
  - name: a failed workflow names its step
    given:
      - apiVersion: argoproj.io/v1alpha1
        kind: Workflow
        metadata: {name: load-a, namespace: data}
        status: {phase: Failed, nodes: {load-a-1: {type: Pod, displayName: fetch, phase: Failed, message: Error (exit code 2)}}}
    expect:
      - {cause: Workflow/load-a, severity: warning, says: step fetch}
  - name: a workflow that nothing starts waits for the controller
    given:
      - {apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: load-a, namespace: data}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: workflow-controller, namespace: argo}
        spec: {replicas: 1}
        status: {replicas: 1, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}
    expect:
      - {cause: Deployment/workflow-controller}
  - name: a stopped workflow, and one that awaits approval, are fine
    given:
      - {apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: stopped, namespace: data}, spec: {shutdown: Stop}, status: {phase: Failed}}
      - apiVersion: argoproj.io/v1alpha1
        kind: Workflow
        metadata: {name: gated, namespace: data}
        status: {phase: Running, nodes: {gated-1: {type: Suspend, phase: Running}}}
    expect: []
