# Generated from fleet/src/crd. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rulebundles.gatec.dev
spec:
  group: gatec.dev
  names:
    categories:
    - gatec
    kind: RuleBundle
    plural: rulebundles
    singular: rulebundle
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.ownerReferences[0].name
      name: Set
      type: string
    - jsonPath: .spec.part
      name: Part
      type: integer
    - jsonPath: .spec.parts
      name: Parts
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          One part of a compiled set of commitments. The controller writes and prunes its
          own; `gatec compile --emit k8s` writes others.
        properties:
          spec:
            properties:
              data:
                description: In Base64, this part of the bundle's Zstandard frame.
                maxLength: 1048576
                type: string
              digest:
                description: The digest of the whole bundle.
                maxLength: 64
                pattern: ^[0-9a-f]{64}$
                type: string
              part:
                description: This part's number, from 1.
                format: int32
                maximum: 1024.0
                minimum: 1.0
                type: integer
              parts:
                description: How many parts the bundle has.
                format: int32
                maximum: 1024.0
                minimum: 1.0
                type: integer
            required:
            - data
            - digest
            - part
            - parts
            type: object
            x-kubernetes-validations:
            - message: a RuleBundle is immutable
              rule: self == oldSelf
        required:
        - spec
        title: RuleBundle
        type: object
    served: true
    storage: true
