package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Permission is a level of access to a repository.
// +kubebuilder:validation:Enum=read;write;admin
type Permission string

// AccessLevel is a team's access to one part of a repository.
// +kubebuilder:validation:Enum=none;read;write
type AccessLevel string

// ForgejoTeamSpec describes a team.
// +kubebuilder:validation:XValidation:rule="!has(self.units) || !has(self.permission) || self.permission != 'admin'",fieldPath=".units",message="permission admin covers every unit; remove one of the two"
type ForgejoTeamSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Delete deletes the team with the resource. The default is Orphan.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// SharedWith lists the other namespaces whose resources may refer to this team.
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +optional
	SharedWith []NamespacePattern `json:"sharedWith,omitempty"`

	// OrganizationRef names the team's organization.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; delete the resource and apply it again"
	OrganizationRef Reference `json:"organizationRef"`

	// Name is the name in Forgejo, by default metadata.name. Changing it renames the team.
	// +optional
	Name TeamName `json:"name,omitempty"`

	// Description is shown on the team's page.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Description *string `json:"description,omitempty"`

	// Permission is the access to every part of its repositories, unless units says otherwise.
	// At creation it defaults to read.
	// +optional
	Permission *Permission `json:"permission,omitempty"`

	// Units gives the access part by part. A part that is left out gets none.
	// +optional
	Units *TeamUnits `json:"units,omitempty"`

	// IncludesAllRepositories gives the team every repository of the organization, present and future.
	// Turning it off leaves the team only with the repositories whose resources list it in spec.teams.
	// +optional
	IncludesAllRepositories *bool `json:"includesAllRepositories,omitempty"`

	// CanCreateOrgRepo lets members create repositories in the organization.
	// +optional
	CanCreateOrgRepo *bool `json:"canCreateOrgRepo,omitempty"`

	// Members are all the users in the team. Leave it out if a login source keeps them.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Members *[]Reference `json:"members,omitempty"`
}

// TeamUnits is a team's access to each part of a repository.
type TeamUnits struct {
	// Code is the source code.
	// +optional
	Code AccessLevel `json:"code,omitempty"`

	// Issues is the issue tracker.
	// +optional
	Issues AccessLevel `json:"issues,omitempty"`

	// ExtIssues is the link to an external tracker.
	// +optional
	ExtIssues AccessLevel `json:"extIssues,omitempty"`

	// Wiki is the wiki.
	// +optional
	Wiki AccessLevel `json:"wiki,omitempty"`

	// ExtWiki is the link to an external wiki.
	// +optional
	ExtWiki AccessLevel `json:"extWiki,omitempty"`

	// Pulls are the pull requests.
	// +optional
	Pulls AccessLevel `json:"pulls,omitempty"`

	// Releases are the releases.
	// +optional
	Releases AccessLevel `json:"releases,omitempty"`

	// Projects are the project boards.
	// +optional
	Projects AccessLevel `json:"projects,omitempty"`

	// Packages is the package registry.
	// +optional
	Packages AccessLevel `json:"packages,omitempty"`

	// Actions are the Actions runs.
	// +optional
	Actions AccessLevel `json:"actions,omitempty"`
}

// ForgejoTeamStatus is the state of a team.
type ForgejoTeamStatus struct {
	ManagedStatus `json:",inline"`

	// Unlinking is true while the links are still to be removed that the team got by including all repositories.
	// +optional
	Unlinking bool `json:"unlinking,omitempty"`
}

// ForgejoTeam is a team of an organization in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjteam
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
// +kubebuilder:validation:XValidation:rule="!(has(self.spec.name) ? self.spec.name : self.metadata.name).matches('^(?i)(owners|new)$')",fieldPath=".spec.name",message="must not be 'new', which is reserved, or 'Owners', whose members are the organization's spec.owners"
type ForgejoTeam struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoTeamSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoTeamStatus `json:"status,omitzero"`
}

// ForgejoTeamList is a list of ForgejoTeam.
// +kubebuilder:object:root=true
type ForgejoTeamList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoTeam `json:"items"`
}
