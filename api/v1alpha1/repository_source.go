package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// RepositoryTemplate names a template repository, and what to copy from it. Its webhooks and
// Git hooks are never copied.
type RepositoryTemplate struct {
	// Owner is the template's owner in Forgejo.
	Owner AccountName `json:"owner"`

	// Name is the template's name in Forgejo.
	Name RepositoryName `json:"name"`

	// GitContent copies the default branch, unless it is false.
	// +optional
	GitContent *bool `json:"gitContent,omitempty"`

	// Topics copies the topics.
	// +optional
	Topics bool `json:"topics,omitempty"`

	// Labels copies the issue labels.
	// +optional
	Labels bool `json:"labels,omitempty"`

	// Avatar copies the picture.
	// +optional
	Avatar bool `json:"avatar,omitempty"`

	// ProtectedBranch copies the branch protections.
	// +optional
	ProtectedBranch bool `json:"protectedBranch,omitempty"`
}

// RepositoryMigration names a repository elsewhere, and what to import besides its Git data.
// +kubebuilder:validation:XValidation:rule="has(self.service) && self.service != 'git' && !(has(self.mirror) && self.mirror) || !(has(self.issues) && self.issues || has(self.labels) && self.labels || has(self.milestones) && self.milestones || has(self.pullRequests) && self.pullRequests || has(self.releases) && self.releases)",message="issues, labels, milestones, pullRequests and releases need a service other than git, and no mirror"
// +kubebuilder:validation:XValidation:rule="!has(self.lfsEndpoint) || has(self.lfs) && self.lfs",fieldPath=".lfsEndpoint",message="needs lfs: true"
type RepositoryMigration struct {
	// CloneAddr is the http, https or git address of the source.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(?i)(https?|git)://([-._a-z0-9]+|[[][:0-9a-f.]+[]])(:[0-9]+)?(/[^?#\\\\s]*)?$')",message="must be an http, https or git address with no query or credentials; those go into credentialsSecretRef"
	CloneAddr string `json:"cloneAddr"`

	// CredentialsSecretRef names a Secret with "username" and "password", or with "token".
	// For codecommit it also has "accessKeyID" and "secretAccessKey".
	// +optional
	CredentialsSecretRef *CredentialSecret `json:"credentialsSecretRef,omitempty"`

	// Service is the kind of server that has the source. The default, git, imports no issues or the like.
	// Only Forgejo has forgejo and pagure, and only Gitea has codebase and codecommit. On Gitea, use gitea for a Forgejo.
	// +kubebuilder:validation:Enum=git;github;gitea;gitlab;gogs;onedev;gitbucket;codebase;forgejo;pagure;codecommit
	// +optional
	Service string `json:"service,omitempty"`

	// Mirror keeps pulling from the source, and makes the repository read-only.
	// +optional
	Mirror bool `json:"mirror,omitempty"`

	// LFS imports large files.
	// +optional
	LFS bool `json:"lfs,omitempty"`

	// LFSEndpoint is the http or https address of the large files, if that does not follow from cloneAddr. It needs lfs.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(?i)https?://([-._a-z0-9]+|[[][:0-9a-f.]+[]])(:[0-9]+)?(/[^?#\\\\s]*)?$')",message="must be an http or https address with no query or credentials"
	// +optional
	LFSEndpoint string `json:"lfsEndpoint,omitempty"`

	// Wiki imports the wiki.
	// +optional
	Wiki bool `json:"wiki,omitempty"`

	// Issues imports issues.
	// +optional
	Issues bool `json:"issues,omitempty"`

	// Labels imports issue labels.
	// +optional
	Labels bool `json:"labels,omitempty"`

	// Milestones imports milestones.
	// +optional
	Milestones bool `json:"milestones,omitempty"`

	// PullRequests imports pull requests.
	// +optional
	PullRequests bool `json:"pullRequests,omitempty"`

	// Releases imports releases.
	// +optional
	Releases bool `json:"releases,omitempty"`
}

// MigrationState says how far a migration has got.
// +kubebuilder:validation:Enum=Running;Failed
type MigrationState string

// The states of a migration. One that has succeeded is no longer recorded.
const (
	MigrationRunning MigrationState = "Running"
	MigrationFailed  MigrationState = "Failed"
)

// MigrationStatus is the state of the latest attempt to migrate.
type MigrationStatus struct {
	// State is Running for as long as the server may be at work.
	State MigrationState `json:"state"`

	// Member is the replica that waits for the server's answer, if one does.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Member string `json:"member,omitempty"`

	// StartedAt is when the attempt began.
	StartedAt metav1.Time `json:"startedAt"`

	// Deadline is when the attempt is given up, or when it failed.
	Deadline metav1.Time `json:"deadline"`

	// Request is a digest of the generation and annotations that it was made for.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Request string `json:"request,omitempty"`

	// Failures counts the attempts in a row that failed.
	// +optional
	Failures int32 `json:"failures,omitempty"`

	// Message says why the last one did.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
}
