package sim

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/ratelimit"
)

// fourIdle runs the scenario on four members with full buckets and the default budget.
func fourIdle(t *testing.T, scenario func(*world)) {
	simulate(t, 1, func(w *world) {
		begin := time.Now()
		w.idle, w.latency, w.limit = true, 10*time.Millisecond, ratelimit.Limit{QPS: 50, Burst: 50, PeriodicQPS: 25}
		w.startSettled(4)
		w.run(5 * time.Second)
		scenario(w)
		w.checkCap(begin, 50, 50)
	})
}

func (w *world) floodAll(kind work) {
	for _, p := range w.procs {
		p.flood(kind)
	}
}

func TestBudgetFollowsDemandWithinThreeSeconds(t *testing.T) {
	fourIdle(t, func(w *world) {
		for i, p := range w.procs {
			stop := p.flood(edits)
			w.run(3 * time.Second)
			if rate, _ := w.rates(time.Second); rate < 45 {
				w.t.Errorf("member %d, alone with its demand, sends %.0f a second", i, rate)
			}
			stop()
		}
	})
}

func TestEditsGoFirstAndOthersKeepATenth(t *testing.T) {
	for name, start := range map[string]func(*world){
		"on every member": func(w *world) { w.floodAll(edits); w.floodAll(retries); w.floodAll(resyncs) },
		"on different members": func(w *world) {
			w.procs[0].flood(edits)
			w.procs[1].flood(retries)
			w.procs[2].flood(resyncs)
		},
	} {
		t.Run(name, func(t *testing.T) {
			fourIdle(t, func(w *world) {
				start(w)
				w.run(5 * time.Second)
				if _, rates := w.rates(time.Minute); rates[edits] < 37 || rates[retries] < 5 || rates[resyncs] < 5 {
					w.t.Errorf("the rates are %v", rates)
				}
			})
		})
	}
}

func TestResyncsUseTheirPartAndDelayNoEdit(t *testing.T) {
	fourIdle(t, func(w *world) {
		w.floodAll(resyncs)
		w.run(5 * time.Second)
		if rate, _ := w.rates(time.Minute); rate < 24.5 || rate > 25.5 {
			w.t.Errorf("resyncs send %.1f a second", rate)
		}
		begin := time.Now()
		for range 4 {
			w.procs[0].send(w.t.Context(), edits)
		}
		if waited := time.Since(begin) - 4*w.latency; waited != 0 {
			w.t.Errorf("an edit's requests waited %s", waited)
		}
	})
}

func TestBacklogOfRetriesLeavesEditsMostOfTheBurst(t *testing.T) {
	fourIdle(t, func(w *world) {
		w.floodAll(retries)
		w.run(5 * time.Second)
		if rate, _ := w.rates(time.Minute); rate < 49.5 {
			w.t.Errorf("retries send %.1f a second", rate)
		}
		// A member's burst is 12 or 13.
		begin := time.Now()
		for range 9 {
			w.procs[0].send(w.t.Context(), edits)
		}
		if waited := time.Since(begin) - 9*w.latency; waited != 0 {
			w.t.Errorf("nine urgent requests waited %s", waited)
		}
	})
}

func TestWritesAndOpenRequestsAreCappedFleetWide(t *testing.T) {
	fourIdle(t, func(w *world) {
		writes := work{write: true}
		w.setLimit(ratelimit.Limit{QPS: 50, Burst: 50, WriteQPS: 4, InFlight: 6})
		w.run(time.Second)
		w.latency = 200 * time.Millisecond
		w.procs[0].flood(writes)
		w.procs[1].flood(writes)
		w.run(3 * time.Second)
		if rate, _ := w.rates(time.Minute); rate < 3.6 || rate > 4.05 {
			w.t.Errorf("%.2f writes a second", rate)
		}

		w.floodAll(edits)
		w.run(5 * time.Second)
		w.idle = false
		w.startSettled(1)
		w.kill(w.procs[0])
		w.run(30 * time.Second)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.mostOpen != 6 {
			w.t.Errorf("%d requests were open at once", w.mostOpen)
		}
	})
}

func TestRaisedLimitTakesEffect(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.idle = true
		w.startSettled(3)
		w.floodAll(edits)
		w.setLimit(ratelimit.Limit{QPS: 100, Burst: 10})
		w.run(time.Second)
		if rate, _ := w.rates(5 * time.Second); rate < 98 {
			w.t.Errorf("%.0f requests a second", rate)
		}
	})
}

func TestOneReplySlowsEveryMember(t *testing.T) {
	for name, tc := range map[string]struct {
		status int
		header http.Header
		pause  time.Duration
	}{
		"429":                {http.StatusTooManyRequests, nil, time.Second},
		"503":                {http.StatusServiceUnavailable, nil, time.Second},
		"Retry-After":        {http.StatusTooManyRequests, http.Header{"Retry-After": {"30"}}, 30 * time.Second},
		"a quota is used up": {http.StatusOK, http.Header{"Ratelimit": {`"baseline";r=0;t=20`}}, 20 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			fourIdle(t, func(w *world) {
				w.floodAll(edits)
				w.run(5 * time.Second)
				w.answer(func(*process) *http.Response {
					w.reply = nil
					return &http.Response{StatusCode: tc.status, Header: tc.header}
				})
				w.run(200 * time.Millisecond)
				writes := w.store.writesOf("budget")
				if rate, _ := w.rates(tc.pause - 300*time.Millisecond); rate != 0 {
					w.t.Errorf("%.1f requests a second during the pause", rate)
				}
				if rate, _ := w.rates(2 * time.Second); rate < 15 || rate > 30 {
					w.t.Errorf("%.1f requests a second after the pause, want about half the limit", rate)
				}
				w.run(10 * time.Second)
				if rate, _ := w.rates(5 * time.Second); rate < 48 || ratelimit.Budgets(w.procs[0].member.View())[0].Slowed {
					w.t.Errorf("%.1f requests a second in the end", rate)
				}
				for i, p := range w.procs {
					if p.troubles.Load() == 0 {
						w.t.Errorf("member %d did not hear of it", i)
					}
				}
				if n := w.store.writesOf("budget") - writes; n > 40 {
					w.t.Errorf("recovering took %d writes", n)
				}
			})
		})
	}
}

