package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ActionsName is the name of an Actions secret or variable. The server keeps it in upper case.
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z_][A-Za-z0-9_]*$')",message="may hold only letters, digits and '_', and must not start with a digit"
// +kubebuilder:validation:XValidation:rule="!self.matches('^(?i)(gitea|github)_')",message="must not start with GITEA_ or GITHUB_"
type ActionsName string

// ActionsSpec holds what Actions secrets and variables have in common.
// +kubebuilder:validation:XValidation:rule="has(self.repositoryRef) != has(self.organizationRef)",fieldPath=".repositoryRef",message="set exactly one of repositoryRef and organizationRef"
// +kubebuilder:validation:XValidation:rule="has(self.repositoryRef) == has(oldSelf.repositoryRef) && (!has(self.repositoryRef) || self.repositoryRef == oldSelf.repositoryRef)",fieldPath=".repositoryRef",message="cannot be changed; delete the resource and apply it again"
// +kubebuilder:validation:XValidation:rule="has(self.organizationRef) == has(oldSelf.organizationRef) && (!has(self.organizationRef) || self.organizationRef == oldSelf.organizationRef)",fieldPath=".organizationRef",message="cannot be changed; delete the resource and apply it again"
type ActionsSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Orphan leaves it on the server when the resource is deleted. The default is
	// Delete, unless it was adopted.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// RepositoryRef names the repository whose workflows can use it.
	// +optional
	RepositoryRef *RepositoryReference `json:"repositoryRef,omitempty"`

	// OrganizationRef names the organization in all of whose repositories workflows can use it.
	// +optional
	OrganizationRef *Reference `json:"organizationRef,omitempty"`

	// Name is the name in workflows, by default metadata.name in upper case with '_' for '-' and '.'.
	// After a change the new one is made first, and then the former one is deleted.
	// +optional
	Name ActionsName `json:"name,omitempty"`
}

// ForgejoActionsSecretSpec describes an Actions secret.
type ForgejoActionsSecretSpec struct {
	ActionsSpec `json:",inline"`

	// ValueSecretRef names the value. The key defaults to "value".
	ValueSecretRef CredentialReference `json:"valueSecretRef"`
}

// ForgejoActionsVariableSpec describes an Actions variable.
type ForgejoActionsVariableSpec struct {
	ActionsSpec `json:",inline"`

	// Value is the text that workflows get. The server turns CRLF into LF.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Value string `json:"value"`
}

// ActionsStatus is the state of an Actions secret or variable.
type ActionsStatus struct {
	ManagedStatus `json:",inline"`

	IntentStatus `json:",inline"`
}

// ForgejoActionsSecret is a secret for the workflows of a repository or an organization in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjsecret
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.status.parent.id`
// +kubebuilder:selectablefield:JSONPath=`.spec.valueSecretRef.name`
// +kubebuilder:selectablefield:JSONPath=`.status.intent.key`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="has(self.spec.name) || !self.metadata.name.matches('^([0-9]|(gitea|github)[-.])')",fieldPath=".spec.name",message="must be set, because Forgejo does not take metadata.name: it starts with a digit, gitea or github"
type ForgejoActionsSecret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoActionsSecretSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ActionsStatus `json:"status,omitzero"`
}

// ForgejoActionsSecretList is a list of ForgejoActionsSecret.
// +kubebuilder:object:root=true
type ForgejoActionsSecretList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoActionsSecret `json:"items"`
}

// ForgejoActionsVariable is a variable for the workflows of a repository or an organization in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjvar
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.status.parent.id`
// +kubebuilder:selectablefield:JSONPath=`.status.intent.key`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="has(self.spec.name) || !self.metadata.name.matches('^([0-9]|(gitea|github)[-.])')",fieldPath=".spec.name",message="must be set, because Forgejo does not take metadata.name: it starts with a digit, gitea or github"
type ForgejoActionsVariable struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoActionsVariableSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ActionsStatus `json:"status,omitzero"`
}

// ForgejoActionsVariableList is a list of ForgejoActionsVariable.
// +kubebuilder:object:root=true
type ForgejoActionsVariableList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoActionsVariable `json:"items"`
}
