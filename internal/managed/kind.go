package managed

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A Kind describes a kind of resource to the engine. Its functions are given cached resources,
// and must not modify them. No field allows or deletes anything by being left out.
type Kind[T client.Object] struct {
	resource.Kind

	// Fields returns the fields that the kind has in common with others. The engine sets Object.
	Fields func(T) resource.Managed
	// Declare returns what a resource wants.
	Declare func(T) Declaration
	// Repository is for the kinds that can live in a repository. It returns nil for a resource that lives elsewhere.
	Repository func(T) *v1alpha1.RepositoryReference
	// Summary is for the kinds that others refer to. It returns a new resource with the spec's name, its [SummarizeSharing],
	// and whatever else another resource reads. That and the identity is all that a replica has of a resource that it does not hold.
	Summary func(T) T

	// Part is the part of the resync that checks the kind. It defaults to [resource.Attached].
	Part string
	// Pieces, if set, divides the check of an object at rest. Compare must then heed [Request.Piece].
	Pieces func(T, standard.Binding) []Piece

	// Remade objects are made again when they are deleted on the server. Others need consent,
	// because an empty object would pass for what was lost.
	Remade bool
	// Disposable objects, such as hooks and credentials, hold nothing that users have put there. One that the resource
	// created goes with it by default, and a duplicate is deleted without a look at what it holds.
	Disposable bool
	// Immutable objects cannot be edited, and so keep their marker for life.
	Immutable bool
	// RevokedBy is the deletion policy that ends a credential which the resource issued. Tenancy does not hold that up.
	RevokedBy v1alpha1.DeletionPolicy
	// Layout is what the kind's Secrets hold, if it writes a credential.
	Layout secrets.Layout
	// SecretFields are the selectable fields that name a Secret which the resource reads. Whoever writes that Secret wakes the resource.
	SecretFields []string
	// FromInstance, if set, returns what the kind takes from its instance's spec. A change of that has the resources reconciled.
	FromInstance func(*v1alpha1.ForgejoInstance) string
}

// AnyKind is a [Kind] of any type.
type AnyKind interface {
	// Names returns the kind's name and noun.
	Names() resource.Kind
	register(*Engine) error
}

// Names implements [AnyKind].
func (k Kind[T]) Names() resource.Kind { return k.Kind }

// A Declaration is what one resource wants, as far as the resource alone tells.
type Declaration struct {
	// Name is what the object should be called, without the name of its owner or parent.
	Name string
	// Label takes the place of Name for an object that has none. Given the parent's name, it returns what messages call the object.
	Label func(parent string) string

	// Owner is the account that the object belongs to. It is nil for an account, and for what lives in a repository.
	// The engine resolves Owner and Lists in place, before it opens the kind's client.
	Owner *reference.Reference
	// OnServer means that the object belongs to the whole server, and has neither an owner nor a repository.
	OnServer bool
	// Lists are the spec's lists of users and teams. Those that are unmanaged are nil.
	Lists []*reference.List

	// Permissions are what policies must allow, besides what the references lead to.
	Permissions []policy.Item
	// CreatePermissions are needed as well while the resource has no object, and for every create.
	CreatePermissions []policy.Item
	// RulesOutAdmin means that the object is a [Demoter], and must not be a site admin.
	RulesOutAdmin bool

	// Grants, if set, says what access a new object gives, for forgefleet plan. It is a clause, such as "it can push".
	Grants string

	// WakeAt, if set, is when there is work to do although nothing has changed.
	WakeAt time.Time
	// GracePeriod is for how long a replaced object lives on, once its successor is up to date.
	GracePeriod time.Duration
	// ImportsFrom is the source of an object that is created by [Detach]. That object must be [Imported].
	ImportsFrom string

	// Lister opens the client of a kind whose objects live in their owner or repository, and Finder that of any other. One must be set.
	Lister func(*Request) Lister
	Finder func(*Request) Finder
}

// references returns the owner, and then the entries of the lists.
func (d *Declaration) references() (all []*reference.Reference) {
	if d.Owner != nil {
		all = append(all, d.Owner)
	}
	for _, list := range d.Lists {
		if list != nil {
			all = append(all, list.Entries...)
		}
	}
	return all
}

func (d *Declaration) livesInParent() bool { return d.Lister != nil }
