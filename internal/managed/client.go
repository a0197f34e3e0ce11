package managed

import (
	"context"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// A kind's client and objects live for one reconcile. They read through [Request.API], and write
// through [Send]. They may change the resource's status, except in Compare, and leave storing it to
// the engine. An object that is absent is reported by an error for which problem.IsAbsent holds.

// A Lister is the client of a kind whose objects are found in their parent's list.
type Lister interface {
	// List returns all objects of the kind in a parent.
	List(context.Context, *remote.Place) ([]Object, error)
	// Create makes the object, with [Request.Marker] in it.
	Create(context.Context, *remote.Place) (Object, error)
}

// An Object is one on the server, as that has just returned it.
type Object interface {
	Identity() remote.Identity
	// Compare finds out how the object differs from the spec. It may read, and changes nothing.
	// The resource's marker counts as a difference.
	Compare(context.Context) (Changes, error)
	// Delete deletes the object.
	Delete(context.Context) error
}

// Changes are the result of a comparison.
type Changes interface {
	// Items returns all that was compared, whether or not it differs.
	Items() diff.Diff
	// Apply is called if anything differs. It makes the smallest writes that remove the differences, and reads the object back.
	Apply(context.Context) (Object, error)
}

// The rest is optional for a [Lister] and its objects.

// A Matcher is a Lister whose objects are not known by their names.
type Matcher interface {
	// Wanted returns a test for the objects that stand where the wanted one would.
	Wanted(context.Context) (func(Object) bool, error)
}

// A Getter is a client whose objects have routes of their own, and are [Standalone].
type Getter interface {
	// FindByID returns the object that the status identifies.
	FindByID(context.Context) (Object, error)
	// FindOnPage returns that object from a list page.
	FindOnPage(context.Context, listcache.Lists) (Object, error)
}

// A Finder is the client of a kind whose objects are not in a parent's list.
type Finder interface {
	Getter
	// FindByName returns the object that stands where the wanted one would.
	FindByName(context.Context) (Object, error)
	// FindMarked returns the objects that carry [Request.Marker], whatever their names.
	FindMarked(context.Context) ([]Object, error)
	// Create makes the object, with the marker in it.
	Create(context.Context) (Object, error)
}

// A Standalone object has a route of its own, and can hold what users have put there.
type Standalone interface {
	Object
	Keeper
	// Authorize asks tenancy about what only the server could tell of the object, such as its present name.
	Authorize(context.Context) error
	// InUse reports whether the object holds more than its creation put there.
	InUse(context.Context) (bool, error)
	// CheckExists asks the server anew, and returns nil if the object is still there.
	CheckExists(context.Context) error
}

// A Keeper is an object that has something to do when it outlives its resource.
type Keeper interface {
	// Keep carries out a deletion policy other than Delete, and removes the marker.
	Keep(context.Context, v1alpha1.DeletionPolicy) error
}

// A Describer has something for the status that only its kind reports. An Object is asked whenever
// its identity is recorded, and Changes are asked after the comparison.
type Describer interface {
	Describe()
}

// Incomplete are [Changes] that may leave part of the spec without effect, whatever is written.
type Incomplete interface {
	// Unmet returns why, or nil. The resource shows that once nothing differs, so it holds up no write.
	Unmet() error
}

// An AdoptionHandler is an object with values that cannot be read back.
type AdoptionHandler interface {
	// OnAdoption records that those values are assumed to be as specified.
	OnAdoption(context.Context) error
}

// An UpToDateHandler is an object that has something to record or to check once nothing differs.
type UpToDateHandler interface {
	OnUpToDate(context.Context) error
}

// A Demoter is an object that can be a site admin.
type Demoter interface {
	// Demotion returns the write that takes the admin flag away, and whether the object has the flag.
	Demotion() (write forgejo.PlainWrite, isAdmin bool)
	// Refresh reads the flag again.
	Refresh(context.Context) error
}

// A Borrowed object is the server's own. Its resource neither makes nor deletes it, and only uses it.
type Borrowed interface {
	// Remains says what the deletion of the resource leaves, and how to remove that.
	Remains() string
}

// An Imported object is one that [Detach] may have made.
type Imported interface {
	// Progress reports whether the object shows that its import has finished, and whether it has no content at all.
	Progress() (finished, empty bool)
}

// applyPolicy carries a deletion policy out on one object.
func applyPolicy(ctx context.Context, object Object, policy v1alpha1.DeletionPolicy) error {
	if policy == v1alpha1.DeletionDelete {
		return object.Delete(ctx)
	}
	if keeper, ok := object.(Keeper); ok {
		return keeper.Keep(ctx, policy)
	}
	return nil
}
