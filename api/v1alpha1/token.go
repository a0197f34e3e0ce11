package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Scope is something that a token may do.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^(all|public-only|(read|write):(activitypub|admin|issue|misc|notification|organization|package|repository|user))$')",message="must be all, public-only, or read: or write: with activitypub, admin, issue, misc, notification, organization, package, repository or user"
type Scope string

// ForgejoAccessTokenSpec describes an access token.
// +kubebuilder:validation:XValidation:rule="!has(self.repositories) || self.scopes.all(scope, scope.endsWith(':repository') || scope.endsWith(':issue'))",fieldPath=".scopes",message="a token that is limited to repositories can only read or write repository and issue"
type ForgejoAccessTokenSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Orphan leaves the token when the resource is deleted. The default is
	// Delete, unless it was adopted.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// UserRef names the token's user.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; delete the resource and apply it again"
	UserRef Reference `json:"userRef"`

	// Name starts the name in Forgejo, and defaults to metadata.name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	// +optional
	Name string `json:"name,omitempty"`

	// Scopes are what the token may do, such as read:repository. Changing them issues a new token.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	Scopes []Scope `json:"scopes"`

	// Repositories, each as owner/name, are the only ones that the token opens. Changing them issues a new token. It needs Forgejo 15.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=141
	// +kubebuilder:validation:items:Pattern=`^[-._A-Za-z0-9]+/[-._A-Za-z0-9]+$`
	// +optional
	Repositories []string `json:"repositories,omitempty"`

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

// ForgejoAccessTokenStatus is the state of an access token.
type ForgejoAccessTokenStatus struct {
	ManagedStatus `json:",inline"`

	CredentialStatus `json:",inline"`
}

// ForgejoAccessToken is a user's access token in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjtoken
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
type ForgejoAccessToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoAccessTokenSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoAccessTokenStatus `json:"status,omitzero"`
}

// ForgejoAccessTokenList is a list of ForgejoAccessToken.
// +kubebuilder:object:root=true
type ForgejoAccessTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoAccessToken `json:"items"`
}
