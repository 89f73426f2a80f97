apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [least]
              x-kubernetes-validations: [{rule: self.least <= self.most, message: least must not exceed most}]
              properties:
                least: {type: integer, minimum: 0}
                most: {type: integer, default: 0}
                mode: {type: string, enum: [Fast, Safe]}
                host: {type: string, pattern: '^[a-z]+$'}
                lanes:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, width: {type: integer, maximum: 9}}}
