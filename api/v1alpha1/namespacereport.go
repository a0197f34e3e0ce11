package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NamespaceReportName is the name of a namespace's one ForgejoNamespaceReport.
const NamespaceReportName = "forgefleet"

// ForgejoNamespaceReportSpec is empty.
type ForgejoNamespaceReportSpec struct{}

// ForgejoNamespaceReportStatus has what binds a namespace, and nothing that is only about others.
type ForgejoNamespaceReportStatus struct {
	ReconcileStatus `json:",inline"`

	// Instances are those that the namespace may use at all.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Instances []ReportedInstance `json:"instances,omitempty"`

	// Rules are the policies' rules for the namespace.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Rules []ReportedRule `json:"rules,omitempty"`

	// Standards are those that can match a repository of the namespace.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Standards []ReportedStandard `json:"standards,omitempty"`
}

// ReportedInstance is a ForgejoInstance as a tenant may know it.
type ReportedInstance struct {
	// Name is the ForgejoInstance's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Tenancy says whether the namespace needs an Allow rule there.
	Tenancy Tenancy `json:"tenancy"`
}

// ReportedRule is one rule of a ForgejoNamespacePolicy.
type ReportedRule struct {
	// Policy is the ForgejoNamespacePolicy's name.
	// +kubebuilder:validation:MaxLength=253
	Policy string `json:"policy"`

	// Index is the rule's place there, by which refusals name it.
	Index int32 `json:"index"`

	// Rule names only this namespace, and has the values in place of its variables.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Rule PolicyRule `json:"rule"`
}

// ReportedStandard is a ForgejoRepositoryStandard as a tenant may know it.
type ReportedStandard struct {
	// Name is the ForgejoRepositoryStandard's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Paused means that it has that annotation.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Spec has only the patterns and the exceptions for owners that the namespace may use. Files have no content if the standards take over 512 KiB.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec ForgejoRepositoryStandardSpec `json:"spec"`
}

// ForgejoNamespaceReport asks the operator what binds its namespace. A tenant creates it, and reads its status.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjreport
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'forgefleet'",message="a namespace has one report, and its metadata.name must be forgefleet"
type ForgejoNamespaceReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:default={}
	// +optional
	Spec ForgejoNamespaceReportSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoNamespaceReportStatus `json:"status,omitzero"`
}

// ForgejoNamespaceReportList is a list of ForgejoNamespaceReport.
// +kubebuilder:object:root=true
type ForgejoNamespaceReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoNamespaceReport `json:"items"`
}
