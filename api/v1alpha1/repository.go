package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ForgejoRepositorySpec describes a repository.
// +kubebuilder:validation:XValidation:rule="has(self.organizationRef) != has(self.userRef)",fieldPath=".organizationRef",message="set exactly one of organizationRef and userRef"
// +kubebuilder:validation:XValidation:rule="[has(self.init), has(self.fromTemplate), has(self.migrate)].filter(set, set).size() <= 1",message="set at most one of init, fromTemplate and migrate"
// +kubebuilder:validation:XValidation:rule="!has(self.teams) || has(self.organizationRef)",fieldPath=".teams",message="only an organization's repository has teams"
// +kubebuilder:validation:XValidation:rule="!(has(self.archived) && self.archived && has(self.migrate) && has(self.migrate.mirror) && self.migrate.mirror)",fieldPath=".archived",message="a mirror cannot be archived"
// +kubebuilder:validation:XValidation:rule="!(has(self.deletionPolicy) && self.deletionPolicy == 'Archive' && has(self.migrate) && has(self.migrate.mirror) && self.migrate.mirror)",fieldPath=".deletionPolicy",message="a mirror cannot be archived"
// +kubebuilder:validation:XValidation:rule="!has(self.hasPullRequests) || self.hasPullRequests || !(has(self.allowMergeCommits) || has(self.allowRebase) || has(self.allowRebaseExplicit) || has(self.allowSquashMerge) || has(self.allowFastForwardOnlyMerge) || has(self.allowRebaseUpdate) || has(self.defaultDeleteBranchAfterMerge) || has(self.defaultAllowMaintainerEdit) || has(self.ignoreWhitespaceConflicts) || has(self.defaultMergeStyle))",fieldPath=".hasPullRequests",message="must not be false while there are merge settings"
// +kubebuilder:validation:XValidation:rule="!has(self.hasPullRequests) || self.hasPullRequests || !(has(self.allowManualMerge) || has(self.autodetectManualMerge) || has(self.defaultUpdateStyle) || has(self.fileDelivery) && self.fileDelivery == 'PullRequest')",fieldPath=".hasPullRequests",message="must not be false while there are merge settings, or fileDelivery is PullRequest"
// +kubebuilder:validation:XValidation:rule="!has(self.internalTracker) || !has(self.externalTracker)",fieldPath=".externalTracker",message="set at most one of internalTracker and externalTracker"
// +kubebuilder:validation:XValidation:rule="!has(self.internalTracker) && !has(self.externalTracker) || !has(self.hasIssues) || self.hasIssues",fieldPath=".hasIssues",message="must not be false while there is internalTracker or externalTracker"
// +kubebuilder:validation:XValidation:rule="!has(self.externalWiki) && !has(self.globallyEditableWiki) || !has(self.hasWiki) || self.hasWiki",fieldPath=".hasWiki",message="must not be false while there is externalWiki or globallyEditableWiki"
// +kubebuilder:validation:XValidation:rule="!has(self.globallyEditableWiki) || !has(self.externalWiki) || size(self.externalWiki.url) == 0",fieldPath=".globallyEditableWiki",message="is for the built-in wiki; remove it, or externalWiki"
type ForgejoRepositorySpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy says what becomes of the repository when the resource is deleted:
	// Orphan (the default) leaves it, Archive makes it read-only, and Delete deletes it.
	// +kubebuilder:validation:Enum=Orphan;Delete;Archive
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// SharedWith lists the other namespaces whose resources may use this repository as a template.
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +optional
	SharedWith []NamespacePattern `json:"sharedWith,omitempty"`

	// OrganizationRef names the owner, if that is an organization. A change of owner is a transfer, and needs consent.
	// +optional
	OrganizationRef *Reference `json:"organizationRef,omitempty"`

	// UserRef names the owner, if that is a user.
	// +optional
	UserRef *Reference `json:"userRef,omitempty"`

	// Name is the name in Forgejo, by default metadata.name. Changing it renames the repository.
	// +optional
	Name RepositoryName `json:"name,omitempty"`

	// Description is shown under the repository's name.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Description *string `json:"description,omitempty"`

	// Website is a link shown beside the description.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Website *string `json:"website,omitempty"`

	// Private hides the repository from those who were not given access. A new
	// repository is private unless this is false.
	// +optional
	Private *bool `json:"private,omitempty"`

	// DefaultBranch must exist, unless the repository is empty or being created.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	// +optional
	DefaultBranch *string `json:"defaultBranch,omitempty"`

	// Template lets others generate repositories from this one.
	// +optional
	Template *bool `json:"template,omitempty"`

	// Archived makes the repository read-only.
	// +optional
	Archived *bool `json:"archived,omitempty"`

	// HasIssues turns the issue tracker on or off. An external tracker counts as on, and only internalTracker removes it.
	// +optional
	HasIssues *bool `json:"hasIssues,omitempty"`

	// InternalTracker, even if empty, turns the built-in issue tracker on, in place of any external one.
	// +optional
	InternalTracker *InternalTracker `json:"internalTracker,omitempty"`

	// ExternalTracker puts a link in place of the built-in tracker, whose issues are then hidden.
	// +optional
	ExternalTracker *ExternalTracker `json:"externalTracker,omitempty"`

	// HasPullRequests turns pull requests on or off.
	// +optional
	HasPullRequests *bool `json:"hasPullRequests,omitempty"`

	// HasWiki turns the wiki on or off. An external wiki counts as on, and only externalWiki removes it.
	// +optional
	HasWiki *bool `json:"hasWiki,omitempty"`

	// ExternalWiki puts a link in place of the built-in wiki, whose pages are then hidden.
	// +optional
	ExternalWiki *ExternalWiki `json:"externalWiki,omitempty"`

	// WikiBranch is the branch of the built-in wiki. Only Forgejo has it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	// +optional
	WikiBranch *string `json:"wikiBranch,omitempty"`

	// GloballyEditableWiki lets everybody who is signed in and can read the repository edit the built-in wiki. Only Forgejo has it.
	// +optional
	GloballyEditableWiki *bool `json:"globallyEditableWiki,omitempty"`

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

	// DefaultMergeStyle is the one that is offered first. The repository must allow it.
	// +kubebuilder:validation:Enum=merge;rebase;rebase-merge;squash;fast-forward-only;manually-merged
	// +optional
	DefaultMergeStyle *string `json:"defaultMergeStyle,omitempty"`

	// MirrorInterval is how often a mirror pulls: 0 for never, or at least the server's minimum, as a rule 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('0s')",message="must be a duration below 290 years, such as 8h or 90m"
	// +optional
	MirrorInterval *metav1.Duration `json:"mirrorInterval,omitempty"`

	// EnablePrune has a mirror delete the branches and tags that its source no longer has. It cannot be read back.
	// +optional
	EnablePrune *bool `json:"enablePrune,omitempty"`

	// Topics are all its topics. The server keeps them in lower case.
	// +listType=set
	// +kubebuilder:validation:MaxItems=25
	// +kubebuilder:validation:items:MaxLength=35
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9][-.A-Za-z0-9]*$`
	// +optional
	Topics *[]string `json:"topics,omitempty"`

	// Teams are all the teams with access, apart from Owners and those that have every repository.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Teams *[]TeamReference `json:"teams,omitempty"`

	// Collaborators are all the users with access of their own.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Collaborators *[]Collaborator `json:"collaborators,omitempty"`

	// BranchProtections are all the rules for branches.
	// +listType=map
	// +listMapKey=ruleName
	// +kubebuilder:validation:MaxItems=32
	// +optional
	BranchProtections *[]BranchProtection `json:"branchProtections,omitempty"`

	// TagProtections are all the rules for tags.
	// +listType=map
	// +listMapKey=namePattern
	// +kubebuilder:validation:MaxItems=32
	// +optional
	TagProtections *[]TagProtection `json:"tagProtections,omitempty"`

	// Labels are all its own. Removing one that is on an issue or a pull request needs consent.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Labels *[]Label `json:"labels,omitempty"`

	// Files are kept on the default branch. Other files are never touched, nor is one that leaves this list.
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Files *[]RepositoryFile `json:"files,omitempty"`

	// FileDelivery Auto, the default, commits to the default branch, and keeps a pull request instead if that
	// is protected. PullRequest always does the latter.
	// +optional
	FileDelivery FileDelivery `json:"fileDelivery,omitempty"`

	ExclusiveSpec `json:",inline"`

	// FromTemplate starts a new repository as a copy of a template. It cannot be changed once the repository exists.
	// +optional
	FromTemplate *RepositoryTemplate `json:"fromTemplate,omitempty"`

	// Migrate imports a new repository from elsewhere, once or as a mirror. It cannot be changed
	// during the import or once the repository exists, unless status.mirrorDiffers is set.
	// +optional
	Migrate *RepositoryMigration `json:"migrate,omitempty"`

	// Init, even if empty, gives a new repository a first commit with a README.
	// It cannot be changed once the repository exists.
	// +optional
	Init *RepositoryInit `json:"init,omitempty"`
}

// Collaborator is a user with access to one repository.
type Collaborator struct {
	// UserRef names the user.
	UserRef Reference `json:"userRef"`

	// Permission is read, write or admin.
	Permission Permission `json:"permission"`
}

// CollaboratorStatus remembers a grant, which the server does not show.
type CollaboratorStatus struct {
	// ID is the user's.
	ID int64 `json:"id"`

	// Permission is what was granted.
	Permission Permission `json:"permission"`

	// Effective is the user's access from all sources, as it was then.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Effective string `json:"effective,omitempty"`
}

// ForgejoRepositoryStatus is the state of a repository.
type ForgejoRepositoryStatus struct {
	ManagedStatus `json:",inline"`

	// CloneURL is for Git over HTTP.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	CloneURL string `json:"cloneURL,omitempty"`

	// SSHURL is for Git over SSH.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	SSHURL string `json:"sshURL,omitempty"`

	// Collaborators are the grants that were last applied.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Collaborators []CollaboratorStatus `json:"collaborators,omitempty"`

	// Migration is set from the start of a migration until it has succeeded.
	// +optional
	Migration *MigrationStatus `json:"migration,omitempty"`

	// SentSource is a digest of init, fromTemplate and migrate as they were at the latest create, until the resource has a repository.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SentSource string `json:"sentSource,omitempty"`

	// MirrorCredentials is a keyed hash of the credentials with which a mirror is taken to pull.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	MirrorCredentials string `json:"mirrorCredentials,omitempty"`

	// MirrorDiffers means that spec.migrate asks for a mirror, and the repository is none or has another source.
	// +optional
	MirrorDiffers bool `json:"mirrorDiffers,omitempty"`

	// Files is the state of spec.files.
	// +optional
	Files *FilesStatus `json:"files,omitempty"`

	// Undeclared are the first 64 objects of the kinds in spec.exclusive that have no resource.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Undeclared []UndeclaredObject `json:"undeclared,omitempty"`

	// Standards is set while a ForgejoRepositoryStandard has something to add or to report.
	// +optional
	Standards *StandardsStatus `json:"standards,omitempty"`
}

// ForgejoRepository is a repository in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjrepo
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.spec.migrate.credentialsSecretRef.name`
// +kubebuilder:selectablefield:JSONPath=`.status.migration.state`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="has(self.spec.name) || self.metadata.name.size() <= 100 && !self.metadata.name.matches('[.](git|wiki|rss|atom)$')",fieldPath=".spec.name",message="must be set, because Forgejo does not take metadata.name: it has over 100 characters or ends in .git, .wiki, .rss or .atom"
// +kubebuilder:validation:XValidation:rule="has(self.spec.fromTemplate) == has(oldSelf.spec.fromTemplate) && (!has(self.spec.fromTemplate) || self.spec.fromTemplate == oldSelf.spec.fromTemplate) || !has(oldSelf.status) || !has(oldSelf.status.id) && !(has(oldSelf.status.migration) && oldSelf.status.migration.state == 'Running')",fieldPath=".spec.fromTemplate",message="applies only at creation, and cannot be changed once the repository exists or while it is being imported"
// +kubebuilder:validation:XValidation:rule="has(self.spec.init) == has(oldSelf.spec.init) && (!has(self.spec.init) || self.spec.init == oldSelf.spec.init) || !has(oldSelf.status) || !has(oldSelf.status.id) && !(has(oldSelf.status.migration) && oldSelf.status.migration.state == 'Running')",fieldPath=".spec.init",message="applies only at creation, and cannot be changed once the repository exists or while it is being imported"
// +kubebuilder:validation:XValidation:rule="has(self.spec.migrate) == has(oldSelf.spec.migrate) && (!has(self.spec.migrate) || self.spec.migrate == oldSelf.spec.migrate) || !has(oldSelf.status) || !has(oldSelf.status.id) && !(has(oldSelf.status.migration) && oldSelf.status.migration.state == 'Running') || has(oldSelf.status.mirrorDiffers) && oldSelf.status.mirrorDiffers",fieldPath=".spec.migrate",message="applies only at creation, and cannot be changed once the repository exists or while it is being imported"
type ForgejoRepository struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoRepositorySpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoRepositoryStatus `json:"status,omitzero"`
}

// ForgejoRepositoryList is a list of ForgejoRepository.
// +kubebuilder:object:root=true
type ForgejoRepositoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoRepository `json:"items"`
}
