package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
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
	// Only child kinds have entries in these two.
	indexOwner     = "owner"
	indexNamespace = "namespace"
)

// An informer is a cache that has watches of its own, one for each namespace.
type informer struct {
	*store
	reflectors []*cache.Reflector
}

// reconnect is an informer's back-off after a failed list or watch. client-go's default grows to a
// minute, and edits would go unseen for that long after an outage of the API server had ended.
var reconnect = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 5, Cap: 3 * time.Second}

type indexFuncs = map[string]func(client.Object) []string

// newFleetInformer returns an informer of whole objects, which it indexes by the names that they need and provide.
func (k *kind) newFleetInformer(labelSelector string, changed changeFunc) *informer {
	source := func(namespace string) cache.ListerWatcher { return k.source(namespace, labelSelector) }
	i := newInformer(k.namespaces, source, k.empty, indexFuncs{indexNeeds: k.needs, indexProvides: k.provides}, k.trim, changed)
	i.whole = k.plain != nil
	return i
}

// newSummaryInformer returns an informer that indexes summaries by the names that they provide.
func (k *kind) newSummaryInformer(changed changeFunc) *informer {
	source := func(namespace string) cache.ListerWatcher {
		return k.listSource(namespace, k.selector.String(), k.summarize)
	}
	return newInformer(k.namespaces, source, k.empty, indexFuncs{indexProvides: k.provides}, k.summarize, changed)
}

// newMetadataInformer returns an informer that has only the objects' metadata.
func (k *kind) newMetadataInformer(api metadata.Interface, labelSelector string, changed changeFunc) *informer {
	source := func(namespace string) cache.ListerWatcher {
		resource := api.Resource(k.mapping.Resource).Namespace(namespace)
		return &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
				opts.LabelSelector = labelSelector
				return resource.List(ctx, opts)
			},
			WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
				opts.LabelSelector = labelSelector
				return resource.Watch(ctx, opts)
			},
		}
	}
	return newInformer(k.namespaces, source, &metav1.PartialObjectMetadata{}, indexFuncs{indexNamespace: k.namespaceOfChild}, k.trimMetadata, changed)
}

// newShardStore returns an empty one. It indexes objects by the names that they need, but only counts the names that they provide.
func (k *kind) newShardStore(changed changeFunc) (s *store) {
	s = newStore(k.namespaces, indexFuncs{indexNeeds: k.needs, indexOwner: k.ownerNames}, k.trim, func(key types.NamespacedName, was, is client.Object) {
		s.recount(k.provides(was), k.provides(is))
		changed(key, was, is)
	})
	s.whole = k.plain != nil
	return s
}

func newInformer(namespaces []string, source func(namespace string) cache.ListerWatcher, empty runtime.Object, indexes indexFuncs, reduce reduceFunc, changed changeFunc) *informer {
	i := &informer{store: newStore(namespaces, indexes, reduce, changed)}
	for _, namespace := range namespaces {
		into := section{i.store, namespace}
		i.reflectors = append(i.reflectors, cache.NewReflectorWithOptions(source(namespace), empty, into, cache.ReflectorOptions{Backoff: new(reconnect)}))
	}
	return i
}

// connect gives the kind its clients, and the informers that every replica runs. It may be called again to make the kind shared.
func (f *Fleet) connect(k *kind, shared bool) (err error) {
	config, version := rest.CopyConfig(f.config), k.mapping.GroupVersionKind.GroupVersion()
	config.GroupVersion, config.APIPath, config.ContentType = &version, "/apis", runtime.ContentTypeJSON
	if version.Group == "" {
		config.APIPath = "/api"
	}
	config.NegotiatedSerializer = newCodecs(f.opts.Scheme)
	k.rest, err = rest.RESTClientForConfigAndClient(config, f.watchClient)
	if err != nil {
		return err
	}
	changed := func(key types.NamespacedName, _, _ client.Object) {
		f.eachShardOf(k, key, func(s *loadedShard) { s.changed(k, key, !k.sharded()) })
	}
	sharedChanged := func(key types.NamespacedName, was, is client.Object) {
		if k.onChange != nil {
			k.onChange()
		}
		if k.plain != nil {
			f.eachShardOf(k, key, func(s *loadedShard) { s.requestAfterChange(k, was, is) })
			f.wakeOwners(k, was, is)
		}
		// The holder learns of a panic in Summary only here.
		if !k.sharded() || k.hasPanicked.Load() {
			changed(key, was, is)
		}
		f.rechecker.noteChange(nil, k, was, is)
	}
	k.feeds = nil
	if k.summarize != nil {
		k.shared = k.newSummaryInformer(sharedChanged)
	} else if shared {
		k.shared = k.newFleetInformer(k.selector.String(), sharedChanged)
	}
	if k.reconcile == nil {
		return nil
	} else if shared && k.summarize == nil {
		k.fleetWide = k.shared
		return nil
	}

	for _, namespace := range k.namespaces {
		k.feeds = append(k.feeds, newFeed(k, namespace))
	}
	// "notin" also matches objects that have no such label at all.
	unlabelled := k.inSlots("notin", ring.Shard{Last: ring.Slots - 1})
	if k.key != nil {
		// Kind.Key needs the whole object to give its slot, so a watch of the metadata is not enough.
		k.fleetWide = k.newFleetInformer(unlabelled, changed)
		return nil
	}

	metadataClient, err := metadata.NewForConfigAndClient(f.config, f.watchClient)
	if err != nil {
		return err
	}
	k.fleetWide = k.newMetadataInformer(metadataClient, unlabelled, func(key types.NamespacedName, was, is client.Object) {
		changed(key, was, is)
		// A child may never get its label, as when a webhook refuses that.
		f.wakeOwners(k, was, is)
	})
	return nil
}

func (k *kind) source(namespace, labelSelector string) *cache.ListWatch {
	return cache.NewFilteredListWatchFromClient(k.rest, k.mapping.Resource.Resource, namespace,
		func(opts *metav1.ListOptions) { opts.LabelSelector = labelSelector })
}

func (f *Fleet) fleetWideInformers() (informers []*informer) {
	for _, k := range slices.Concat(f.kinds, f.watched) {
		if k.shared != nil {
			informers = append(informers, k.shared)
		}
		if k.fleetWide != nil && k.sharded() {
			informers = append(informers, k.fleetWide)
		}
	}
	return informers
}

// runInformers starts the informers in wg, and reports whether all had loaded before giveUp was closed.
func runInformers(ctx context.Context, giveUp <-chan struct{}, wg *sync.WaitGroup, informers []*informer) bool {
	for _, i := range informers {
		for _, reflector := range i.reflectors {
			wg.Go(func() { reflector.RunWithContext(ctx) })
		}
	}
	for _, i := range informers {
		select {
		case <-i.loaded:
		case <-giveUp:
			return false
		}
	}
	return true
}
