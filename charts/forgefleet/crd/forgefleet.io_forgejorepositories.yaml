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
    - fj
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
              allowFastForwardOnlyMerge:
                description: AllowFastForwardOnlyMerge allows fast-forwarding.
                type: boolean
              allowManualMerge:
                description: AllowManualMerge allows marking a pull request as merged
                  elsewhere. Forgejo does not show it.
                type: boolean
              allowMergeCommits:
                description: AllowMergeCommits allows merging with a merge commit.
                type: boolean
              allowRebase:
                description: AllowRebase allows rebasing and then fast-forwarding.
                type: boolean
              allowRebaseExplicit:
                description: AllowRebaseExplicit allows rebasing and then making a
                  merge commit.
                type: boolean
              allowRebaseUpdate:
                description: AllowRebaseUpdate allows updating a pull request's branch
                  by rebasing.
                type: boolean
              allowSquashMerge:
                description: AllowSquashMerge allows squashing.
                type: boolean
              archived:
                description: Archived makes the repository read-only.
                type: boolean
              autodetectManualMerge:
                description: AutodetectManualMerge marks a pull request as merged
                  when its commits reach the branch. Forgejo does not show it.
                type: boolean
              branchProtections:
                description: BranchProtections are all the rules for branches.
                items:
                  description: |-
                    BranchProtection guards the branches that match, unless an earlier rule matches them. The server takes into
                    its lists only users and teams that can write to the repository. A list that is not empty implies
                    the switches that it needs, where those are left out.
                  properties:
                    applyToAdmins:
                      description: ApplyToAdmins keeps the repository's administrators
                        from merging a pull request that the rule blocks.
                      type: boolean
                    approvalsWhitelistTeams:
                      description: ApprovalsWhitelistTeams may approve.
                      items:
                        description: TeamReference names a team either by the resource
                          that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 255
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    approvalsWhitelistUsers:
                      description: ApprovalsWhitelistUsers may approve.
                      items:
                        description: Reference names a user or an organization, either
                          by the resource that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be letters and digits, with single '-',
                                '.' or '_' between them
                              rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    blockOnOfficialReviewRequests:
                      description: BlockOnOfficialReviewRequests blocks merging while
                        a review is outstanding.
                      type: boolean
                    blockOnOutdatedBranch:
                      description: BlockOnOutdatedBranch blocks merging while the
                        head is behind.
                      type: boolean
                    blockOnRejectedReviews:
                      description: BlockOnRejectedReviews blocks merging while changes
                        are requested.
                      type: boolean
                    dismissStaleApprovals:
                      description: DismissStaleApprovals dismisses approvals when
                        new commits arrive.
                      type: boolean
                    enableApprovalsWhitelist:
                      description: EnableApprovalsWhitelist counts only the approvals
                        of the listed users and teams.
                      type: boolean
                    enableForcePush:
                      description: EnableForcePush lets those who may push also force-push.
                        Only Gitea has it.
                      type: boolean
                    enableForcePushAllowlist:
                      description: EnableForcePushAllowlist allows force pushes only
                        to the listed users and teams.
                      type: boolean
                    enableMergeWhitelist:
                      description: EnableMergeWhitelist allows merging only to the
                        listed users and teams.
                      type: boolean
                    enablePush:
                      description: EnablePush allows pushes. Without it, changes come
                        only by pull request.
                      type: boolean
                    enablePushWhitelist:
                      description: EnablePushWhitelist allows them only to the listed
                        users and teams.
                      type: boolean
                    enableStatusCheck:
                      description: EnableStatusCheck allows merging only when the
                        status checks pass.
                      type: boolean
                    forcePushAllowlistDeployKeys:
                      description: ForcePushAllowlistDeployKeys lets deploy keys that
                        may push force-push too.
                      type: boolean
                    forcePushAllowlistTeams:
                      description: ForcePushAllowlistTeams may force-push, if they
                        may push.
                      items:
                        description: TeamReference names a team either by the resource
                          that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 255
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    forcePushAllowlistUsers:
                      description: ForcePushAllowlistUsers may force-push, if they
                        may push.
                      items:
                        description: Reference names a user or an organization, either
                          by the resource that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be letters and digits, with single '-',
                                '.' or '_' between them
                              rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    ignoreStaleApprovals:
                      description: IgnoreStaleApprovals does not count approvals of
                        older commits.
                      type: boolean
                    mergeWhitelistTeams:
                      description: MergeWhitelistTeams may merge.
                      items:
                        description: TeamReference names a team either by the resource
                          that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 255
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    mergeWhitelistUsers:
                      description: MergeWhitelistUsers may merge.
                      items:
                        description: Reference names a user or an organization, either
                          by the resource that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be letters and digits, with single '-',
                                '.' or '_' between them
                              rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    protectedFilePatterns:
                      description: ProtectedFilePatterns are globs, separated by ';',
                        of files that no push may change.
                      maxLength: 2048
                      type: string
                    pushWhitelistDeployKeys:
                      description: PushWhitelistDeployKeys lets deploy keys that can
                        write push too.
                      type: boolean
                    pushWhitelistTeams:
                      description: PushWhitelistTeams may push.
                      items:
                        description: TeamReference names a team either by the resource
                          that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 255
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    pushWhitelistUsers:
                      description: PushWhitelistUsers may push.
                      items:
                        description: Reference names a user or an organization, either
                          by the resource that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be letters and digits, with single '-',
                                '.' or '_' between them
                              rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    requireSignedCommits:
                      description: RequireSignedCommits refuses commits that are not
                        signed.
                      type: boolean
                    requiredApprovals:
                      description: RequiredApprovals is how many approvals a pull
                        request needs.
                      format: int64
                      maximum: 1000
                      minimum: 0
                      type: integer
                    ruleName:
                      description: RuleName is the branch, a glob, or ~default for
                        whichever branch is the default one.
                      maxLength: 255
                      pattern: ^([^\[\]{}\\\s]|\\\S|\[[^\[\]\s]+\]|\{([^{}\s]|\{[^{}\s]*\})*\})+$
                      type: string
                      x-kubernetes-validations:
                      - message: is no name of a branch
                        rule: self != '.' && self != '..'
                    statusCheckContexts:
                      description: StatusCheckContexts are globs of those checks.
                      items:
                        maxLength: 255
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    unprotectedFilePatterns:
                      description: UnprotectedFilePatterns are globs, separated by
                        ';', of files that any writer may push.
                      maxLength: 2048
                      type: string
                  required:
                  - ruleName
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .enablePushWhitelist
                    message: 'needs enablePush: true'
                    rule: '!(has(self.enablePushWhitelist) && self.enablePushWhitelist)
                      || has(self.enablePush) && self.enablePush'
                  - fieldPath: .pushWhitelistDeployKeys
                    message: 'needs enablePushWhitelist: true'
                    rule: '!(has(self.pushWhitelistDeployKeys) && self.pushWhitelistDeployKeys)
                      || has(self.enablePushWhitelist) && self.enablePushWhitelist'
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - ruleName
                x-kubernetes-list-type: map
              collaborators:
                description: Collaborators are all the users with access of their
                  own.
                items:
                  description: Collaborator is a user with access to one repository.
                  properties:
                    permission:
                      description: Permission is read, write or admin.
                      enum:
                      - read
                      - write
                      - admin
                      type: string
                    userRef:
                      description: UserRef names the user.
                      properties:
                        name:
                          description: Name is the resource's.
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          description: Namespace is the resource's, by default the
                            same as this one's.
                          maxLength: 63
                          type: string
                        remoteName:
                          description: RemoteName is the name in Forgejo, in any letter
                            case.
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be letters and digits, with single '-',
                              '.' or '_' between them
                            rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of name and remoteName
                        rule: has(self.name) != has(self.remoteName)
                      - message: namespace goes with name, not with remoteName
                        rule: has(self.name) || !has(self.__namespace__)
                  required:
                  - permission
                  - userRef
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              defaultAllowMaintainerEdit:
                description: DefaultAllowMaintainerEdit lets maintainers push to a
                  pull request's branch by default.
                type: boolean
              defaultBranch:
                description: DefaultBranch must exist, unless the repository is empty
                  or being created.
                maxLength: 100
                minLength: 1
                type: string
              defaultDeleteBranchAfterMerge:
                description: DefaultDeleteBranchAfterMerge offers to delete a pull
                  request's branch once it is merged.
                type: boolean
              defaultMergeStyle:
                description: DefaultMergeStyle is the one that is offered first. The
                  repository must allow it.
                enum:
                - merge
                - rebase
                - rebase-merge
                - squash
                - fast-forward-only
                - manually-merged
                type: string
              defaultUpdateStyle:
                description: DefaultUpdateStyle is the way of updating a pull request's
                  branch that is offered first. Only Forgejo has it.
                enum:
                - merge
                - rebase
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
              enablePrune:
                description: EnablePrune has a mirror delete the branches and tags
                  that its source no longer has. It cannot be read back.
                type: boolean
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
              externalTracker:
                description: ExternalTracker puts a link in place of the built-in
                  tracker, whose issues are then hidden.
                properties:
                  format:
                    description: Format is the address of one issue, with {user},
                      {repo} and {index} in it, or empty.
                    maxLength: 2048
                    pattern: ^([Hh][Tt][Tt][Pp][Ss]?://\S+)?$
                    type: string
                  regexpPattern:
                    description: RegexpPattern's first group is the {index}.
                    maxLength: 1024
                    type: string
                  style:
                    description: 'Style says how a text refers to an issue: as #123,
                      as ABC-123, or as regexpPattern matches.'
                    enum:
                    - numeric
                    - alphanumeric
                    - regexp
                    type: string
                  url:
                    description: URL is where the Issues tab leads.
                    maxLength: 2048
                    pattern: ^[Hh][Tt][Tt][Pp][Ss]?://\S+$
                    type: string
                required:
                - url
                type: object
              externalWiki:
                description: ExternalWiki puts a link in place of the built-in wiki,
                  whose pages are then hidden.
                properties:
                  url:
                    description: URL is where the Wiki tab leads. If it is empty there
                      is no link, and one that exists gives way to the built-in wiki.
                    maxLength: 2048
                    pattern: ^([Hh][Tt][Tt][Pp][Ss]?://\S+)?$
                    type: string
                required:
                - url
                type: object
              fileDelivery:
                description: |-
                  FileDelivery Auto, the default, commits to the default branch, and keeps a pull request instead if that
                  is protected. PullRequest always does the latter.
                enum:
                - Auto
                - PullRequest
                type: string
              files:
                description: Files are kept on the default branch. Other files are
                  never touched, nor is one that leaves this list.
                items:
                  description: RepositoryFile is a text file on a repository's default
                    branch.
                  properties:
                    content:
                      description: Content is the file's text. Whoever can read the
                        resource can read it, so it is no place for a credential.
                      maxLength: 65536
                      type: string
                    path:
                      description: Path has at most 16 parts, and no slash at either
                        end. It has no backslash, and no part starts or ends with
                        a space.
                      maxLength: 255
                      pattern: ^[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?(/[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?){0,15}$
                      type: string
                      x-kubernetes-validations:
                      - message: must not start with '-', which the server takes for
                          an option of Git
                        rule: '!self.startsWith(''-'')'
                      - message: must have no part that is '.', '..' or '.git'
                        rule: '!self.matches(''(?i)(^|/)([.][.]?|[.]git)(/|$)'')'
                    policy:
                      description: |-
                        Policy Enforce, the default, keeps the file as it is given here. Create adds it once if it is missing,
                        and from then on it may be changed or deleted.
                      enum:
                      - Enforce
                      - Create
                      type: string
                  required:
                  - content
                  - path
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - path
                x-kubernetes-list-type: map
              fromTemplate:
                description: FromTemplate starts a new repository as a copy of a template.
                  It cannot be changed once the repository exists.
                properties:
                  avatar:
                    description: Avatar copies the picture.
                    type: boolean
                  gitContent:
                    description: GitContent copies the default branch, unless it is
                      false.
                    type: boolean
                  labels:
                    description: Labels copies the issue labels.
                    type: boolean
                  name:
                    description: Name is the template's name in Forgejo.
                    maxLength: 100
                    type: string
                    x-kubernetes-validations:
                    - message: may hold only letters, digits, '-', '.' and '_'
                      rule: self.matches('^[-._A-Za-z0-9]+$')
                    - message: must not be '.' or '-', contain '..', or end in .git,
                        .wiki, .rss or .atom
                      rule: '!self.matches(''(?i)^[-.]$|[.][.]|[.](git|wiki|rss|atom)$'')'
                  owner:
                    description: Owner is the template's owner in Forgejo.
                    maxLength: 40
                    type: string
                    x-kubernetes-validations:
                    - message: must be letters and digits, with single '-', '.' or
                        '_' between them
                      rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                  protectedBranch:
                    description: ProtectedBranch copies the branch protections.
                    type: boolean
                  topics:
                    description: Topics copies the topics.
                    type: boolean
                required:
                - name
                - owner
                type: object
              globallyEditableWiki:
                description: GloballyEditableWiki lets everybody who is signed in
                  and can read the repository edit the built-in wiki. Only Forgejo
                  has it.
                type: boolean
              hasActions:
                description: HasActions turns Actions on or off.
                type: boolean
              hasIssues:
                description: HasIssues turns the issue tracker on or off. An external
                  tracker counts as on, and only internalTracker removes it.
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
                description: HasWiki turns the wiki on or off. An external wiki counts
                  as on, and only externalWiki removes it.
                type: boolean
              ignoreWhitespaceConflicts:
                description: IgnoreWhitespaceConflicts ignores whitespace when looking
                  for conflicts.
                type: boolean
              init:
                description: |-
                  Init, even if empty, gives a new repository a first commit with a README.
                  It cannot be changed once the repository exists.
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
              internalTracker:
                description: InternalTracker, even if empty, turns the built-in issue
                  tracker on, in place of any external one.
                properties:
                  allowOnlyContributorsToTrackTime:
                    description: AllowOnlyContributorsToTrackTime limits that to contributors.
                    type: boolean
                  enableIssueDependencies:
                    description: EnableIssueDependencies lets an issue or a pull request
                      depend on others.
                    type: boolean
                  enableTimeTracker:
                    description: EnableTimeTracker lets people record the time that
                      they spend on an issue.
                    type: boolean
                type: object
              labels:
                description: Labels are all its own. Removing one that is on an issue
                  or a pull request needs consent.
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
              managementPolicy:
                description: |-
                  ManagementPolicy Observe only reports differences, and never creates, changes,
                  claims or deletes anything. The default is Manage.
                enum:
                - Manage
                - Observe
                type: string
              migrate:
                description: |-
                  Migrate imports a new repository from elsewhere, once or as a mirror. It cannot be changed
                  during the import or once the repository exists, unless status.mirrorDiffers is set.
                properties:
                  cloneAddr:
                    description: CloneAddr is the http, https or git address of the
                      source.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http, https or git address with no query
                        or credentials; those go into credentialsSecretRef
                      rule: self.matches('^(?i)(https?|git)://([-._a-z0-9]+|[[][:0-9a-f.]+[]])(:[0-9]+)?(/[^?#\\s]*)?$')
                  credentialsSecretRef:
                    description: |-
                      CredentialsSecretRef names a Secret with "username" and "password", or with "token".
                      For codecommit it also has "accessKeyID" and "secretAccessKey".
                    properties:
                      name:
                        description: Name is the Secret's.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  issues:
                    description: Issues imports issues.
                    type: boolean
                  labels:
                    description: Labels imports issue labels.
                    type: boolean
                  lfs:
                    description: LFS imports large files.
                    type: boolean
                  lfsEndpoint:
                    description: LFSEndpoint is the http or https address of the large
                      files, if that does not follow from cloneAddr. It needs lfs.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https address with no query or credentials
                      rule: self.matches('^(?i)https?://([-._a-z0-9]+|[[][:0-9a-f.]+[]])(:[0-9]+)?(/[^?#\\s]*)?$')
                  milestones:
                    description: Milestones imports milestones.
                    type: boolean
                  mirror:
                    description: Mirror keeps pulling from the source, and makes the
                      repository read-only.
                    type: boolean
                  pullRequests:
                    description: PullRequests imports pull requests.
                    type: boolean
                  releases:
                    description: Releases imports releases.
                    type: boolean
                  service:
                    description: |-
                      Service is the kind of server that has the source. The default, git, imports no issues or the like.
                      Only Forgejo has forgejo and pagure, and only Gitea has codebase and codecommit. On Gitea, use gitea for a Forgejo.
                    enum:
                    - git
                    - github
                    - gitea
                    - gitlab
                    - gogs
                    - onedev
                    - gitbucket
                    - codebase
                    - forgejo
                    - pagure
                    - codecommit
                    type: string
                  wiki:
                    description: Wiki imports the wiki.
                    type: boolean
                required:
                - cloneAddr
                type: object
                x-kubernetes-validations:
                - message: issues, labels, milestones, pullRequests and releases need
                    a service other than git, and no mirror
                  rule: has(self.service) && self.service != 'git' && !(has(self.mirror)
                    && self.mirror) || !(has(self.issues) && self.issues || has(self.labels)
                    && self.labels || has(self.milestones) && self.milestones || has(self.pullRequests)
                    && self.pullRequests || has(self.releases) && self.releases)
                - fieldPath: .lfsEndpoint
                  message: 'needs lfs: true'
                  rule: '!has(self.lfsEndpoint) || has(self.lfs) && self.lfs'
              mirrorInterval:
                description: 'MirrorInterval is how often a mirror pulls: 0 for never,
                  or at least the server''s minimum, as a rule 10m.'
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration below 290 years, such as 8h or 90m
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$')
                    && duration(self) >= duration('0s')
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
                description: OrganizationRef names the owner, if that is an organization.
                  A change of owner is a transfer, and needs consent.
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
              sharedWith:
                description: SharedWith lists the other namespaces whose resources
                  may use this repository as a template.
                items:
                  description: NamespacePattern is the name of a namespace, or a glob
                    such as team-* or *.
                  maxLength: 63
                  pattern: ^[-a-z0-9*?]+$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              tagProtections:
                description: TagProtections are all the rules for tags.
                items:
                  description: TagProtection lets only some users and teams create,
                    move and delete the tags that match.
                  properties:
                    namePattern:
                      description: NamePattern is the tag, a glob, or a regular expression
                        between slashes.
                      maxLength: 255
                      minLength: 1
                      pattern: ^\S+$
                      type: string
                    whitelistTeams:
                      description: WhitelistTeams may change the tags.
                      items:
                        description: TeamReference names a team either by the resource
                          that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 255
                            pattern: ^[-._A-Za-z0-9]+$
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    whitelistUsers:
                      description: WhitelistUsers may change the tags.
                      items:
                        description: Reference names a user or an organization, either
                          by the resource that manages it or by its name in Forgejo.
                        properties:
                          name:
                            description: Name is the resource's.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace is the resource's, by default the
                              same as this one's.
                            maxLength: 63
                            type: string
                          remoteName:
                            description: RemoteName is the name in Forgejo, in any
                              letter case.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be letters and digits, with single '-',
                                '.' or '_' between them
                              rule: self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and remoteName
                          rule: has(self.name) != has(self.remoteName)
                        - message: namespace goes with name, not with remoteName
                          rule: has(self.name) || !has(self.__namespace__)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - namePattern
                  type: object
                  x-kubernetes-validations:
                  - message: the server needs at least one of whitelistUsers and whitelistTeams
                    rule: has(self.whitelistUsers) && size(self.whitelistUsers) >
                      0 || has(self.whitelistTeams) && size(self.whitelistTeams) >
                      0
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - namePattern
                x-kubernetes-list-type: map
              teams:
                description: Teams are all the teams with access, apart from Owners
                  and those that have every repository.
                items:
                  description: TeamReference names a team either by the resource that
                    manages it or by its name in Forgejo.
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
                      maxLength: 255
                      pattern: ^[-._A-Za-z0-9]+$
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of name and remoteName
                    rule: has(self.name) != has(self.remoteName)
                  - message: namespace goes with name, not with remoteName
                    rule: has(self.name) || !has(self.__namespace__)
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              template:
                description: Template lets others generate repositories from this
                  one.
                type: boolean
              topics:
                description: Topics are all its topics. The server keeps them in lower
                  case.
                items:
                  maxLength: 35
                  pattern: ^[A-Za-z0-9][-.A-Za-z0-9]*$
                  type: string
                maxItems: 25
                type: array
                x-kubernetes-list-type: set
              userRef:
                description: UserRef names the owner, if that is a user.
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
              website:
                description: Website is a link shown beside the description.
                maxLength: 1024
                type: string
              wikiBranch:
                description: WikiBranch is the branch of the built-in wiki. Only Forgejo
                  has it.
                maxLength: 100
                minLength: 1
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .organizationRef
              message: set exactly one of organizationRef and userRef
              rule: has(self.organizationRef) != has(self.userRef)
            - message: set at most one of init, fromTemplate and migrate
              rule: '[has(self.init), has(self.fromTemplate), has(self.migrate)].filter(set,
                set).size() <= 1'
            - fieldPath: .teams
              message: only an organization's repository has teams
              rule: '!has(self.teams) || has(self.organizationRef)'
            - fieldPath: .archived
              message: a mirror cannot be archived
              rule: '!(has(self.archived) && self.archived && has(self.migrate) &&
                has(self.migrate.mirror) && self.migrate.mirror)'
            - fieldPath: .deletionPolicy
              message: a mirror cannot be archived
              rule: '!(has(self.deletionPolicy) && self.deletionPolicy == ''Archive''
                && has(self.migrate) && has(self.migrate.mirror) && self.migrate.mirror)'
            - fieldPath: .hasPullRequests
              message: must not be false while there are merge settings
              rule: '!has(self.hasPullRequests) || self.hasPullRequests || !(has(self.allowMergeCommits)
                || has(self.allowRebase) || has(self.allowRebaseExplicit) || has(self.allowSquashMerge)
                || has(self.allowFastForwardOnlyMerge) || has(self.allowRebaseUpdate)
                || has(self.defaultDeleteBranchAfterMerge) || has(self.defaultAllowMaintainerEdit)
                || has(self.ignoreWhitespaceConflicts) || has(self.defaultMergeStyle))'
            - fieldPath: .hasPullRequests
              message: must not be false while there are merge settings, or fileDelivery
                is PullRequest
              rule: '!has(self.hasPullRequests) || self.hasPullRequests || !(has(self.allowManualMerge)
                || has(self.autodetectManualMerge) || has(self.defaultUpdateStyle)
                || has(self.fileDelivery) && self.fileDelivery == ''PullRequest'')'
            - fieldPath: .externalTracker
              message: set at most one of internalTracker and externalTracker
              rule: '!has(self.internalTracker) || !has(self.externalTracker)'
            - fieldPath: .hasIssues
              message: must not be false while there is internalTracker or externalTracker
              rule: '!has(self.internalTracker) && !has(self.externalTracker) || !has(self.hasIssues)
                || self.hasIssues'
            - fieldPath: .hasWiki
              message: must not be false while there is externalWiki or globallyEditableWiki
              rule: '!has(self.externalWiki) && !has(self.globallyEditableWiki) ||
                !has(self.hasWiki) || self.hasWiki'
            - fieldPath: .globallyEditableWiki
              message: is for the built-in wiki; remove it, or externalWiki
              rule: '!has(self.globallyEditableWiki) || !has(self.externalWiki) ||
                size(self.externalWiki.url) == 0'
          status:
            default:
              observedGeneration: -1
            description: ForgejoRepositoryStatus is the state of a repository.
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
              cloneURL:
                description: CloneURL is for Git over HTTP.
                maxLength: 4096
                type: string
              collaborators:
                description: Collaborators are the grants that were last applied.
                items:
                  description: CollaboratorStatus remembers a grant, which the server
                    does not show.
                  properties:
                    effective:
                      description: Effective is the user's access from all sources,
                        as it was then.
                      maxLength: 32
                      type: string
                    id:
                      description: ID is the user's.
                      format: int64
                      type: integer
                    permission:
                      description: Permission is what was granted.
                      enum:
                      - read
                      - write
                      - admin
                      type: string
                  required:
                  - id
                  - permission
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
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
              files:
                description: Files is the state of spec.files.
                properties:
                  created:
                    description: Created are the files with the policy Create that
                      have been seen on the default branch.
                    items:
                      description: FilePath is the path of a file from the top of
                        a repository, such as .forgejo/CODEOWNERS.
                      maxLength: 255
                      pattern: ^[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?(/[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?){0,15}$
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  pullRequest:
                    description: PullRequest is set while changes to the files wait
                      to be merged.
                    properties:
                      files:
                        description: Files are those that it changes.
                        items:
                          description: ProposedFile is the change of one file in a
                            pull request. One that somebody closes is not opened again
                            for the same changes.
                          properties:
                            from:
                              description: From is the blob that the default branch
                                had. It is empty for a new file.
                              maxLength: 64
                              type: string
                            path:
                              description: Path is the file's.
                              maxLength: 255
                              pattern: ^[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?(/[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?){0,15}$
                              type: string
                            standard:
                              description: Standard is the ForgejoRepositoryStandard
                                that asked for it, if any.
                              maxLength: 253
                              type: string
                            to:
                              description: To is the blob that was proposed.
                              maxLength: 64
                              type: string
                          required:
                          - path
                          - to
                          type: object
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      number:
                        description: Number is the pull request's.
                        format: int64
                        type: integer
                      url:
                        description: URL is its web page.
                        maxLength: 4096
                        type: string
                    required:
                    - number
                    type: object
                  sent:
                    description: Sent is a digest of the files in the last commit,
                      until the server is seen to have them.
                    maxLength: 64
                    type: string
                type: object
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
              migration:
                description: Migration is set from the start of a migration until
                  it has succeeded.
                properties:
                  deadline:
                    description: Deadline is when the attempt is given up, or when
                      it failed.
                    format: date-time
                    type: string
                  failures:
                    description: Failures counts the attempts in a row that failed.
                    format: int32
                    type: integer
                  member:
                    description: Member is the replica that waits for the server's
                      answer, if one does.
                    maxLength: 253
                    type: string
                  message:
                    description: Message says why the last one did.
                    maxLength: 1024
                    type: string
                  request:
                    description: Request is a digest of the generation and annotations
                      that it was made for.
                    maxLength: 64
                    type: string
                  startedAt:
                    description: StartedAt is when the attempt began.
                    format: date-time
                    type: string
                  state:
                    description: State is Running for as long as the server may be
                      at work.
                    enum:
                    - Running
                    - Failed
                    type: string
                required:
                - deadline
                - startedAt
                - state
                type: object
              mirrorCredentials:
                description: MirrorCredentials is a keyed hash of the credentials
                  with which a mirror is taken to pull.
                maxLength: 64
                type: string
              mirrorDiffers:
                description: MirrorDiffers means that spec.migrate asks for a mirror,
                  and the repository is none or has another source.
                type: boolean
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
              sentSource:
                description: SentSource is a digest of init, fromTemplate and migrate
                  as they were at the latest create, until the resource has a repository.
                maxLength: 64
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
              standards:
                description: Standards is set while a ForgejoRepositoryStandard has
                  something to add or to report.
                properties:
                  attempted:
                    description: Attempted has a short hash of each thing that they
                      added to the resource's own spec, or audited, at the last attempt.
                    maxLength: 32768
                    type: string
                  files:
                    description: Files is the state of the required files while the
                      resource's own spec is not being applied.
                    properties:
                      created:
                        description: Created are the files with the policy Create
                          that have been seen on the default branch.
                        items:
                          description: FilePath is the path of a file from the top
                            of a repository, such as .forgejo/CODEOWNERS.
                          maxLength: 255
                          pattern: ^[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?(/[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?){0,15}$
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      pullRequest:
                        description: PullRequest is set while changes to the files
                          wait to be merged.
                        properties:
                          files:
                            description: Files are those that it changes.
                            items:
                              description: ProposedFile is the change of one file
                                in a pull request. One that somebody closes is not
                                opened again for the same changes.
                              properties:
                                from:
                                  description: From is the blob that the default branch
                                    had. It is empty for a new file.
                                  maxLength: 64
                                  type: string
                                path:
                                  description: Path is the file's.
                                  maxLength: 255
                                  pattern: ^[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?(/[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?){0,15}$
                                  type: string
                                standard:
                                  description: Standard is the ForgejoRepositoryStandard
                                    that asked for it, if any.
                                  maxLength: 253
                                  type: string
                                to:
                                  description: To is the blob that was proposed.
                                  maxLength: 64
                                  type: string
                              required:
                              - path
                              - to
                              type: object
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          number:
                            description: Number is the pull request's.
                            format: int64
                            type: integer
                          url:
                            description: URL is its web page.
                            maxLength: 4096
                            type: string
                        required:
                        - number
                        type: object
                      sent:
                        description: Sent is a digest of the files in the last commit,
                          until the server is seen to have them.
                        maxLength: 64
                        type: string
                    type: object
                  imposed:
                    description: Imposed are the values that the resource's own spec
                      would undo. If their standard goes, they are left as they are.
                    items:
                      description: ImposedValue is a value, or an entry of a list,
                        that a repository has by a standard and against its resource.
                      properties:
                        field:
                          description: Field is such as private or labels[security].
                          maxLength: 1024
                          type: string
                        left:
                          description: Left means that no standard keeps it any more,
                            or that two contest it. It is then neither restored nor
                            undone.
                          type: boolean
                        spec:
                          description: Spec is a digest of that field or list in the
                            resource's spec. Once that changes, the resource's own
                            value applies again.
                          maxLength: 64
                          type: string
                        standard:
                          description: Standard is the ForgejoRepositoryStandard that
                            first imposed it.
                          maxLength: 253
                          type: string
                      required:
                      - field
                      - spec
                      - standard
                      type: object
                    maxItems: 4096
                    type: array
                    x-kubernetes-list-type: atomic
                  topics:
                    description: Topics are those of the repository's that a standard
                      matches by.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  unchecked:
                    description: Unchecked means that the last attempt did not get
                      as far as checking the repository against them.
                    type: boolean
                  violations:
                    description: Violations are what the repository or its resource
                      lacks. Of one standard's, the first eight in each list are given.
                    items:
                      description: StandardViolation is one thing that a standard
                        requires and does not get.
                      properties:
                        contestedBy:
                          description: ContestedBy is another standard that asks for
                            another value. The field is then left as it is.
                          maxLength: 253
                          type: string
                        field:
                          description: Field is such as private or labels[security].
                          maxLength: 1024
                          type: string
                        inSpec:
                          description: InSpec means that it is the resource that contradicts
                            the standard, and is overruled.
                          type: boolean
                        standard:
                          description: Standard is the ForgejoRepositoryStandard's
                            name.
                          maxLength: 253
                          type: string
                      required:
                      - field
                      - standard
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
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
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.name
          message: 'must be set, because Forgejo does not take metadata.name: it has
            over 100 characters or ends in .git, .wiki, .rss or .atom'
          rule: has(self.spec.name) || self.metadata.name.size() <= 100 && !self.metadata.name.matches('[.](git|wiki|rss|atom)$')
        - fieldPath: .spec.fromTemplate
          message: applies only at creation, and cannot be changed once the repository
            exists or while it is being imported
          rule: has(self.spec.fromTemplate) == has(oldSelf.spec.fromTemplate) && (!has(self.spec.fromTemplate)
            || self.spec.fromTemplate == oldSelf.spec.fromTemplate) || !has(oldSelf.status)
            || !has(oldSelf.status.id) && !(has(oldSelf.status.migration) && oldSelf.status.migration.state
            == 'Running')
        - fieldPath: .spec.init
          message: applies only at creation, and cannot be changed once the repository
            exists or while it is being imported
          rule: has(self.spec.init) == has(oldSelf.spec.init) && (!has(self.spec.init)
            || self.spec.init == oldSelf.spec.init) || !has(oldSelf.status) || !has(oldSelf.status.id)
            && !(has(oldSelf.status.migration) && oldSelf.status.migration.state ==
            'Running')
        - fieldPath: .spec.migrate
          message: applies only at creation, and cannot be changed once the repository
            exists or while it is being imported
          rule: has(self.spec.migrate) == has(oldSelf.spec.migrate) && (!has(self.spec.migrate)
            || self.spec.migrate == oldSelf.spec.migrate) || !has(oldSelf.status)
            || !has(oldSelf.status.id) && !(has(oldSelf.status.migration) && oldSelf.status.migration.state
            == 'Running') || has(oldSelf.status.mirrorDiffers) && oldSelf.status.mirrorDiffers
    selectableFields:
    - jsonPath: .status.id
    - jsonPath: .status.brake.held
    - jsonPath: .status.waitingFor
    - jsonPath: .spec.migrate.credentialsSecretRef.name
    - jsonPath: .status.migration.state
    - jsonPath: .spec.instanceRef.name
    served: true
    storage: true
    subresources:
      status: {}
