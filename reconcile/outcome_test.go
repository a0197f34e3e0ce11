package reconcile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

var errReconcile = errors.New("the server said no")

func TestOutcomeDecidesTheNextAttempt(t *testing.T) {
	configMaps := corev1.Resource("configmaps")
	for name, tc := range map[string]struct {
		result      ctrl.Result
		err         error
		next        queue.Class
		least, most time.Duration
		logged      bool
	}{
		"success":                      {next: queue.Resync, least: testPeriod, most: testPeriod},
		"RequeueAfter":                 {result: ctrl.Result{RequeueAfter: 7 * time.Second}, next: queue.Retry, least: 7 * time.Second, most: 7 * time.Second},
		"RequeueAfter past the resync": {result: ctrl.Result{RequeueAfter: time.Hour}, next: queue.Resync, least: testPeriod, most: testPeriod},
		"an error":                     {err: errReconcile, next: queue.Retry, least: 750 * time.Millisecond, most: time.Second, logged: true},
		"a terminal error":             {err: fmt.Errorf("wrapped: %w", ctrl.TerminalError(errReconcile)), next: queue.Resync, least: testPeriod, most: testPeriod},
		"a conflict":                   {err: apierrors.NewConflict(configMaps, "a", errReconcile), next: queue.Retry, least: 750 * time.Millisecond, most: time.Second},
		"another object is not found":  {err: apierrors.NewNotFound(configMaps, "b"), next: queue.Retry, least: 750 * time.Millisecond, most: time.Second, logged: true},
		"not found":                    {err: apierrors.NewNotFound(configMaps, "a"), next: queue.Retry, least: 750 * time.Millisecond, most: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withReplica(t, oneObject(queue.None), func(t *testing.T, r *replica) {
				r.nextCall(queue.Resync).end(func() (ctrl.Result, error) { return tc.result, tc.err })
				r.callAfter(tc.next, tc.least, tc.most)
				if logged := len(r.failureLogs) > 0; logged != tc.logged {
					t.Errorf("logged as a failure: %t, want %t", logged, tc.logged)
				}
			})
		})
	}
}

func TestRaceThatIsLostAgainAndAgainIsLogged(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
		class := queue.Edit
		for attempt := range quietRaces + 1 {
			r.nextCall(class).returns(apierrors.NewNotFound(corev1.Resource("configmaps"), "a"))
			if class = queue.Retry; len(r.failureLogs) != attempt/quietRaces {
				t.Errorf("attempt %d has left %d failures in the log", attempt, len(r.failureLogs))
			}
		}
	})
}

func TestBackOffDoublesUpToTheResyncPeriod(t *testing.T) {
	withReplica(t, oneObject(queue.None), func(_ *testing.T, r *replica) {
		r.nextCall(queue.Resync).returns(errReconcile)
		// The resyncs that fall due meanwhile are left out.
		for backOff := time.Second; backOff < testPeriod; backOff *= 2 {
			r.callAfterBackOff(backOff).returns(errReconcile)
		}
		r.callAfter(queue.Retry, 96*time.Second, testPeriod).returns(errReconcile)
		r.callAfter(queue.Retry, testPeriod, testPeriod)
	})
}

func TestBackOffStartsOver(t *testing.T) {
	for name, reset := range map[string]func(*replica) *call{
		"after a success": func(r *replica) *call {
			r.callAfterBackOff(4 * time.Second).returns(nil)
			return r.nextCall(queue.Resync)
		},
		"with an edit, which does not wait for it": func(r *replica) *call {
			r.edit("a")
			return r.callNow(queue.Edit)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withReplica(t, oneObject(queue.None), func(_ *testing.T, r *replica) {
				r.nextCall(queue.Resync).returns(errReconcile)
				r.callAfterBackOff(time.Second).returns(errReconcile)
				r.callAfterBackOff(2 * time.Second).returns(errReconcile)
				reset(r).returns(errReconcile)
				r.callAfterBackOff(time.Second)
			})
		})
	}
}

// Otherwise a reconciler that forgets to record its work would run in a tight loop.
func TestSuccessThatLeavesTheObjectDueBacksOff(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(_ *testing.T, r *replica) {
		r.callNow(queue.Edit).returns(nil)
		r.callAfterBackOff(time.Second).returns(nil)
		r.callAfterBackOff(2 * time.Second)
	})
}

func TestPanicIsLoggedWithItsStackAndRetried(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
		r.callNow(queue.Edit).end(func() (ctrl.Result, error) { panic("out of range") })
		if len(r.failureLogs) != 1 {
			t.Fatalf("%d failures were logged, want 1", len(r.failureLogs))
		}
		if line := <-r.failureLogs; !strings.Contains(line, "panicked: out of range") || !strings.Contains(line, "outcome_test.go") {
			t.Errorf("the log line is %s", line)
		}
		r.callAfterBackOff(time.Second)
	})
}

func TestDeletedObjectIsNotRetried(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
		c := r.callNow(queue.Edit)
		r.update("a", func(obj *corev1.ConfigMap) { obj.Finalizers = nil })
		r.must(r.api.Delete(t.Context(), c.obj))
		r.syncCaches()
		c.returns(errReconcile)
		r.wantNoCallFor(testPeriod)
		r.wantAPICalls("get")
	})
}
