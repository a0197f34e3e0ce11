package reconcile

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A Builder adds an ordinary controller-runtime reconciler to a fleet that is not running yet.
type Builder[T client.Object] struct {
	fleet  *Fleet
	object T
	kind   Kind[T]
	owns   []client.Object
}

// For begins a controller for the object's kind. Its reconciler is called as a manager would call it: for each
// change of an object or of its children, and for an object that is gone. It is also called at each resync. The call for
// an object that is gone is lost if its shard moves first, so clean-up needs a finalizer.
//
// A new object, a new generation and a change of the metadata are edits, and go first. A replica that takes a shard over
// reconciles each of its objects once: as an edit if its status has an earlier observedGeneration, and otherwise as a resync.
func For[T client.Object](f *Fleet, object T) *Builder[T] {
	return &Builder[T]{fleet: f, object: object}
}

// Owns adds a kind of children. An object whose controller reference names an object of the controller's kind gets
// that owner's slot and is cached in its shard, and its changes reconcile the owner. The fleet needs to
// get, list, watch and patch the kind. Every replica caches the metadata of the kind's other objects.
//
// A kind that is owned and also has a controller in the fleet keeps its own slots, and is cached on every replica.
func (b *Builder[T]) Owns(object client.Object) *Builder[T] {
	b.owns = append(b.owns, object)
	return b
}

// With gives the kind a Selector, Needs or other settings. It must have no Reconciler, Trim or Summary.
//
// With a Due function, a change of the object itself is reconciled only if Due says so, and so is an object whose shard
// has moved. Moves then cost nothing, but a child that changes, or a RequeueAfter that is pending, in a move waits for the resync.
func (b *Builder[T]) With(k Kind[T]) *Builder[T] {
	b.kind = k
	return b
}

// Complete adds the controller. Give the reconciler [Fleet.CachedClient].
func (b *Builder[T]) Complete(r ctrl.Reconciler) error {
	f, k := b.fleet, b.kind
	switch {
	case k.Reconciler != nil || k.Trim != nil || k.Summary != nil:
		return fmt.Errorf("the Kind of %T must have no Reconciler, Trim or Summary; use Register for those", b.object)
	case k.Key != nil && len(b.owns) > 0:
		return fmt.Errorf("%T cannot have both a Key and children, whose slot follows from their owner's name", b.object)
	case !k.Shared && (k.OnChange != nil || k.Affects != nil):
		return fmt.Errorf("kind %T must be Shared to have OnChange or Affects", b.object)
	}
	asChild, err := f.plainKindOf(b.object)
	if err != nil {
		return err
	}
	plain := &plainKind{hasDue: k.Due != nil}
	if asChild != nil {
		if !asChild.isChild() {
			return fmt.Errorf("kind %s has a controller in this fleet already; give the second one a fleet of its own", asChild.name)
		}
		k.Shared, plain.owners = true, asChild.plain.owners
	}
	k.Reconciler = requestReconciler[T]{r}
	owner, err := eraseKind(f, b.object, k, plain)
	if err != nil {
		return err
	}
	f.kinds = append(slices.DeleteFunc(f.kinds, func(other *kind) bool { return other == asChild }), owner)
	for _, child := range b.owns {
		if err := f.addChild(owner, child); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) addChild(owner *kind, object client.Object) error {
	child, err := f.plainKindOf(object)
	switch {
	case err != nil:
		return err
	case child == nil:
		// Its attempts only label it.
		nothing := ctrl.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, nil })
		child, err = eraseKind(f, object, Kind[client.Object]{Reconciler: requestReconciler[client.Object]{nothing}}, &plainKind{isChild: true})
		if err != nil {
			return err
		}
		f.kinds = append(f.kinds, child)
	case !child.isChild() && child.sharded():
		if err := f.connect(child, true); err != nil {
			return fmt.Errorf("making a client for kind %s: %w", child.name, err)
		}
	}
	child.plain.owners = append(child.plain.owners, owner)
	return nil
}

// plainKindOf returns the kind that a Builder has added for the object's type, or nil.
func (f *Fleet) plainKindOf(object client.Object) (*kind, error) {
	if !hasGoType(object) {
		return nil, fmt.Errorf("a fleet cannot cache a %T; use the kind's Go type", object)
	}
	gvk, err := apiutil.GVKForObject(object, f.opts.Scheme)
	if err != nil {
		return nil, err
	}
	k := f.kindOf(gvk)
	if k != nil && k.plain == nil {
		return nil, fmt.Errorf("kind %s has been added with Register already; add it with For instead", gvk.Kind)
	}
	return k, nil
}

func (f *Fleet) kindOf(gvk schema.GroupVersionKind) *kind {
	if i := slices.IndexFunc(f.kinds, func(k *kind) bool { return k.mapping.GroupVersionKind == gvk }); i >= 0 {
		return f.kinds[i]
	}
	return nil
}
