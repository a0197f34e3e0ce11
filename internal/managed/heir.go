package managed

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// heirPatience is for how long a deletion waits for a resource that may be its heir. One that
// would destroy what users have put into the object waits for as long as it takes.
const heirPatience = time.Minute

// isHeir reports whether a resource, as it is specified now, has found this one's object in its way, and may have it.
func (f *flow) isHeir(other *view) bool {
	waits := f.waitsForIt(other) && !other.Copied() && !other.Restored() && !other.Conditions().Edited()
	return waits && !resource.IsMalformed(other.Object) && other.instance != nil && f.mayInherit(other) && other.refusal() == nil
}

// mayInherit reports whether the object may go to the resource. One that does not ask to adopt it may be a forgotten copy,
// which must not come to apply an old spec, or to delete what was to be kept.
func (f *flow) mayInherit(other *view) bool {
	if other.Spec.AdoptionPolicy == v1alpha1.AdoptIfExists {
		return true
	}
	ours, theirs := f.deletionPolicy(), other.DeletionPolicy
	noWorse := theirs == "" || theirs == v1alpha1.DeletionOrphan || theirs == ours || ours == v1alpha1.DeletionDelete
	// Without a handover, the other would make the object anew from its own spec.
	wouldReplace := f.kind.disposable && ours == v1alpha1.DeletionDelete
	return other.namespace() == f.namespace() && noWorse && (wouldReplace || f.destination().asked || f.wantsTheSame(other))
}

// wantsTheSame reports whether two specs for one object differ only as a rename of resources makes them.
func (v *view) wantsTheSame(other *view) bool {
	sameTarget := func(ours, theirs *reference.Reference) bool {
		// Whoever wants this object has its owner.
		return ours == v.declared.Owner || !ours.ByRemoteName() && ours.Resource == theirs.Resource || strings.EqualFold(v.lastNameOf(ours), theirs.Name())
	}
	return slices.EqualFunc(v.declared.references(), other.declared.references(), sameTarget) &&
		equality.Semantic.DeepEqual(specWithoutNames(v.Object).Interface(), specWithoutNames(other.Object).Interface())
}

// lastNameOf is for a reference whose resource may be going in the same rename. One that is gone is taken to have had the default name.
func (v *view) lastNameOf(r *reference.Reference) string {
	k := v.engine.kindNamed(r.Kind.Name)
	if obj, ok := k.cache.Get(r.Resource); ok {
		return cmp.Or(r.Name(), k.fields(obj).SpecName, r.Resource.Name)
	}
	return cmp.Or(r.Name(), r.Resource.Name)
}

// likeliestFirst drops the candidates that want another object, and orders the rest: those with the
// same spec, those that ask to adopt, and then the newest, since a forgotten copy is older than a new name.
func (f *flow) likeliestFirst(candidates []*view) []*view {
	candidates = slices.DeleteFunc(candidates, func(other *view) bool {
		return !f.waitsForIt(other) && !other.mayWantAnyObject() && !f.mayWantSameObject(other)
	})
	rank := map[*view]int{}
	for _, other := range candidates {
		if f.wantsTheSame(other) {
			rank[other] += 2
		}
		if other.Spec.AdoptionPolicy == v1alpha1.AdoptIfExists {
			rank[other]++
		}
	}
	slices.SortStableFunc(candidates, func(a, b *view) int {
		return cmp.Or(rank[b]-rank[a], b.Object.GetCreationTimestamp().Compare(a.Object.GetCreationTimestamp().Time))
	})
	return candidates
}

func (f *flow) waitsForIt(other *view) bool {
	return other.Status.WaitingFor == f.kind.WithID(f.Status.ID)
}

// specWithoutNames returns a copy of the spec without the object's name, the policies, and what its references name.
func specWithoutNames(obj client.Object) reflect.Value {
	spec := reflect.ValueOf(obj.DeepCopyObject()).Elem().FieldByName("Spec")
	for _, name := range []string{"Name", "Title", "ManagedSpec", "DeletionPolicy"} {
		if field := spec.FieldByName(name); field.IsValid() {
			field.SetZero()
		}
	}
	clearReferences(spec)
	return spec
}

func clearReferences(value reflect.Value) {
	switch t := value.Type(); {
	case t == reflect.TypeFor[v1alpha1.Reference](), t == reflect.TypeFor[v1alpha1.TeamReference](), t == reflect.TypeFor[v1alpha1.RepositoryReference]():
		value.SetZero()
	case t.Kind() == reflect.Pointer && !value.IsNil():
		clearReferences(value.Elem())
	case t.Kind() == reflect.Slice:
		for i := range value.Len() {
			clearReferences(value.Index(i))
		}
	case t.Kind() == reflect.Struct:
		for _, field := range value.Fields() {
			clearReferences(field)
		}
	}
}

// mayBecomeHeir reports whether a resource has not got as far as looking for its object, and may turn out to want this one's.
func (f *flow) mayBecomeHeir(other *view) bool {
	if !other.mayWantAnyObject() && !f.mayWantSameObject(other) {
		return false
	}
	if !f.kind.disposable && f.deletionPolicy() != v1alpha1.DeletionOrphan {
		return true
	}
	stuck := other.Conditions().Paused() || isStalled(other.Managed)
	return !stuck && time.Since(f.Object.GetDeletionTimestamp().Time) < heirPatience
}

// mayWantSameObject goes by the specs. A repository that something lives in may be in no cache of this replica, and so is not compared.
func (f *flow) mayWantSameObject(other *view) bool {
	ours, theirs := &f.declared, &other.declared
	if owner, parent := theirs.Owner, f.Status.Parent; owner != nil && owner.Pending == nil && parent != nil {
		if owner.ID != parent.ID && !strings.EqualFold(owner.RemoteName, parent.RemoteName) {
			return false
		}
	}
	if ours.Label != nil {
		// The object is known by its address, and the permissions have the host of that. Two keys of one user pass for the same.
		return slices.Equal(ours.Permissions, theirs.Permissions)
	}
	return strings.EqualFold(theirs.Name, ours.Name) || strings.EqualFold(theirs.Name, resource.BaseName(f.Status.RemoteName))
}
