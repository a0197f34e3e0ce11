package v1alpha1

// RepositoryRules are what a standard gives repositories. The fields mean what those of a ForgejoRepository do,
// but no list is complete: its entries are added, and nothing is removed.
// +kubebuilder:validation:XValidation:rule="!has(self.hasPullRequests) || self.hasPullRequests || !(has(self.allowMergeCommits) || has(self.allowRebase) || has(self.allowRebaseExplicit) || has(self.allowSquashMerge) || has(self.allowFastForwardOnlyMerge) || has(self.allowRebaseUpdate) || has(self.allowManualMerge) || has(self.autodetectManualMerge) || has(self.defaultUpdateStyle) || has(self.defaultDeleteBranchAfterMerge) || has(self.defaultAllowMaintainerEdit) || has(self.ignoreWhitespaceConflicts) || has(self.defaultMergeStyle))",fieldPath=".hasPullRequests",message="must not be false while there are merge settings"
type RepositoryRules struct {
	// Private hides the repository from those who were not given access.
	// +optional
	Private *bool `json:"private,omitempty"`

	// DefaultBranch must exist in each repository that is not empty.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	// +optional
	DefaultBranch *string `json:"defaultBranch,omitempty"`

	// HasIssues turns the issue tracker on or off.
	// +optional
	HasIssues *bool `json:"hasIssues,omitempty"`

	// HasPullRequests turns pull requests on or off.
	// +optional
	HasPullRequests *bool `json:"hasPullRequests,omitempty"`

	// HasWiki turns the wiki on or off.
	// +optional
	HasWiki *bool `json:"hasWiki,omitempty"`

	// HasProjects turns project boards on or off.
	// +optional
	HasProjects *bool `json:"hasProjects,omitempty"`

	// HasReleases turns releases on or off.
	// +optional
	HasReleases *bool `json:"hasReleases,omitempty"`

	// HasPackages turns the package registry on or off.
	// +optional
	HasPackages *bool `json:"hasPackages,omitempty"`

	// HasActions turns Actions on or off.
	// +optional
	HasActions *bool `json:"hasActions,omitempty"`

	// AllowMergeCommits allows merging with a merge commit.
	// +optional
	AllowMergeCommits *bool `json:"allowMergeCommits,omitempty"`

	// AllowRebase allows rebasing and then fast-forwarding.
	// +optional
	AllowRebase *bool `json:"allowRebase,omitempty"`

	// AllowRebaseExplicit allows rebasing and then making a merge commit.
	// +optional
	AllowRebaseExplicit *bool `json:"allowRebaseExplicit,omitempty"`

	// AllowSquashMerge allows squashing.
	// +optional
	AllowSquashMerge *bool `json:"allowSquashMerge,omitempty"`

	// AllowFastForwardOnlyMerge allows fast-forwarding.
	// +optional
	AllowFastForwardOnlyMerge *bool `json:"allowFastForwardOnlyMerge,omitempty"`

	// AllowRebaseUpdate allows updating a pull request's branch by rebasing.
	// +optional
	AllowRebaseUpdate *bool `json:"allowRebaseUpdate,omitempty"`

	// AllowManualMerge allows marking a pull request as merged elsewhere. Forgejo does not show it.
	// +optional
	AllowManualMerge *bool `json:"allowManualMerge,omitempty"`

	// AutodetectManualMerge marks a pull request as merged when its commits reach the branch. Forgejo does not show it.
	// +optional
	AutodetectManualMerge *bool `json:"autodetectManualMerge,omitempty"`

	// DefaultUpdateStyle is the way of updating a pull request's branch that is offered first. Only Forgejo has it.
	// +kubebuilder:validation:Enum=merge;rebase
	// +optional
	DefaultUpdateStyle *string `json:"defaultUpdateStyle,omitempty"`

	// DefaultDeleteBranchAfterMerge offers to delete a pull request's branch once it is merged.
	// +optional
	DefaultDeleteBranchAfterMerge *bool `json:"defaultDeleteBranchAfterMerge,omitempty"`

	// DefaultAllowMaintainerEdit lets maintainers push to a pull request's branch by default.
	// +optional
	DefaultAllowMaintainerEdit *bool `json:"defaultAllowMaintainerEdit,omitempty"`

	// IgnoreWhitespaceConflicts ignores whitespace when looking for conflicts.
	// +optional
	IgnoreWhitespaceConflicts *bool `json:"ignoreWhitespaceConflicts,omitempty"`

	// DefaultMergeStyle is the one that is offered first. It implies that this style is allowed.
	// +kubebuilder:validation:Enum=merge;rebase;rebase-merge;squash;fast-forward-only;manually-merged
	// +optional
	DefaultMergeStyle *string `json:"defaultMergeStyle,omitempty"`

	// Teams get access to the repositories of organizations. Each is looked for in the repository's own.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(e, has(e.remoteName))",message="a standard is for many namespaces, and names users and teams by remoteName"
	// +optional
	Teams []TeamReference `json:"teams,omitempty"`

	// BranchProtections guard branches. A required one holds for all its branches, whichever rule governs them. It allows
	// no pushes, force pushes or unprotected files unless it says so, requiredApprovals is a minimum, and statusCheckContexts are added.
	// +listType=map
	// +listMapKey=ruleName
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(r, (!has(r.pushWhitelistUsers) || r.pushWhitelistUsers.all(e, has(e.remoteName))) && (!has(r.pushWhitelistTeams) || r.pushWhitelistTeams.all(e, has(e.remoteName))) && (!has(r.forcePushAllowlistUsers) || r.forcePushAllowlistUsers.all(e, has(e.remoteName))) && (!has(r.forcePushAllowlistTeams) || r.forcePushAllowlistTeams.all(e, has(e.remoteName))) && (!has(r.mergeWhitelistUsers) || r.mergeWhitelistUsers.all(e, has(e.remoteName))) && (!has(r.mergeWhitelistTeams) || r.mergeWhitelistTeams.all(e, has(e.remoteName))) && (!has(r.approvalsWhitelistUsers) || r.approvalsWhitelistUsers.all(e, has(e.remoteName))) && (!has(r.approvalsWhitelistTeams) || r.approvalsWhitelistTeams.all(e, has(e.remoteName))))",message="a standard is for many namespaces, and names users and teams by remoteName"
	// +optional
	BranchProtections []BranchProtection `json:"branchProtections,omitempty"`

	// TagProtections guard tags. No other rule may let anybody else change the tags of a required one.
	// +listType=map
	// +listMapKey=namePattern
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(r, (!has(r.whitelistUsers) || r.whitelistUsers.all(e, has(e.remoteName))) && (!has(r.whitelistTeams) || r.whitelistTeams.all(e, has(e.remoteName))))",message="a standard is for many namespaces, and names users and teams by remoteName"
	// +optional
	TagProtections []TagProtection `json:"tagProtections,omitempty"`

	// Labels are for issues and pull requests.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Labels []Label `json:"labels,omitempty"`

	// Files are kept on the default branch, by a pull request if that is protected. An empty repository gets them after its first commit.
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Files []RepositoryFile `json:"files,omitempty"`
}
