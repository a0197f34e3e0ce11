package reconcile

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// An interruption is an error that ends an attempt but does not count as a failure of the object.
type interruption string

func (i interruption) Error() string { return string(i) }

// Is lets a reconciler, and the libraries that it uses, take the cause of its context for the cancellation that it is.
func (interruption) Is(target error) bool { return target == context.Canceled }

const (
	errHandover      interruption = "the shard is being handed over"
	errNotHolder     interruption = "this replica does not hold the object's shard"
	errObjectChanged interruption = "the object has changed"
)

// The states of an attempt. They decide whether it may be cancelled.
const (
	reading     int32 = iota // no write has been sent
	writing                  // a write is under way
	written                  // a write has been sent, and has ended
	interrupted              // cancelled; no more requests may be sent
)

// handoverGrace is how long a handover waits for an attempt after each of its writes. An attempt
// that takes longer is waiting for its server, and must not hold up the shard's other objects.
const handoverGrace = 2 * time.Second

// An attempt is one run of a reconciler.
type attempt struct {
	entry     *entry
	cancel    context.CancelCauseFunc
	state     atomic.Int32
	wroteAt   atomic.Pointer[time.Time]
	requests  atomic.Int32
	lane      string
	began     time.Time
	editSince time.Time
	// catchingUp means that the resync fell due before this term began.
	catchingUp bool
	// unhurried means that it is a bulk retry, and that neither an edit nor a handover waits for it.
	unhurried atomic.Bool

	// Only the attempt's own goroutine changes these fields, and it holds the shard's lock to do so.
	class  queue.Class
	check  Check // zero unless the class is Resync
	period time.Duration
	// requested is what it has taken of the entry's, and gives back if it is interrupted.
	requested queue.Class
	version   string // the resourceVersion of the object that the reconciler is given
}

type attemptKey struct{}

// interrupt cancels the attempt, unless it has sent a write and so should finish.
func (a *attempt) interrupt(cause interruption) {
	a.unhurried.Store(false)
	if a.state.CompareAndSwap(reading, interrupted) {
		a.cancel(cause)
	}
}

// interruptIfStalled cancels an attempt whose last write ended at least handoverGrace ago. It
// never cancels during a write.
func (a *attempt) interruptIfStalled() {
	if at := a.wroteAt.Load(); at != nil && time.Since(*at) >= handoverGrace && a.state.CompareAndSwap(written, interrupted) {
		a.cancel(errHandover)
	}
}

// ClassOf returns the class of the reconcile that the context belongs to, or None.
func ClassOf(ctx context.Context) queue.Class {
	if a := attemptOf(ctx); a != nil {
		return a.class
	}
	if ctx.Value(sharedReadKey{}) != nil {
		return queue.Resync
	}
	return queue.None
}

// PeriodOf returns the resync period, including any multiplier, of the object that the context
// is reconciling. It returns zero for any other context.
func PeriodOf(ctx context.Context) time.Duration {
	if a := attemptOf(ctx); a != nil {
		return a.period
	}
	return 0
}

func attemptOf(ctx context.Context) *attempt {
	a, _ := ctx.Value(attemptKey{}).(*attempt)
	return a
}

// dispatch runs an attempt, in a goroutine of its own, for each entry that the queue hands out.
func (f *Fleet) dispatch(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for {
		j, place := f.queue.Get(ctx)
		if place.Class == queue.None {
			return
		}
		workers.Go(func() {
			defer f.queue.Done(place)
			if ctx, a, obj := j.begin(place); a != nil {
				result, err := a.run(ctx, obj)
				a.finish(ctx, result, err)
			}
		})
	}
}

// begin starts an attempt, or returns a nil attempt if the job is no longer due or may not
// start. It also returns the cached object, which is nil while the entry is awaiting the cache.
func (j job) begin(place queue.Place) (context.Context, *attempt, client.Object) {
	e, t := j.entry, j.term
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended() || t.entries[e.objectID] != e || e.attempt != nil {
		return nil, nil, nil
	}
	obj, now := t.lookup(e.objectID), time.Now()
	work, workAt := e.nextWork(obj, now)
	if rightPlace, at := j.placeBeside(work, workAt, now); at.After(now) || e.isOver(obj) || rightPlace != place {
		e.schedule()
		return nil, nil, nil
	}
	if !t.tenure.Valid() {
		// The term is about to end, unless a heartbeat arrives first.
		t.fleet.queue.Set(j, place, now.Add(100*time.Millisecond))
		return nil, nil, nil
	}

	if place.Class == queue.Edit {
		// An edit asks for something new, so earlier failures do not lengthen its back-off.
		e.failures = 0
	}
	a := &attempt{entry: e, class: place.Class, lane: e.lane, period: e.shortestPeriod(), began: now, editSince: e.editSince}
	if j.check != noCheck {
		c := e.checks[j.check]
		a.check, a.period, a.catchingUp = c.Check, c.stretched, c.dueAt.Before(t.began)
	}
	a.unhurried.Store(e.bulk && a.class == queue.Retry)
	a.requested, e.requested, e.editSince = e.requested, queue.None, time.Time{}
	if obj != nil {
		a.version = obj.GetResourceVersion()
	}
	log := t.fleet.opts.Logger.WithValues("kind", e.kind.name, "namespace", e.key.Namespace, "name", e.key.Name, "class", a.class.String())
	ctx, cancel := context.WithCancelCause(context.WithValue(logr.NewContext(t.ctx, log), attemptKey{}, a))
	a.cancel, e.attempt = cancel, a
	e.dequeue()
	t.running.Add(1)
	return ctx, a, obj
}

// errNothingToDo ends an attempt before the reconciler runs. It counts as neither a success nor a failure.
const errNothingToDo interruption = "nothing to do"

