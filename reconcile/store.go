package reconcile

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A changeFunc is called after a change has been applied to the cache, with the object before
// and after it. The first is nil for a creation, and the second for a deletion.
type changeFunc func(key types.NamespacedName, was, is client.Object)

// A reduceFunc returns what a cache keeps of an object. It may be given its own result again.
type reduceFunc func(client.Object) client.Object

// A store holds the objects of one cache. For each namespace that is watched by itself, one goroutine at a time fills it.
type store struct {
	indexer cache.Indexer
	reduce  reduceFunc
	changed changeFunc
	// whole turns compaction off. A plain reconciler may read the managed fields, as for a server-side apply.
	whole bool
	// loaded is closed once the first list of each namespace has been stored.
	loaded chan struct{}
	// revision counts the changes. It is raised after the indexer has the change.
	revision atomic.Uint64

	mu        sync.Mutex // guards everything below
	compactor compactor
	// unlisted are the namespaces that have had no list yet.
	unlisted []string
	// provided counts the objects that provide each name. A shard's cache uses it instead
	// of indexProvides, whose set for each name would take a fifth of the cache's memory.
	provided map[string]int
}

func newStore(namespaces []string, indexes indexFuncs, reduce reduceFunc, changed changeFunc) *store {
	indexers := cache.Indexers{}
	for name, names := range indexes {
		indexers[name] = func(item any) ([]string, error) { return names(item.(client.Object)), nil }
	}
	return &store{
		indexer: cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers), reduce: reduce, compactor: compactor{}, changed: changed,
		loaded: make(chan struct{}), unlisted: slices.Clone(namespaces), provided: map[string]int{},
	}
}

// Transformer compacts the objects of a streamed list as they arrive.
func (s *store) Transformer() cache.TransformFunc {
	return func(item any) (any, error) {
		return s.keep(item.(client.Object)), nil
	}
}

func (s *store) keep(obj client.Object) client.Object {
	kept := s.reduce(obj)
	if s.whole {
		return kept
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.compactor.compact(kept)
	return kept
}

func (s *store) Add(item any) error { return s.Update(item) }

func (s *store) Update(item any) error {
	is := s.keep(item.(client.Object))
	return s.change(client.ObjectKeyFromObject(is), is, func() error { return s.indexer.Update(is) })
}

func (s *store) Delete(item any) error {
	return s.change(client.ObjectKeyFromObject(item.(client.Object)), nil, func() error { return s.indexer.Delete(item) })
}

func (s *store) change(key types.NamespacedName, is client.Object, apply func() error) error {
	was := s.get(key)
	if err := apply(); err != nil {
		return err
	}
	s.revision.Add(1)
	s.changed(key, was, is)
	return nil
}

// A section is the part of a store that one list and watch fill: one namespace, or [metav1.NamespaceAll].
type section struct {
	*store
	namespace string
}

// Replace stores a whole list, but reports only the objects that differ, so that a
// restarted watch does not schedule every object again.
func (s section) Replace(items []any, resourceVersion string) error {
	before := map[types.NamespacedName]client.Object{}
	for _, was := range s.list() {
		if s.namespace == metav1.NamespaceAll || was.GetNamespace() == s.namespace {
			before[client.ObjectKeyFromObject(was)] = was
		}
	}
	for i, item := range items {
		// An object without managed fields has nearly always been compacted, as its list arrived.
		if is := item.(client.Object); is.GetManagedFields() != nil {
			items[i] = s.keep(is)
		} else {
			items[i] = s.reduce(is)
		}
	}
	if err := s.swap(before, items, resourceVersion); err != nil {
		return err
	}
	s.revision.Add(1)
	for _, is := range objects(items) {
		key := client.ObjectKeyFromObject(is)
		if was := before[key]; was == nil || was.GetResourceVersion() != is.GetResourceVersion() {
			s.changed(key, was, is)
		}
		delete(before, key)
	}
	for key, was := range before {
		s.changed(key, was, nil)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.unlisted, s.namespace); i >= 0 {
		s.unlisted = slices.Delete(s.unlisted, i, i+1)
		if len(s.unlisted) == 0 {
			close(s.loaded)
		}
	}
	return nil
}

// swap puts the items in the place of the section's objects.
func (s section) swap(before map[types.NamespacedName]client.Object, items []any, resourceVersion string) (err error) {
	if s.namespace == metav1.NamespaceAll {
		return s.indexer.Replace(items, resourceVersion)
	}
	gone := maps.Clone(before)
	for _, is := range objects(items) {
		delete(gone, client.ObjectKeyFromObject(is))
		err = errors.Join(err, s.indexer.Update(is))
	}
	for _, was := range gone {
		err = errors.Join(err, s.indexer.Delete(was))
	}
	return err
}

func (*store) Resync() error { return nil }

// get returns nil if there is no such object.
func (s *store) get(key types.NamespacedName) client.Object {
	item, _, _ := s.indexer.GetByKey(cache.NamespacedNameAsObjectName(key).String())
	obj, _ := item.(client.Object)
	return obj
}

// recount updates provided, given the names that an object provided before and after a change.
func (s *store) recount(was, is []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(is))) {
		s.provided[name]++
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(was))) {
		s.provided[name]--
		if s.provided[name] == 0 {
			delete(s.provided, name)
		}
	}
}

func (s *store) count(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.provided[name]
}

func (s *store) size() int { return len(s.indexer.ListKeys()) }

func (s *store) list() []client.Object { return objects(s.indexer.List()) }

func (s *store) indexed(index, name string) []client.Object {
	items, _ := s.indexer.ByIndex(index, name) // Fails only for an index that does not exist.
	return objects(items)
}

func objects(items []any) []client.Object {
	all := make([]client.Object, len(items))
	for i, item := range items {
		all[i] = item.(client.Object)
	}
	return all
}