// The server allows 2,000 requests in 10 minutes, far below the fleet's limit, and says how many are left.
func TestQuotaIsSpreadOverItsWindow(t *testing.T) {
	fourIdle(t, func(w *world) {
		end, left, refused := time.Now().Add(10*time.Minute), 2000, 0
		w.answer(func(*process) *http.Response {
			if left == 0 {
				refused++
			}
			left = max(left-1, 0)
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Ratelimit": {fmt.Sprintf(`"baseline";r=%d;t=%.0f`, left, time.Until(end).Seconds())}}}
		})
		w.floodAll(edits)
		w.run(9 * time.Minute)
		rate, _ := w.rates(50 * time.Second)
		w.mu.Lock()
		defer w.mu.Unlock()
		if refused > 0 || left > 200 || rate == 0 {
			w.t.Errorf("%d refused, %d left, and %.1f a second at the end", refused, left, rate)
		}
	})
}

func TestServerThatComesBackGetsNoStampede(t *testing.T) {
	fourIdle(t, func(w *world) {
		w.answer(func(*process) *http.Response { return nil })
		for range 5 {
			w.procs[0].send(w.t.Context(), edits)
		}
		w.run(time.Minute)
		if w.procs[3].troubles.Load() == 0 {
			w.t.Error("the others did not hear that it is down")
		}
		// Each member goes by its own requests, which in a fleet are its probes.
		for _, p := range w.procs {
			for range 3 {
				p.send(w.t.Context(), probes)
			}
		}
		w.answer(nil)
		for _, p := range w.procs {
			p.send(w.t.Context(), probes)
		}
		w.run(tick)
		w.floodAll(retries)
		if rate, _ := w.rates(2 * time.Second); rate > 15 {
			w.t.Errorf("%.0f requests a second at once", rate)
		}
		w.run(20 * time.Second)
		if rate, _ := w.rates(5 * time.Second); rate < 48 {
			w.t.Errorf("%.0f requests a second in the end", rate)
		}
	})
}

func TestEditsGoFirstAmongWrites(t *testing.T) {
	fourIdle(t, func(w *world) {
		urgent, corrections := work{write: true}, work{priority: ratelimit.Periodic, write: true}
		w.setLimit(ratelimit.Limit{QPS: 50, Burst: 50, WriteQPS: 2})
		w.procs[0].flood(urgent)
		for _, p := range w.procs[1:] {
			p.flood(corrections)
		}
		w.run(10 * time.Second)
		if _, rates := w.rates(2 * time.Minute); rates[urgent] < 1.6 || rates[corrections] < 0.2 {
			w.t.Errorf("the rates are %v", rates)
		}
	})
}

func TestOccasionalOperationHoardsNoRate(t *testing.T) {
	fourIdle(t, func(w *world) {
		w.setLimit(ratelimit.Limit{QPS: 4, Burst: 4})
		p := w.procs[0]
		p.running.Go(func() {
			for p.ctx.Err() == nil {
				p.send(p.ctx, edits)
				p.send(p.ctx, edits)
				p.pause(1500 * time.Millisecond)
			}
		})
		w.procs[1].flood(retries)
		w.run(10 * time.Second)
		if all, rates := w.rates(2 * time.Minute); all < 3.2 || rates[edits] < 0.6 {
			w.t.Errorf("%.1f of 4 a second are used: %v", all, rates)
		}
	})
}

func TestEditsAtRandomAmongResyncsSeldomMoveTheBudget(t *testing.T) {
	fourIdle(t, func(w *world) {
		w.floodAll(resyncs)
		edit := func(d time.Duration) {
			for range d / tick {
				p := w.procs[w.intN(len(w.procs))]
				p.running.Go(func() { p.send(p.ctx, edits); p.send(p.ctx, edits) })
				w.run(tick)
			}
		}
		edit(20 * time.Second)
		before := w.store.writesOf("budget")
		edit(time.Minute)
		if n := w.store.writesOf("budget") - before; n > 120 {
			t.Errorf("%d writes to the ledger in a minute", n)
		}
	})
}

func TestJoinerDoesNotServeAPauseAgain(t *testing.T) {
	fourIdle(t, func(w *world) {
		w.answer(func(*process) *http.Response {
			w.reply = nil
			return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"120"}}}
		})
		w.procs[0].send(w.t.Context(), edits)
		w.run(110 * time.Second)
		w.startSettled(1)
		w.procs[4].flood(edits)
		during, _ := w.rates(5 * time.Second)
		w.run(20 * time.Second)
		if after, _ := w.rates(5 * time.Second); during > 0 || after < 45 {
			w.t.Errorf("the joiner sent %.0f a second during the pause, and %.0f after it", during, after)
		}
	})
}
