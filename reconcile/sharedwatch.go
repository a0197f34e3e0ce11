package reconcile

import (
	"context"
	"errors"
	"slices"
	"strconv"

	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A sharedWatch is a reflector's store for caches that have been listed already, at different versions.
// The watch starts from the oldest of those, and each cache skips the changes that it has.
type sharedWatch struct {
	caches []*shardCache
	// resumed is set once the reflector has stored its first list, which only tells it where to start.
	resumed bool
}

func newSharedWatch(k *kind, source listSource, caches []*shardCache) *cache.Reflector {
	w := &sharedWatch{caches: caches}
	byVersion := func(a, b *shardCache) int {
		order, _ := resourceversion.CompareResourceVersion(a.version, b.version) // They are the API server's.
		return order
	}
	oldest, newest := slices.MinFunc(caches, byVersion).version, slices.MaxFunc(caches, byVersion).version
	resuming := listSource{&cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			changes, err := source.WatchWithContext(ctx, opts)
			if err != nil && ctx.Err() != nil {
				// The shards have changed again, which the reflector would log as an error.
				changes, err = watch.NewProxyWatcher(nil), nil
			}
			return changes, err
		},
		ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			if !w.resumed {
				return &metainternal.List{ListMeta: metav1.ListMeta{ResourceVersion: oldest}}, nil
			}
			if older(opts.ResourceVersion, newest) {
				opts.ResourceVersion = newest // No cache may go back in time.
			}
			return source.ListWithContext(ctx, opts)
		},
	}}
	return cache.NewReflectorWithOptions(resuming, k.empty, w, cache.ReflectorOptions{Backoff: new(reconnect)})
}

func (w *sharedWatch) Replace(items []any, version string) error {
	if !w.resumed {
		w.resumed = true
		return nil
	}
	return replaceAll(w.caches, items, version)
}

// replaceAll gives each cache its objects from a list.
func replaceAll[Item any](caches []*shardCache, items []Item, version string) (err error) {
	if len(caches) == 0 {
		return nil
	}
	shares := make([][]any, len(caches))
	for _, item := range items {
		copies := copier{object: any(item).(client.Object)}
		slot := labelledSlot(copies.object, caches[0].label)
		for i, c := range caches {
			if c.slots.Contains(slot) {
				shares[i] = append(shares[i], copies.next())
			}
		}
	}
	for i, c := range caches {
		c.version, err = version, errors.Join(err, c.Replace(shares[i], version))
	}
	return err
}

// A copier gives out an object, and then copies of it. While shards overlap, each store must have its own to compact.
type copier struct {
	object client.Object
	used   bool
}

func (c *copier) next() client.Object {
	if c.used {
		return c.object.DeepCopyObject().(client.Object)
	}
	c.used = true
	return c.object
}

// labelledSlot returns -1 if the label is no number.
func labelledSlot(obj client.Object, label string) int {
	slot, err := strconv.Atoi(obj.GetLabels()[label])
	if err != nil {
		return -1
	}
	return slot
}

func (w *sharedWatch) Add(item any) error { return w.Update(item) }

func (w *sharedWatch) Update(item any) error {
	obj := item.(client.Object)
	return w.apply(obj, labelledSlot(obj, w.caches[0].label))
}

func (w *sharedWatch) Delete(item any) error { return w.apply(item.(client.Object), -1) }

// apply stores the object in the caches that have this slot, and removes it from the others.
func (w *sharedWatch) apply(obj client.Object, slot int) (err error) {
	key, version, copies := client.ObjectKeyFromObject(obj), obj.GetResourceVersion(), copier{object: obj}
	stayed := false
	for _, c := range w.caches {
		if c.slots.Contains(slot) && older(c.version, version) {
			was := c.get(key)
			stayed = was != nil && labelledSlot(was, c.label) == slot
			err = errors.Join(err, c.Update(copies.next()))
		}
	}
	// To this watch, a label that changes from one of its slots to another is an update like any other.
	for i := 0; !stayed && i < len(w.caches); i++ {
		if c := w.caches[i]; !c.slots.Contains(slot) && older(c.version, version) && c.get(key) != nil {
			err = errors.Join(err, c.Delete(obj))
		}
	}
	return err
}

// UpdateResourceVersion is called after each event, bookmarks too.
func (w *sharedWatch) UpdateResourceVersion(version string) {
	for _, c := range w.caches {
		if older(c.version, version) {
			c.version = version
		}
	}
}

func (*sharedWatch) Resync() error { return nil }
