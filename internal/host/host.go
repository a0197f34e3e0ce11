// Package host is the seam between the controllers and what runs them.
package host

import (
	"context"
	"errors"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
)

// A Host runs the kinds. The operator's is a fleet. The load test's single leader, the test bench
// and forgefleet plan have their own, and so run the same code. The methods without a comment are [reconcile.Fleet]'s.
type Host interface {
	// Add registers a kind, or only watches it if it has no Reconciler.
	Add(empty client.Object, kind reconcile.Kind[client.Object]) (Cache, error)
	Client() client.Client
	SetLimits(map[string]ratelimit.Limit)
	Transport(server string, base http.RoundTripper) http.RoundTripper
	OnTrouble(notify func(server string))
	SetProbe(send func(ctx context.Context, server string))
	Reach(ctx context.Context, server string) reconcile.Reach
	Member() string
	Working(member string) bool
	Detach(ctx context.Context, deadline time.Time, run func(context.Context)) error
	// Schedule returns the class of the context's reconcile and its resource's resync period. A host without classes returns [queue.None].
	Schedule(context.Context) (queue.Class, time.Duration)
	// Check is [reconcile.CheckOf].
	Check(context.Context) string
}

// A Cache is a host's view of one kind. The methods are [reconcile.Cache]'s.
type Cache interface {
	Get(types.NamespacedName) (client.Object, bool)
	Find(name string) []client.Object
	List() []client.Object
	Held(name string) int
	Wake(types.NamespacedName)
}

// Alone has the methods of a [Host] that mean nothing without a fleet.
type Alone struct{}

// SetLimits implements [Host].
func (Alone) SetLimits(map[string]ratelimit.Limit) {}

// OnTrouble implements [Host].
func (Alone) OnTrouble(func(string)) {}

// Working implements [Host]. It cannot know that a member has stopped.
func (Alone) Working(string) bool { return true }

// Detach implements [Host].
func (Alone) Detach(context.Context, time.Time, func(context.Context)) error {
	return errors.New("only a fleet runs long operations")
}

// Schedule implements [Host].
func (Alone) Schedule(context.Context) (queue.Class, time.Duration) { return queue.None, 0 }

// SetProbe implements [Host].
func (Alone) SetProbe(func(context.Context, string)) {}

// Reach implements [Host].
func (Alone) Reach(context.Context, string) reconcile.Reach { return reconcile.Unreached }

// Check implements [Host].
func (Alone) Check(context.Context) string { return "" }

// Fleet is a fleet as a [Host].
type Fleet struct{ *reconcile.Fleet }

// Add implements [Host].
func (f Fleet) Add(empty client.Object, kind reconcile.Kind[client.Object]) (Cache, error) {
	return reconcile.Register(f.Fleet, empty, kind)
}

// Schedule implements [Host].
func (Fleet) Schedule(ctx context.Context) (queue.Class, time.Duration) {
	return reconcile.ClassOf(ctx), reconcile.PeriodOf(ctx)
}

// Check implements [Host].
func (Fleet) Check(ctx context.Context) string { return reconcile.CheckOf(ctx) }

// Add gives a kind to a host, whose methods cannot have type parameters.
func Add[T client.Object](host Host, empty T, k reconcile.Kind[T]) (TypedCache[T], error) {
	kind := reconcile.Kind[client.Object]{
		Due: untyped(k.Due), Bulk: untyped(k.Bulk), WakeAt: untyped(k.WakeAt), Key: untyped(k.Key), Period: untyped(k.Period), Phase: untyped(k.Phase),
		Checks: untyped(k.Checks), Lane: untyped(k.Lane), Ready: untyped(k.Ready), Needs: untyped(k.Needs), Provides: untyped(k.Provides),
		Finalizer: k.Finalizer, FinalizesMalformed: k.FinalizesMalformed, Shared: k.Shared, OnChange: k.OnChange,
	}
	if k.Trim != nil {
		kind.Trim = func(obj client.Object) {
			if typed, ok := obj.(T); ok {
				k.Trim(typed)
			}
		}
	}
	if k.Summary != nil {
		kind.Summary = untyped(func(obj T) client.Object { return k.Summary(obj) })
	}
	if k.Affects != nil {
		kind.Affects = func(was, is client.Object) []string {
			before, _ := was.(T)
			after, _ := is.(T)
			return k.Affects(before, after)
		}
	}
	if k.Reconciler != nil {
		kind.Reconciler = untypedReconciler[T]{k.Reconciler}
	}
	cache, err := host.Add(empty, kind)
	return TypedCache[T]{cache}, err
}

// untyped gives the zero value for an object of which the host has only the metadata.
func untyped[T client.Object, R any](fn func(T) R) func(client.Object) R {
	if fn == nil {
		return nil
	}
	return func(obj client.Object) (result R) {
		if typed, ok := obj.(T); ok {
			return fn(typed)
		}
		return result
	}
}

type untypedReconciler[T client.Object] struct{ typed ctrl.ObjectReconciler[T] }

func (r untypedReconciler[T]) Reconcile(ctx context.Context, obj client.Object) (ctrl.Result, error) {
	return r.typed.Reconcile(ctx, obj.(T))
}

// A TypedCache is a [Cache] of resources of one type.
type TypedCache[T client.Object] struct{ Cache }

// Get returns the resource with this key.
func (c TypedCache[T]) Get(key types.NamespacedName) (T, bool) {
	obj, _ := c.Cache.Get(key)
	typed, ok := obj.(T)
	return typed, ok
}

// Revision is [reconcile.Cache.Revision]. Only a fleet's cache knows it.
func (c TypedCache[T]) Revision() (revision uint64, known bool) {
	if counted, ok := c.Cache.(interface{ Revision() uint64 }); ok {
		return counted.Revision(), true
	}
	return 0, false
}

// Served is [reconcile.Cache.Served]. Only a fleet has shards.
func (c TypedCache[T]) Served(shard ring.Shard) (all []T, ok bool) {
	if sharded, is := c.Cache.(*reconcile.Cache[client.Object]); is {
		var objects []client.Object
		objects, ok = sharded.Served(shard)
		for _, obj := range objects {
			all = append(all, obj.(T))
		}
	}
	return all, ok
}

// List returns all the resources.
func (c TypedCache[T]) List() (all []T) {
	for _, obj := range c.Cache.List() {
		all = append(all, obj.(T))
	}
	return all
}
