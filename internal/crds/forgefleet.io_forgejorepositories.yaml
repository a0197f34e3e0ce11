---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: forgejorepositories.forgefleet.io
spec:
  group: forgefleet.io
  names:
    categories:
    - forgejo
    kind: ForgejoRepository
    listKind: ForgejoRepositoryList
    plural: forgejorepositories
    shortNames:
    - fjrepo
    singular: forgejorepository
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
        description: ForgejoRepository is a repository in Forgejo.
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
            description: ForgejoRepositorySpec describes a repository.
            properties:
              adoptionPolicy:
                description: |-
                  AdoptionPolicy IfExists takes over an object that exists already, unless another
                  resource manages it. The default, Never, reports AlreadyExists.
                enum:
                - Never
                - IfExists
                type: string
              archived:
                description: Archived makes the repository read-only.
                type: boolean
              defaultBranch:
                description: DefaultBranch must exist, unless the repository is empty
                  or being created.
                maxLength: 100
                minLength: 1
                type: string
              deletionPolicy:
                description: |-
                  DeletionPolicy says what becomes of the repository when the resource is deleted:
                  Orphan (the default) leaves it, Archive makes it read-only, and Delete deletes it.
                enum:
                - Orphan
                - Delete
                - Archive
                type: string
              description:
                description: Description is shown under the repository's name.
                maxLength: 2048
                type: string
              hasActions:
                description: HasActions turns Actions on or off.
                type: boolean
              hasIssues:
                description: HasIssues turns the issue tracker on or off.
                type: boolean
              hasPackages:
                description: HasPackages turns the package registry on or off.
                type: boolean
              hasProjects:
                description: HasProjects turns project boards on or off.
                type: boolean
              hasPullRequests:
                description: HasPullRequests turns pull requests on or off.
                type: boolean
              hasReleases:
                description: HasReleases turns releases on or off.
                type: boolean
              hasWiki:
                description: HasWiki turns the wiki on or off.
                type: boolean
              init:
                description: |-
                  Init, even if empty, gives a new repository a first commit with a README.
                  It applies only at creation and cannot be changed.
                properties:
                  gitignores:
                    description: Gitignores are .gitignore templates, such as Go.
                    items:
                      maxLength: 100
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  issueLabels:
                    description: IssueLabels is a set of labels, such as Default.
                    maxLength: 100
                    type: string
                  license:
                    description: License is a licence template, such as MIT.
                    maxLength: 100
                    type: string
                  objectFormatName:
                    description: ObjectFormatName is Git's hash function.
                    enum:
                    - sha1
                    - sha256
                    type: string
                  readme:
                    description: Readme is the README template, by default "Default".
                    maxLength: 100
                    type: string
                  trustModel:
                    description: TrustModel says whose commit signatures count as
                      trusted.
                    enum:
                    - default
                    - collaborator
                    - committer
                    - collaboratorcommitter
                    type: string
                type: object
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
              name:
                description: Name is the name in Forgejo, by default metadata.name.
                  Changing it renames the repository.
                maxLength: 100
                type: string
                x-kubernetes-validations:
                - message: may hold only letters, digits, '-', '.' and '_'
                  rule: self.matches('^[-._A-Za-z0-9]+$')
                - message: must not be '.' or '-', contain '..', or end in .git, .wiki,
                    .rss or .atom
                  rule: '!self.matches(''(?i)^[-.]$|[.][.]|[.](git|wiki|rss|atom)$'')'
              organizationRef:
                description: OrganizationRef names the owner. Changing it transfers
                  the repository, which needs consent.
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
              private:
                description: |-
                  Private hides the repository from those who were not given access. A new
                  repository is private unless this is false.
                type: boolean
              template:
                description: Template lets others generate repositories from this
                  one.
                type: boolean
              website:
                description: Website is a link shown beside the description.
                maxLength: 1024
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .organizationRef
              message: a repository needs an owner
              reason: FieldValueRequired
              rule: has(self.organizationRef)
            - fieldPath: .init
              message: applies only at creation and cannot be changed
              rule: has(self.init) == has(oldSelf.init) && (!has(self.init) || self.init
                == oldSelf.init)
          status:
            default:
              observedGeneration: -1
            description: ForgejoRepositoryStatus is the state of a repository.
            properties:
              cloneURL:
                description: CloneURL is for Git over HTTP.
                maxLength: 4096
                type: string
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
                description: CreatedAt is when Forgejo made the object.
                format: date-time
                type: string
              id:
                description: ID is the object's id in Forgejo. Ownership is by ID
                  and CreatedAt, never by name.
                format: int64
                type: integer
              observedAnnotations:
                additionalProperties:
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
              remoteName:
                description: RemoteName is the object's full name in Forgejo.
                maxLength: 512
                type: string
              server:
                description: Server is the instance's URL at which the object was
                  last seen.
                maxLength: 4096
                type: string
              sshURL:
                description: SSHURL is for Git over SSH.
                maxLength: 4096
                type: string
              sweepUntil:
                description: |-
                  SweepUntil is set when a create may have gone unanswered. Resyncs remove this
                  resource's duplicates until the first one after that time.
                format: date-time
                type: string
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
        x-kubernetes-validations:
        - fieldPath: .spec.name
          message: 'must be set, because Forgejo does not take metadata.name: it has
            over 100 characters or ends in .git, .wiki, .rss or .atom'
          rule: has(self.spec.name) || self.metadata.name.size() <= 100 && !self.metadata.name.matches('[.](git|wiki|rss|atom)$')
    selectableFields:
    - jsonPath: .status.id
    - jsonPath: .spec.instanceRef.name
    served: true
    storage: true
    subresources:
      status: {}
