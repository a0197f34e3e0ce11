package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// AdoptionPolicy says what happens when the object exists in Forgejo already.
// +kubebuilder:validation:Enum=Never;IfExists
type AdoptionPolicy string

// The adoption policies.
const (
	AdoptNever    AdoptionPolicy = "Never"
	AdoptIfExists AdoptionPolicy = "IfExists"
)

// ManagementPolicy says whether the operator may change the object in Forgejo.
// +kubebuilder:validation:Enum=Manage;Observe
type ManagementPolicy string

// The management policies.
const (
	Manage  ManagementPolicy = "Manage"
	Observe ManagementPolicy = "Observe"
)

// DeletionPolicy says what happens in Forgejo when the resource is deleted.
type DeletionPolicy string

// The deletion policies. Not every kind takes each.
const (
	DeletionOrphan     DeletionPolicy = "Orphan"
	DeletionDelete     DeletionPolicy = "Delete"
	DeletionArchive    DeletionPolicy = "Archive"
	DeletionDeactivate DeletionPolicy = "Deactivate"
)

// ManagedSpec holds what the specs of all objects in Forgejo have in common.
type ManagedSpec struct {
	// InstanceRef names the server, by default the ForgejoInstance "default". It cannot be changed.
	// +kubebuilder:default={name: default}
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a resource stays bound to its first instance; delete it and apply it again to use another"
	// +optional
	InstanceRef InstanceReference `json:"instanceRef,omitzero"`

	// AdoptionPolicy IfExists takes over an object that exists already, unless another
	// resource manages it. The default, Never, reports AlreadyExists.
	// +optional
	AdoptionPolicy AdoptionPolicy `json:"adoptionPolicy,omitempty"`

	// ManagementPolicy Observe only reports differences, and never creates, changes,
	// claims or deletes anything. The default is Manage.
	// +optional
	ManagementPolicy ManagementPolicy `json:"managementPolicy,omitempty"`
}

