package reconcile

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// finish logs and counts the attempt's outcome, sets the entry's next retry and resync from
// it, and queues the entry again.
func (a *attempt) finish(ctx context.Context, result ctrl.Result, err error) {
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	e, t, log := a.entry, a.entry.term, logr.FromContextOrDiscard(ctx)
	defer t.running.Done()
	a.cancel(nil)

	_, wasInterrupted := errors.AsType[interruption](err)
	wasInterrupted = wasInterrupted || err != nil && t.ctx.Err() != nil
	inconclusive, terminal := wasInterrupted || apierrors.IsConflict(err) || apierrors.IsNotFound(err), errors.Is(err, ctrl.TerminalError(nil))
	switch {
	case err == nil:
		log.V(1).Info("Reconciled")
	case wasInterrupted || e.kind.plain == nil && (terminal || a.lostRace(err)):
		log.V(1).Info("Reconcile cut short", "cause", err)
	default:
		log.Error(err, "Reconcile failed")
	}
	// The cost of a resync is estimated only from resyncs that succeeded on schedule.
	// Catching up after a handover costs more requests, but only for a short time.
	if a.class != queue.Resync {
		t.fleet.usage.countOthers(a.lane, a.requests.Load())
	} else if err == nil && !a.catchingUp {
		t.fleet.usage.countResyncs(lanePart{a.lane, a.check.Part}, 1, a.requests.Load())
	}
	if !inconclusive && !a.editSince.IsZero() {
		t.fleet.metrics.editLatency.WithLabelValues(e.kind.name).Observe(time.Since(a.editSince).Seconds())
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	e.attempt = nil
	if !inconclusive {
		e.run = e.run.after(a.class, a.began)
	}
	if inconclusive {
		e.editSince = cmp.Or(a.editSince, e.editSince)
	}
	switch now := time.Now(); {
	case wasInterrupted:
		e.attemptedVersion, e.requested = "", max(e.requested, a.requested)
	case err != nil && !terminal:
		e.awaitingCache = e.awaitingCache && !apierrors.IsNotFound(err)
		e.endChecks("", time.Time{})
		e.backOff(now)
	case a.check.Name != "" && result.RequeueAfter > 0:
		if c := e.checkNamed(a.check.Name); c != nil {
			c.dueAt = now.Add(result.RequeueAfter)
		}
	case a.check.Name != "":
		e.endChecks(a.check.Name, verifiedAt(now, err))
	default:
		e.retryAt, e.attemptedAt = time.Time{}, a.began
		e.endChecks("", verifiedAt(now, err))
		if e.attemptedVersion == "" || e.due(t.lookup(e.objectID)) == queue.None {
			e.failures = 0
		}
		if result.RequeueAfter > 0 {
			e.retryAt = now.Add(result.RequeueAfter)
		}
	}
	if !t.ended() {
		e.schedule()
	}
}

// quietRaces is how many attempts in a row may lose a race before that is logged as a failure.
const quietRaces = 3

// lostRace reports whether the error only says that the object has just been changed or deleted. Its cache will show that soon.
func (a *attempt) lostRace(err error) bool {
	e := a.entry
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return false
	}
	about, resource := refusal.Status().Details, e.kind.mapping.Resource
	e.term.mu.Lock()
	defer e.term.mu.Unlock()
	return about != nil && about.Name == e.key.Name && about.Kind == resource.Resource && e.failures < quietRaces
}

func verifiedAt(now time.Time, err error) time.Time {
	if err != nil {
		return time.Time{}
	}
	return now
}
