apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: incidents.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names: {kind: Incident, plural: incidents, singular: incident}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: One root cause over time. refloat writes it; whoever else may write it can approve its plan.
          properties:
            spec:
              type: object
              # Helm never upgrades a CRD, so it must hold the fields of later releases.
              x-kubernetes-preserve-unknown-fields: true
              required: [formatVersion]
              properties:
                formatVersion: {type: integer}
                state: {type: string}
                summary: {type: string}
                opened: {type: string, format: date-time}
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .spec.state}
        - {name: Opened, type: date, jsonPath: .spec.opened}
        - {name: Summary, type: string, jsonPath: .spec.summary}
        - {name: Plan, type: string, jsonPath: .spec.plan.id, priority: 1}
