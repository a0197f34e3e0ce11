package reconcile

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/ring"
)

const (
	indexNeeds    = "needs"
	indexProvides = "provides"
)

// An informer is one watched cache. Unlike a controller-runtime cache, it leaves
// nothing behind when it stops, which matters because shards come and go.
type informer struct {
	store      cache.Indexer
	controller cache.Controller

	mu sync.Mutex // guards provided
	// provided stands in for indexProvides in a shard's cache, where a set for each name would take a fifth of the memory.
	provided map[string]int
}

// changeFunc is told of a change after the cache has it. Either object may be nil.
type changeFunc func(key types.NamespacedName, was, is client.Object)

// newFleetInformer returns one in which objects can be found by what they provide.
func (k *kind) newFleetInformer(source cache.ListerWatcher, empty runtime.Object, changed changeFunc) *informer {
	return newInformer(source, empty, map[string]func(client.Object) []string{indexNeeds: k.needs, indexProvides: k.provides}, changed)
}

// newShardInformer returns one in which they can only be counted by that.
func (k *kind) newShardInformer(slots ring.Shard, changed changeFunc) (i *informer) {
	i = newInformer(k.shardSource(slots), k.empty, map[string]func(client.Object) []string{indexNeeds: k.needs},
		func(key types.NamespacedName, was, is client.Object) {
			i.recount(k.provides(was), k.provides(is))
			changed(key, was, is)
		})
	return i
}

func newInformer(source cache.ListerWatcher, empty runtime.Object, indexes map[string]func(client.Object) []string, changed changeFunc) *informer {
	object := func(item any) client.Object {
		if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = missed.Obj
		}
		obj, _ := item.(client.Object)
		return obj
	}
	notify := func(subject any, was, is client.Object) {
		if name, err := cache.DeletionHandlingObjectToName(subject); err == nil {
			changed(name.AsNamespacedName(), was, is)
		}
	}
	indexers := cache.Indexers{}
	for name, names := range indexes {
		indexers[name] = func(item any) ([]string, error) { return names(object(item)), nil }
	}
	store, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    empty,
		Transform:     compactor{}.compact,
		Indexers:      indexers,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(is any) { notify(is, nil, object(is)) },
			UpdateFunc: func(was, is any) { notify(is, object(was), object(is)) },
			DeleteFunc: func(was any) { notify(was, object(was), nil) },
		},
	})
	return &informer{store: store.(cache.Indexer), controller: controller, provided: map[string]int{}}
}

// connect gives the kind its clients, and the informer that every replica runs.
func (f *Fleet) connect(k *kind) (err error) {
	config, version := rest.CopyConfig(f.config), k.mapping.GroupVersionKind.GroupVersion()
	config.GroupVersion, config.APIPath, config.ContentType = &version, "/apis", runtime.ContentTypeJSON
	if version.Group == "" {
		config.APIPath = "/api"
	}
	config.NegotiatedSerializer = newCodecs(f.opts.Scheme)
	if k.rest, err = rest.RESTClientForConfigAndClient(config, f.watchClient); err != nil {
		return err
	}
	changed := func(key types.NamespacedName, was, is client.Object) { f.fleetWideChanged(k, key, was, is) }
	if k.shared {
		k.fleetWide = k.newFleetInformer(k.source(""), k.empty, changed)
		return nil
	}
	// "notin" also matches objects that have no such label at all.
	strays := selector("notin", ring.Shard{Last: ring.Slots - 1})
	if k.key != nil {
		// The slot cannot be told from the metadata.
		k.fleetWide = k.newFleetInformer(k.source(strays), k.empty, changed)
		return nil
	}

	metadataClient, err := metadata.NewForConfigAndClient(f.config, f.watchClient)
	if err != nil {
		return err
	}
	resource := metadataClient.Resource(k.mapping.Resource)
	k.fleetWide = k.newFleetInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			opts.LabelSelector = strays
			return resource.List(ctx, opts)
		},
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			opts.LabelSelector = strays
			return resource.Watch(ctx, opts)
		},
	}, &metav1.PartialObjectMetadata{}, changed)
	return nil
}

func (k *kind) source(labelSelector string) *cache.ListWatch {
	return cache.NewFilteredListWatchFromClient(k.rest, k.mapping.Resource.Resource, metav1.NamespaceAll,
		func(opts *metav1.ListOptions) { opts.LabelSelector = labelSelector })
}

func (f *Fleet) fleetWideInformers() map[*kind]*informer {
	informers := map[*kind]*informer{}
	for _, k := range slices.Concat(f.kinds, f.watched) {
		informers[k] = k.fleetWide
	}
	return informers
}

// runInformers starts them in wg, and reports whether all had loaded before giveUp was closed.
func runInformers(ctx context.Context, giveUp <-chan struct{}, wg *sync.WaitGroup, informers map[*kind]*informer) bool {
	for _, i := range informers {
		wg.Go(func() { i.controller.RunWithContext(ctx) })
	}
	for _, i := range informers {
		select {
		case <-i.controller.HasSyncedChecker().Done():
		case <-giveUp:
			return false
		}
	}
	return true
}

// get returns nil if there is no such object.
func (i *informer) get(key types.NamespacedName) client.Object {
	item, _, _ := i.store.GetByKey(cache.NamespacedNameAsObjectName(key).String())
	obj, _ := item.(client.Object)
	return obj
}

func (i *informer) recount(was, is []string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(is))) {
		i.provided[name]++
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(was))) {
		if i.provided[name]--; i.provided[name] == 0 {
			delete(i.provided, name)
		}
	}
}

func (i *informer) count(name string) int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.provided[name]
}

func (i *informer) list() []client.Object { return objects(i.store.List()) }

func (i *informer) indexed(index, name string) []client.Object {
	items, _ := i.store.ByIndex(index, name) // Fails only for an index that does not exist.
	return objects(items)
}

func objects(items []any) []client.Object {
	all := make([]client.Object, len(items))
	for i, item := range items {
		all[i] = item.(client.Object)
	}
	return all
}
