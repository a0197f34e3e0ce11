package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// StandardMode says whether a standard changes repositories.
// +kubebuilder:validation:Enum=Audit;Enforce
type StandardMode string

// The modes of a standard.
const (
	StandardAudit   StandardMode = "Audit"
	StandardEnforce StandardMode = "Enforce"
)

// UndeclaredPolicy says what a standard does about a repository that no resource manages.
// +kubebuilder:validation:Enum=Ignore;Observe;Adopt
type UndeclaredPolicy string

// The policies for undeclared repositories.
const (
	UndeclaredIgnore  UndeclaredPolicy = "Ignore"
	UndeclaredObserve UndeclaredPolicy = "Observe"
	UndeclaredAdopt   UndeclaredPolicy = "Adopt"
)

// LabelUndeclared is on the ForgejoRepositories that standards make, for selecting them. It grants nothing.
const LabelUndeclared = "forgefleet.io/undeclared"

// RepositoryPattern is owner/name in any letter case, in which * stands for any text and ? for one character.
// +kubebuilder:validation:MaxLength=160
// +kubebuilder:validation:Pattern=`^[-._*?A-Za-z0-9]+/[-._*?A-Za-z0-9]+$`
type RepositoryPattern string

// ForgejoRepositoryStandardSpec says which repositories a standard is for, and what they must have.
type ForgejoRepositoryStandardSpec struct {
	// InstanceRef names the server, by default the ForgejoInstance "default". Other instances with its URL are covered too.
	// +kubebuilder:default={name: default}
	// +optional
	InstanceRef InstanceReference `json:"instanceRef,omitzero"`

	// Match chooses the repositories.
	Match StandardMatch `json:"match"`

	// Except exempts some of them.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Except []StandardException `json:"except,omitempty"`

	// Mode Audit, the default, only reports which repositories lack what is required. Enforce applies required and defaults.
	// +kubebuilder:default=Audit
	// +optional
	Mode StandardMode `json:"mode,omitempty"`

	// Defaults are for the fields and the lists that a repository's resource leaves out.
	// +optional
	Defaults RepositoryRules `json:"defaults,omitzero"`

	// Required holds whatever a repository's resource says. Its lists add to what is there.
	// +optional
	Required RepositoryRules `json:"required,omitzero"`

	// Undeclared is about the matching repositories that no resource manages. By default they are ignored.
	// +optional
	Undeclared UndeclaredRepositories `json:"undeclared,omitzero"`
}

// StandardMatch chooses the repositories for which all of its fields hold.
type StandardMatch struct {
	// Repositories are such as acme/*, or */* for all.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Repositories []RepositoryPattern `json:"repositories"`

	// Namespaces narrows the declared repositories to those whose resources are there. It does not narrow the undeclared ones.
	// +optional
	Namespaces *NamespaceSelection `json:"namespaces,omitempty"`

	// Topics narrows them to those that have any of these. Whoever manages a repository can change its topics.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=25
	// +kubebuilder:validation:items:MaxLength=35
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9][-.A-Za-z0-9]*$`
	// +optional
	Topics []string `json:"topics,omitempty"`
}

// StandardException exempts repositories from a whole standard.
type StandardException struct {
	// Repositories are such as acme/website.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Repositories []RepositoryPattern `json:"repositories"`

	// Reason says why, for whoever reads forgefleet compliance.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Reason string `json:"reason"`

	// Until is the last day on which the exception holds, in UTC, such as "2027-03-31".
	// +kubebuilder:validation:Format=date
	// +kubebuilder:validation:MaxLength=10
	// +optional
	Until string `json:"until,omitempty"`
}

// UndeclaredRepositories says what a standard does about the repositories that no resource manages.
// +kubebuilder:validation:XValidation:rule="!has(self.policy) || self.policy == 'Ignore' || has(self.__namespace__)",fieldPath=".namespace",message="must name a namespace for the generated resources, one that no tenant can write to"
type UndeclaredRepositories struct {
	// Policy Observe gives each a ForgejoRepository that only reports. Adopt has that bring it in line too, in the mode Enforce.
	// +optional
	Policy UndeclaredPolicy `json:"policy,omitempty"`

	// Namespace is where those resources are made.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// ForgejoRepositoryStandardStatus counts the repositories. The last three counts add up to Matched.
type ForgejoRepositoryStandardStatus struct {
	ReconcileStatus `json:",inline"`

	// Excepted is how many repositories an exception exempts. They are in no other count.
	// +optional
	Excepted int32 `json:"excepted"`

	// Matched is how many the standard holds for.
	// +optional
	Matched int32 `json:"matched"`

	// Compliant is how many have all that is required.
	// +optional
	Compliant int32 `json:"compliant"`

	// Violating is how many do not, or cannot be checked, as when their resource is paused.
	// +optional
	Violating int32 `json:"violating"`

	// Pending is how many a rollout has yet to reach.
	// +optional
	Pending int32 `json:"pending"`

	// Examples are the first five violating repositories by name, each with what is wrong.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	Examples []string `json:"examples,omitempty"`
}

// ForgejoRepositoryStandard is one rule for many repositories, declared or not.
// +kubebuilder:resource:scope=Cluster,categories=forgejo,shortName=fjstandard
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Matched",type=integer,JSONPath=`.status.matched`
// +kubebuilder:printcolumn:name="Compliant",type=integer,JSONPath=`.status.compliant`
// +kubebuilder:printcolumn:name="Violating",type=integer,JSONPath=`.status.violating`
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=`.status.pending`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ForgejoRepositoryStandard struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoRepositoryStandardSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoRepositoryStandardStatus `json:"status,omitzero"`
}

// ForgejoRepositoryStandardList is a list of ForgejoRepositoryStandard.
// +kubebuilder:object:root=true
type ForgejoRepositoryStandardList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoRepositoryStandard `json:"items"`
}
