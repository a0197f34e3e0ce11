package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AttachedKind is a kind whose objects live in a repository or an organization.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Enum=ForgejoWebhook;ForgejoDeployKey;ForgejoActionsSecret;ForgejoActionsVariable;ForgejoPushMirror
type AttachedKind string

// ExclusivePolicy says what happens to an object that no resource declares.
// +kubebuilder:validation:Enum=Report;Remove
type ExclusivePolicy string

// The policies for undeclared objects.
const (
	ExclusiveReport ExclusivePolicy = "Report"
	ExclusiveRemove ExclusivePolicy = "Remove"
)

// ExclusiveSpec says of which kinds only declared objects may exist in a repository or an organization.
type ExclusiveSpec struct {
	// Exclusive lists the kinds of which every object here must have a resource.
	// +listType=set
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Exclusive *[]AttachedKind `json:"exclusive,omitempty"`

	// ExclusivePolicy Report, the default, lists the other objects in the status, and the resource is not ready. Remove deletes them.
	// +optional
	ExclusivePolicy ExclusivePolicy `json:"exclusivePolicy,omitempty"`

	// ExclusiveGracePeriod is how long Remove waits after it has found an object, in case its resource is on the way. The default is 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('0s')",message="must be a duration below 290 years, such as 0s or 1h"
	// +optional
	ExclusiveGracePeriod *metav1.Duration `json:"exclusiveGracePeriod,omitempty"`
}

// UndeclaredObject is an object of an exclusive kind that has no resource.
type UndeclaredObject struct {
	// Kind is the kind of resource that it would have.
	Kind AttachedKind `json:"kind"`

	// ID is what that resource's status.id would be.
	ID int64 `json:"id"`

	// Name is its name or its title, or the host that it sends to.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`

	// Since is when it was first found.
	Since metav1.Time `json:"since"`
}
