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

// An entry is a term's state for one object. It is always either in the queue
// or being attempted. The shard's lock guards it.
type entry struct {
	objectID
	term    *term
	attempt *attempt

	// confirmedVersion is the newest resourceVersion known to include the previous holder's writes: this
	// term got it straight from the API server, or it is later than the term's firstOwnVersion.
	// While it is empty, the cached object may be stale.
	confirmedVersion string
	// awaitingCache means that this term labelled the object, and the shard's cache does not have it yet.
	awaitingCache bool
	// attemptedVersion is the resourceVersion that the last attempt worked on. If the object is still due
	// at that version, the attempt changed nothing, and the entry backs off as it does after a failure.
	attemptedVersion string

	// requested is the work that events have asked of a plain kind's object, and that no attempt has taken yet.
	requested queue.Class

	failures int
	retryAt  time.Time
	// editSince is when the waiting edit was first seen, or zero if no edit is waiting.
	editSince time.Time
	// attemptedAt is the start of the last attempt that succeeded or returned a terminal error.
	attemptedAt time.Time

	// bulk means that the next work is a retry for which [Kind.Bulk] holds.
	bulk bool
	// run is nil unless the last attempt was a retry.
	run *retryRun

	// lane and checks are from the kind's last answers for the object.
	lane   string
	checks []plannedCheck
}

// A job is what waits in the queue. An entry has one for each check, and one for edits and retries.
type job struct {
	*entry
	// check is an index into the entry's checks, or noCheck.
	check int
}

const noCheck = -1

// older reports whether resourceVersion a precedes b. Both must be of one kind. It is false if either is empty.
func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// changed schedules an object after a change in a cache. inMainCache says that the change was
// in the cache that holds the object once it is labelled, which ends the wait for that cache.
func (s *loadedShard) changed(k *kind, key types.NamespacedName, inMainCache bool) {
	s.update(objectID{k, key}, func(e *entry) { e.awaitingCache = e.awaitingCache && !inMainCache })
}

// recheck schedules an object after one of its dependencies changed. If the object is due, it
// does not wait out its back-off.
func (s *loadedShard) recheck(k *kind, key types.NamespacedName) {
	s.update(objectID{k, key}, func(e *entry) { e.attemptedVersion = "" })
	if k.plain != nil {
		s.wake(objectID{k, key})
	}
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
		s.term.entriesOf[id.kind]++
	}
	change(e)
	e.schedule()
}

// schedule queues the entry for its next work, or drops it if the object is gone. During an
// attempt it only notes a new edit, because the end of the attempt schedules the entry again.
func (e *entry) schedule() {
	t, obj := e.term, e.term.lookup(e.objectID)
	switch {
	case e.attempt != nil:
		if obj == nil || !older(e.attempt.version, obj.GetResourceVersion()) || e.due(obj) != queue.Edit {
			return
		}
		e.editSince = cmp.Or(e.editSince, time.Now())
		// An edit does not wait for background work on the same object.
		if e.attempt.class != queue.Edit {
			e.attempt.interrupt(errObjectChanged)
		}
	case e.isOver(obj):
		e.dequeue()
		t.countInGroups(e, -1)
		delete(t.entries, e.objectID)
		t.entriesOf[e.kind]--
	default:
		now := time.Now()
		class, at := e.nextWork(obj, now)
		if class == queue.Edit {
			e.editSince = cmp.Or(e.editSince, at)
		} else if !e.outdated(obj) {
			e.editSince = time.Time{}
		}
		for check := noCheck; check < len(e.checks); check++ {
			j := job{e, check}
			if place, at := j.placeBeside(class, at, now); place.Class == queue.None {
				t.fleet.queue.Remove(j)
			} else {
				t.fleet.queue.Set(j, place, at)
			}
		}
	}
}

// isOver reports whether the entry will have no more work. A child has none once it is in its owner's shard. The object may be nil.
func (e *entry) isOver(obj client.Object) bool {
	switch {
	case e.awaitingCache || e.requested != queue.None:
		return false
	case obj == nil:
		// A plain reconciler is retried for an object that is gone too.
		return e.kind.plain == nil || e.retryAt.IsZero()
	default:
		return e.kind.isChild() && !e.kind.needsLabelling(obj)
	}
}

func (e *entry) dequeue() {
	for check := noCheck; check < len(e.checks); check++ {
		e.term.fleet.queue.Remove(job{e, check})
	}
}

// nextWork plans the entry's checks, and returns its next edit or retry and when that is due, or None. The object may be nil.
func (e *entry) nextWork(obj client.Object, now time.Time) (queue.Class, time.Time) {
	e.planChecks(obj, now)
	due := e.due(obj)
	e.bulk = due == queue.Retry && e.kind.bulk(obj)
	fresh := e.requestedFor(obj)
	if due != queue.None && obj.GetResourceVersion() != e.attemptedVersion {
		fresh = max(fresh, due)
	}
	if fresh != queue.None {
		if pause := e.run.pauseUntil(); fresh == queue.Retry && pause.After(now) {
			return fresh, pause
		}
		return fresh, now
	}
	if due != queue.None && e.retryAt.IsZero() {
		e.backOff(now)
	}
	retryAt := e.retryAt
	if wakeAt := e.kind.wakeAt(obj); e.failures == 0 && !e.outdated(obj) && wakeAt.After(e.attemptedAt) && (retryAt.IsZero() || wakeAt.Before(retryAt)) {
		retryAt = wakeAt
	}
	if retryAt.IsZero() {
		return queue.None, retryAt
	}
	return queue.Retry, retryAt
}

// placeBeside returns where the job waits and until when, given the entry's next work. The class is None if it does not.
func (j job) placeBeside(work queue.Class, workAt, now time.Time) (queue.Place, time.Time) {
	f, place := j.term.fleet, queue.Place{Lane: j.lane, Tenant: j.key.Namespace}
	switch {
	case j.check == noCheck:
		place.Class = work
		if j.bulk {
			place.Rank = 1
		}
		return place, workAt
	case j.check >= len(j.checks), work != queue.None && (j.failures > 0 || !workAt.After(now)):
		// While an object has work or backs off it gets no checks, because that work verifies it too.
		return place, time.Time{}
	}
	c := j.checks[j.check]
	place.Class, place.Rank = queue.Resync, f.rank(c.Part)
	if f.resyncPaused.Load() && f.usage.tracks(j.lane) {
		return place, now.Add(c.stretched)
	}
	return place, c.dueAt
}

// due returns the class of work that the object's state calls for. An outdated version calls
// for none, because the entry is scheduled again when the cache gets the newer version.
func (e *entry) due(obj client.Object) queue.Class {
	switch {
	case e.outdated(obj):
		return queue.None
	case e.kind.needsLabelling(obj) || malformed(obj) != nil:
		return queue.Edit
	}
	class := e.kind.due(obj)
	if class == queue.None && e.kind.panicFor(obj) != nil {
		return queue.Retry
	}
	return class
}

// outdated reports whether the cached object is missing, or is older than a version that this term has confirmed.
func (e *entry) outdated(obj client.Object) bool {
	return obj == nil || older(obj.GetResourceVersion(), e.confirmedVersion)
}

func (e *entry) backOff(now time.Time) {
	e.failures++
	e.retryAt = now.Add(min(queue.Backoff(e.failures), e.shortestPeriod()))
}
