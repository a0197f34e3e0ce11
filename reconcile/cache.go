package reconcile

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/ring"
)

// A Cache is the fleet's view of one kind. Find, List and Revision are only for shared kinds.
// The objects that a Cache returns must not be modified.
type Cache[T client.Object] struct {
	fleet *Fleet
	kind  *kind
}

// Get returns the object with this key. Unless the kind is shared, it must be in a shard that this replica has loaded.
func (c *Cache[T]) Get(key types.NamespacedName) (T, bool) {
	return usable[T](c.fleet.cached(c.kind, key))
}

// cached returns nil if no cache that others read has the object.
func (f *Fleet) cached(k *kind, key types.NamespacedName) (newest client.Object) {
	if k.shared != nil {
		return k.shared.get(key)
	}
	f.eachShardOf(k, key, func(s *loadedShard) {
		if obj := s.caches[k].get(key); obj != nil && (newest == nil || older(newest.GetResourceVersion(), obj.GetResourceVersion())) {
			newest = obj
		}
	})
	return newest
}

// Find returns the objects that provide this name, in no particular order.
func (c *Cache[T]) Find(name string) []T {
	return allUsable[T](c.kind.referable().indexed(indexProvides, name))
}

// List returns every object, in no particular order.
func (c *Cache[T]) List() []T { return allUsable[T](c.kind.referable().list()) }

// Revision returns a number that grows with each change to what List returns. Read it before the objects.
func (c *Cache[T]) Revision() uint64 { return c.kind.referable().revision.Load() }

func (k *kind) referable() *informer { return cmp.Or(k.shared, k.fleetWide) }

// Recheck calls [Kind.Due] for the object again. Use it when the answer may have changed
// without a change to any watched object.
func (c *Cache[T]) Recheck(key types.NamespacedName) {
	c.fleet.eachShardOf(c.kind, key, func(s *loadedShard) { s.recheck(c.kind, key) })
}

// Wake reconciles the object now, as a retry, if this replica serves its shard.
func (c *Cache[T]) Wake(key types.NamespacedName) {
	c.fleet.eachShardOf(c.kind, key, func(s *loadedShard) { s.update(objectID{c.kind, key}, func(e *entry) { e.retryAt = time.Now() }) })
}

// Held returns how many objects in this replica's shards provide the name.
func (c *Cache[T]) Held(name string) (n int) {
	shards := c.fleet.loadedShards()
	for _, s := range shards {
		if own := s.caches[c.kind]; own != nil {
			n += own.count(name)
		}
	}
	for _, obj := range cmp.Or(c.kind.fleetWide, c.kind.shared).indexed(indexProvides, name) {
		if slices.ContainsFunc(shards, func(s *loadedShard) bool { return s.slots.Contains(c.kind.slotOf(obj)) }) {
			n++
		}
	}
	return n
}

// Served returns the objects in a shard, with the placeholders of malformed ones, if this replica serves it. It is not for shared kinds.
func (c *Cache[T]) Served(shard ring.Shard) (all []T, ok bool) {
	for _, s := range c.fleet.loadedShards() {
		s.mu.Lock()
		ok = s.slots == shard && s.term != nil && s.caches[c.kind] != nil
		s.mu.Unlock()
		if !ok {
			continue
		}
		for _, obj := range s.caches[c.kind].list() {
			if typed, isWhole := obj.(T); isWhole {
				all = append(all, typed)
			}
		}
		break
	}
	return all, ok
}

// usable returns the object as a T, unless it is nil, malformed or only metadata.
func usable[T client.Object](obj client.Object) (typed T, ok bool) {
	if obj != nil && malformed(obj) == nil {
		typed, ok = obj.(T)
	}
	return typed, ok
}

func allUsable[T client.Object](objects []client.Object) []T {
	var all []T
	for _, obj := range objects {
		if typed, ok := usable[T](obj); ok {
			all = append(all, typed)
		}
	}
	return all
}
