---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: forgejowebhooks.forgefleet.io
spec:
  group: forgefleet.io
  names:
    categories:
    - forgejo
    - fj
    kind: ForgejoWebhook
    listKind: ForgejoWebhookList
    plural: forgejowebhooks
    shortNames:
    - fjhook
    singular: forgejowebhook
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
        description: ForgejoWebhook reports the events of a repository or an organization
          in Forgejo.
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
            description: ForgejoWebhookSpec describes a webhook.
            properties:
              active:
                description: Active false keeps the webhook from sending. A new one
                  is active unless this is false.
                type: boolean
              adoptionPolicy:
                description: |-
                  AdoptionPolicy IfExists takes over an object that exists already, unless another
                  resource manages it. The default, Never, reports AlreadyExists.
                enum:
                - Never
                - IfExists
                type: string
              authorizationHeaderSecretRef:
                description: AuthorizationHeaderSecretRef names the value of the Authorization
                  header. The key defaults to "authorization".
                properties:
                  key:
                    description: Key is the value's key in the Secret.
                    maxLength: 253
                    type: string
                  name:
                    description: Name is the Secret's.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              branchFilter:
                description: BranchFilter is a glob of the branches whose pushes,
                  creation and deletion are reported.
                maxLength: 4096
                type: string
              contentType:
                description: ContentType is the encoding of the payload. At creation
                  it defaults to json. Only the types forgejo, gitea and gogs have
                  form.
                enum:
                - json
                - form
                type: string
              deletionPolicy:
                description: |-
                  DeletionPolicy Orphan leaves the webhook when the resource is deleted. The default is
                  Delete, unless it was adopted.
                enum:
                - Orphan
                - Delete
                type: string
              events:
                description: Events are all that is reported. At creation they default
                  to push.
                items:
                  description: |-
                    WebhookEvent is something that a webhook reports. "issues" and "pull_request" stand for
                    all their events, and "issues_only" and "pull_request_only" for opening, editing and closing.
                  enum:
                  - create
                  - delete
                  - fork
                  - push
                  - wiki
                  - repository
                  - release
                  - package
                  - issues
                  - issues_only
                  - issue_assign
                  - issue_label
                  - issue_milestone
                  - issue_comment
                  - pull_request
                  - pull_request_only
                  - pull_request_assign
                  - pull_request_label
                  - pull_request_milestone
                  - pull_request_comment
                  - pull_request_review
                  - pull_request_review_request
                  - pull_request_sync
                  - status
                  - workflow_run
                  - workflow_job
                  - action_run_failure
                  - action_run_recover
                  - action_run_success
                  - workflow_run_blocked
                  - workflow_run_cancelled
                  - workflow_run_failure
                  - workflow_run_running
                  - workflow_run_skipped
                  - workflow_run_success
                  - workflow_run_waiting
                  - workflow_job_blocked
                  - workflow_job_cancelled
                  - workflow_job_failure
                  - workflow_job_running
                  - workflow_job_skipped
                  - workflow_job_success
                  - workflow_job_waiting
                  type: string
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: set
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
              managementPolicy:
                description: |-
                  ManagementPolicy Observe only reports differences, and never creates, changes,
                  claims or deletes anything. The default is Manage.
                enum:
                - Manage
                - Observe
                type: string
              organizationRef:
                description: OrganizationRef names the organization whose repositories'
                  events are reported.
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
                    - message: must be letters and digits, with single '-', '.' or
                        '_' between them
                      rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                type: object
                x-kubernetes-validations:
                - message: set exactly one of name and remoteName
                  rule: has(self.name) != has(self.remoteName)
                - message: namespace goes with name, not with remoteName
                  rule: has(self.name) || !has(self.__namespace__)
              repositoryRef:
                description: RepositoryRef names the repository whose events are reported.
                properties:
                  name:
                    description: Name is the resource's.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              secretRef:
                description: |-
                  SecretRef names the secret that signs each payload. The key defaults to "secret".
                  Changing its value replaces the webhook.
                properties:
                  key:
                    description: Key is the value's key in the Secret.
                    maxLength: 253
                    type: string
                  name:
                    description: Name is the Secret's.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              slack:
                description: Slack says how a webhook of that type posts.
                properties:
                  channel:
                    description: 'Channel is such as #builds.'
                    maxLength: 255
                    minLength: 1
                    type: string
                  color:
                    description: 'Color marks the message, such as good or #dd4b39.'
                    maxLength: 32
                    type: string
                  iconURL:
                    description: IconURL is the sender's picture.
                    maxLength: 2048
                    type: string
                  username:
                    description: Username is shown as the sender.
                    maxLength: 255
                    type: string
                required:
                - channel
                type: object
              type:
                description: |-
                  Type is the format of the payload. At creation it defaults to gitea, which Forgejo takes too.
                  Changing it replaces the webhook. The types discord, matrix, packagist and sourcehut_builds can only be adopted.
                enum:
                - forgejo
                - gitea
                - gogs
                - slack
                - discord
                - dingtalk
                - telegram
                - msteams
                - feishu
                - matrix
                - wechatwork
                - packagist
                - sourcehut_builds
                type: string
              url:
                description: URL is where events are sent. Use urlSecretRef for one
                  that holds a credential.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: must be an http or https address with no user name or password;
                    put one that has them into urlSecretRef
                  rule: self.matches('^(?i)https?://[^/@?#\\s]+([/?]\\S*)?$')
              urlSecretRef:
                description: URLSecretRef names the address instead. The key defaults
                  to "url".
                properties:
                  key:
                    description: Key is the value's key in the Secret.
                    maxLength: 253
                    type: string
                  name:
                    description: Name is the Secret's.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - fieldPath: .repositoryRef
              message: set exactly one of repositoryRef and organizationRef
              rule: has(self.repositoryRef) != has(self.organizationRef)
            - fieldPath: .url
              message: set exactly one of url and urlSecretRef
              rule: has(self.url) != has(self.urlSecretRef)
            - fieldPath: .repositoryRef
              message: cannot be changed; delete the resource and apply it again
              rule: has(self.repositoryRef) == has(oldSelf.repositoryRef) && (!has(self.repositoryRef)
                || self.repositoryRef == oldSelf.repositoryRef)
            - fieldPath: .organizationRef
              message: cannot be changed; delete the resource and apply it again
              rule: has(self.organizationRef) == has(oldSelf.organizationRef) && (!has(self.organizationRef)
                || self.organizationRef == oldSelf.organizationRef)
            - fieldPath: .slack
              message: must be set if type is slack, and only then
              rule: has(self.slack) == (has(self.type) && self.type == 'slack')
          status:
            default:
              observedGeneration: -1
            description: ForgejoWebhookStatus is the state of a webhook.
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
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .status.id
    - jsonPath: .status.brake.held
    - jsonPath: .status.waitingFor
    - jsonPath: .status.parent.id
    - jsonPath: .spec.urlSecretRef.name
    - jsonPath: .spec.secretRef.name
    - jsonPath: .spec.authorizationHeaderSecretRef.name
    - jsonPath: .spec.instanceRef.name
    served: true
    storage: true
    subresources:
      status: {}
