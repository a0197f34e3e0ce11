package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ForgejoRunnerSpec describes a runner for Actions.
// +kubebuilder:validation:XValidation:rule="[has(self.repositoryRef), has(self.organizationRef), has(self.global) && self.global].filter(set, set).size() == 1",fieldPath=".repositoryRef",message="set exactly one of repositoryRef, organizationRef and global: true"
// +kubebuilder:validation:XValidation:rule="has(self.repositoryRef) == has(oldSelf.repositoryRef) && (!has(self.repositoryRef) || self.repositoryRef == oldSelf.repositoryRef)",fieldPath=".repositoryRef",message="cannot be changed; delete the resource and apply it again"
// +kubebuilder:validation:XValidation:rule="has(self.organizationRef) == has(oldSelf.organizationRef) && (!has(self.organizationRef) || self.organizationRef == oldSelf.organizationRef)",fieldPath=".organizationRef",message="cannot be changed; delete the resource and apply it again"
type ForgejoRunnerSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Orphan leaves the runner and its Secrets when the resource is deleted. The default is
	// Delete, unless it was adopted.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// RepositoryRef names the repository whose jobs it runs.
	// +optional
	RepositoryRef *RepositoryReference `json:"repositoryRef,omitempty"`

	// OrganizationRef names the organization whose repositories' jobs it runs.
	// +optional
	OrganizationRef *Reference `json:"organizationRef,omitempty"`

	// Global has it run the jobs of the whole server. That needs globalRunners in a policy, under any tenancy.
	// +optional
	Global bool `json:"global,omitempty"`

	// Name is the name in Forgejo, by default metadata.name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	// +optional
	Name string `json:"name,omitempty"`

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

// RunnerCredential says what a runner's Secrets hold.
// +kubebuilder:validation:Enum=Runner;RegistrationToken
type RunnerCredential string

// The credentials that a runner's Secrets can hold.
const (
	CredentialOfRunner       RunnerCredential = "Runner"
	CredentialOfRegistration RunnerCredential = "RegistrationToken"
)

// ForgejoRunnerStatus is the state of a runner.
type ForgejoRunnerStatus struct {
	ManagedStatus `json:",inline"`

	CredentialStatus `json:",inline"`

	// Credential is Runner if the Secrets have the uuid and the token of a runner that the operator has registered.
	// It is RegistrationToken if they have a token with which runners register themselves.
	// +optional
	Credential RunnerCredential `json:"credential,omitempty"`
}

// ForgejoRunner is the credential with which a runner for Actions joins Forgejo. It deploys nothing.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjrunner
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
type ForgejoRunner struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoRunnerSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoRunnerStatus `json:"status,omitzero"`
}

// ForgejoRunnerList is a list of ForgejoRunner.
// +kubebuilder:object:root=true
type ForgejoRunnerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoRunner `json:"items"`
}
