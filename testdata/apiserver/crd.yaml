apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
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
            required: [size]
            properties:
              size: {type: integer, maximum: 9}
              count: {type: integer, format: int32}
              when: {type: string, format: date-time}
              code: {type: string, pattern: '^[0-9]+$'}
              mode: {type: string, nullable: true, enum: [fast, slow]}
              modeOrNull: {type: string, nullable: true, enum: [fast, slow, null]}
              port: {x-kubernetes-int-or-string: true, nullable: true, anyOf: [{type: integer}, {type: string}]}
              defaulted: {type: array, items: {type: string, default: a}}
              defaultedMaps: {type: array, items: {type: object, default: {a: b}, required: [a], properties: {a: {type: string}}}}
              defaultedValues: {type: object, minProperties: 1, additionalProperties: {type: string, default: a}}
              plain: {type: array, items: {type: string}}
              nullable: {type: array, items: {type: string, nullable: true}}
              source:
                type: object
                oneOf: [{required: [git]}, {required: [url]}]
                properties: {git: {type: string}, url: {type: string}, depth: {type: integer}}
              pairs:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [a, b]
                items: {type: object, required: [a, b], properties: {a: {type: string}, b: {type: string}}}
