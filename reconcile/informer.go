package reconcile

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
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
}

// changeFunc is told of a change after the cache has it. Either object may be nil.
type changeFunc func(key types.NamespacedName, was, is client.Object)

func (k *kind) newInformer(source cache.ListerWatcher, empty runtime.Object, changed changeFunc) *informer {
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
	store, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    empty,
		Transform:     func(item any) (any, error) { return trim(item), nil },
		Indexers: cache.Indexers{
			indexNeeds:    func(item any) ([]string, error) { return k.needs(object(item)), nil },
			indexProvides: func(item any) ([]string, error) { return k.provides(object(item)), nil },
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(is any) { notify(is, nil, object(is)) },
			UpdateFunc: func(was, is any) { notify(is, object(was), object(is)) },
			DeleteFunc: func(was any) { notify(was, object(was), nil) },
		},
	})
	return &informer{store: store.(cache.Indexer), controller: controller}
}

// trim drops what a cache has no use for. Of a stray it keeps only what labelling needs.
func trim(item any) any {
	switch obj := item.(type) {
	case *metav1.PartialObjectMetadata:
		obj.Labels, obj.Annotations, obj.OwnerReferences, obj.ManagedFields = nil, nil, nil, nil
	case client.Object:
		obj.SetManagedFields(nil)
	}
	return item
}

// connect gives the kind its clients, and the informer that every replica runs.
func (f *Fleet) connect(k *kind) (err error) {
	config, version := rest.CopyConfig(f.config), k.mapping.GroupVersionKind.GroupVersion()
	config.GroupVersion, config.APIPath, config.ContentType = &version, "/apis", runtime.ContentTypeJSON
	if version.Group == "" {
		config.APIPath = "/api"
	}
	config.NegotiatedSerializer = lenientCodecs{serializer.NewCodecFactory(f.opts.Scheme).WithoutConversion()}
	if k.rest, err = rest.RESTClientForConfigAndClient(config, f.watchClient); err != nil {
		return err
	}
	changed := func(key types.NamespacedName, was, is client.Object) { f.fleetWideChanged(k, key, was, is) }
	if k.shared {
		k.fleetWide = k.newInformer(k.source(""), k.empty, changed)
		return nil
	}
	// "notin" also matches objects that have no such label at all.
	strays := selector("notin", ring.Shard{Last: ring.Slots - 1})
	if k.key != nil {
		// The slot cannot be told from the metadata.
		k.fleetWide = k.newInformer(k.source(strays), k.empty, changed)
		return nil
	}

	metadataClient, err := metadata.NewForConfigAndClient(f.config, f.watchClient)
	if err != nil {
		return err
	}
	resource := metadataClient.Resource(k.mapping.Resource)
	k.fleetWide = k.newInformer(&cache.ListWatch{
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

func (k *kind) source(labelSelector string) cache.ListerWatcher {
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
