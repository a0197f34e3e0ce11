package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard"
)

// A term is this replica's state for one [shard.Tenure]. Nothing that it learns about objects
// is kept for the next term, because another replica may hold the shard in between.
type term struct {
	*loadedShard
	ctx    context.Context
	tenure *shard.Tenure
	// member is the name under which this replica holds the shard.
	member  string
	entries map[objectID]*entry
	// entriesOf counts them by kind.
	entriesOf map[*kind]int
	running   sync.WaitGroup
	// firstOwnVersion holds, for each kind, the first resourceVersion that a reconciler wrote in this term.
	// A cached object with a later version includes all writes by the previous holder, and needs no fresh read.
	firstOwnVersion map[*kind]string
	// resyncGroups counts the checks by lane, part and period, so that a heartbeat can report the
	// resync rate without counting them.
	resyncGroups map[resyncGroup]int

	// resumeFrom is the time up to which the previous holder had done its resyncs. The objects
	// found by the first scan of the caches have their resyncs planned from that time.
	resumeFrom time.Time
	scanned    bool
	began      time.Time
	reportedAt time.Time
}

// ended reports whether the term admits no more work. The shard's lock must be held.
func (t *term) ended() bool { return t.term != t }

// Serve runs one term. It queues the waiting edits first and then every other object, and
// when the tenure ends it waits for the running attempts and announces the resyncs' progress.
func (w shardWorker) Serve(ctx context.Context, slots ring.Shard, tenure *shard.Tenure) {
	f := w.fleet
	f.mu.RLock()
	s := f.shards[slots]
	f.mu.RUnlock()

	t := &term{loadedShard: s, ctx: ctx, tenure: tenure, member: f.Member(), entries: map[objectID]*entry{}, entriesOf: map[*kind]int{}, firstOwnVersion: map[*kind]string{}, resyncGroups: map[resyncGroup]int{}, began: time.Now()}
	t.resumeFrom = f.resumeFrom(slots, t.began)
	f.metrics.handovers.WithLabelValues(tenure.Cause()).Inc()
	s.mu.Lock()
	pendingEdits := s.pendingEdits
	s.term, s.pendingEdits = t, map[objectID]bool{}
	s.mu.Unlock()
	for id := range pendingEdits {
		s.changed(id.kind, id.key, false)
	}
	for _, k := range f.kinds {
		s.eachFleetWide(k, (*store).list, func(key types.NamespacedName) { s.changed(k, key, false) })
	}
	f.opts.Logger.Info("Queued the shard's edits", "shard", slots.String())

	f.scanning.Lock()
	s.scan(func() {})
	s.sweep()
	f.scanning.Unlock()
	servers := f.onlyOthersFail()
	s.mu.Lock()
	t.scanned = true
	if len(servers) > 0 {
		t.retryUnready(servers)
	}
	s.mu.Unlock()

	select {
	case <-tenure.Ending():
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.term = nil
	for _, e := range t.entries {
		e.dequeue()
		if !e.editSince.IsZero() || e.attempt != nil && e.attempt.class == queue.Edit {
			s.pendingEdits[e.objectID] = true
		}
		// A plain reconciler may be acting in ways that the fleet cannot see, so it gets a moment to finish.
		if e.attempt != nil && e.kind.plain == nil {
			e.attempt.interrupt(errHandover)
		}
	}
	s.mu.Unlock()
	t.awaitAttempts()

	s.mu.Lock()
	progress := t.progress(time.Now())
	if ctx.Err() != nil {
		// A frozen replica notices late that it has lost the shard. Its progress is dated to its last
		// heartbeat, so that it does not override the newer progress of the next holder.
		progress.At = t.reportedAt.UnixMilli()
	}
	s.mu.Unlock()
	f.announceProgress(slots, progress)
}

// retryUnready is for a shard from a holder that may have been unable to reach these servers. What failed there should not wait
// for its resync. The shard's lock must be held.
func (t *term) retryUnready(servers []string) {
	for id, e := range t.entries {
		if obj := t.lookup(id); obj != nil && slices.Contains(servers, e.lane) && e.attempt == nil && id.kind.ready != nil && !id.kind.ready(obj) {
			e.retryAt = time.Now()
			e.schedule()
		}
	}
}

// awaitAttempts waits for the attempts of a term that has ended, and cancels those that stall after a write.
func (t *term) awaitAttempts() {
	ended, done := time.Now(), make(chan struct{})
	go func() {
		defer close(done)
		t.running.Wait()
	}()
	for {
		select {
		case <-done:
			return
		case <-time.After(handoverGrace / 8):
		}
		t.mu.Lock()
		for _, e := range t.entries {
			if e.attempt == nil || e.kind.plain != nil && time.Since(ended) < handoverGrace {
				continue
			}
			e.attempt.interrupt(errHandover)
			e.attempt.interruptIfStalled()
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
