---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: forgejorepositorystandards.forgefleet.io
spec:
  group: forgefleet.io
  names:
    categories:
    - forgejo
    kind: ForgejoRepositoryStandard
    listKind: ForgejoRepositoryStandardList
    plural: forgejorepositorystandards
    shortNames:
    - fjstandard
    singular: forgejorepositorystandard
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.matched
      name: Matched
      type: integer
    - jsonPath: .status.compliant
      name: Compliant
      type: integer
    - jsonPath: .status.violating
      name: Violating
      type: integer
    - jsonPath: .status.pending
      name: Pending
      type: integer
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
        description: ForgejoRepositoryStandard is one rule for many repositories,
          declared or not.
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
            description: ForgejoRepositoryStandardSpec says which repositories a standard
              is for, and what they must have.
            properties:
              defaults:
                description: Defaults are for the fields and the lists that a repository's
                  resource leaves out.
                properties:
                  allowFastForwardOnlyMerge:
                    description: AllowFastForwardOnlyMerge allows fast-forwarding.
                    type: boolean
                  allowManualMerge:
                    description: AllowManualMerge allows marking a pull request as
                      merged elsewhere. Forgejo does not show it.
                    type: boolean
                  allowMergeCommits:
                    description: AllowMergeCommits allows merging with a merge commit.
                    type: boolean
                  allowRebase:
                    description: AllowRebase allows rebasing and then fast-forwarding.
                    type: boolean
                  allowRebaseExplicit:
                    description: AllowRebaseExplicit allows rebasing and then making
                      a merge commit.
                    type: boolean
                  allowRebaseUpdate:
                    description: AllowRebaseUpdate allows updating a pull request's
                      branch by rebasing.
                    type: boolean
                  allowSquashMerge:
                    description: AllowSquashMerge allows squashing.
                    type: boolean
                  autodetectManualMerge:
                    description: AutodetectManualMerge marks a pull request as merged
                      when its commits reach the branch. Forgejo does not show it.
                    type: boolean
                  branchProtections:
                    description: |-
                      BranchProtections guard branches. A required one holds for all its branches, whichever rule governs them. It allows
                      no pushes, force pushes or unprotected files unless it says so, requiredApprovals is a minimum, and statusCheckContexts are added.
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
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                          description: BlockOnOfficialReviewRequests blocks merging
                            while a review is outstanding.
                          type: boolean
                        blockOnOutdatedBranch:
                          description: BlockOnOutdatedBranch blocks merging while
                            the head is behind.
                          type: boolean
                        blockOnRejectedReviews:
                          description: BlockOnRejectedReviews blocks merging while
                            changes are requested.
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
                          description: EnableForcePush lets those who may push also
                            force-push. Only Gitea has it.
                          type: boolean
                        enableForcePushAllowlist:
                          description: EnableForcePushAllowlist allows force pushes
                            only to the listed users and teams.
                          type: boolean
                        enableMergeWhitelist:
                          description: EnableMergeWhitelist allows merging only to
                            the listed users and teams.
                          type: boolean
                        enablePush:
                          description: EnablePush allows pushes. Without it, changes
                            come only by pull request.
                          type: boolean
                        enablePushWhitelist:
                          description: EnablePushWhitelist allows them only to the
                            listed users and teams.
                          type: boolean
                        enableStatusCheck:
                          description: EnableStatusCheck allows merging only when
                            the status checks pass.
                          type: boolean
                        forcePushAllowlistDeployKeys:
                          description: ForcePushAllowlistDeployKeys lets deploy keys
                            that may push force-push too.
                          type: boolean
                        forcePushAllowlistTeams:
                          description: ForcePushAllowlistTeams may force-push, if
                            they may push.
                          items:
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                          description: ForcePushAllowlistUsers may force-push, if
                            they may push.
                          items:
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                          description: IgnoreStaleApprovals does not count approvals
                            of older commits.
                          type: boolean
                        mergeWhitelistTeams:
                          description: MergeWhitelistTeams may merge.
                          items:
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                          description: ProtectedFilePatterns are globs, separated
                            by ';', of files that no push may change.
                          maxLength: 2048
                          type: string
                        pushWhitelistDeployKeys:
                          description: PushWhitelistDeployKeys lets deploy keys that
                            can write push too.
                          type: boolean
                        pushWhitelistTeams:
                          description: PushWhitelistTeams may push.
                          items:
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                          description: RequireSignedCommits refuses commits that are
                            not signed.
                          type: boolean
                        requiredApprovals:
                          description: RequiredApprovals is how many approvals a pull
                            request needs.
                          format: int64
                          maximum: 1000
                          minimum: 0
                          type: integer
                        ruleName:
                          description: RuleName is the branch, a glob, or ~default
                            for whichever branch is the default one.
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
                          description: UnprotectedFilePatterns are globs, separated
                            by ';', of files that any writer may push.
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
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - ruleName
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: a standard is for many namespaces, and names users
                        and teams by remoteName
                      rule: self.all(r, (!has(r.pushWhitelistUsers) || r.pushWhitelistUsers.all(e,
                        has(e.remoteName))) && (!has(r.pushWhitelistTeams) || r.pushWhitelistTeams.all(e,
                        has(e.remoteName))) && (!has(r.forcePushAllowlistUsers) ||
                        r.forcePushAllowlistUsers.all(e, has(e.remoteName))) && (!has(r.forcePushAllowlistTeams)
                        || r.forcePushAllowlistTeams.all(e, has(e.remoteName))) &&
                        (!has(r.mergeWhitelistUsers) || r.mergeWhitelistUsers.all(e,
                        has(e.remoteName))) && (!has(r.mergeWhitelistTeams) || r.mergeWhitelistTeams.all(e,
                        has(e.remoteName))) && (!has(r.approvalsWhitelistUsers) ||
                        r.approvalsWhitelistUsers.all(e, has(e.remoteName))) && (!has(r.approvalsWhitelistTeams)
                        || r.approvalsWhitelistTeams.all(e, has(e.remoteName))))
                  defaultAllowMaintainerEdit:
                    description: DefaultAllowMaintainerEdit lets maintainers push
                      to a pull request's branch by default.
                    type: boolean
                  defaultBranch:
                    description: DefaultBranch must exist in each repository that
                      is not empty.
                    maxLength: 100
                    minLength: 1
                    type: string
                  defaultDeleteBranchAfterMerge:
                    description: DefaultDeleteBranchAfterMerge offers to delete a
                      pull request's branch once it is merged.
                    type: boolean
                  defaultMergeStyle:
                    description: DefaultMergeStyle is the one that is offered first.
                      It implies that this style is allowed.
                    enum:
                    - merge
                    - rebase
                    - rebase-merge
                    - squash
                    - fast-forward-only
                    - manually-merged
                    type: string
                  defaultUpdateStyle:
                    description: DefaultUpdateStyle is the way of updating a pull
                      request's branch that is offered first. Only Forgejo has it.
                    enum:
                    - merge
                    - rebase
                    type: string
                  files:
                    description: Files are kept on the default branch, by a pull request
                      if that is protected. An empty repository gets them after its
                      first commit.
                    items:
                      description: RepositoryFile is a text file on a repository's
                        default branch.
                      properties:
                        content:
                          description: Content is the file's text. Whoever can read
                            the resource can read it, so it is no place for a credential.
                          maxLength: 65536
                          type: string
                        path:
                          description: Path has at most 16 parts, and no slash at
                            either end. It has no backslash, and no part starts or
                            ends with a space.
                          maxLength: 255
                          pattern: ^[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?(/[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?){0,15}$
                          type: string
                          x-kubernetes-validations:
                          - message: must not start with '-', which the server takes
                              for an option of Git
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
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - path
                    x-kubernetes-list-type: map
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
                  ignoreWhitespaceConflicts:
                    description: IgnoreWhitespaceConflicts ignores whitespace when
                      looking for conflicts.
                    type: boolean
                  labels:
                    description: Labels are for issues and pull requests.
                    items:
                      description: Label is a label for issues and pull requests.
                      properties:
                        archived:
                          description: Archived keeps the label on its issues, and
                            no longer offers it.
                          type: boolean
                        color:
                          description: 'Color is six hexadecimal digits, such as "d73a4a".
                            Put it in quotes: YAML takes 000000 for a number, and
                            # for a comment.'
                          maxLength: 7
                          pattern: ^#?[0-9A-Fa-f]{6}$
                          type: string
                        description:
                          description: Description is shown beside the name.
                          maxLength: 255
                          type: string
                        exclusive:
                          description: Exclusive lets an issue have only one of the
                            labels whose names agree up to the last slash, as in priority/high.
                          type: boolean
                        name:
                          description: Name is the label's. A label whose name differs
                            only in letter case is renamed.
                          maxLength: 255
                          minLength: 1
                          type: string
                        renamedFrom:
                          description: RenamedFrom is a former name. If no label has
                            the new name, the one with this name gets it, and stays
                            on its issues.
                          maxLength: 255
                          type: string
                      required:
                      - color
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  private:
                    description: Private hides the repository from those who were
                      not given access.
                    type: boolean
                  tagProtections:
                    description: TagProtections guard tags. No other rule may let
                      anybody else change the tags of a required one.
                    items:
                      description: TagProtection lets only some users and teams create,
                        move and delete the tags that match.
                      properties:
                        namePattern:
                          description: NamePattern is the tag, a glob, or a regular
                            expression between slashes.
                          maxLength: 255
                          minLength: 1
                          pattern: ^\S+$
                          type: string
                        whitelistTeams:
                          description: WhitelistTeams may change the tags.
                          items:
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                      - message: the server needs at least one of whitelistUsers and
                          whitelistTeams
                        rule: has(self.whitelistUsers) && size(self.whitelistUsers)
                          > 0 || has(self.whitelistTeams) && size(self.whitelistTeams)
                          > 0
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - namePattern
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: a standard is for many namespaces, and names users
                        and teams by remoteName
                      rule: self.all(r, (!has(r.whitelistUsers) || r.whitelistUsers.all(e,
                        has(e.remoteName))) && (!has(r.whitelistTeams) || r.whitelistTeams.all(e,
                        has(e.remoteName))))
                  teams:
                    description: Teams get access to the repositories of organizations.
                      Each is looked for in the repository's own.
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
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: a standard is for many namespaces, and names users
                        and teams by remoteName
                      rule: self.all(e, has(e.remoteName))
                type: object
                x-kubernetes-validations:
                - fieldPath: .hasPullRequests
                  message: must not be false while there are merge settings
                  rule: '!has(self.hasPullRequests) || self.hasPullRequests || !(has(self.allowMergeCommits)
                    || has(self.allowRebase) || has(self.allowRebaseExplicit) || has(self.allowSquashMerge)
                    || has(self.allowFastForwardOnlyMerge) || has(self.allowRebaseUpdate)
                    || has(self.allowManualMerge) || has(self.autodetectManualMerge)
                    || has(self.defaultUpdateStyle) || has(self.defaultDeleteBranchAfterMerge)
                    || has(self.defaultAllowMaintainerEdit) || has(self.ignoreWhitespaceConflicts)
                    || has(self.defaultMergeStyle))'
              except:
                description: Except exempts some of them.
                items:
                  description: StandardException exempts repositories from a whole
                    standard.
                  properties:
                    reason:
                      description: Reason says why, for whoever reads forgefleet compliance.
                      maxLength: 512
                      minLength: 1
                      type: string
                    repositories:
                      description: Repositories are such as acme/website.
                      items:
                        description: RepositoryPattern is owner/name in any letter
                          case, in which * stands for any text and ? for one character.
                        maxLength: 160
                        pattern: ^[-._*?A-Za-z0-9]+/[-._*?A-Za-z0-9]+$
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    until:
                      description: Until is the last day on which the exception holds,
                        in UTC, such as "2027-03-31".
                      format: date
                      maxLength: 10
                      type: string
                  required:
                  - reason
                  - repositories
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              instanceRef:
                default:
                  name: default
                description: InstanceRef names the server, by default the ForgejoInstance
                  "default". Other instances with its URL are covered too.
                properties:
                  name:
                    description: Name is the ForgejoInstance's.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              match:
                description: Match chooses the repositories.
                properties:
                  namespaces:
                    description: Namespaces narrows the declared repositories to those
                      whose resources are there. It does not narrow the undeclared
                      ones.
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
                                message: must be set for In and NotIn, and only for
                                  them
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
                  repositories:
                    description: Repositories are such as acme/*, or */* for all.
                    items:
                      description: RepositoryPattern is owner/name in any letter case,
                        in which * stands for any text and ? for one character.
                      maxLength: 160
                      pattern: ^[-._*?A-Za-z0-9]+/[-._*?A-Za-z0-9]+$
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  topics:
                    description: Topics narrows them to those that have any of these.
                      Whoever manages a repository can change its topics.
                    items:
                      maxLength: 35
                      pattern: ^[A-Za-z0-9][-.A-Za-z0-9]*$
                      type: string
                    maxItems: 25
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                required:
                - repositories
                type: object
              mode:
                default: Audit
                description: Mode Audit, the default, only reports which repositories
                  lack what is required. Enforce applies required and defaults.
                enum:
                - Audit
                - Enforce
                type: string
              required:
                description: Required holds whatever a repository's resource says.
                  Its lists add to what is there.
                properties:
                  allowFastForwardOnlyMerge:
                    description: AllowFastForwardOnlyMerge allows fast-forwarding.
                    type: boolean
                  allowManualMerge:
                    description: AllowManualMerge allows marking a pull request as
                      merged elsewhere. Forgejo does not show it.
                    type: boolean
                  allowMergeCommits:
                    description: AllowMergeCommits allows merging with a merge commit.
                    type: boolean
                  allowRebase:
                    description: AllowRebase allows rebasing and then fast-forwarding.
                    type: boolean
                  allowRebaseExplicit:
                    description: AllowRebaseExplicit allows rebasing and then making
                      a merge commit.
                    type: boolean
                  allowRebaseUpdate:
                    description: AllowRebaseUpdate allows updating a pull request's
                      branch by rebasing.
                    type: boolean
                  allowSquashMerge:
                    description: AllowSquashMerge allows squashing.
                    type: boolean
                  autodetectManualMerge:
                    description: AutodetectManualMerge marks a pull request as merged
                      when its commits reach the branch. Forgejo does not show it.
                    type: boolean
                  branchProtections:
                    description: |-
                      BranchProtections guard branches. A required one holds for all its branches, whichever rule governs them. It allows
                      no pushes, force pushes or unprotected files unless it says so, requiredApprovals is a minimum, and statusCheckContexts are added.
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
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                          description: BlockOnOfficialReviewRequests blocks merging
                            while a review is outstanding.
                          type: boolean
                        blockOnOutdatedBranch:
                          description: BlockOnOutdatedBranch blocks merging while
                            the head is behind.
                          type: boolean
                        blockOnRejectedReviews:
                          description: BlockOnRejectedReviews blocks merging while
                            changes are requested.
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
                          description: EnableForcePush lets those who may push also
                            force-push. Only Gitea has it.
                          type: boolean
                        enableForcePushAllowlist:
                          description: EnableForcePushAllowlist allows force pushes
                            only to the listed users and teams.
                          type: boolean
                        enableMergeWhitelist:
                          description: EnableMergeWhitelist allows merging only to
                            the listed users and teams.
                          type: boolean
                        enablePush:
                          description: EnablePush allows pushes. Without it, changes
                            come only by pull request.
                          type: boolean
                        enablePushWhitelist:
                          description: EnablePushWhitelist allows them only to the
                            listed users and teams.
                          type: boolean
                        enableStatusCheck:
                          description: EnableStatusCheck allows merging only when
                            the status checks pass.
                          type: boolean
                        forcePushAllowlistDeployKeys:
                          description: ForcePushAllowlistDeployKeys lets deploy keys
                            that may push force-push too.
                          type: boolean
                        forcePushAllowlistTeams:
                          description: ForcePushAllowlistTeams may force-push, if
                            they may push.
                          items:
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                          description: ForcePushAllowlistUsers may force-push, if
                            they may push.
                          items:
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                          description: IgnoreStaleApprovals does not count approvals
                            of older commits.
                          type: boolean
                        mergeWhitelistTeams:
                          description: MergeWhitelistTeams may merge.
                          items:
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                          description: ProtectedFilePatterns are globs, separated
                            by ';', of files that no push may change.
                          maxLength: 2048
                          type: string
                        pushWhitelistDeployKeys:
                          description: PushWhitelistDeployKeys lets deploy keys that
                            can write push too.
                          type: boolean
                        pushWhitelistTeams:
                          description: PushWhitelistTeams may push.
                          items:
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                          description: RequireSignedCommits refuses commits that are
                            not signed.
                          type: boolean
                        requiredApprovals:
                          description: RequiredApprovals is how many approvals a pull
                            request needs.
                          format: int64
                          maximum: 1000
                          minimum: 0
                          type: integer
                        ruleName:
                          description: RuleName is the branch, a glob, or ~default
                            for whichever branch is the default one.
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
                          description: UnprotectedFilePatterns are globs, separated
                            by ';', of files that any writer may push.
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
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - ruleName
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: a standard is for many namespaces, and names users
                        and teams by remoteName
                      rule: self.all(r, (!has(r.pushWhitelistUsers) || r.pushWhitelistUsers.all(e,
                        has(e.remoteName))) && (!has(r.pushWhitelistTeams) || r.pushWhitelistTeams.all(e,
                        has(e.remoteName))) && (!has(r.forcePushAllowlistUsers) ||
                        r.forcePushAllowlistUsers.all(e, has(e.remoteName))) && (!has(r.forcePushAllowlistTeams)
                        || r.forcePushAllowlistTeams.all(e, has(e.remoteName))) &&
                        (!has(r.mergeWhitelistUsers) || r.mergeWhitelistUsers.all(e,
                        has(e.remoteName))) && (!has(r.mergeWhitelistTeams) || r.mergeWhitelistTeams.all(e,
                        has(e.remoteName))) && (!has(r.approvalsWhitelistUsers) ||
                        r.approvalsWhitelistUsers.all(e, has(e.remoteName))) && (!has(r.approvalsWhitelistTeams)
                        || r.approvalsWhitelistTeams.all(e, has(e.remoteName))))
                  defaultAllowMaintainerEdit:
                    description: DefaultAllowMaintainerEdit lets maintainers push
                      to a pull request's branch by default.
                    type: boolean
                  defaultBranch:
                    description: DefaultBranch must exist in each repository that
                      is not empty.
                    maxLength: 100
                    minLength: 1
                    type: string
                  defaultDeleteBranchAfterMerge:
                    description: DefaultDeleteBranchAfterMerge offers to delete a
                      pull request's branch once it is merged.
                    type: boolean
                  defaultMergeStyle:
                    description: DefaultMergeStyle is the one that is offered first.
                      It implies that this style is allowed.
                    enum:
                    - merge
                    - rebase
                    - rebase-merge
                    - squash
                    - fast-forward-only
                    - manually-merged
                    type: string
                  defaultUpdateStyle:
                    description: DefaultUpdateStyle is the way of updating a pull
                      request's branch that is offered first. Only Forgejo has it.
                    enum:
                    - merge
                    - rebase
                    type: string
                  files:
                    description: Files are kept on the default branch, by a pull request
                      if that is protected. An empty repository gets them after its
                      first commit.
                    items:
                      description: RepositoryFile is a text file on a repository's
                        default branch.
                      properties:
                        content:
                          description: Content is the file's text. Whoever can read
                            the resource can read it, so it is no place for a credential.
                          maxLength: 65536
                          type: string
                        path:
                          description: Path has at most 16 parts, and no slash at
                            either end. It has no backslash, and no part starts or
                            ends with a space.
                          maxLength: 255
                          pattern: ^[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?(/[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?){0,15}$
                          type: string
                          x-kubernetes-validations:
                          - message: must not start with '-', which the server takes
                              for an option of Git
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
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - path
                    x-kubernetes-list-type: map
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
                  ignoreWhitespaceConflicts:
                    description: IgnoreWhitespaceConflicts ignores whitespace when
                      looking for conflicts.
                    type: boolean
                  labels:
                    description: Labels are for issues and pull requests.
                    items:
                      description: Label is a label for issues and pull requests.
                      properties:
                        archived:
                          description: Archived keeps the label on its issues, and
                            no longer offers it.
                          type: boolean
                        color:
                          description: 'Color is six hexadecimal digits, such as "d73a4a".
                            Put it in quotes: YAML takes 000000 for a number, and
                            # for a comment.'
                          maxLength: 7
                          pattern: ^#?[0-9A-Fa-f]{6}$
                          type: string
                        description:
                          description: Description is shown beside the name.
                          maxLength: 255
                          type: string
                        exclusive:
                          description: Exclusive lets an issue have only one of the
                            labels whose names agree up to the last slash, as in priority/high.
                          type: boolean
                        name:
                          description: Name is the label's. A label whose name differs
                            only in letter case is renamed.
                          maxLength: 255
                          minLength: 1
                          type: string
                        renamedFrom:
                          description: RenamedFrom is a former name. If no label has
                            the new name, the one with this name gets it, and stays
                            on its issues.
                          maxLength: 255
                          type: string
                      required:
                      - color
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  private:
                    description: Private hides the repository from those who were
                      not given access.
                    type: boolean
                  tagProtections:
                    description: TagProtections guard tags. No other rule may let
                      anybody else change the tags of a required one.
                    items:
                      description: TagProtection lets only some users and teams create,
                        move and delete the tags that match.
                      properties:
                        namePattern:
                          description: NamePattern is the tag, a glob, or a regular
                            expression between slashes.
                          maxLength: 255
                          minLength: 1
                          pattern: ^\S+$
                          type: string
                        whitelistTeams:
                          description: WhitelistTeams may change the tags.
                          items:
                            description: TeamReference names a team either by the
                              resource that manages it or by its name in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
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
                            description: Reference names a user or an organization,
                              either by the resource that manages it or by its name
                              in Forgejo.
                            properties:
                              name:
                                description: Name is the resource's.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: Namespace is the resource's, by default
                                  the same as this one's.
                                maxLength: 63
                                type: string
                              remoteName:
                                description: RemoteName is the name in Forgejo, in
                                  any letter case.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be letters and digits, with single
                                    '-', '.' or '_' between them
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
                      - message: the server needs at least one of whitelistUsers and
                          whitelistTeams
                        rule: has(self.whitelistUsers) && size(self.whitelistUsers)
                          > 0 || has(self.whitelistTeams) && size(self.whitelistTeams)
                          > 0
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - namePattern
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: a standard is for many namespaces, and names users
                        and teams by remoteName
                      rule: self.all(r, (!has(r.whitelistUsers) || r.whitelistUsers.all(e,
                        has(e.remoteName))) && (!has(r.whitelistTeams) || r.whitelistTeams.all(e,
                        has(e.remoteName))))
                  teams:
                    description: Teams get access to the repositories of organizations.
                      Each is looked for in the repository's own.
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
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: a standard is for many namespaces, and names users
                        and teams by remoteName
                      rule: self.all(e, has(e.remoteName))
                type: object
                x-kubernetes-validations:
                - fieldPath: .hasPullRequests
                  message: must not be false while there are merge settings
                  rule: '!has(self.hasPullRequests) || self.hasPullRequests || !(has(self.allowMergeCommits)
                    || has(self.allowRebase) || has(self.allowRebaseExplicit) || has(self.allowSquashMerge)
                    || has(self.allowFastForwardOnlyMerge) || has(self.allowRebaseUpdate)
                    || has(self.allowManualMerge) || has(self.autodetectManualMerge)
                    || has(self.defaultUpdateStyle) || has(self.defaultDeleteBranchAfterMerge)
                    || has(self.defaultAllowMaintainerEdit) || has(self.ignoreWhitespaceConflicts)
                    || has(self.defaultMergeStyle))'
              undeclared:
                description: Undeclared is about the matching repositories that no
                  resource manages. By default they are ignored.
                properties:
                  namespace:
                    description: Namespace is where those resources are made.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  policy:
                    description: Policy Observe gives each a ForgejoRepository that
                      only reports. Adopt has that bring it in line too, in the mode
                      Enforce.
                    enum:
                    - Ignore
                    - Observe
                    - Adopt
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .namespace
                  message: must name a namespace for the generated resources, one
                    that no tenant can write to
                  rule: '!has(self.policy) || self.policy == ''Ignore'' || has(self.__namespace__)'
            required:
            - match
            type: object
          status:
            default:
              observedGeneration: -1
            description: ForgejoRepositoryStandardStatus counts the repositories.
              The last three counts add up to Matched.
            properties:
              compliant:
                description: Compliant is how many have all that is required.
                format: int32
                type: integer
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
              examples:
                description: Examples are the first five violating repositories by
                  name, each with what is wrong.
                items:
                  maxLength: 512
                  type: string
                maxItems: 5
                type: array
                x-kubernetes-list-type: atomic
              excepted:
                description: Excepted is how many repositories an exception exempts.
                  They are in no other count.
                format: int32
                type: integer
              matched:
                description: Matched is how many the standard holds for.
                format: int32
                type: integer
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
              pending:
                description: Pending is how many a rollout has yet to reach.
                format: int32
                type: integer
              violating:
                description: Violating is how many do not, or cannot be checked, as
                  when their resource is paused.
                format: int32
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
