---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: forgejonamespacereports.forgefleet.io
spec:
  group: forgefleet.io
  names:
    categories:
    - forgejo
    - fj
    kind: ForgejoNamespaceReport
    listKind: ForgejoNamespaceReportList
    plural: forgejonamespacereports
    shortNames:
    - fjreport
    singular: forgejonamespacereport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ForgejoNamespaceReport asks the operator what binds its namespace.
          A tenant creates it, and reads its status.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: ForgejoNamespaceReportSpec is empty.
            type: object
          status:
            default:
              observedGeneration: -1
            description: ForgejoNamespaceReportStatus has what binds a namespace,
              and nothing that is only about others.
            properties:
              conditions:
                description: Conditions are Ready and, while they are true, Reconciling
                  or Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              instances:
                description: Instances are those that the namespace may use at all.
                items:
                  description: ReportedInstance is a ForgejoInstance as a tenant may
                    know it.
                  properties:
                    name:
                      description: Name is the ForgejoInstance's.
                      maxLength: 253
                      type: string
                    tenancy:
                      description: Tenancy says whether the namespace needs an Allow
                        rule there.
                      enum:
                      - Restricted
                      - Open
                      type: string
                  required:
                  - name
                  - tenancy
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              observedAnnotations:
                additionalProperties:
                  description: AnnotationValue is the value of an annotation, shortened
                    if it is long.
                  maxLength: 256
                  type: string
                description: |-
                  ObservedAnnotations are the forgefleet.io annotations that were last acted on,
                  without that prefix. A long value is shortened.
                maxProperties: 16
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that was last attempted.
                format: int64
                type: integer
              rules:
                description: Rules are the policies' rules for the namespace.
                items:
                  description: ReportedRule is one rule of a ForgejoNamespacePolicy.
                  properties:
                    index:
                      description: Index is the rule's place there, by which refusals
                        name it.
                      format: int32
                      type: integer
                    policy:
                      description: Policy is the ForgejoNamespacePolicy's name.
                      maxLength: 253
                      type: string
                    rule:
                      description: Rule names only this namespace, and has the values
                        in place of its variables.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - index
                  - policy
                  - rule
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              standards:
                description: Standards are those that can match a repository of the
                  namespace.
                items:
                  description: ReportedStandard is a ForgejoRepositoryStandard as
                    a tenant may know it.
                  properties:
                    name:
                      description: Name is the ForgejoRepositoryStandard's.
                      maxLength: 253
                      type: string
                    paused:
                      description: Paused means that it has that annotation.
                      type: boolean
                    spec:
                      description: Spec has only the patterns and the exceptions for
                        owners that the namespace may use. Files have no content if
                        the standards take over 512 KiB.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  - spec
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              waitingFor:
                description: WaitingFor names the resource that has to change before
                  this one can go on.
                maxLength: 400
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: a namespace has one report, and its metadata.name must be forgefleet
          rule: self.metadata.name == 'forgefleet'
    served: true
    storage: true
    subresources:
      status: {}
