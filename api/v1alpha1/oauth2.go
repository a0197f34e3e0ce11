package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ForgejoOAuth2ApplicationSpec describes an OAuth2 application. With every change the
// server issues a new client secret.
// +kubebuilder:validation:XValidation:rule="has(self.organizationRef) != has(self.userRef)",fieldPath=".organizationRef",message="set exactly one of organizationRef and userRef"
// +kubebuilder:validation:XValidation:rule="has(self.organizationRef) == has(oldSelf.organizationRef) && (!has(self.organizationRef) || self.organizationRef == oldSelf.organizationRef)",fieldPath=".organizationRef",message="cannot be changed; delete the resource and apply it again"
// +kubebuilder:validation:XValidation:rule="has(self.userRef) == has(oldSelf.userRef) && (!has(self.userRef) || self.userRef == oldSelf.userRef)",fieldPath=".userRef",message="cannot be changed; delete the resource and apply it again"
type ForgejoOAuth2ApplicationSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Orphan leaves the application when the resource is deleted. The default is
	// Delete, unless it was adopted.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// OrganizationRef names the owner, if that is an organization.
	// +optional
	OrganizationRef *Reference `json:"organizationRef,omitempty"`

	// UserRef names the owner, if that is a user.
	// +optional
	UserRef *Reference `json:"userRef,omitempty"`

	// Name is shown to those who sign in, and defaults to metadata.name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=150
	// +optional
	Name string `json:"name,omitempty"`

	// RedirectURIs are where users may be sent after signing in.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=2048
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z][-+.A-Za-z0-9]*:\S+$`
	RedirectURIs []string `json:"redirectURIs"`

	// ConfidentialClient says that the client can keep a secret. A new application is confidential unless this is false.
	// +optional
	ConfidentialClient *bool `json:"confidentialClient,omitempty"`

	// SecretTargets are the Secrets to write, by default one named <name>-<kind> in lower case.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +optional
	SecretTargets []SecretTarget `json:"secretTargets,omitempty"`
}

// ForgejoOAuth2ApplicationStatus is the state of an OAuth2 application.
type ForgejoOAuth2ApplicationStatus struct {
	ManagedStatus `json:",inline"`

	CredentialStatus `json:",inline"`

	// ClientID identifies the application to the server. It is not secret.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	ClientID string `json:"clientID,omitempty"`
}

// ForgejoOAuth2Application lets another service sign its users in with Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjoauth
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ForgejoOAuth2Application struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoOAuth2ApplicationSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoOAuth2ApplicationStatus `json:"status,omitzero"`
}

// ForgejoOAuth2ApplicationList is a list of ForgejoOAuth2Application.
// +kubebuilder:object:root=true
type ForgejoOAuth2ApplicationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoOAuth2Application `json:"items"`
}
