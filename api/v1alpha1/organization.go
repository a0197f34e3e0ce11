package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Visibility says who can see a user or an organization: everybody, signed-in users, or only those who belong.
// +kubebuilder:validation:Enum=public;limited;private
type Visibility string

// ForgejoOrganizationSpec describes an organization.
// +kubebuilder:validation:XValidation:rule="!has(self.exclusive) || !self.exclusive.exists(kind, kind in ['ForgejoDeployKey', 'ForgejoPushMirror'])",fieldPath=".exclusive",message="an organization has no deploy keys or push mirrors; list those in its repositories"
type ForgejoOrganizationSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Delete deletes the organization with the resource, once it has no
	// repositories left. The default is Orphan.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// SharedWith lists the other namespaces whose resources may refer to this organization.
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +optional
	SharedWith []NamespacePattern `json:"sharedWith,omitempty"`

	// Name is the name in Forgejo, by default metadata.name. Changing it renames the organization.
	// +optional
	Name AccountName `json:"name,omitempty"`

	// FullName is the name shown to people.
	// +kubebuilder:validation:MaxLength=100
	// +optional
	FullName *string `json:"fullName,omitempty"`

	// Description is shown on the organization's page.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Description *string `json:"description,omitempty"`

	// Website is an http or https address, or empty.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self == '' || self.matches('^(?i)https?://\\\\S+$')",message="must start with http:// or https://"
	// +optional
	Website *string `json:"website,omitempty"`

	// Location is free text.
	// +kubebuilder:validation:MaxLength=50
	// +optional
	Location *string `json:"location,omitempty"`

	// Email is the public contact address. Not every server can clear it again.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self == '' || self.matches('^[^[:space:]@<>]+@[^[:space:]@<>]+$')",message="must be an e-mail address such as team@example.com"
	// +optional
	Email *string `json:"email,omitempty"`

	// Visibility is public, limited (to signed-in users) or private (to members).
	// +optional
	Visibility *Visibility `json:"visibility,omitempty"`

	// RepoAdminChangeTeamAccess lets a repository's admins add and remove its teams.
	// +optional
	RepoAdminChangeTeamAccess *bool `json:"repoAdminChangeTeamAccess,omitempty"`

	// Owners are all the members of the team Owners. The operator's own account is ignored.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:MinItems=1
	// +optional
	Owners *[]Reference `json:"owners,omitempty"`

	// Labels are all its own, which every repository of it can use. Removing one that is on an issue or a pull request needs consent.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Labels *[]Label `json:"labels,omitempty"`

	ExclusiveSpec `json:",inline"`
}

// ForgejoOrganizationStatus is the state of an organization.
type ForgejoOrganizationStatus struct {
	ManagedStatus `json:",inline"`

	// Undeclared are the first 64 objects of the kinds in spec.exclusive that have no resource.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Undeclared []UndeclaredObject `json:"undeclared,omitempty"`
}

// ForgejoOrganization is an organization in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjorg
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
// +kubebuilder:validation:XValidation:rule="has(self.spec.name) || self.metadata.name.size() <= 40 && !self.metadata.name.contains('--')",fieldPath=".spec.name",message="must be set, because Forgejo does not take metadata.name: it has over 40 characters or contains '--'"
type ForgejoOrganization struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:default={}
	// +optional
	Spec ForgejoOrganizationSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoOrganizationStatus `json:"status,omitzero"`
}

// ForgejoOrganizationList is a list of ForgejoOrganization.
// +kubebuilder:object:root=true
type ForgejoOrganizationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoOrganization `json:"items"`
}
