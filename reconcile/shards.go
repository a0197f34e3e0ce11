package reconcile

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard"
)

// A loadedShard is a shard whose objects this replica caches.
type loadedShard struct {
	fleet  *Fleet
	slots  ring.Shard
	caches map[*kind]*informer // for the kinds that are not shared

	mu   sync.Mutex // guards term, and the entries in it
	term *term      // nil unless the shard is served and admits work
}

// A term is one spell of serving a shard. What it learns about objects ends with it,
// because another member may hold the shard before the next.
type term struct {
	*loadedShard
	ctx     context.Context
	tenure  *shard.Tenure
	entries map[objectID]*entry
	running sync.WaitGroup

	// resumeFrom is how far the last holder's resyncs had got. It applies until the caches have been scanned.
	resumeFrom time.Time
	scanned    bool
	began      time.Time
	reportedAt time.Time
}

// over reports whether the term admits no more work. The shard's lock must be held.
func (t *term) over() bool { return t.term != t }

// shardWorker keeps the [shard.Worker] methods out of the Fleet's API.
type shardWorker struct{ fleet *Fleet }

func (w shardWorker) Load(ctx context.Context, slots ring.Shard, ready func()) {
	f := w.fleet
	s := &loadedShard{fleet: f, slots: slots, caches: map[*kind]*informer{}}
	for _, k := range f.kinds {
		if !k.shared {
			s.caches[k] = k.newInformer(k.source(selector("in", slots)), k.empty,
				func(key types.NamespacedName, was, is client.Object) {
					s.changed(k, key, true)
					s.recheckDependents(k.providedBy(was, is))
				})
		}
	}
	f.mu.Lock()
	f.shards[slots] = s
	f.mu.Unlock()

	var wg sync.WaitGroup
	if runInformers(ctx, ctx.Done(), &wg, s.caches) {
		ready()
	}
	<-ctx.Done()
	wg.Wait()

	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.shards, slots)
}

func (w shardWorker) Serve(ctx context.Context, slots ring.Shard, tenure *shard.Tenure) {
	f := w.fleet
	f.mu.RLock()
	s := f.shards[slots]
	f.mu.RUnlock()

	t := &term{loadedShard: s, ctx: ctx, tenure: tenure, entries: map[objectID]*entry{}, began: time.Now()}
	t.resumeFrom = f.resumeFrom(slots, t.began)
	f.metrics.handovers.WithLabelValues(tenure.Cause()).Inc()
	s.mu.Lock()
	s.term = t
	s.mu.Unlock()
	for _, k := range f.kinds {
		s.each(k, (*informer).list, func(key types.NamespacedName) { s.changed(k, key, false) })
	}
	s.mu.Lock()
	t.scanned = true
	objects := len(t.entries)
	s.mu.Unlock()
	f.opts.Logger.Info("Queued the shard's objects", "shard", slots.String(), "objects", objects)

	select {
	case <-tenure.Ending():
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.term = nil
	for _, e := range t.entries {
		f.queue.Remove(e)
		if e.attempt != nil {
			e.attempt.interrupt(errHandover)
		}
	}
	s.mu.Unlock()
	t.finish()

	s.mu.Lock()
	progress := t.progress(time.Now())
	if ctx.Err() != nil {
		// A replica that was frozen is late to notice its loss, and must not talk over a successor.
		progress.At = t.reportedAt.UnixMilli()
	}
	s.mu.Unlock()
	f.leaveProgress(slots, progress)
}

// finish waits for the attempts of a term that is over.
func (t *term) finish() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		t.running.Wait()
	}()
	for {
		select {
		case <-done:
			return
		case <-time.After(finishWithin / 8):
		}
		t.mu.Lock()
		for _, e := range t.entries {
			if e.attempt != nil {
				e.attempt.abandon()
			}
		}
		t.mu.Unlock()
	}
}

// eachTerm visits the shards that are being served, each under its lock.
func (f *Fleet) eachTerm(visit func(*term)) {
	for _, s := range f.loadedShards() {
		s.mu.Lock()
		if s.term != nil {
			visit(s.term)
		}
		s.mu.Unlock()
	}
}

// each visits what pick finds of a kind, in the shard's own cache and in its slots of the fleet-wide one.
func (s *loadedShard) each(k *kind, pick func(*informer) []client.Object, visit func(types.NamespacedName)) {
	if own := s.caches[k]; own != nil {
		for _, obj := range pick(own) {
			visit(client.ObjectKeyFromObject(obj))
		}
	}
	for _, obj := range pick(k.fleetWide) {
		if s.slots.Contains(k.slotOf(obj)) {
			visit(client.ObjectKeyFromObject(obj))
		}
	}
}

// lookup returns the newest cached version of an object that this shard must see to, or nil.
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

// atHolder visits the loaded shards that may contain the object. During resharding there
// can be two, and for a kind with a Key it can be any.
func (f *Fleet) atHolder(k *kind, key types.NamespacedName, visit func(*loadedShard)) {
	slot := ring.Slot(key.Namespace, key.Name)
	for _, s := range f.loadedShards() {
		if k.key != nil || s.slots.Contains(slot) {
			visit(s)
		}
	}
}

// fleetWideChanged handles a change to a stray or to a shared object.
func (f *Fleet) fleetWideChanged(k *kind, key types.NamespacedName, was, is client.Object) {
	if k.onChange != nil {
		k.onChange()
	}
	if k.reconcile != nil {
		f.atHolder(k, key, func(s *loadedShard) { s.changed(k, key, k.shared) })
	}
	if k.shared {
		names := k.providedBy(was, is)
		for _, s := range f.loadedShards() {
			s.recheckDependents(names)
		}
	}
}

func (k *kind) providedBy(was, is client.Object) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(k.provides(was), k.provides(is)))))
}

func (s *loadedShard) recheckDependents(names []string) {
	for _, name := range names {
		dependents := func(i *informer) []client.Object { return i.indexed(indexNeeds, name) }
		for _, dependent := range s.fleet.kinds {
			s.each(dependent, dependents, func(key types.NamespacedName) { s.recheck(dependent, key) })
		}
	}
}
