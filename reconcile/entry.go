package reconcile

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

type objectID struct {
	kind *kind
	key  types.NamespacedName
}

// An entry is what a term knows about one object. It is always either in the queue
// or being attempted. The shard's lock guards it.
type entry struct {
	objectID
	term    *term
	attempt *attempt

	// known is the newest resourceVersion that the API server has given this term
	// directly. Until there is one, the cache may lack the last holder's writes.
	known string
	// arriving means that this term labelled the object, and the cache has not shown it yet.
	arriving bool
	// stuckAt is a resourceVersion that was attempted without effect. If it is still
	// due, it backs off like a failure.
	stuckAt string

	failures          int
	retryAt, resyncAt time.Time
	period            time.Duration
}

// older reports whether resourceVersion a precedes b, for one kind of object.
func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// changed schedules an object after a change in a cache; own says that it is the
// cache where the object lives once it is labelled.
func (s *loadedShard) changed(k *kind, key types.NamespacedName, own bool) {
	s.update(objectID{k, key}, func(e *entry) { e.arriving = e.arriving && !own })
}

// recheck schedules an object after a change in something that it needs.
func (s *loadedShard) recheck(k *kind, key types.NamespacedName) {
	s.update(objectID{k, key}, func(e *entry) { e.stuckAt = "" })
}

func (s *loadedShard) update(id objectID, change func(*entry)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.term == nil {
		return
	}
	e := s.term.entries[id]
	if e == nil {
		e = &entry{objectID: id, term: s.term}
		s.term.entries[id] = e
	}
	change(e)
	e.schedule()
}

// schedule puts the entry where the object's state says that it belongs.
func (e *entry) schedule() {
	t, obj := e.term, e.term.lookup(e.objectID)
	switch {
	case e.attempt != nil:
		// An edit does not wait for background work on the same object.
		if e.attempt.class != queue.Edit && obj != nil && older(e.attempt.version, obj.GetResourceVersion()) && e.due(obj) == queue.Edit {
			e.attempt.interrupt(errSuperseded)
		}
	case obj == nil && !e.arriving:
		t.fleet.queue.Remove(e)
		delete(t.entries, e.objectID)
	default:
		class, at := e.next(obj, time.Now())
		t.fleet.queue.Set(e, e.key.Namespace, class, at)
	}
}

// next returns the entry's next work and when it is due. The object may be nil.
func (e *entry) next(obj client.Object, now time.Time) (queue.Class, time.Time) {
	if obj != nil || e.resyncAt.IsZero() {
		period := cmp.Or(max(e.kind.period(obj), 0), e.term.fleet.opts.ResyncPeriod)
		if period != e.period || e.resyncAt.IsZero() {
			e.period, e.resyncAt = period, queue.NextResync(e.kind.name+"/"+e.key.String(), period, now)
		}
	}
	if due := e.due(obj); due != queue.None {
		if obj.GetResourceVersion() != e.stuckAt {
			return due, now
		}
		if e.retryAt.IsZero() {
			e.backOff(now)
		}
	}
	if !e.retryAt.IsZero() && (e.retryAt.Before(e.resyncAt) || !e.retryAt.After(now)) {
		return queue.Retry, e.retryAt
	}
	return queue.Resync, e.resyncAt
}

// due is the work that the object's state calls for. A version that is known to be
// outdated calls for none: the newer one is on its way.
func (e *entry) due(obj client.Object) queue.Class {
	switch {
	case e.outdated(obj):
		return queue.None
	case e.kind.unmarked(obj) || malformed(obj) != nil:
		return queue.Edit
	default:
		return e.kind.due(obj)
	}
}

func (e *entry) outdated(obj client.Object) bool {
	return obj == nil || older(obj.GetResourceVersion(), e.known)
}

func (e *entry) backOff(now time.Time) {
	e.failures++
	e.retryAt = now.Add(queue.Backoff(e.failures))
}
