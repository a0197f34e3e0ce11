package v1alpha1

// AccountName is the name of a user or an organization in Forgejo.
// +kubebuilder:validation:MaxLength=40
// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9]+([-._][A-Za-z0-9]+)*$')",message="must be letters and digits, with single '-', '.' or '_' between them"
type AccountName string

// Reference names a user or an organization, either by the resource that manages it or by its name in Forgejo.
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.remoteName)",message="set exactly one of name and remoteName"
// +kubebuilder:validation:XValidation:rule="has(self.name) || !has(self.__namespace__)",message="namespace goes with name, not with remoteName"
type Reference struct {
	// Name is the resource's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// Namespace is the resource's, by default the same as this one's.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// RemoteName is the name in Forgejo, in any letter case.
	// +optional
	RemoteName AccountName `json:"remoteName,omitempty"`
}

// TeamName is the name of a team in Forgejo.
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:Pattern=`^[-._A-Za-z0-9]+$`
type TeamName string

// TeamReference names a team either by the resource that manages it or by its name in Forgejo.
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.remoteName)",message="set exactly one of name and remoteName"
// +kubebuilder:validation:XValidation:rule="has(self.name) || !has(self.__namespace__)",message="namespace goes with name, not with remoteName"
type TeamReference struct {
	// Name is the resource's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// Namespace is the resource's, by default the same as this one's.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// RemoteName is the name in Forgejo, in any letter case.
	// +optional
	RemoteName TeamName `json:"remoteName,omitempty"`
}

// RepositoryName is the name of a repository in Forgejo, without its owner's.
// +kubebuilder:validation:MaxLength=100
// +kubebuilder:validation:XValidation:rule="self.matches('^[-._A-Za-z0-9]+$')",message="may hold only letters, digits, '-', '.' and '_'"
// +kubebuilder:validation:XValidation:rule="!self.matches('(?i)^[-.]$|[.][.]|[.](git|wiki|rss|atom)$')",message="must not be '.' or '-', contain '..', or end in .git, .wiki, .rss or .atom"
type RepositoryName string

// RepositoryReference names a ForgejoRepository in the same namespace.
type RepositoryReference struct {
	// Name is the resource's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// NamespacePattern is the name of a namespace, or a glob such as team-* or *.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[-a-z0-9*?]+$`
type NamespacePattern string
