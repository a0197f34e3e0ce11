package reconcile

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// allowOneRequestPerSecond gives the server a new budget, whose bucket is empty.
func (r *replica) allowOneRequestPerSecond() {
	r.fleet.SetLimits(nil)
	synctest.Wait()
	r.fleet.SetLimits(map[string]ratelimit.Limit{testServer: {QPS: 1, Burst: 1}})
	synctest.Wait()
}

func (r *replica) awaitAll(requests ...<-chan error) {
	r.t.Helper()
	for _, request := range requests {
		r.must(<-request)
	}
}

func TestRequestWaitsForATokenAndTheWaitIsMeasured(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
		c := r.callNow(queue.Edit)
		r.allowOneRequestPerSecond()
		r.server.setLatency(time.Minute)
		request := r.startRequest(c.ctx, http.MethodGet, "/a")
		advance(999 * time.Millisecond)
		r.wantReceived()
		advance(2 * time.Millisecond)
		r.wantReceived("GET /a")
		r.awaitAll(request)

		var metric dto.Metric
		r.must(r.fleet.metrics.tokenWait.WithLabelValues(testServer, "edit").(prometheus.Metric).Write(&metric))
		if h := metric.GetHistogram(); h.GetSampleCount() != 1 || h.GetSampleSum() < 0.999 || h.GetSampleSum() > 1.001 {
			t.Errorf("%d waits of %v s in all were measured, want one of 1 s", h.GetSampleCount(), h.GetSampleSum())
		}
	})
}

func TestServerWithoutALimitGetsNoRequest(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
		c := r.callNow(queue.Edit)
		r.fleet.SetLimits(nil)
		if r.send(c.ctx, http.MethodGet, "/a") == nil {
			t.Error("the request succeeded")
		}
		r.wantReceived()
	})
}

func TestOrderOfTokens(t *testing.T) {
	for name, tc := range map[string]struct {
		// prepare returns the context for the resync's request.
		prepare func(*replica, *call) context.Context
		want    []string
	}{
		"edits go before retries, and retries before resyncs": {
			prepare: func(_ *replica, resync *call) context.Context { return resync.ctx },
			want:    []string{"GET /edit", "GET /retry", "GET /resync"},
		},
		"a reconciler may set its own priority": {
			prepare: func(_ *replica, resync *call) context.Context {
				return ratelimit.WithPriority(resync.ctx, ratelimit.Urgent+1)
			},
			want: []string{"GET /resync", "GET /edit", "GET /retry"},
		},
		"an attempt that has written is as urgent as an edit": {
			prepare: func(r *replica, resync *call) context.Context {
				r.must(r.send(resync.ctx, http.MethodPost, "/resync"))
				return resync.ctx
			},
			want: []string{"POST /resync", "GET /resync", "GET /edit", "GET /retry"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withReplica(t, oneObject(queue.None), func(t *testing.T, r *replica) {
				resyncCtx := tc.prepare(r, r.nextCall(queue.Resync))
				begin := func(class queue.Class) *call {
					advance(time.Second)
					r.must(r.api.Create(t.Context(), labelledObject(class.String(), class)))
					r.syncCaches()
					return r.callNow(class)
				}
				retry, edit := begin(queue.Retry), begin(queue.Edit)

				r.allowOneRequestPerSecond()
				r.awaitAll(r.startRequest(resyncCtx, http.MethodGet, "/resync"), r.startRequest(retry.ctx, http.MethodGet, "/retry"),
					r.startRequest(edit.ctx, http.MethodGet, "/edit"))
				r.wantReceived(tc.want...)
			})
		})
	}
}

func TestNamespacesTakeTurnsForTokens(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
		first := r.callNow(queue.Edit)
		advance(time.Second)
		other := labelledObject("a", queue.Edit)
		other.Namespace, other.Labels = "other-tenant", nil
		r.must(r.api.Create(t.Context(), other))
		r.syncCaches()
		r.syncCaches()
		second := r.callNow(queue.Edit)

		r.allowOneRequestPerSecond()
		r.awaitAll(r.startRequest(first.ctx, http.MethodGet, "/first"), r.startRequest(first.ctx, http.MethodGet, "/first"),
			r.startRequest(second.ctx, http.MethodGet, "/second"))
		r.wantReceived("GET /first", "GET /second", "GET /first")
	})
}

