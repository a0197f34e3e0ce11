package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ForgejoRepositorySpec describes a repository.
// +kubebuilder:validation:XValidation:rule="has(self.organizationRef)",fieldPath=".organizationRef",reason="FieldValueRequired",message="a repository needs an owner"
// +kubebuilder:validation:XValidation:rule="has(self.init) == has(oldSelf.init) && (!has(self.init) || self.init == oldSelf.init)",fieldPath=".init",message="applies only at creation and cannot be changed"
type ForgejoRepositorySpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy says what becomes of the repository when the resource is deleted:
	// Orphan (the default) leaves it, Archive makes it read-only, and Delete deletes it.
	// +kubebuilder:validation:Enum=Orphan;Delete;Archive
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// OrganizationRef names the owner. Changing it transfers the repository, which needs consent.
	// +optional
	OrganizationRef *Reference `json:"organizationRef,omitempty"`

	// Name is the name in Forgejo, by default metadata.name. Changing it renames the repository.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[-._A-Za-z0-9]+$')",message="may hold only letters, digits, '-', '.' and '_'"
	// +kubebuilder:validation:XValidation:rule="!self.matches('(?i)^[-.]$|[.][.]|[.](git|wiki|rss|atom)$')",message="must not be '.' or '-', contain '..', or end in .git, .wiki, .rss or .atom"
	// +optional
	Name string `json:"name,omitempty"`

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

	// Init, even if empty, gives a new repository a first commit with a README.
	// It applies only at creation and cannot be changed.
	// +optional
	Init *RepositoryInit `json:"init,omitempty"`
}

// RepositoryInit chooses a new repository's first content, by the names of the server's templates.
type RepositoryInit struct {
	// Readme is the README template, by default "Default".
	// +kubebuilder:validation:MaxLength=100
	// +optional
	Readme string `json:"readme,omitempty"`

	// License is a licence template, such as MIT.
	// +kubebuilder:validation:MaxLength=100
	// +optional
	License string `json:"license,omitempty"`

	// Gitignores are .gitignore templates, such as Go.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=100
	// +optional
	Gitignores []string `json:"gitignores,omitempty"`

	// IssueLabels is a set of labels, such as Default.
	// +kubebuilder:validation:MaxLength=100
	// +optional
	IssueLabels string `json:"issueLabels,omitempty"`

	// TrustModel says whose commit signatures count as trusted.
	// +kubebuilder:validation:Enum=default;collaborator;committer;collaboratorcommitter
	// +optional
	TrustModel string `json:"trustModel,omitempty"`

	// ObjectFormatName is Git's hash function.
	// +kubebuilder:validation:Enum=sha1;sha256
	// +optional
	ObjectFormatName string `json:"objectFormatName,omitempty"`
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
}

// ForgejoRepository is a repository in Forgejo.
// +kubebuilder:resource:categories=forgejo,shortName=fjrepo
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="has(self.spec.name) || self.metadata.name.size() <= 100 && !self.metadata.name.matches('[.](git|wiki|rss|atom)$')",fieldPath=".spec.name",message="must be set, because Forgejo does not take metadata.name: it has over 100 characters or ends in .git, .wiki, .rss or .atom"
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
