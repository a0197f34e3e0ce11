---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: forgejoorganizations.forgefleet.io
spec:
  group: forgefleet.io
  names:
    categories:
    - forgejo
    - fj
    kind: ForgejoOrganization
    listKind: ForgejoOrganizationList
    plural: forgejoorganizations
    shortNames:
    - fjorg
    singular: forgejoorganization
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.remoteName
      name: Remote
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
        description: ForgejoOrganization is an organization in Forgejo.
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
            description: ForgejoOrganizationSpec describes an organization.
            properties:
              adoptionPolicy:
                description: |-
                  AdoptionPolicy IfExists takes over an object that exists already, unless another
                  resource manages it. The default, Never, reports AlreadyExists.
                enum:
                - Never
                - IfExists
                type: string
              deletionPolicy:
                description: |-
                  DeletionPolicy Delete deletes the organization with the resource, once it has no
                  repositories left. The default is Orphan.
                enum:
                - Orphan
                - Delete
                type: string
              description:
                description: Description is shown on the organization's page.
                maxLength: 255
                type: string
              email:
                description: Email is the public contact address. Not every server
                  can clear it again.
                maxLength: 255
                type: string
                x-kubernetes-validations:
                - message: must be an e-mail address such as team@example.com
                  rule: self == '' || self.matches('^[^[:space:]@<>]+@[^[:space:]@<>]+$')
              exclusive:
                description: Exclusive lists the kinds of which every object here
                  must have a resource.
                items:
                  description: AttachedKind is a kind whose objects live in a repository
                    or an organization.
                  enum:
                  - ForgejoWebhook
                  - ForgejoDeployKey
                  - ForgejoActionsSecret
                  - ForgejoActionsVariable
                  - ForgejoPushMirror
                  maxLength: 32
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: set
              exclusiveGracePeriod:
                description: ExclusiveGracePeriod is how long Remove waits after it
                  has found an object, in case its resource is on the way. The default
                  is 10m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration below 290 years, such as 0s or 1h
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$')
                    && duration(self) >= duration('0s')
              exclusivePolicy:
                description: ExclusivePolicy Report, the default, lists the other
                  objects in the status, and the resource is not ready. Remove deletes
                  them.
                enum:
                - Report
                - Remove
                type: string
              fullName:
                description: FullName is the name shown to people.
                maxLength: 100
                type: string
              instanceRef:
                default:
                  name: default
                description: InstanceRef names the server, by default the ForgejoInstance
                  "default". It cannot be changed.
                properties:
                  name:
                    description: Name is the ForgejoInstance's.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: a resource stays bound to its first instance; delete it
                    and apply it again to use another
                  rule: self == oldSelf
              labels:
                description: Labels are all its own, which every repository of it
                  can use. Removing one that is on an issue or a pull request needs
                  consent.
                items:
                  description: Label is a label for issues and pull requests.
                  properties:
                    archived:
                      description: Archived keeps the label on its issues, and no
                        longer offers it.
                      type: boolean
                    color:
                      description: 'Color is six hexadecimal digits, such as "d73a4a".
                        Put it in quotes: YAML takes 000000 for a number, and # for
                        a comment.'
                      maxLength: 7
                      pattern: ^#?[0-9A-Fa-f]{6}$
                      type: string
                    description:
                      description: Description is shown beside the name.
                      maxLength: 255
                      type: string
                    exclusive:
                      description: Exclusive lets an issue have only one of the labels
                        whose names agree up to the last slash, as in priority/high.
                      type: boolean
                    name:
                      description: Name is the label's. A label whose name differs
                        only in letter case is renamed.
                      maxLength: 255
                      minLength: 1
                      type: string
                    renamedFrom:
                      description: RenamedFrom is a former name. If no label has the
                        new name, the one with this name gets it, and stays on its
                        issues.
                      maxLength: 255
                      type: string
                  required:
                  - color
                  - name
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              location:
                description: Location is free text.
                maxLength: 50
                type: string
              managementPolicy:
                description: |-
                  ManagementPolicy Observe only reports differences, and never creates, changes,
                  claims or deletes anything. The default is Manage.
                enum:
                - Manage
                - Observe
                type: string
              name:
                description: Name is the name in Forgejo, by default metadata.name.
                  Changing it renames the organization.
                maxLength: 40
                type: string
                x-kubernetes-validations:
                - message: must be letters and digits, with single '-', '.' or '_'
                    between them
                  rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
              owners:
                description: Owners are all the members of the team Owners. The operator's
                  own account is ignored.
                items:
                  description: Reference names a user or an organization, either by
                    the resource that manages it or by its name in Forgejo.
                  properties:
                    name:
                      description: Name is the resource's.
                      maxLength: 253
                      minLength: 1
                      type: string
                    namespace:
                      description: Namespace is the resource's, by default the same
                        as this one's.
                      maxLength: 63
                      type: string
                    remoteName:
                      description: RemoteName is the name in Forgejo, in any letter
                        case.
                      maxLength: 40
                      type: string
                      x-kubernetes-validations:
                      - message: must be letters and digits, with single '-', '.'
                          or '_' between them
                        rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of name and remoteName
                    rule: has(self.name) != has(self.remoteName)
                  - message: namespace goes with name, not with remoteName
                    rule: has(self.name) || !has(self.__namespace__)
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              repoAdminChangeTeamAccess:
                description: RepoAdminChangeTeamAccess lets a repository's admins
                  add and remove its teams.
                type: boolean
              sharedWith:
                description: SharedWith lists the other namespaces whose resources
                  may refer to this organization.
                items:
                  description: NamespacePattern is the name of a namespace, or a glob
                    such as team-* or *.
                  maxLength: 63
                  pattern: ^[-a-z0-9*?]+$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              visibility:
                description: Visibility is public, limited (to signed-in users) or
                  private (to members).
                enum:
                - public
                - limited
                - private
                type: string
              website:
                description: Website is an http or https address, or empty.
                maxLength: 255
                type: string
                x-kubernetes-validations:
                - message: must start with http:// or https://
                  rule: self == '' || self.matches('^(?i)https?://\\S+$')
            type: object
            x-kubernetes-validations:
            - fieldPath: .exclusive
              message: an organization has no deploy keys or push mirrors; list those
                in its repositories
              rule: '!has(self.exclusive) || !self.exclusive.exists(kind, kind in
                [''ForgejoDeployKey'', ''ForgejoPushMirror''])'
          status:
            default:
              observedGeneration: -1
            description: ForgejoOrganizationStatus is the state of an organization.
            properties:
              appliedHash:
                description: |-
                  AppliedHash stands for the values that were last applied and cannot be read back or
                  changed in place. Where one is secret, the hash is keyed.
                maxLength: 64
                type: string
              brake:
                description: Brake is set once the deletion has been counted against
                  maxDeletionsPerHour.
                properties:
                  held:
                    description: Held is true while the deletion waits to be released.
                    type: boolean
                  namespace:
                    description: Namespace is set while it is the namespace's own
                      brake that holds the deletion, and not the instance's.
                    properties:
                      release:
                        description: Release is the instance's annotation for this
                          namespace as it was then. Only a new value of that releases
                          the deletion.
                        maxLength: 256
                        type: string
                    type: object
                  release:
                    description: Release is the instance's release-deletions annotation
                      as it was then. Any new value releases the deletion.
                    maxLength: 256
                    type: string
                type: object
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
              createdAt:
                description: CreatedAt is when Forgejo made the object. Teams, tokens
                  and variables have none, and go by their parent's.
                format: date-time
                type: string
              creates:
                description: |-
                  Creates are those that were sent and whose outcome is not known. An object with the
                  resource's marker is the resource's only if one of them can have made it.
                items:
                  description: SentCreate says where a create went, and when.
                  properties:
                    afterID:
                      description: AfterID is the highest id in the parent at that
                        time, for teams and tokens, which have no creation time.
                      format: int64
                      type: integer
                    before:
                      description: |-
                        Before is set for a create that a release which kept no such record may have sent, between SentAt
                        and this. Both times are then the cluster's.
                      format: date-time
                      type: string
                    name:
                      description: Name is the new object's, for users, organizations,
                        teams and repositories.
                      maxLength: 255
                      type: string
                    parentID:
                      description: ParentID is the id of the account or the repository
                        that it went to.
                      format: int64
                      type: integer
                    sentAt:
                      description: SentAt is the server's time just before it was
                        first sent.
                      format: date-time
                      type: string
                  required:
                  - sentAt
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              deactivated:
                description: 'Deactivated are the first 64 users in the spec''s lists
                  who cannot sign in, each such as "members: ada".'
                items:
                  maxLength: 320
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              fingerprints:
                description: |-
                  Fingerprints are short hashes of what the server last had in each managed field, and of whom
                  each entry of a list meant. They tell drift from an edit. Where a value is secret, the hash is keyed.
                maxLength: 90000
                type: string
              id:
                description: |-
                  ID is the object's id in Forgejo. Ownership is by ID and CreatedAt, never by name. Actions secrets,
                  variables and push mirrors have no id there, and get a hash of their parent's id and their name.
                format: int64
                type: integer
              nextParent:
                description: NextParent is set while the object is being made again
                  in another parent.
                properties:
                  createdAt:
                    description: CreatedAt is when Forgejo made it.
                    format: date-time
                    type: string
                  id:
                    description: ID is its id in Forgejo.
                    format: int64
                    type: integer
                  kind:
                    description: Kind is the kind of resource that such a parent has.
                      It is ForgejoInstance for what belongs to the whole server.
                    enum:
                    - ForgejoOrganization
                    - ForgejoUser
                    - ForgejoRepository
                    - ForgejoInstance
                    type: string
                  remoteName:
                    description: RemoteName is its full name in Forgejo.
                    maxLength: 512
                    type: string
                required:
                - createdAt
                - id
                - kind
                - remoteName
                type: object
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
              observedReferences:
                description: ObservedReferences is a digest of what the references
                  led to at the last attempt.
                maxLength: 64
                type: string
              origin:
                description: |-
                  Origin is Created or Adopted if this resource owns the object, Claiming during
                  an adoption, and Observed if it only looks.
                enum:
                - Created
                - Adopted
                - Claiming
                - Observed
                type: string
              parent:
                description: Parent is what the object belongs to.
                properties:
                  createdAt:
                    description: CreatedAt is when Forgejo made it.
                    format: date-time
                    type: string
                  id:
                    description: ID is its id in Forgejo.
                    format: int64
                    type: integer
                  kind:
                    description: Kind is the kind of resource that such a parent has.
                      It is ForgejoInstance for what belongs to the whole server.
                    enum:
                    - ForgejoOrganization
                    - ForgejoUser
                    - ForgejoRepository
                    - ForgejoInstance
                    type: string
                  remoteName:
                    description: RemoteName is its full name in Forgejo.
                    maxLength: 512
                    type: string
                required:
                - createdAt
                - id
                - kind
                - remoteName
                type: object
              remoteName:
                description: RemoteName is the object's full name in Forgejo.
                maxLength: 512
                type: string
              resource:
                description: Resource is the resource that this status belongs to.
                  On any other, the status is discarded.
                properties:
                  firstUID:
                    description: FirstUID is the UID from before the first restore,
                      which markers and hashes go on using.
                    maxLength: 128
                    type: string
                  name:
                    description: Name is the resource's.
                    maxLength: 253
                    type: string
                  namespace:
                    description: Namespace is the resource's.
                    maxLength: 63
                    type: string
                  uid:
                    description: UID is the resource's. After a restore it is set
                      anew, once no other resource is found to own the object.
                    maxLength: 128
                    type: string
                required:
                - name
                - namespace
                type: object
              server:
                description: Server is the instance's URL at which the object was
                  last seen.
                maxLength: 4096
                type: string
              superseded:
                description: Superseded are the objects that this one replaced, until
                  they are deleted.
                items:
                  description: Superseded is an object that cannot be edited, and
                    has a successor.
                  properties:
                    deleteAt:
                      description: DeleteAt ends its grace period, which begins once
                        the successor is in use.
                      format: date-time
                      type: string
                    id:
                      description: ID is its id in Forgejo.
                      format: int64
                      type: integer
                  required:
                  - id
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              sweepUntil:
                description: |-
                  SweepUntil is set when a create may have gone unanswered, or has left a duplicate.
                  Resyncs remove this resource's duplicates until the first one after that time.
                format: date-time
                type: string
              undeclared:
                description: Undeclared are the first 64 objects of the kinds in spec.exclusive
                  that have no resource.
                items:
                  description: UndeclaredObject is an object of an exclusive kind
                    that has no resource.
                  properties:
                    id:
                      description: ID is what that resource's status.id would be.
                      format: int64
                      type: integer
                    kind:
                      description: Kind is the kind of resource that it would have.
                      enum:
                      - ForgejoWebhook
                      - ForgejoDeployKey
                      - ForgejoActionsSecret
                      - ForgejoActionsVariable
                      - ForgejoPushMirror
                      maxLength: 32
                      type: string
                    name:
                      description: Name is its name or its title, or the host that
                        it sends to.
                      maxLength: 256
                      type: string
                    since:
                      description: Since is when it was first found.
                      format: date-time
                      type: string
                  required:
                  - id
                  - kind
                  - name
                  - since
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              unverified:
                description: Unverified names the values that cannot be checked, such
                  as those that were assumed to match at adoption.
                items:
                  maxLength: 64
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              url:
                description: URL is the object's web page.
                maxLength: 4096
                type: string
              usedConsent:
                description: UsedConsent is the last allow-disruptive-update annotation
                  that was used up.
                maxLength: 256
                type: string
              waitingFor:
                description: WaitingFor names the resource that has to change before
                  this one can go on.
                maxLength: 400
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.name
          message: 'must be set, because Forgejo does not take metadata.name: it has
            over 40 characters or contains ''--'''
          rule: has(self.spec.name) || self.metadata.name.size() <= 40 && !self.metadata.name.contains('--')
    selectableFields:
    - jsonPath: .status.id
    - jsonPath: .status.brake.held
    - jsonPath: .status.waitingFor
    - jsonPath: .spec.instanceRef.name
    served: true
    storage: true
    subresources:
      status: {}
