package controller

import (
	"context"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A managedKind describes a kind whose resources stand for objects in Forgejo.
type managedKind struct {
	// name and plural are the resource's; noun is what Forgejo calls the object.
	name, plural, noun string
	newList            func() client.ObjectList
	// parts returns what the lifecycle needs of one of the kind's resources.
	parts func(client.Object) parts
	// remade objects are made again when they are deleted in Forgejo. Others need consent,
	// because an empty one would pass for what was lost.
	remade bool
}

// parts are the fields that all managed resources have. The pointers are into the resource.
type parts struct {
	spec           *v1alpha1.ManagedSpec
	status         *v1alpha1.ManagedStatus
	deletionPolicy v1alpha1.DeletionPolicy
}

// An external is the server's side of one resource, for the length of one reconcile.
// Its methods may not change the resource. An object that is absent is reported by
// an error for which [absent] holds.
type external interface {
	// needs names the resources other than the instance that resolve looks at.
	needs() []string
	// resolve looks up references, in caches only. It is not called for a deletion.
	resolve() *problem
	// wantedName is the full name that the object should have. It needs resolve.
	wantedName() string

	// findByID returns the object that the status identifies.
	findByID(context.Context) (remote, error)
	// findListed returns it from a list page, if that is cheaper than findByID, and is otherwise absent.
	findListed(context.Context, *lists) (remote, error)
	// findByName returns the object that has the wanted name. It needs resolve.
	findByName(context.Context) (remote, error)
	// findMarked returns the objects that carry the marker, whatever their names.
	findMarked(ctx context.Context, marker string) ([]remote, error)
	// create makes the object, with the marker. It needs resolve.
	create(ctx context.Context, marker string) (remote, error)
}

// A remote is an object as the server just returned it.
type remote interface {
	identity() identity
	// describe puts what only this kind reports into the resource's status.
	describe()
	// drift names the spec fields that differ. The resource's marker counts as a difference.
	drift() []string
	// update makes the smallest write that removes the drift, and reads the object back.
	update(context.Context) (remote, error)
	// retire carries out a deletion policy. An object that stays loses the marker.
	retire(context.Context, v1alpha1.DeletionPolicy) error
	// untouched reports whether the object holds nothing but what its creation put there.
	untouched(context.Context) (bool, error)
}

type identity struct {
	id        int64
	createdAt time.Time
	name, url string
	// text is the free-text field that carries the marker.
	text string
}

// markerPrefix and a resource's UID make its marker: the only proof that the resource
// created an object whose id never reached its status.
const markerPrefix = "forgefleet-creating-"

// wantedText returns what the field that carries the marker should hold.
func wantedText(spec *string, has, marker string) *string {
	if spec != nil || !strings.Contains(has, marker) {
		return spec
	}
	return new(strings.TrimSpace(strings.ReplaceAll(has, marker, "")))
}

// wantedName returns the name that an object should have. A default, which is always
// lower-case, leaves the letter case unmanaged.
func wantedName(spec string, resource client.Object, has string) string {
	switch {
	case spec != "":
		return spec
	case strings.EqualFold(has, resource.GetName()):
		return has
	default:
		return resource.GetName()
	}
}

// differences collects the names of the fields that differ.
type differences []string

// differs returns want if it is set and is not what the server has, and otherwise nil.
func differs[V comparable](d *differences, field string, want *V, has V) *V {
	if want == nil || *want == has {
		return nil
	}
	*d = append(*d, field)
	return want
}
