package v1alpha1

// Label is a label for issues and pull requests.
type Label struct {
	// Name is the label's. A label whose name differs only in letter case is renamed.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`

	// Color is six hexadecimal digits, such as "d73a4a". Put it in quotes: YAML takes 000000 for a number, and # for a comment.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=7
	// +kubebuilder:validation:Pattern=`^#?[0-9A-Fa-f]{6}$`
	Color string `json:"color"`

	// Description is shown beside the name.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Description *string `json:"description,omitempty"`

	// Exclusive lets an issue have only one of the labels whose names agree up to the last slash, as in priority/high.
	// +optional
	Exclusive *bool `json:"exclusive,omitempty"`

	// Archived keeps the label on its issues, and no longer offers it.
	// +optional
	Archived *bool `json:"archived,omitempty"`

	// RenamedFrom is a former name. If no label has the new name, the one with this name gets it, and stays on its issues.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	RenamedFrom string `json:"renamedFrom,omitempty"`
}