// InstanceReference names a ForgejoInstance.
type InstanceReference struct {
	// Name is the ForgejoInstance's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// AnnotationValue is the value of an annotation, shortened if it is long.
// +kubebuilder:validation:MaxLength=256
type AnnotationValue string

// ReconcileStatus says what the operator last made of a resource.
type ReconcileStatus struct {
	// ObservedGeneration is the generation that was last attempted.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// ObservedAnnotations are the forgefleet.io annotations that were last acted on,
	// without that prefix. A long value is shortened.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	ObservedAnnotations map[string]AnnotationValue `json:"observedAnnotations,omitempty"`

	// WaitingFor names the resource that has to change before this one can go on.
	// +kubebuilder:validation:MaxLength=400
	// +optional
	WaitingFor string `json:"waitingFor,omitempty"`

	// Conditions are Ready and, while they are true, Reconciling or Stalled.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Origin says how a resource came by its object in Forgejo.
// +kubebuilder:validation:Enum=Created;Adopted;Claiming;Observed
type Origin string

// The origins. Only the first two mean ownership.
const (
	OriginCreated  Origin = "Created"
	OriginAdopted  Origin = "Adopted"
	OriginClaiming Origin = "Claiming"
	OriginObserved Origin = "Observed"
)

// RemoteIdentity identifies an object in Forgejo.
type RemoteIdentity struct {
	// ID is the object's id in Forgejo. Ownership is by ID and CreatedAt, never by name. Actions secrets,
	// variables and push mirrors have no id there, and get a hash of their parent's id and their name.
	// +optional
	ID int64 `json:"id,omitempty"`

	// CreatedAt is when Forgejo made the object. Teams, tokens and variables have none, and go by their parent's.
	// +optional
	CreatedAt *metav1.Time `json:"createdAt,omitempty"`

	// RemoteName is the object's full name in Forgejo.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	RemoteName string `json:"remoteName,omitempty"`

	// URL is the object's web page.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	URL string `json:"url,omitempty"`

	// Server is the instance's URL at which the object was last seen.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Server string `json:"server,omitempty"`

	// Origin is Created or Adopted if this resource owns the object, Claiming during
	// an adoption, and Observed if it only looks.
	// +optional
	Origin Origin `json:"origin,omitempty"`
}

// ManagedStatus holds what the statuses of all objects in Forgejo have in common.
type ManagedStatus struct {
	ReconcileStatus `json:",inline"`
	RemoteIdentity  `json:",inline"`

	// Resource is the resource that this status belongs to. On any other, the status is discarded.
	// +optional
	Resource *StatusOwner `json:"resource,omitempty"`

	// Creates are those that were sent and whose outcome is not known. An object with the
	// resource's marker is the resource's only if one of them can have made it.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Creates []SentCreate `json:"creates,omitempty"`

	// Fingerprints are short hashes of what the server last had in each managed field, and of whom
	// each entry of a list meant. They tell drift from an edit. Where a value is secret, the hash is keyed.
	// +kubebuilder:validation:MaxLength=90000
	// +optional
	Fingerprints string `json:"fingerprints,omitempty"`

	// Parent is what the object belongs to.
	// +optional
	Parent *Parent `json:"parent,omitempty"`

	// NextParent is set while the object is being made again in another parent.
	// +optional
	NextParent *Parent `json:"nextParent,omitempty"`

	// ObservedReferences is a digest of what the references led to at the last attempt.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	ObservedReferences string `json:"observedReferences,omitempty"`

	// AppliedHash stands for the values that were last applied and cannot be read back or
	// changed in place. Where one is secret, the hash is keyed.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	AppliedHash string `json:"appliedHash,omitempty"`

	// Unverified names the values that cannot be checked, such as those that were assumed to match at adoption.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	Unverified []string `json:"unverified,omitempty"`

	// Deactivated are the first 64 users in the spec's lists who cannot sign in, each such as "members: ada".
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=320
	// +optional
	Deactivated []string `json:"deactivated,omitempty"`

	// Superseded are the objects that this one replaced, until they are deleted.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Superseded []Superseded `json:"superseded,omitempty"`

	// UsedConsent is the last allow-disruptive-update annotation that was used up.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	UsedConsent string `json:"usedConsent,omitempty"`

	// SweepUntil is set when a create may have gone unanswered, or has left a duplicate.
	// Resyncs remove this resource's duplicates until the first one after that time.
	// +optional
	SweepUntil *metav1.Time `json:"sweepUntil,omitempty"`

	// Brake is set once the deletion has been counted against maxDeletionsPerHour.
	// +optional
	Brake *BrakeStatus `json:"brake,omitempty"`
}

// StatusOwner identifies the resource that earned a status.
type StatusOwner struct {
	// Namespace is the resource's.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name is the resource's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// UID is the resource's. After a restore it is set anew, once no other resource is found to own the object.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=128
	// +optional
	UID types.UID `json:"uid,omitempty"`

	// FirstUID is the UID from before the first restore, which markers and hashes go on using.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=128
	// +optional
	FirstUID types.UID `json:"firstUID,omitempty"`
}

// SentCreate says where a create went, and when.
type SentCreate struct {
	// ParentID is the id of the account or the repository that it went to.
	// +optional
	ParentID int64 `json:"parentID,omitempty"`

	// Name is the new object's, for users, organizations, teams and repositories.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Name string `json:"name,omitempty"`

	// SentAt is the server's time just before it was first sent.
	SentAt metav1.Time `json:"sentAt"`

	// AfterID is the highest id in the parent at that time, for teams and tokens, which have no creation time.
	// +optional
	AfterID int64 `json:"afterID,omitempty"`

	// Before is set for a create that a release which kept no such record may have sent, between SentAt
	// and this. Both times are then the cluster's.
	// +optional
	Before *metav1.Time `json:"before,omitempty"`
}

// BrakeStatus is what the brake on mass deletion made of one deletion.
type BrakeStatus struct {
	// Held is true while the deletion waits to be released.
	// +optional
	Held bool `json:"held,omitempty"`

	// Release is the instance's release-deletions annotation as it was then. Any new value releases the deletion.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Release string `json:"release,omitempty"`

	// Namespace is set while it is the namespace's own brake that holds the deletion, and not the instance's.
	// +optional
	Namespace *NamespaceBrakeStatus `json:"namespace,omitempty"`
}

// NamespaceBrakeStatus is about a deletion that went past the limit which a policy gives its namespace.
type NamespaceBrakeStatus struct {
	// Release is the instance's annotation for this namespace as it was then. Only a new value of that releases the deletion.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Release string `json:"release,omitempty"`
}

// IntentStatus is for the kinds whose objects have no field in which to mark them as a resource's own.
type IntentStatus struct {
	// Intent is set from before a create until its outcome is known.
	// +optional
	Intent *Intent `json:"intent,omitempty"`
}

// Intent announces an object that a resource is about to create.
type Intent struct {
	// Key is a digest of the object's parent, and of its name or address.
	// +kubebuilder:validation:MaxLength=64
	Key string `json:"key"`

	// SentAt is set just before the create is sent. Whatever then appears under the key is the resource's.
	// +optional
	SentAt *metav1.Time `json:"sentAt,omitempty"`
}

// Parent identifies the organization, user or repository that an object belongs to.
type Parent struct {
	// Kind is the kind of resource that such a parent has. It is ForgejoInstance for what belongs to the whole server.
	// +kubebuilder:validation:Enum=ForgejoOrganization;ForgejoUser;ForgejoRepository;ForgejoInstance
	Kind string `json:"kind"`

	// ID is its id in Forgejo.
	ID int64 `json:"id"`

	// CreatedAt is when Forgejo made it.
	CreatedAt metav1.Time `json:"createdAt"`

	// RemoteName is its full name in Forgejo.
	// +kubebuilder:validation:MaxLength=512
	RemoteName string `json:"remoteName"`
}

// Superseded is an object that cannot be edited, and has a successor.
type Superseded struct {
	// ID is its id in Forgejo.
	ID int64 `json:"id"`

	// DeleteAt ends its grace period, which begins once the successor is in use.
	// +optional
	DeleteAt *metav1.Time `json:"deleteAt,omitempty"`
}
