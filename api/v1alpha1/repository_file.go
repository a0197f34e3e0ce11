package v1alpha1

// FilePolicy says what happens to a file once it exists.
// +kubebuilder:validation:Enum=Enforce;Create
type FilePolicy string

// The file policies.
const (
	FileEnforce FilePolicy = "Enforce"
	FileCreate  FilePolicy = "Create"
)

// FileDelivery says how files reach the default branch.
// +kubebuilder:validation:Enum=Auto;PullRequest
type FileDelivery string

// The ways to deliver files.
const (
	DeliverAuto        FileDelivery = "Auto"
	DeliverPullRequest FileDelivery = "PullRequest"
)

// FilePath is the path of a file from the top of a repository, such as .forgejo/CODEOWNERS.
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:Pattern=`^[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?(/[^/\\\x00-\x20\x60\x7f]([^/\\\x00-\x1f\x60\x7f]*[^/\\\x00-\x20\x60\x7f])?){0,15}$`
type FilePath string

// RepositoryFile is a text file on a repository's default branch.
type RepositoryFile struct {
	// Path has at most 16 parts, and no slash at either end. It has no backslash, and no part starts or ends with a space.
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('-')",message="must not start with '-', which the server takes for an option of Git"
	// +kubebuilder:validation:XValidation:rule="!self.matches('(?i)(^|/)([.][.]?|[.]git)(/|$)')",message="must have no part that is '.', '..' or '.git'"
	Path FilePath `json:"path"`

	// Content is the file's text. Whoever can read the resource can read it, so it is no place for a credential.
	// +kubebuilder:validation:MaxLength=65536
	Content string `json:"content"`

	// Policy Enforce, the default, keeps the file as it is given here. Create adds it once if it is missing,
	// and from then on it may be changed or deleted.
	// +optional
	Policy FilePolicy `json:"policy,omitempty"`
}

// FilesStatus is the state of a repository's files.
type FilesStatus struct {
	// Created are the files with the policy Create that have been seen on the default branch.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Created []FilePath `json:"created,omitempty"`

	// Sent is a digest of the files in the last commit, until the server is seen to have them.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Sent string `json:"sent,omitempty"`

	// PullRequest is set while changes to the files wait to be merged.
	// +optional
	PullRequest *FilesPullRequest `json:"pullRequest,omitempty"`
}

// FilesPullRequest is the pull request that proposes changes to a repository's files.
type FilesPullRequest struct {
	// Number is the pull request's.
	Number int64 `json:"number"`

	// URL is its web page.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	URL string `json:"url,omitempty"`

	// Files are those that it changes.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Files []ProposedFile `json:"files,omitempty"`
}

// ProposedFile is the change of one file in a pull request. One that somebody closes is not opened again for the same changes.
type ProposedFile struct {
	// Path is the file's.
	Path FilePath `json:"path"`

	// From is the blob that the default branch had. It is empty for a new file.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	From string `json:"from,omitempty"`

	// To is the blob that was proposed.
	// +kubebuilder:validation:MaxLength=64
	To string `json:"to"`

	// Standard is the ForgejoRepositoryStandard that asked for it, if any.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Standard string `json:"standard,omitempty"`
}