// run calls the reconciler, turns a panic into an error, and notes the resourceVersion that the reconciler wrote.
func (a *attempt) run(ctx context.Context, cached client.Object) (result ctrl.Result, err error) {
	e := a.entry
	obj, err := a.prepare(ctx, cached)
	// The reconciler may still be able to let go of an object that is being deleted.
	if err == nil && obj.GetDeletionTimestamp() == nil {
		err = e.kind.panicFor(obj)
	}
	if err != nil {
		return result, err
	}
	if err := malformed(obj); err != nil && !e.kind.mustFinalize(obj) {
		if recorder := e.term.fleet.opts.Recorder; recorder != nil {
			recorder.Event(obj, corev1.EventTypeWarning, "Malformed", err.Error())
		}
		return result, err
	}

	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the reconciler panicked: %v\n%s", p, debug.Stack())
		}
		a.noteWritten(obj.GetResourceVersion())
	}()
	return e.kind.reconcile(e.term.fleet.withPriority(ratelimit.WithTenant(ctx, e.key.Namespace), a.class, a.check.Part), obj)
}

// noteWritten takes a version that the reconciler has of the object. The next attempt waits for the cache to have it.
func (a *attempt) noteWritten(version string) {
	e := a.entry
	e.term.mu.Lock()
	defer e.term.mu.Unlock()
	if !older(a.version, version) || older(version, e.confirmedVersion) {
		return
	}
	if e.confirmedVersion != "" && e.term.firstOwnVersion[e.kind] == "" {
		e.term.firstOwnVersion[e.kind] = version
	}
	e.confirmedVersion = version
}

// withPriority gives requests that of this work.
func (f *Fleet) withPriority(ctx context.Context, class queue.Class, part string) context.Context {
	switch class {
	case queue.Edit:
		return ratelimit.WithPriority(ctx, ratelimit.Urgent)
	case queue.Retry:
		return ratelimit.WithPriority(ctx, ratelimit.Background)
	default:
		return ratelimit.WithRank(ctx, f.rank(part))
	}
}

// prepare returns the object to give the reconciler. It labels an object that needs it. It reads
// the object from the API server if the cache is known to be behind, or may be behind and this is
// an edit or a retry. A resync starts from the cache; see confirmVersion. The object may be a placeholder.
func (a *attempt) prepare(ctx context.Context, obj client.Object) (client.Object, error) {
	e, t := a.entry, a.entry.term
	t.mu.Lock()
	// If prepare fails, the entry backs off for as long as the cache shows this version.
	e.attemptedVersion = a.version
	if e.confirmedVersion == "" && older(t.firstOwnVersion[e.kind], a.version) {
		e.confirmedVersion = a.version
	}
	// A plain reconciler reads from the cache anyway, and is written for one that lags.
	outdated, unconfirmed := e.outdated(obj), e.confirmedVersion == "" && e.kind.plain == nil
	t.mu.Unlock()

	var err error
	switch {
	case !outdated && e.kind.needsLabelling(obj):
		// The labelling patch below returns the current object, so no read is needed.
	case !outdated && malformed(obj) != nil && !e.kind.mustFinalize(obj):
		return obj, nil
	case outdated || malformed(obj) != nil || unconfirmed && a.class != queue.Resync:
		obj, err = a.read(ctx)
		if apierrors.IsNotFound(err) && e.kind.plain != nil {
			return a.gone(), nil
		} else if err != nil {
			return nil, err
		}
	default:
		return obj.DeepCopyObject().(client.Object), nil
	}

	inShard, labelled := t.slots.Contains(e.kind.slotOf(obj)), e.kind.selects(obj) && e.kind.needsLabelling(obj)
	if labelled {
		t.fleet.noteLabelling(ctx, obj)
		obj, err = e.kind.label(ctx, t.fleet.client, obj)
		if err != nil {
			return nil, err
		}
	}
	inShard = inShard && e.kind.selects(obj) && e.kind.labelFor(obj) != ""

	t.mu.Lock()
	defer t.mu.Unlock()
	e.confirmedVersion, a.version, e.attemptedVersion = obj.GetResourceVersion(), obj.GetResourceVersion(), ""
	e.awaitingCache = inShard && (e.awaitingCache || labelled) && e.outdated(t.lookup(e.objectID))
	if !inShard {
		// Either a wrong label put the object in this shard, and the holder of its true slot
		// takes over, or the kind's Selector no longer matches it.
		e.retryAt, a.requested = time.Time{}, queue.None
		e.endChecks("", time.Time{})
		return nil, errNothingToDo
	}
	// The fresh object may show that the previous holder has done the work, or may belong in another lane.
	now := time.Now()
	switch work, at := e.nextWork(obj, now); {
	case e.lane != a.lane:
		return nil, errNothingToDo
	case work != queue.None && !at.After(now):
		a.class, a.check = work, Check{}
	case a.class != queue.Resync || e.checkNamed(a.check.Name) == nil || work != queue.None && e.failures > 0:
		return nil, errNothingToDo
	}
	e.attemptedVersion = a.version
	return obj, nil
}

// gone returns what stands for an object that the API server no longer has.
func (a *attempt) gone() client.Object {
	e := a.entry
	e.term.mu.Lock()
	defer e.term.mu.Unlock()
	a.version, e.awaitingCache = "", false
	return e.kind.emptyWithKey(e.key)
}

func (a *attempt) read(ctx context.Context) (client.Object, error) {
	e := a.entry
	obj := e.kind.emptyWithKey(e.key)
	if err := e.term.fleet.client.Get(ctx, e.key, obj, AllowMalformed); err != nil {
		return nil, fmt.Errorf("reading the object: %w", err)
	}
	return obj, nil
}
