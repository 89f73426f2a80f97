# Gatekeeper. Each of its pods reports on a constraint or a template under status.byPod.
name: gatekeeper
kinds:
  - group: [constraints.gatekeeper.sh, templates.gatekeeper.sh]
    kind: "*"
    controller: gatekeeper-controller-manager
    health:
      - state: failed
        each: self.status.byPod
        when: size(item.errors) > 0
        message: "{{ item.errors[0].message }}"
        remedy: Correct the template, or the parameters of the constraint
      # A violation is the fault of another object, and an engine for which the template has no code is not needed.
      - state: ready
        when: size(self.status.byPod) > 0

cases:
  - name: a template that does not compile
    given:
      - apiVersion: templates.gatekeeper.sh/v1
        kind: ConstraintTemplate
        metadata: {name: labels}
        status: {byPod: [{id: a, errors: [{code: ingest_error, message: "undefined function count_all"}]}]}
    expect:
      - {cause: ConstraintTemplate/labels, says: count_all}
  - name: a constraint that only Rego enforces
    given:
      - apiVersion: constraints.gatekeeper.sh/v1beta1
        kind: Labels
        metadata: {name: owner}
        status: {byPod: [{id: a, enforced: true, enforcementPointsStatus: [{state: error, message: engine is missing}]}]}
    expect: []
