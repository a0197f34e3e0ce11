package pool

import (
	"context"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A watched is the cache of one named object, which needs no permission on any other. Without a name it is always empty.
type watched[T client.Object] struct {
	store      cache.Store
	controller cache.Controller
}

func watch[T client.Object](api cache.Getter, resource, namespace, name string, empty T) (w watched[T]) {
	if name != "" {
		w.store, w.controller = cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(api, resource, namespace, fields.OneTermEqualSelector("metadata.name", name)),
			ObjectType:    empty,
			Handler:       cache.ResourceEventHandlerFuncs{},
		})
	}
	return w
}

func (w watched[T]) run(ctx context.Context) {
	if w.controller != nil {
		w.controller.RunWithContext(ctx)
	}
}

func (w watched[T]) get() (obj T, ok bool) {
	if w.store != nil {
		for _, item := range w.store.List() {
			obj, ok = item.(T)
		}
	}
	return obj, ok
}
