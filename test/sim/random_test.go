package sim

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/shard/member"
)

var seeds = flag.Uint64("seeds", 16, "how many seeds TestRandomFaults runs")

// A seed fixes the schedule of faults, but not the order in which goroutines that are
// ready at one instant run. To repeat a failure, run its subtest with -count.
func TestRandomFaults(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			simulate(t, seed, func(w *world) { randomFaults(w, seed) })
		})
	}
}

func randomFaults(w *world, seed uint64) {
	begin := time.Now()
	w.noWatches = seed%3 == 0
	limit := ratelimit.Limit{QPS: 10, Burst: 10, WriteQPS: 3, PeriodicQPS: 5, InFlight: 6}
	w.limit, w.latency = limit, 50*time.Millisecond
	w.answer(func(*process) *http.Response {
		if w.rng.IntN(20) == 0 {
			return nil
		}
		return &http.Response{StatusCode: http.StatusOK}
	})
	schedule := rand.New(rand.NewPCG(seed, 1))
	timings := []member.Timings{
		{},
		{LeaseDuration: 4 * time.Second, RenewDeadline: 3 * time.Second, RetryPeriod: time.Second},
		{LeaseDuration: 15 * time.Second, RenewDeadline: 14 * time.Second, RetryPeriod: 5 * time.Second},
	}
	start := func() { w.start(member.Options{Timings: timings[schedule.IntN(len(timings))]}) }
	start()
	w.setLossy(true)

	for range 40 {
		p := w.procs[schedule.IntN(len(w.procs))]
		switch fault, pick := schedule.IntN(16), schedule.Int(); {
		case fault < 4 && len(w.procs) < 6:
			start()
		case fault < 6:
			w.kill(p)
		case fault < 8:
			w.terminate(p)
		case fault < 11:
			p.cutOff.Store(!p.cutOff.Load())
		case fault == 11:
			w.reshard(1 + pick%16)
		case fault == 12:
			w.tamper(pick, func(l *lease) { _, _ = w.store.remove(l.Name, nil) })
		case fault == 13:
			w.tamper(pick, func(l *lease) {
				l.Spec.HolderIdentity = new(p.member.View().Self)
				_, _ = w.store.put(l, false)
			})
		case fault == 14 && pick%4 == 0:
			w.deleteAllLeases()
		case fault == 15:
			w.setLimit([]ratelimit.Limit{limit, {QPS: 2, Burst: 2, WriteQPS: 1, PeriodicQPS: 1, InFlight: 1}}[pick%2])
		}
		if len(w.procs) == 0 {
			start()
		}
		w.run(time.Duration(schedule.IntN(8000)) * time.Millisecond)
	}

	w.setLossy(false)
	for _, p := range w.procs {
		p.cutOff.Store(false)
	}
	w.run(time.Minute)
	w.await("the fleet to recover", time.Minute, w.settled)
	w.await("old Leases to be cleaned up", time.Minute, func() bool { return len(w.store.list("")) == len(w.procs)+w.shards+1 })
	w.checkCap(begin, limit.QPS, limit.Burst)
	w.checkCapOf(func(kind work) bool { return kind.write }, begin, limit.WriteQPS, limit.Burst)
	w.checkCapOf(func(kind work) bool { return kind.priority == ratelimit.Periodic }, begin, limit.PeriodicQPS, limit.Burst)
}

// tamper does something by hand to one Lease.
func (w *world) tamper(pick int, change func(*lease)) {
	if all := w.store.list(""); len(all) > 0 {
		change(all[pick%len(all)].DeepCopy())
	}
}

func (w *world) deleteAllLeases() {
	for _, l := range w.store.list("") {
		_, _ = w.store.remove(l.Name, nil)
	}
}
