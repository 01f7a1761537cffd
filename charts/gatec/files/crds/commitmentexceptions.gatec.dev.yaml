# Generated from fleet/src/crd. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: commitmentexceptions.gatec.dev
spec:
  group: gatec.dev
  names:
    categories:
    - gatec
    kind: CommitmentException
    plural: commitmentexceptions
    shortNames:
    - cex
    singular: commitmentexception
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .spec.commitments
      name: Commitments
      type: string
    - jsonPath: .spec.expires
      name: Expires
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Excuses commitments until a time. In the controller's namespace it reaches
          every set and pod; elsewhere, only that namespace's.
        properties:
          spec:
            description: The commitments that are excused, for which pods, until when and why.
            properties:
              commitments:
                description: The ids of the commitments to excuse.
                items:
                  type: string
                type: array
              expires:
                description: When it ends, in RFC 3339. Each pod checks this for itself.
                format: date-time
                type: string
              namespaceSelector:
                description: "In the controller's namespace only: the namespaces whose pods are excused. Every namespace, if absent."
                properties:
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: Required for In and NotIn, and refused for the others.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be present, with these values.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              podSelector:
                description: The pods that are excused. Every pod, if absent.
                properties:
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: Required for In and NotIn, and refused for the others.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be present, with these values.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              reason:
                description: Why. It is in the event of each use.
                type: string
              sets:
                description: >-
                  Excuse them only in these sets, each as `cluster/NAME` or
                  `namespace/NAMESPACE/NAME`. In every set within reach, if absent.
                items:
                  type: string
                type: array
            required:
            - commitments
            - expires
            - reason
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            nullable: true
            properties:
              conditions:
                description: >-
                  Ready is true while it excuses something. Its reason is Active, Expired,
                  Unmatched or Invalid.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: CommitmentException
        type: object
    served: true
    storage: true
    subresources:
      status: {}
