package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ForgejoPushMirrorSpec describes a push mirror. The server cannot edit one, so every change replaces it.
type ForgejoPushMirrorSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Orphan leaves the mirror when the resource is deleted. The default is
	// Delete, unless it was adopted. What it has pushed always stays.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// RepositoryRef names the repository that is pushed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; delete the resource and apply it again"
	RepositoryRef RepositoryReference `json:"repositoryRef"`

	// RemoteAddress is the http, https, git or ssh address of the copy, whose branches and tags are overwritten.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(?i)https?://([-._a-z0-9]+|[[][:0-9a-f.]+[]])(:[0-9]+)?(/[^?#\\\\s]*)?$|^(?-i)(git://|ssh://([_a-zA-Z0-9][-._a-zA-Z0-9]*@)?)([a-zA-Z0-9][-._a-zA-Z0-9]*|[[][:0-9a-fA-F.]+[]])(:[0-9]+)?/[-._~+/a-zA-Z0-9]+$')",message="must be an http, https or git address, or one like ssh://git@host/path, with no query or credentials; those go into credentialsSecretRef"
	RemoteAddress string `json:"remoteAddress"`

	// CredentialsSecretRef names a Secret with "username", and "password" or "token".
	// +optional
	CredentialsSecretRef *CredentialSecret `json:"credentialsSecretRef,omitempty"`

	// Interval is how often it pushes: 0 for never, or at least the server's minimum, as a rule 10m.
	// At creation it defaults to 8h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('0s')",message="must be a duration below 290 years, such as 8h or 90m"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// SyncOnCommit also pushes whenever the repository gets commits.
	// +optional
	SyncOnCommit *bool `json:"syncOnCommit,omitempty"`

	// BranchFilter lists the branches that are pushed, with commas between them and at most one * in each.
	// If it is empty, all are. Tags are always pushed. It needs Forgejo 13 or later.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^([^\s,*:~^?\[\\]*\*?[^\s,*:~^?\[\\]*(, *|$))*$`
	// +optional
	BranchFilter *string `json:"branchFilter,omitempty"`

	// UseSSH has the server make a key, whose public half is in status.publicKey. It must be true for an
	// ssh address and for no other, and rules out credentialsSecretRef. It needs Forgejo.
	// +optional
	UseSSH *bool `json:"useSSH,omitempty"`
}

// PushMirrorSettings are those that a push mirror has on the server.
type PushMirrorSettings struct {
	// Interval is how often it pushes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Interval string `json:"interval,omitempty"`

	// SyncOnCommit means that it also pushes whenever the repository gets commits.
	// +optional
	SyncOnCommit bool `json:"syncOnCommit,omitempty"`

	// BranchFilter lists the branches that it pushes.
	// +kubebuilder:validation:MaxLength=65535
	// +optional
	BranchFilter string `json:"branchFilter,omitempty"`
}

// ForgejoPushMirrorStatus is the state of a push mirror.
type ForgejoPushMirrorStatus struct {
	ManagedStatus `json:",inline"`

	IntentStatus `json:",inline"`

	// LastPushFailed means that the server has an error on record, which the repository's settings show.
	// +optional
	LastPushFailed bool `json:"lastPushFailed,omitempty"`

	// PublicKey needs write access to the copy, if the mirror uses SSH. A new mirror has a new key.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	PublicKey string `json:"publicKey,omitempty"`

	// LastSeen fills in what the spec leaves open, should the mirror have to be made again.
	// +optional
	LastSeen *PushMirrorSettings `json:"lastSeen,omitempty"`
}

// ForgejoPushMirror keeps a copy of a repository on another server.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjmirror
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.status.parent.id`
// +kubebuilder:selectablefield:JSONPath=`.spec.credentialsSecretRef.name`
// +kubebuilder:selectablefield:JSONPath=`.status.intent.key`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Failing",type=boolean,JSONPath=`.status.lastPushFailed`
type ForgejoPushMirror struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoPushMirrorSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoPushMirrorStatus `json:"status,omitzero"`
}

// ForgejoPushMirrorList is a list of ForgejoPushMirror.
// +kubebuilder:object:root=true
type ForgejoPushMirrorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoPushMirror `json:"items"`
}
