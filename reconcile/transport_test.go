package reconcile

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

func TestFenceStopsWorkThatBeganUnderAFormerName(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	a := &attempt{cancel: cancel, entry: &entry{term: &term{loadedShard: &loadedShard{fleet: fleetForPlanning(t, time.Minute)}, member: "former"}}}
	if err := a.fence(ctx, true); !errors.Is(err, errNotHolder) || !errors.Is(context.Cause(ctx), errNotHolder) {
		t.Errorf("the fence said %v, and the attempt ended with %v", err, context.Cause(ctx))
	}
}

func TestRequestWithoutAReconcilersContextIsRefused(t *testing.T) {
	withReplica(t, nil, func(t *testing.T, r *replica) {
		if r.send(t.Context(), http.MethodGet, "/a") == nil {
			t.Error("the request succeeded")
		}
		r.wantReceived()
	})
}

// A frozen process wakes before its contexts have ended. WithoutCancel plays that.
func TestFenceIsCheckedAfterTheWaitForAToken(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		t.Run(method, func(t *testing.T) {
			withReplica(t, oneObject(queue.Edit), func(_ *testing.T, r *replica) {
				c := r.callNow(queue.Edit)
				r.allowOneRequestPerSecond()
				waiting := r.startRequest(context.WithoutCancel(c.ctx), method, "/a")
				r.deleteLeases("shard")
				r.wantError(<-waiting, errNotHolder)
				r.wantReceived()
			})
		})
	}
}

func TestInterruptedAttemptSendsNothingEvenWithAnUncancelledContext(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(_ *testing.T, r *replica) {
		c := r.callNow(queue.Edit)
		r.beginHandover()
		r.wantError(r.send(context.WithoutCancel(c.ctx), http.MethodPost, "/a"), errObjectChanged)
		r.wantReceived()
	})
}

func TestWriteThatStillWaitsForItsTokenIsCancelledByAHandover(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(_ *testing.T, r *replica) {
		c := r.callNow(queue.Edit)
		r.allowOneRequestPerSecond()
		waiting := r.startRequest(c.ctx, http.MethodPost, "/a")
		r.beginHandover()
		r.wantError(<-waiting, errHandover)
		r.wantReceived()
	})
}

func TestResyncConfirmsItsVersionBeforeItsFirstWriteOnly(t *testing.T) {
	withReplica(t, oneObject(queue.None), func(_ *testing.T, r *replica) {
		c := r.nextCall(queue.Resync)
		r.must(r.send(c.ctx, http.MethodGet, "/a"))
		r.wantAPICalls()
		r.must(r.send(c.ctx, http.MethodPatch, "/a"))
		r.wantAPICalls("get")
		r.must(r.send(c.ctx, http.MethodDelete, "/a"))
		r.wantAPICalls()
		r.wantReceived("GET /a", "PATCH /a", "DELETE /a")
	})
}

func TestResyncOfAStaleVersionWritesNothingAndIsRepeatedAtOnce(t *testing.T) {
	withReplica(t, oneObject(queue.None), func(t *testing.T, r *replica) {
		r.update("a", func(obj *corev1.ConfigMap) { obj.Data["id"] = "7" })
		c := r.nextCall(queue.Resync)
		err := r.send(c.ctx, http.MethodPost, "/a")
		r.wantError(err, errObjectChanged)
		c.wantCause(errObjectChanged)
		r.wantReceived()

		c.returns(err)
		if repeated := r.callNow(queue.Resync); repeated.obj.Data["id"] != "7" {
			t.Errorf("the repeated resync got %v", repeated.obj.Data)
		}
	})
}

func TestResyncThatCannotConfirmItsVersionWritesNothingAndBacksOff(t *testing.T) {
	withReplica(t, oneObject(queue.None), func(_ *testing.T, r *replica) {
		c := r.nextCall(queue.Resync)
		r.api.objectsDown.Store(true)
		r.wantError(r.send(c.ctx, http.MethodPost, "/a"), errAPIDown)
		r.wantReceived()

		r.api.objectsDown.Store(false)
		c.returns(c.ctx.Err())
		r.callAfterBackOff(time.Second)
	})
}
