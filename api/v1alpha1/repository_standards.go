package v1alpha1

// StandardsStatus is where a repository stands with the standards that match it.
type StandardsStatus struct {
	// Attempted has a short hash of each thing that they added to the resource's own spec, or audited, at the last attempt.
	// +kubebuilder:validation:MaxLength=32768
	// +optional
	Attempted string `json:"attempted,omitempty"`

	// Unchecked means that the last attempt did not get as far as checking the repository against them.
	// +optional
	Unchecked bool `json:"unchecked,omitempty"`

	// Violations are what the repository or its resource lacks. Of one standard's, the first eight in each list are given.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Violations []StandardViolation `json:"violations,omitempty"`

	// Imposed are the values that the resource's own spec would undo. If their standard goes, they are left as they are.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=4096
	// +optional
	Imposed []ImposedValue `json:"imposed,omitempty"`

	// Files is the state of the required files while the resource's own spec is not being applied.
	// +optional
	Files *FilesStatus `json:"files,omitempty"`

	// Topics are those of the repository's that a standard matches by.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	Topics []string `json:"topics,omitempty"`
}

// StandardViolation is one thing that a standard requires and does not get.
type StandardViolation struct {
	// Standard is the ForgejoRepositoryStandard's name.
	// +kubebuilder:validation:MaxLength=253
	Standard string `json:"standard"`

	// Field is such as private or labels[security].
	// +kubebuilder:validation:MaxLength=1024
	Field string `json:"field"`

	// InSpec means that it is the resource that contradicts the standard, and is overruled.
	// +optional
	InSpec bool `json:"inSpec,omitempty"`

	// ContestedBy is another standard that asks for another value. The field is then left as it is.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ContestedBy string `json:"contestedBy,omitempty"`
}

// ImposedValue is a value, or an entry of a list, that a repository has by a standard and against its resource.
type ImposedValue struct {
	// Standard is the ForgejoRepositoryStandard that first imposed it.
	// +kubebuilder:validation:MaxLength=253
	Standard string `json:"standard"`

	// Field is such as private or labels[security].
	// +kubebuilder:validation:MaxLength=1024
	Field string `json:"field"`

	// Spec is a digest of that field or list in the resource's spec. Once that changes, the resource's own value applies again.
	// +kubebuilder:validation:MaxLength=64
	Spec string `json:"spec"`

	// Left means that no standard keeps it any more, or that two contest it. It is then neither restored nor undone.
	// +optional
	Left bool `json:"left,omitempty"`
}
