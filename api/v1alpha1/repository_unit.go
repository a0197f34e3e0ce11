package v1alpha1

// InternalTracker holds the settings of the built-in issue tracker.
type InternalTracker struct {
	// EnableTimeTracker lets people record the time that they spend on an issue.
	// +optional
	EnableTimeTracker *bool `json:"enableTimeTracker,omitempty"`

	// AllowOnlyContributorsToTrackTime limits that to contributors.
	// +optional
	AllowOnlyContributorsToTrackTime *bool `json:"allowOnlyContributorsToTrackTime,omitempty"`

	// EnableIssueDependencies lets an issue or a pull request depend on others.
	// +optional
	EnableIssueDependencies *bool `json:"enableIssueDependencies,omitempty"`
}

// ExternalTracker is a link to an issue tracker elsewhere.
type ExternalTracker struct {
	// URL is where the Issues tab leads.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^[Hh][Tt][Tt][Pp][Ss]?://\S+$`
	URL string `json:"url"`

	// Format is the address of one issue, with {user}, {repo} and {index} in it, or empty.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^([Hh][Tt][Tt][Pp][Ss]?://\S+)?$`
	// +optional
	Format *string `json:"format,omitempty"`

	// Style says how a text refers to an issue: as #123, as ABC-123, or as regexpPattern matches.
	// +kubebuilder:validation:Enum=numeric;alphanumeric;regexp
	// +optional
	Style *string `json:"style,omitempty"`

	// RegexpPattern's first group is the {index}.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	RegexpPattern *string `json:"regexpPattern,omitempty"`
}

// ExternalWiki is a link to a wiki elsewhere.
type ExternalWiki struct {
	// URL is where the Wiki tab leads. If it is empty there is no link, and one that exists gives way to the built-in wiki.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^([Hh][Tt][Tt][Pp][Ss]?://\S+)?$`
	URL string `json:"url"`
}
