package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LabelCredential marks, with "true", a Secret that the resources in its namespace may read.
const LabelCredential = "forgefleet.io/credential" //nolint:gosec // It is a label.

// SecretName is the name of a Secret in the resource's namespace.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
type SecretName string

// CredentialSecret names a Secret in the resource's namespace that has the label forgefleet.io/credential: "true".
type CredentialSecret struct {
	// Name is the Secret's.
	Name SecretName `json:"name"`
}

// CredentialReference names one value in such a Secret.
type CredentialReference struct {
	CredentialSecret `json:",inline"`

	// Key is the value's key in the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// SecretTarget is a Secret that the operator writes in the resource's namespace. One that
// it did not make for this resource is never overwritten.
type SecretTarget struct {
	// Name is the Secret's.
	Name SecretName `json:"name"`

	// Type is the Secret's, by default Opaque. To change it, change the name too.
	// +kubebuilder:validation:Enum=Opaque;kubernetes.io/basic-auth;kubernetes.io/ssh-auth;kubernetes.io/dockerconfigjson
	// +optional
	Type string `json:"type,omitempty"`

	// Labels are put on the Secret.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// Templates are further keys, each with a Go template for its value, such as "{{ .token }}".
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Templates map[string]SecretTemplate `json:"templates,omitempty"`
}

// SecretTemplate is text with actions such as {{ .token }} or {{ print .username ":" .token | b64enc }}.
// +kubebuilder:validation:MaxLength=8192
type SecretTemplate string

// CredentialStatus is the state of the credential that a resource writes to Secrets.
type CredentialStatus struct {
	// Secrets are those that were last written.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Secrets []SecretName `json:"secrets,omitempty"`

	// Issue tells the current password or client secret from former ones. The Secrets that hold it have
	// this value, and a checksum, in the annotation forgefleet.io/issue.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Issue string `json:"issue,omitempty"`

	// StoredAt is when the current credential reached the Secrets, or was adopted. It is unset
	// while one is being issued.
	// +optional
	StoredAt *metav1.Time `json:"storedAt,omitempty"`

	// UsedRotation is the last rotate annotation that was acted on.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	UsedRotation string `json:"usedRotation,omitempty"`
}
