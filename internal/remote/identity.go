// Package remote identifies the objects on a server, and the places that they are in.
package remote

import (
	"time"

	"github.com/cespare/xxhash/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// An Identity is what tells an object from any other.
type Identity struct {
	ID int64
	// CreatedAt is zero for the kinds that have none.
	CreatedAt time.Time
	// Name is the full name.
	Name, URL string
	// Text is the free-text field that carries the marker.
	Text string
	// Position takes the place of Text for the kinds that have no such field. It is the name or the address within the parent.
	Position string
	// Place is the parent. It is nil for an account, and for a repository while the kind of its owner is not known.
	Place *Place
	// ParentID is set even then.
	ParentID int64
}

// Parent returns the place as a status records it, or nil.
func (id Identity) Parent() *v1alpha1.Parent {
	if id.Place == nil {
		return nil
	}
	return new(id.Place.Parent)
}

// Same compares the creation time too, because a restored or different server reuses ids.
func Same(known v1alpha1.RemoteIdentity, id int64, createdAt time.Time) bool {
	return known.ID == id && ptr.Deref(known.CreatedAt, metav1.Time{}).Unix() == createdAt.Unix()
}

// SameParent reports whether both are set, and are one object.
func SameParent(a, b *v1alpha1.Parent) bool {
	return a != nil && b != nil && Same(IdentityOf(a), b.ID, b.CreatedAt.Time)
}

// IdentityOf returns the id and the creation time of a parent.
func IdentityOf(parent *v1alpha1.Parent) v1alpha1.RemoteIdentity {
	return v1alpha1.RemoteIdentity{ID: parent.ID, CreatedAt: &parent.CreatedAt}
}

// A Place is an account or a repository that other objects live in, as the server just showed it.
type Place struct {
	v1alpha1.Parent
	// Scope is how the server's routes name it.
	Scope       forgejo.Scope
	URL, SSHURL string
	ActionsOff  bool
	Archived    bool
	// Owner is the account itself, or the account that owns the repository.
	Owner     forgejo.Account
	OwnerKind string
}

// AccountPlace takes the name of the account's kind.
func AccountPlace(kind string, account forgejo.Account) *Place {
	return &Place{
		Parent: v1alpha1.Parent{Kind: kind, ID: account.ID, CreatedAt: metav1.Unix(account.Created.Unix(), 0), RemoteName: account.Login},
		Scope:  forgejo.Scope{Owner: account.Login}, URL: account.HTMLURL, Owner: account, OwnerKind: kind,
	}
}

// RepositoryPlace takes the name of the owner's kind.
func RepositoryPlace(ownerKind string, repo forgejo.Repository) *Place {
	return &Place{
		Parent: v1alpha1.Parent{Kind: resource.Repository.Name, ID: repo.ID, CreatedAt: metav1.Unix(repo.CreatedAt.Unix(), 0), RemoteName: repo.FullName},
		Scope:  repo.Scope(), URL: repo.HTMLURL, SSHURL: repo.SSHURL, ActionsOff: !repo.HasActions, Archived: repo.Archived, Owner: repo.Owner, OwnerKind: ownerKind,
	}
}

// ServerPlace is where objects live that belong to the whole server.
func ServerPlace(url string) *Place {
	return &Place{Parent: v1alpha1.Parent{Kind: resource.InstanceKind, CreatedAt: metav1.Unix(0, 0), RemoteName: forgejo.WholeServer.String()}, Scope: forgejo.WholeServer, URL: url}
}

// IsServer reports whether the place is a [ServerPlace].
func (at *Place) IsServer() bool { return at.Kind == resource.InstanceKind }

// Identify completes the identity of an object in this place, whose Name is still the short one.
func (at *Place) Identify(id Identity) Identity {
	id.Name, id.URL = at.RemoteName+"/"+id.Name, at.URL
	id.Place, id.ParentID = at, at.ID
	return id
}

// KeyOf returns what stands for a name or an address in this place, in status.intent.
func (at *Place) KeyOf(position string) string {
	return digest.Of(at.Kind, at.ID, at.CreatedAt.Unix(), position)
}

// IDOf makes up an id for an object in this place that has only a name. It is never 0, and small enough for JSON's numbers.
func (at *Place) IDOf(name string) int64 { return int64(xxhash.Sum64String(at.KeyOf(name))>>12) + 1 }
