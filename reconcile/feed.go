package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/ring"
)

// A feed fills the caches that a replica's shards have of one kind in one namespace, or in all. The API server looks at every object
// for a list, and at every change for a watch, however few it selects. So the shards that are added
// together share one list, and all share one watch, which starts again from where it was when they change.
type feed struct {
	kind      *kind
	namespace string
	// unlistedChanged and listedChanged each hold a value while their goroutine has not seen a change.
	unlistedChanged, listedChanged chan struct{}

	mu               sync.Mutex // guards everything below
	unlisted, listed []*shardCache
	// listing are the caches that the list under way is for, and abandon ends that list.
	listing []*shardCache
	abandon context.CancelFunc
}

// A shardCache is what one feed fills of a shard's objects.
type shardCache struct {
	section
	// label is the key of the label that has the slot.
	label string
	slots ring.Shard
	// version is the resourceVersion up to which it has every change. The goroutine that fills the cache owns it.
	version string
}

func newFeed(k *kind, namespace string) *feed {
	return &feed{kind: k, namespace: namespace, unlistedChanged: make(chan struct{}, 1), listedChanged: make(chan struct{}, 1)}
}

func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// add has the store filled with the shard's objects, and kept up to date until the result is removed.
func (fd *feed) add(into *store, slots ring.Shard) *shardCache {
	c := &shardCache{section: section{into, fd.namespace}, label: fd.kind.slotLabel, slots: slots}
	fd.mu.Lock()
	defer fd.mu.Unlock()
	fd.unlisted = append(fd.unlisted, c)
	signal(fd.unlistedChanged)
	return c
}

func (fd *feed) remove(c *shardCache) {
	fd.mu.Lock()
	defer fd.mu.Unlock()
	if i := slices.Index(fd.listed, c); i >= 0 {
		fd.listed = slices.Delete(fd.listed, i, i+1)
		signal(fd.listedChanged)
		return
	}
	fd.unlisted = slices.DeleteFunc(fd.unlisted, func(other *shardCache) bool { return other == c })
	signal(fd.unlistedChanged)
	// The first of several replicas to start is given every shard, and must not load them all.
	if 2*len(fd.stillWanted()) < len(fd.listing) {
		fd.abandon()
	}
}

// stillWanted returns those of the list under way that have not been removed. The lock must be held.
func (fd *feed) stillWanted() []*shardCache {
	return slices.DeleteFunc(slices.Clone(fd.listing), func(c *shardCache) bool { return !slices.Contains(fd.unlisted, c) })
}

// gatherFor is how long the caches that one round of the coordinator adds take to arrive.
const gatherFor = 10 * time.Millisecond

// runLists fills the new caches until ctx ends. The first list waits until they have not changed for settle.
func (fd *feed) runLists(ctx context.Context, settle time.Duration) {
	backoff, first := reconnect, true
	for quiet := max(settle, gatherFor); fd.awaitUnlisted(ctx, quiet); {
		listCtx, abandon := context.WithCancel(ctx)
		fd.mu.Lock()
		caches := slices.Clone(fd.unlisted)
		fd.listing, fd.abandon = caches, abandon
		fd.mu.Unlock()
		if len(caches) == 0 {
			abandon()
			continue
		}

		began := time.Now()
		err := fd.list(listCtx, caches)
		abandoned := listCtx.Err() != nil
		fd.kind.log.V(1).Info("Listed shards", "kind", fd.kind.name, "shards", len(caches), "took", time.Since(began), "abandoned", abandoned)
		abandon()
		fd.endList(err == nil)
		switch {
		case err == nil:
			if first {
				// What it is given next is most likely what another replica that started with it has nearly loaded.
				sleep(ctx, time.Since(began)/2)
			}
			backoff, quiet, first = reconnect, gatherFor, false
		case !abandoned:
			fd.kind.log.Error(err, "Could not load shards", "kind", fd.kind.name)
			sleep(ctx, backoff.Step())
		}
	}
}

// awaitUnlisted waits for a change of the unlisted caches, and then until there has been none for a while.
func (fd *feed) awaitUnlisted(ctx context.Context, quiet time.Duration) bool {
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-fd.unlistedChanged:
			settled = time.After(quiet)
		case <-settled:
			return true
		}
	}
}

func (fd *feed) list(ctx context.Context, caches []*shardCache) error {
	// Any version will do, since the watch brings the rest.
	list, err := fd.source(caches).ListWithContext(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	fd.mu.Lock()
	caches = fd.stillWanted()
	fd.mu.Unlock()
	return replaceAll(caches, items, list.(metav1.ListInterface).GetResourceVersion())
}

func (fd *feed) endList(succeeded bool) {
	fd.mu.Lock()
	defer fd.mu.Unlock()
	if filled := fd.stillWanted(); succeeded && len(filled) > 0 {
		fd.listed = append(fd.listed, filled...)
		fd.unlisted = slices.DeleteFunc(fd.unlisted, func(c *shardCache) bool { return slices.Contains(filled, c) })
		signal(fd.listedChanged)
	}
	fd.listing = nil
	if len(fd.unlisted) > 0 {
		signal(fd.unlistedChanged)
	}
}

func (fd *feed) source(caches []*shardCache) listSource {
	shards := make([]ring.Shard, len(caches))
	for i, c := range caches {
		shards[i] = c.slots
	}
	return fd.kind.listSource(fd.namespace, fd.kind.inSlots("in", shards...), fd.kind.trim)
}

// runWatch keeps the listed caches up to date until ctx ends.
func (fd *feed) runWatch(ctx context.Context) {
	for ctx.Err() == nil {
		fd.mu.Lock()
		caches := slices.Clone(fd.listed)
		fd.mu.Unlock()

		watchCtx, stop := context.WithCancel(ctx)
		var watching sync.WaitGroup
		if len(caches) > 0 {
			watching.Go(func() { newSharedWatch(fd.kind, fd.source(caches), caches).RunWithContext(watchCtx) })
		}
		select {
		case <-fd.listedChanged:
		case <-ctx.Done():
		}
		stop()
		watching.Wait()
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
