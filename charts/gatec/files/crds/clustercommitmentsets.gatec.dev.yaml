# Generated from fleet/src/crd. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustercommitmentsets.gatec.dev
spec:
  group: gatec.dev
  names:
    categories:
    - gatec
    kind: ClusterCommitmentSet
    plural: clustercommitmentsets
    shortNames:
    - ccset
    singular: clustercommitmentset
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.active.mode
      name: Mode
      type: string
    - jsonPath: .status.active.rules
      name: Rules
      type: integer
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.pods.matched
      name: Matched
      type: integer
    - jsonPath: .status.pods.current
      name: Current
      type: integer
    - jsonPath: .status.pods.stale
      name: Stale
      type: integer
    - jsonPath: .status.digest
      name: Digest
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Commitments for AI coding agents in any namespace.
        properties:
          spec:
            description: >-
              The keys of a commitment file, such as `commitments`, `defaults` and `include`,
              beside those listed here. The controller checks them and reports mistakes in the
              Ready condition.
            properties:
              bundleName:
                description: >-
                  That bundle's RuleBundles have this name, then `-1`, `-2` and so on. The
                  digest, if absent. They are in the set's namespace, or for a cluster's set in the
                  controller's.
                nullable: true
                type: string
              bundleRef:
                description: "In place of a commitment file's keys: the digest of a bundle from `gatec compile --emit k8s`, which is served with its signatures."
                nullable: true
                pattern: ^[0-9a-f]{64}$
                type: string
              mode:
                description: "`enforce` (the default), or `observe`, which records what would have happened and stops nothing."
                enum:
                - enforce
                - observe
                type: string
              namespaceSelector:
                description: The namespaces whose pods get this set. Every namespace, if absent.
                nullable: true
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
                description: The pods that get this set. Every pod, if absent.
                nullable: true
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
              rollout:
                description: >-
                  The steps by which a change reaches the pods. Without any, it reaches all at
                  once.
                nullable: true
                properties:
                  maxBlockedPercent:
                    description: >-
                      It rolls back when more than this share of a step's pods, and at least two,
                      meet new blocks. 20, if absent.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  minPods:
                    description: >-
                      A step passes only when this many pods have made calls under the change and met
                      no new block. 1, if absent.
                    format: int32
                    minimum: 1.0
                    nullable: true
                    type: integer
                  steps:
                    description: After the last step, everyone gets the change.
                    items:
                      properties:
                        for:
                          description: The least time that the step lasts, such as `90s`, `10m` or `1h30m`.
                          type: string
                        mode:
                          description: "`observe` runs the change beside its predecessor and stops nothing. `enforce` (the default) is a canary."
                          enum:
                          - enforce
                          - observe
                          type: string
                        percent:
                          description: >-
                            The share of workloads that take part. A canary needs it; to observe, it is 100
                            if absent.
                          format: int32
                          maximum: 100.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                      required:
                      - for
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: "While true, pods keep what they have: no change starts, moves on or rolls back."
                nullable: true
                type: boolean
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            nullable: true
            properties:
              active:
                description: "What agents get: the last generation that reached everyone, with that generation's selectors and mode."
                nullable: true
                properties:
                  bundleName:
                    description: Present when the bundle came by `bundleRef`.
                    nullable: true
                    type: string
                  digest:
                    type: string
                  edition:
                    description: Tells apart the signings of one digest.
                    nullable: true
                    type: string
                  generation:
                    format: int64
                    type: integer
                  mode:
                    enum:
                    - enforce
                    - observe
                    type: string
                  namespaceSelector:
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
                  rules:
                    description: How many commitments the bundle holds.
                    format: int64
                    type: integer
                required:
                - digest
                - generation
                - mode
                - rules
                type: object
              conditions:
                description: >-
                  Ready is always present. Stalled (a person must act) and Reconciling (under
                  way) are present only while true.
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
              digest:
                description: The digest of the active bundle, as events name it.
                nullable: true
                type: string
              history:
                description: >-
                  Earlier digests that were enforced for everyone, newest first. Going back to
                  one skips the steps.
                items:
                  type: string
                type: array
              observedGeneration:
                description: The last generation that was compiled and stored, or was found to be invalid.
                format: int64
                nullable: true
                type: integer
              phase:
                enum:
                - Pending
                - Observing
                - Canary
                - Suspended
                - Active
                - RolledBack
                - Failed
                - null
                nullable: true
                type: string
              pods:
                nullable: true
                properties:
                  current:
                    description: Those that have activated what they should have, and are in touch.
                    format: int64
                    type: integer
                  matched:
                    description: Pods that run `gatec sync` and that the set selects.
                    format: int64
                    type: integer
                  stale:
                    description: The others.
                    format: int64
                    type: integer
                required:
                - current
                - matched
                - stale
                type: object
              rolledBack:
                description: The change that was taken back. It is not tried again until the spec changes.
                nullable: true
                properties:
                  digest:
                    type: string
                  generation:
                    format: int64
                    type: integer
                  reason:
                    type: string
                required:
                - digest
                - generation
                - reason
                type: object
              rollout:
                description: The change that is on its way.
                nullable: true
                properties:
                  candidate:
                    description: The change, in the form of `active`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  evidence:
                    properties:
                      activated:
                        description: Pods that have activated the candidate as this step has it.
                        format: int64
                        type: integer
                      blocked:
                        description: Those that have met a block which the predecessor would not have made.
                        format: int64
                        type: integer
                      called:
                        description: Those that have made a call under it during this step, or have met a new block.
                        format: int64
                        type: integer
                    required:
                    - activated
                    - blocked
                    - called
                    type: object
                  mode:
                    enum:
                    - enforce
                    - observe
                    type: string
                  percent:
                    format: int32
                    type: integer
                  started:
                    format: date-time
                    type: string
                  step:
                    description: The step under way, from 1.
                    format: int32
                    type: integer
                  stepEntered:
                    description: When it came to this step. Calls from before are no evidence for it.
                    format: date-time
                    nullable: true
                    type: string
                  stepStarted:
                    description: Absent while the rollout is held. The step's time starts again when it goes on.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - candidate
                - evidence
                - mode
                - percent
                - started
                - step
                type: object
            type: object
        required:
        - spec
        title: ClusterCommitmentSet
        type: object
    served: true
    storage: true
    subresources:
      status: {}
