package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ShardPoolName is the name of a cluster's only ShardPool.
const ShardPoolName = "forgefleet"

// ShardPoolSpec says how the work is divided.
type ShardPoolSpec struct {
	// Shards is the number of parts that the replicas share out. Changing it reshards
	// the running fleet. Replicas beyond this number have nothing to do.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	Shards int32 `json:"shards"`

	// MaxReconcilesPerTenant is how many reconciles one namespace may run at once on one
	// replica; more wait. The default, 0, is no cap.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxReconcilesPerTenant int32 `json:"maxReconcilesPerTenant,omitempty"`
}

// ShardPoolStatus is the state of the fleet.
type ShardPoolStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Namespace holds the fleet's Leases. A replica in any other refuses to run.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Objects is the number of resources that the fleet reconciles, this one included.
	// +optional
	Objects int64 `json:"objects"`

	// HeldShards is the number of shards that have a live holder.
	// +optional
	HeldShards int32 `json:"heldShards"`

	// UnheldShards is the number of shards that have none.
	// +optional
	UnheldShards int32 `json:"unheldShards"`

	// ResyncMultiplier is the largest among the overloaded servers, or 1 if there is none.
	// +optional
	ResyncMultiplier int32 `json:"resyncMultiplier,omitempty"`

	// Overloaded lists the servers whose budget cannot cover the resync period.
	// +listType=map
	// +listMapKey=server
	// +kubebuilder:validation:MaxItems=1024
	// +optional
	Overloaded []Overload `json:"overloaded,omitempty"`

	// Members are the live replicas.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=1024
	// +optional
	Members []PoolMember `json:"members,omitempty"`

	// History records which Leases have existed, so that their deletion is not taken
	// for a first install.
	// +listType=map
	// +listMapKey=topic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	History []LeaseHistory `json:"history,omitempty"`

	// Conditions are Ready and, while it is false, Reconciling.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Overload says that a server's objects are resynced less often than was asked for.
type Overload struct {
	// Server is its URL.
	// +kubebuilder:validation:MaxLength=4096
	Server string `json:"server"`

	// ResyncMultiplier is by how much their resync periods are multiplied.
	ResyncMultiplier int32 `json:"resyncMultiplier"`
}

// PoolMember is one replica.
type PoolMember struct {
	// Name is that of its Lease.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Draining means that it is shutting down.
	// +optional
	Draining bool `json:"draining,omitempty"`

	// Shards are those it holds, named by their slots.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=512
	// +kubebuilder:validation:items:MaxLength=7
	// +optional
	Shards []string `json:"shards,omitempty"`
}

// LeaseHistory says that a group of Leases has existed.
type LeaseHistory struct {
	// Topic is "shard", or names a server's budget.
	// +kubebuilder:validation:MaxLength=253
	Topic string `json:"topic"`

	// LeaseDurationSeconds is the longest of any replica that has relied on them. If
	// they are deleted, the fleet waits this long.
	LeaseDurationSeconds int64 `json:"leaseDurationSeconds"`
}

// ShardPool is the fleet of replicas. The operator makes it when there is none.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=forgejo
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Shards",type=integer,JSONPath=`.spec.shards`
// +kubebuilder:printcolumn:name="Held",type=integer,JSONPath=`.status.heldShards`
// +kubebuilder:printcolumn:name="Objects",type=integer,JSONPath=`.status.objects`
// +kubebuilder:printcolumn:name="Resync-Multiplier",type=integer,JSONPath=`.status.resyncMultiplier`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'forgefleet'",message="a cluster has one ShardPool, and its name is forgefleet"
type ShardPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ShardPoolSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ShardPoolStatus `json:"status,omitzero"`
}

// ShardPoolList is a list of ShardPool.
// +kubebuilder:object:root=true
type ShardPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ShardPool `json:"items"`
}