func TestRepliesThatAreReportedAsTrouble(t *testing.T) {
	for name, tc := range map[string]struct {
		status, replies int
		trouble         bool
	}{
		"many 404s":  {status: http.StatusNotFound, replies: 20},
		"one 429":    {status: http.StatusTooManyRequests, replies: 1, trouble: true},
		"one 503":    {status: http.StatusServiceUnavailable, replies: 1, trouble: true},
		"two 502s":   {status: http.StatusBadGateway, replies: 2},
		"three 502s": {status: http.StatusBadGateway, replies: 3, trouble: true},
		"nine 500s":  {status: http.StatusInternalServerError, replies: 9},
		"ten 500s":   {status: http.StatusInternalServerError, replies: 10, trouble: true},
	} {
		t.Run(name, func(t *testing.T) {
			withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
				c := r.callNow(queue.Edit)
				r.server.setReply(tc.status, nil)
				for range tc.replies {
					r.must(r.send(c.ctx, http.MethodGet, "/a"))
				}
				synctest.Wait()
				if trouble := len(r.troubleReports) > 0 && <-r.troubleReports == testServer; trouble != tc.trouble {
					t.Errorf("trouble was reported: %t, want %t", trouble, tc.trouble)
				}
			})
		})
	}
}

func TestCancelledRequestsAreNoTrouble(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
		c := r.callNow(queue.Edit)
		r.server.setLatency(time.Hour)
		advance(time.Second) // The bucket starts empty.
		for range 3 {
			r.startRequest(c.ctx, http.MethodGet, "/a")
		}
		r.wantReceived("GET /a", "GET /a", "GET /a")
		r.beginHandover()
		c.wantCause(errHandover)
		if len(r.troubleReports) > 0 {
			t.Error("trouble was reported")
		}
	})
}

func TestRetryAfterPausesEdits(t *testing.T) {
	withReplica(t, oneObject(queue.Edit), func(_ *testing.T, r *replica) {
		c := r.callNow(queue.Edit)
		r.server.setReply(http.StatusTooManyRequests, http.Header{"Retry-After": {"20"}})
		r.must(r.send(c.ctx, http.MethodGet, "/refused"))

		next := r.startRequest(c.ctx, http.MethodGet, "/next")
		advance(20*time.Second - time.Millisecond)
		r.wantReceived("GET /refused")
		advance(time.Second)
		r.wantReceived("GET /refused", "GET /next")
		r.awaitAll(next)
	})
}

func TestDemandCountsTheRequestsOfResyncsThatSucceed(t *testing.T) {
	var objects []*corev1.ConfigMap
	for i := range minSample + 1 {
		objects = append(objects, labelledObject(strconv.Itoa(i), queue.None))
	}
	withReplica(t, objects, func(t *testing.T, r *replica) {
		for range minSample {
			c := r.nextCall(queue.Resync)
			for range 3 {
				r.must(r.send(c.ctx, http.MethodGet, "/a"))
			}
			c.returns(nil)
		}
		r.nextCall(queue.Resync).returns(errReconcile)
		advance(5 * time.Second) // A heartbeat publishes the counts.

		want := 3 * float64(len(objects)) / testPeriod.Seconds()
		if got := r.fleet.Status().Demands[testServer].Resync; math.Abs(got-want) > 1e-9 {
			t.Errorf("the demand of resyncs is %v requests a second, want %v", got, want)
		}
	})
}

func TestBulkRetryStaysBehindEditsEvenOnceItHasWritten(t *testing.T) {
	for name, want := range map[string][]string{"plain": {"POST /retry", "GET /retry", "GET /edit"}, bulkName: {"POST /retry", "GET /edit", "GET /retry"}} {
		withReplica(t, []*corev1.ConfigMap{labelledObject(name, queue.Retry)}, func(t *testing.T, r *replica) {
			retry := r.callNow(queue.Retry)
			r.must(r.send(retry.ctx, http.MethodPost, "/retry"))
			advance(time.Second)
			r.must(r.api.Create(t.Context(), labelledObject("edited", queue.Edit)))
			r.syncCaches()
			edit := r.callNow(queue.Edit)

			r.allowOneRequestPerSecond()
			r.awaitAll(r.startRequest(retry.ctx, http.MethodGet, "/retry"), r.startRequest(edit.ctx, http.MethodGet, "/edit"))
			r.wantReceived(want...)
		})
	}
}
