package reconcile

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
)

// A loadedShard is a shard whose objects this replica caches.
type loadedShard struct {
	fleet  *Fleet
	slots  ring.Shard
	caches map[*kind]*store // for the kinds that are sharded

	mu sync.Mutex // guards everything below, and the entries in the term
	// pendingEdits are the objects whose edits are waiting while the shard is not served. The next term queues them first.
	pendingEdits map[objectID]bool
	term         *term // nil unless the shard is served and admits work
}

// shardWorker keeps the [shard.Worker] methods out of the Fleet's API.
type shardWorker struct{ fleet *Fleet }

func (w shardWorker) Load(ctx context.Context, slots ring.Shard, ready func()) {
	f := w.fleet
	s := &loadedShard{fleet: f, slots: slots, caches: map[*kind]*store{}, pendingEdits: map[objectID]bool{}}
	for _, k := range f.kinds {
		if k.sharded() {
			s.caches[k] = k.newShardStore(func(key types.NamespacedName, was, is client.Object) {
				if !s.deferIfNotServed(objectID{k, key}, is) {
					s.requestFromOwnCache(k, was, is)
					s.changed(k, key, true)
					if k.shared == nil {
						f.rechecker.noteChange(s, k, was, is)
					}
				}
			})
		}
	}
	f.mu.Lock()
	f.shards[slots] = s
	f.mu.Unlock()

	fed := map[*feed]*shardCache{}
	for k, c := range s.caches {
		for _, fd := range k.feeds {
			fed[fd] = fd.add(c, slots)
		}
	}
	for _, c := range s.caches {
		select {
		case <-c.loaded:
		case <-ctx.Done():
		}
	}
	if ctx.Err() == nil {
		ready()
	}
	<-ctx.Done()
	for fd, c := range fed {
		fd.remove(c)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.shards, slots)
}

// deferIfNotServed reports whether a change must wait for the next term, because the shard is not served.
// If so, it notes whether the object has an edit waiting. The object is nil if it was deleted.
func (s *loadedShard) deferIfNotServed(id objectID, obj client.Object) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.term != nil {
		return false
	}
	delete(s.pendingEdits, id)
	if id.kind.due(obj) == queue.Edit {
		s.pendingEdits[id] = true
	}
	return true
}

// scan schedules every object of the shard, and calls between after each object.
func (s *loadedShard) scan(between func()) {
	for _, k := range s.fleet.kinds {
		s.each(k, (*store).list, func(key types.NamespacedName) { s.changed(k, key, false); between() })
	}
}

// each visits the objects of a kind that pick returns from the shard's own cache, and
// those that it returns from the fleet-wide cache and that belong to the shard's slots.
func (s *loadedShard) each(k *kind, pick func(*store) []client.Object, visit func(types.NamespacedName)) {
	if own := s.caches[k]; own != nil {
		for _, obj := range pick(own) {
			visit(client.ObjectKeyFromObject(obj))
		}
	}
	s.eachFleetWide(k, pick, visit)
}

func (s *loadedShard) eachFleetWide(k *kind, pick func(*store) []client.Object, visit func(types.NamespacedName)) {
	for _, obj := range pick(k.fleetWide.store) {
		if s.slots.Contains(k.slotOf(obj)) {
			visit(client.ObjectKeyFromObject(obj))
		}
	}
}

// lookup returns the newest cached version of an object, or nil if the object is not in this shard.
func (s *loadedShard) lookup(id objectID) client.Object {
	var own, fleetWide client.Object
	if cache := s.caches[id.kind]; cache != nil {
		own = cache.get(id.key)
	}
	if obj := id.kind.fleetWide.get(id.key); obj != nil && s.slots.Contains(id.kind.slotOf(obj)) {
		fleetWide = obj
	}
	if own == nil || fleetWide != nil && older(own.GetResourceVersion(), fleetWide.GetResourceVersion()) {
		return fleetWide
	}
	return own
}

func (f *Fleet) loadedShards() []*loadedShard {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.Collect(maps.Values(f.shards))
}

// eachShardOf visits the loaded shards that may contain the object. During resharding there can be
// two. For a child, or a kind with a Key, the object's name does not give its slot, so every shard is visited.
func (f *Fleet) eachShardOf(k *kind, key types.NamespacedName, visit func(*loadedShard)) {
	slot := ring.Slot(key.Namespace, key.Name)
	for _, s := range f.loadedShards() {
		if k.reconcile != nil && (k.key != nil || k.isChild() || s.slots.Contains(slot)) {
			visit(s)
		}
	}
}
