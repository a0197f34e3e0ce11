---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: forgejonamespacepolicies.forgefleet.io
spec:
  group: forgefleet.io
  names:
    categories:
    - forgejo
    kind: ForgejoNamespacePolicy
    listKind: ForgejoNamespacePolicyList
    plural: forgejonamespacepolicies
    shortNames:
    - fjpolicy
    singular: forgejonamespacepolicy
  scope: Cluster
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
        description: ForgejoNamespacePolicy says what namespaces may do on which servers.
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
            description: ForgejoNamespacePolicySpec is a set of rules.
            properties:
              rules:
                description: Rules count together with those of all other policies,
                  in no order.
                items:
                  description: |-
                    PolicyRule allows or denies something to some namespaces.

                    An Allow rule must cover all that a resource asks for, and a list that it omits grants
                    nothing. A Deny rule is narrowed by instances and kinds. It then refuses whatever any of
                    its other lists names, or everything if it has none. Denying an account also denies its templates, and
                    denying users also denies acting as them.
                  properties:
                    actAsAdmins:
                      description: |-
                        ActAsAdmins may be managed and issued credentials although they are site admins, and their repositories
                        may be created, adopted and added to. Their resources may allow Git hooks and local imports. These are exact names, and are needed under tenancy Open too.
                      items:
                        description: AccountName is the name of a user or an organization
                          in Forgejo.
                        maxLength: 40
                        type: string
                        x-kubernetes-validations:
                        - message: must be letters and digits, with single '-', '.'
                            or '_' between them
                          rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    actAsUsers:
                      description: ActAsUsers may be managed, own repositories, and
                        be issued credentials.
                      items:
                        description: |-
                          NamePattern is a name in any letter case, in which * stands for any text and ? for one character. $(namespace) stands for
                          the namespace's name, and $(label:KEY) for the value of one of its labels. Without that label, the pattern matches nothing.
                        maxLength: 253
                        pattern: ^([-._:/*?A-Za-z0-9]|\$\((namespace|label:[-._/A-Za-z0-9]+)\))+$
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    adoption:
                      description: Adoption says that the rule covers taking over
                        objects that exist already.
                      type: boolean
                    deletionPolicies:
                      description: DeletionPolicies are those that a resource may
                        have, by its spec or by its kind's default. An Allow rule
                        that omits them covers all.
                      items:
                        description: DeletionPolicy says what happens in Forgejo when
                          the resource is deleted.
                        enum:
                        - Orphan
                        - Delete
                        - Archive
                        - Deactivate
                        maxLength: 16
                        type: string
                      maxItems: 4
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    effect:
                      description: Effect is Allow or Deny.
                      enum:
                      - Allow
                      - Deny
                      type: string
                    globalRunners:
                      description: |-
                        GlobalRunners says that the rule covers runners for the whole server, which get the jobs and the secrets
                        of every repository. It is needed under tenancy Open too.
                      type: boolean
                    hosts:
                      description: Hosts may be named by webhooks, migrations and
                        push mirrors. They have no port, and stand for every port.
                      items:
                        description: HostPattern is a host name or an IP address with
                          no port, in which *, ? and the variables are as in a [NamePattern].
                        maxLength: 253
                        pattern: ^(([-._*?A-Za-z0-9]|\$\((namespace|label:[-._/A-Za-z0-9]+)\))+|[0-9A-Fa-f*?]*:[0-9A-Fa-f*?]*:[.:0-9A-Fa-f*?]*)$
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    instances:
                      description: Instances are ForgejoInstances.
                      items:
                        description: |-
                          NamePattern is a name in any letter case, in which * stands for any text and ? for one character. $(namespace) stands for
                          the namespace's name, and $(label:KEY) for the value of one of its labels. Without that label, the pattern matches nothing.
                        maxLength: 253
                        pattern: ^([-._:/*?A-Za-z0-9]|\$\((namespace|label:[-._/A-Za-z0-9]+)\))+$
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    kinds:
                      description: Kinds are the kinds of resource.
                      items:
                        description: KindName is a namespaced kind, or * for all.
                        enum:
                        - '*'
                        - ForgejoUser
                        - ForgejoUserKey
                        - ForgejoOrganization
                        - ForgejoTeam
                        - ForgejoRepository
                        - ForgejoWebhook
                        - ForgejoDeployKey
                        - ForgejoOAuth2Application
                        - ForgejoAccessToken
                        - ForgejoActionsSecret
                        - ForgejoActionsVariable
                        - ForgejoPushMirror
                        - ForgejoGPGKey
                        - ForgejoRunner
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    maxDeletionsPerHour:
                      description: |-
                        MaxDeletionsPerHour, in an Allow rule, gives each of the namespaces a brake of its own on each of the
                        instances. It counts every kind, whatever the rule's kinds are. Of several limits the lowest binds.
                      format: int32
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                    namespaces:
                      description: Namespaces are those that the rule applies to.
                      properties:
                        names:
                          description: Names are names or globs.
                          items:
                            description: NamespacePattern is the name of a namespace,
                              or a glob such as team-* or *.
                            maxLength: 63
                            pattern: ^[-a-z0-9*?]+$
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: Selector chooses by label. Whoever can label
                            a namespace can put it under the rule, or take it out.
                          properties:
                            matchExpressions:
                              description: MatchExpressions must all hold.
                              items:
                                description: LabelRequirement is a condition on one
                                  label.
                                properties:
                                  key:
                                    description: Key is the label's.
                                    maxLength: 317
                                    type: string
                                  operator:
                                    description: Operator relates it to the values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: Values go with In and NotIn.
                                    items:
                                      description: LabelValue is the value of a label.
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 64
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-validations:
                                - fieldPath: .values
                                  message: must be set for In and NotIn, and only
                                    for them
                                  rule: has(self.values) == (self.operator in ['In',
                                    'NotIn'])
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                description: LabelValue is the value of a label.
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$
                                type: string
                              description: MatchLabels must all be present.
                              maxProperties: 32
                              type: object
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .names
                        message: set exactly one of names and selector
                        rule: has(self.names) != has(self.selector)
                    organizations:
                      description: Organizations may be managed, and own whatever
                        can live in one.
                      items:
                        description: |-
                          NamePattern is a name in any letter case, in which * stands for any text and ? for one character. $(namespace) stands for
                          the namespace's name, and $(label:KEY) for the value of one of its labels. Without that label, the pattern matches nothing.
                        maxLength: 253
                        pattern: ^([-._:/*?A-Za-z0-9]|\$\((namespace|label:[-._/A-Za-z0-9]+)\))+$
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    quotas:
                      description: |-
                        Quotas, in an Allow rule, cap how many objects each of the namespaces manages on each of the instances.
                        They hold whatever the rule's kinds are. Of several for one kind the lowest binds.
                      items:
                        description: Quota caps the objects of one kind.
                        properties:
                          kind:
                            description: Kind is the kind of resource. With *, the
                              cap is for each kind by itself.
                            enum:
                            - '*'
                            - ForgejoUser
                            - ForgejoUserKey
                            - ForgejoOrganization
                            - ForgejoTeam
                            - ForgejoRepository
                            - ForgejoWebhook
                            - ForgejoDeployKey
                            - ForgejoOAuth2Application
                            - ForgejoAccessToken
                            - ForgejoActionsSecret
                            - ForgejoActionsVariable
                            - ForgejoPushMirror
                            - ForgejoGPGKey
                            - ForgejoRunner
                            type: string
                          max:
                            description: Max is how many objects the namespace's resources
                              may have created or adopted. One that has been orphaned
                              no longer counts.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                        required:
                        - kind
                        - max
                        type: object
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - kind
                      x-kubernetes-list-type: map
                    templateRepositories:
                      description: TemplateRepositories may be copied, and are named
                        as owner/name.
                      items:
                        description: |-
                          NamePattern is a name in any letter case, in which * stands for any text and ? for one character. $(namespace) stands for
                          the namespace's name, and $(label:KEY) for the value of one of its labels. Without that label, the pattern matches nothing.
                        maxLength: 253
                        pattern: ^([-._:/*?A-Za-z0-9]|\$\((namespace|label:[-._/A-Za-z0-9]+)\))+$
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    tokenScopes:
                      description: |-
                        TokenScopes are those that a ForgejoAccessToken may have. An Allow rule that omits them covers all. To allow a write scope
                        allows its read scope too, and to deny a scope denies those that include it.
                      items:
                        description: Scope is something that a token may do.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be all, public-only, or read: or write: with
                            activitypub, admin, issue, misc, notification, organization,
                            package, repository or user'
                          rule: self.matches('^(all|public-only|(read|write):(activitypub|admin|issue|misc|notification|organization|package|repository|user))$')
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    users:
                      description: Users may be observed, and made members, owners
                        or collaborators.
                      items:
                        description: |-
                          NamePattern is a name in any letter case, in which * stands for any text and ? for one character. $(namespace) stands for
                          the namespace's name, and $(label:KEY) for the value of one of its labels. Without that label, the pattern matches nothing.
                        maxLength: 253
                        pattern: ^([-._:/*?A-Za-z0-9]|\$\((namespace|label:[-._/A-Za-z0-9]+)\))+$
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - effect
                  - namespaces
                  type: object
                  x-kubernetes-validations:
                  - message: an Allow rule without instances and kinds grants nothing;
                      list them, or use ['*']
                    rule: self.effect == 'Deny' || has(self.instances) && has(self.kinds)
                      || has(self.instances) && (has(self.maxDeletionsPerHour) ||
                      has(self.quotas))
                  - message: an empty list in a Deny rule would count as absent, and
                      so deny more; fill it, or remove the rule
                    rule: self.effect == 'Allow' || !(has(self.instances) && size(self.instances)
                      == 0 || has(self.kinds) && size(self.kinds) == 0 || has(self.organizations)
                      && size(self.organizations) == 0 || has(self.templateRepositories)
                      && size(self.templateRepositories) == 0 || has(self.hosts) &&
                      size(self.hosts) == 0 || has(self.users) && size(self.users)
                      == 0 || has(self.actAsUsers) && size(self.actAsUsers) == 0 ||
                      has(self.actAsAdmins) && size(self.actAsAdmins) == 0)
                  - fieldPath: .maxDeletionsPerHour
                    message: goes into an Allow rule, which then needs no kinds and
                      grants nothing without them
                    rule: '!has(self.maxDeletionsPerHour) || self.effect == ''Allow'''
                  - fieldPath: .quotas
                    message: go into an Allow rule, which then needs no kinds and
                      grants nothing without them
                    rule: '!has(self.quotas) || self.effect == ''Allow'''
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - rules
            type: object
          status:
            default:
              observedGeneration: -1
            description: ForgejoNamespacePolicyStatus says whether the rules are valid.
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
              waitingFor:
                description: WaitingFor names the resource that has to change before
                  this one can go on.
                maxLength: 400
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
