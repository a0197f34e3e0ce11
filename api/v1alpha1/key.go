package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KeySpec holds what users' keys and deploy keys have in common.
// +kubebuilder:validation:XValidation:rule="!has(self.key) || !has(self.secretTargets) && !has(self.rotationPeriod)",fieldPath=".key",message="a given key is neither written to a Secret nor rotated; remove key, or secretTargets and rotationPeriod"
type KeySpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Orphan leaves the key when the resource is deleted. The default is
	// Delete, unless it was adopted.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// Title starts the title in Forgejo, and defaults to metadata.name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	// +optional
	Title string `json:"title,omitempty"`

	// Key is an SSH public key, as in a .pub file. Without one, an ed25519 pair is generated
	// and written to a Secret.
	// +kubebuilder:validation:MaxLength=16384
	// +kubebuilder:validation:XValidation:rule="self.matches('^\\\\x{FEFF}?\\\\s*(ssh|ecdsa|sk)-[-@.a-z0-9]+[ \\\\t]+[A-Za-z0-9+/=]+([ \\\\t][^\\\\n]*)?\\\\s*$')",message="must be one public key as in a .pub file, such as ssh-ed25519 AAAA…, and never the private one"
	// +optional
	Key string `json:"key,omitempty"`

	// SecretTargets are the Secrets to write, by default one named <name>-<kind> in lower case.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +optional
	SecretTargets []SecretTarget `json:"secretTargets,omitempty"`

	// RotationPeriod is the age at which a new one is issued. By default none is, unless asked for.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 720h"
	// +optional
	RotationPeriod *metav1.Duration `json:"rotationPeriod,omitempty"`

	// GracePeriod is how long the former one stays valid after a new one is stored. The default is 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('0s')",message="must be a duration below 290 years, such as 0s or 1h"
	// +optional
	GracePeriod *metav1.Duration `json:"gracePeriod,omitempty"`
}

// KeyStatus is the state of a key.
type KeyStatus struct {
	ManagedStatus `json:",inline"`

	CredentialStatus `json:",inline"`

	// Fingerprint is the key's SHA256 fingerprint.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Fingerprint string `json:"fingerprint,omitempty"`
}

// ForgejoUserKeySpec describes a user's SSH key.
type ForgejoUserKeySpec struct {
	KeySpec `json:",inline"`

	// UserRef names the key's user.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; delete the resource and apply it again"
	UserRef Reference `json:"userRef"`
}

// ForgejoDeployKeySpec describes a deploy key.
type ForgejoDeployKeySpec struct {
	KeySpec `json:",inline"`

	// RepositoryRef names the repository that the key opens.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; delete the resource and apply it again"
	RepositoryRef RepositoryReference `json:"repositoryRef"`

	// ReadOnly false lets the key push. A new key is read-only unless this is false.
	// +optional
	ReadOnly *bool `json:"readOnly,omitempty"`
}

// ForgejoUserKey is a user's SSH key in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjuserkey
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.status.resource.uid`
// +kubebuilder:selectablefield:JSONPath=`.status.parent.kind`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ForgejoUserKey struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoUserKeySpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status KeyStatus `json:"status,omitzero"`
}

// ForgejoUserKeyList is a list of ForgejoUserKey.
// +kubebuilder:object:root=true
type ForgejoUserKeyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoUserKey `json:"items"`
}

// ForgejoDeployKey is an SSH key for one repository in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjdeploykey
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.status.parent.id`
// +kubebuilder:selectablefield:JSONPath=`.status.resource.uid`
// +kubebuilder:selectablefield:JSONPath=`.status.parent.kind`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ForgejoDeployKey struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoDeployKeySpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status KeyStatus `json:"status,omitzero"`
}

// ForgejoDeployKeyList is a list of ForgejoDeployKey.
// +kubebuilder:object:root=true
type ForgejoDeployKeyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoDeployKey `json:"items"`
}
