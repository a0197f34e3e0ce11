package reconcile

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A rechecker calls [Kind.Due] for the dependants of objects that have changed. An object can have any number
// of dependants, so a watch only notes the change. One goroutine looks the dependants up, and another
// rechecks them: each once however many changes came meanwhile, and the namespaces in turn.
type rechecker struct {
	wake       chan struct{}
	dependants *queue.Queue[dependant]

	mu    sync.Mutex // guards names and lookups
	names map[changedName]bool
	// lookups are the calls of [Kind.Affects] that have yet to be made.
	lookups []func() []string
}

// A changedName is provided by an object that has changed. The shard is nil if objects in any shard can need it.
type changedName struct {
	shard *loadedShard
	name  string
}

type dependant struct {
	shard *loadedShard
	objectID
}

func newRechecker() *rechecker {
	return &rechecker{wake: make(chan struct{}, 1), dependants: queue.New[dependant](1), names: map[changedName]bool{}}
}

// noteChange takes an object before and after a change. Either may be nil.
func (r *rechecker) noteChange(s *loadedShard, k *kind, was, is client.Object) {
	if differsOnlyInVersion(was, is) {
		return
	}
	names := slices.Concat(k.provides(was), k.provides(is))
	r.mu.Lock()
	defer r.mu.Unlock()
	if k.affects != nil {
		r.lookups, names = append(r.lookups, func() []string { return k.affects(was, is) }), nil
	} else if len(names) == 0 {
		return
	}
	for _, name := range names {
		r.names[changedName{s, name}] = true
	}
	signal(r.wake)
}

func differsOnlyInVersion(was, is client.Object) bool {
	if was == nil || is == nil || was.GetGeneration() != is.GetGeneration() {
		return false
	}
	shallow := reflect.New(reflect.TypeOf(was).Elem())
	shallow.Elem().Set(reflect.ValueOf(was).Elem())
	before := shallow.Interface().(client.Object)
	before.SetResourceVersion(is.GetResourceVersion())
	return reflect.DeepEqual(before, is)
}

func (r *rechecker) takeNames() map[changedName]bool {
	r.mu.Lock()
	names, lookups := r.names, r.lookups
	r.names, r.lookups = map[changedName]bool{}, nil
	r.mu.Unlock()
	for _, lookUp := range lookups {
		for _, name := range lookUp() {
			names[changedName{name: name}] = true
		}
	}
	return names
}

// recheckSlice is how long rechecks go on before they pause for twice as long. A change that concerns
// every object thus takes a third of a core, and leaves the rest to the edits.
const recheckSlice = 2 * time.Millisecond

// runRechecker rechecks dependants until ctx ends.
func (f *Fleet) runRechecker(ctx context.Context) {
	r := f.rechecker
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		var worked time.Duration
		for d, place := r.dependants.Get(ctx); place.Class != queue.None; d, place = r.dependants.Get(ctx) {
			began := time.Now()
			d.shard.recheck(d.kind, d.key)
			r.dependants.Done(place)
			worked += time.Since(began)
			if worked >= recheckSlice {
				sleep(ctx, min(2*worked, 5*recheckSlice))
				worked = 0
			}
		}
	})
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		}
		for changed := range r.takeNames() {
			shards := []*loadedShard{changed.shard}
			if changed.shard == nil {
				shards = f.loadedShards()
			}
			for _, s := range shards {
				s.queueDependants(changed.name)
			}
		}
	}
}

func (s *loadedShard) queueDependants(name string) {
	needing := func(in *store) []client.Object { return in.indexed(indexNeeds, name) }
	for _, k := range s.fleet.kinds {
		s.each(k, needing, func(key types.NamespacedName) {
			s.fleet.rechecker.dependants.Set(dependant{s, objectID{k, key}}, queue.Place{Tenant: key.Namespace, Class: queue.Edit}, time.Time{})
		})
	}
}
