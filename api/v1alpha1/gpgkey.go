package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ForgejoGPGKeySpec describes a user's OpenPGP key.
type ForgejoGPGKeySpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Orphan leaves the key when the resource is deleted. The default is Delete, unless
	// it was adopted. Without the key, the server no longer shows the commits that it signed as verified.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// UserRef names the key's user.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; delete the resource and apply it again"
	UserRef Reference `json:"userRef"`

	// Key is one public key, as gpg --armor --export prints it. It must name an activated e-mail address of the user.
	// +kubebuilder:validation:MaxLength=65536
	// +kubebuilder:validation:XValidation:rule="self.contains('-----BEGIN PGP PUBLIC KEY BLOCK-----') && !self.contains('PRIVATE KEY')",message="must be a public key as gpg --armor --export prints it, and never the private one"
	Key string `json:"key"`
}

// ForgejoGPGKeyStatus is the state of an OpenPGP key. Its remoteName ends in the key's ID.
type ForgejoGPGKeyStatus struct {
	ManagedStatus `json:",inline"`

	IntentStatus `json:",inline"`
}

// ForgejoGPGKey is an OpenPGP key with which Forgejo verifies a user's commits.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjgpgkey
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.status.intent.key`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ForgejoGPGKey struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoGPGKeySpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoGPGKeyStatus `json:"status,omitzero"`
}

// ForgejoGPGKeyList is a list of ForgejoGPGKey.
// +kubebuilder:object:root=true
type ForgejoGPGKeyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoGPGKey `json:"items"`
}
