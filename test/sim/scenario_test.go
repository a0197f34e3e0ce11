package sim

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/shard/member"
)

var defaults = member.DefaultTimings()

func TestFirstInstallDoesNotWait(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.start(member.Options{})
		w.await("the first member to work", time.Second, w.settled)
	})
}

func TestSteadyFleetWritesOnlyHeartbeats(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.idle = true
		w.startSettled(4)
		w.procs[0].flood(edits)
		w.procs[1].flood(resyncs)
		w.procs[2].trickle(edits, 400*time.Millisecond)
		w.run(30 * time.Second)
		others, heartbeats := w.store.writesOf("shard")+w.store.writesOf("budget"), w.store.writesOf("member")
		w.run(time.Minute)
		if n := w.store.writesOf("shard") + w.store.writesOf("budget") - others; n != 0 {
			t.Errorf("%d writes to shard Leases and the ledger", n)
		}
		if n := w.store.writesOf("member") - heartbeats; n != 4*30 {
			t.Errorf("%d heartbeats from 4 members in 30 periods", n)
		}
	})
}

func TestCrashedMembersShardsAreTakenWithinP2(t *testing.T) {
	for seed := range uint64(20) {
		simulate(t, seed, func(w *world) {
			w.noWatches = seed%2 == 0
			w.startSettled(3)
			w.run(w.upTo(defaults.RetryPeriod))
			before := w.holders()
			w.kill(w.procs[0])
			w.await("a takeover", defaults.LeaseDuration+defaults.RetryPeriod+2*time.Second, w.allServed)
			if n := moved(before, w.holders()); n != 4 {
				t.Errorf("seed %d: %d shards moved, want the dead member's 4", seed, n)
			}
		})
	}
}

func TestCrashedMembersShardsAreLoadedBeforeItIsEvicted(t *testing.T) {
	for seed := range uint64(3) {
		simulate(t, seed, func(w *world) {
			w.startSettled(3)
			w.loadTime = 3 * time.Second
			loads := w.loads.Load()
			w.run(w.upTo(time.Minute))
			w.kill(w.procs[0])
			w.await("a takeover", defaults.LeaseDuration+defaults.RetryPeriod+time.Second/2, w.allServed)
			if n := w.loads.Load() - loads; n != 4 {
				t.Errorf("seed %d: %d shards were loaded, want the dead member's 4", seed, n)
			}
		})
	}
}

func TestShardsMoveOnceAllAreLoaded(t *testing.T) {
	for seed := range uint64(3) {
		simulate(t, seed, func(w *world) {
			w.startSettled(2)
			calls, loads := w.serveCalls(), w.loads.Load()
			w.start(member.Options{})
			w.await("a handover", 2*time.Second, func() bool { return w.serveCalls() > calls })
			if n := w.loads.Load() - loads; n != 4 {
				t.Errorf("seed %d: the first shard moved when %d of 4 were loaded", seed, n)
			}
		})
	}
}

func TestFirstToStartDoesNotLoadEverything(t *testing.T) {
	for seed := range uint64(3) {
		simulate(t, seed, func(w *world) {
			w.loadTime = 3 * time.Second
			w.start(member.Options{})
			w.run(time.Second)
			w.startSettled(3)
			if n := w.loads.Load(); n != 12 {
				t.Errorf("seed %d: 12 shards were loaded %d times", seed, n)
			}
		})
	}
}

func TestJoinAndLeaveMoveTheMinimum(t *testing.T) {
	for seed := range uint64(20) {
		simulate(t, seed, func(w *world) {
			w.startSettled(3)
			calls := w.serveCalls()
			w.startSettled(1)
			if n := w.serveCalls() - calls; n != 3 {
				t.Errorf("seed %d: a fourth member started %d of 12 shards, want 3", seed, n)
			}
			calls = w.serveCalls()
			w.terminate(w.procs[0])
			w.await("a handover", 2*time.Second, w.settled)
			if n := w.serveCalls() - calls; n != 3 {
				t.Errorf("seed %d: a leaving member restarted %d shards, want its 3", seed, n)
			}
		})
	}
}

func TestOutageMovesNothing(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.startSettled(3)
		before, writes := w.holders(), w.store.writesOf("shard")
		for _, p := range w.procs {
			p.cutOff.Store(true)
		}
		w.run(defaults.RenewDeadline)
		lapsed := time.Now()
		w.run(time.Minute)
		if shards, requests := len(w.holders()), len(w.requestsSince(lapsed)); shards+requests != 0 {
			t.Errorf("past the deadline, %d shards were served and %d requests sent", shards, requests)
		}
		for _, p := range w.procs {
			p.cutOff.Store(false)
		}
		w.await("work to resume", 2*defaults.RenewDeadline, w.settled)
		w.run(time.Minute)
		if n := moved(before, w.holders()) + w.store.writesOf("shard") - writes; n != 0 {
			t.Errorf("%d shards were moved or written", n)
		}
	})
}

func TestEvictedMemberRejoinsUnderANewName(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.startSettled(2)
		p := w.procs[0]
		former := p.member.View().Self
		p.cutOff.Store(true)
		w.run(time.Minute)
		p.cutOff.Store(false)
		w.await("it to work again", 10*time.Second, w.settled)
		if p.member.View().Self == former {
			t.Errorf("it is still called %s", former)
		}
	})
}

func TestRestartInTheSameSeatDoesNotWait(t *testing.T) {
	simulate(t, 1, func(w *world) {
		p := w.start(member.Options{Seat: "pod-1"})
		w.start(member.Options{Seat: "pod-2"})
		w.await("the fleet to settle", 5*time.Second, w.settled)
		w.kill(p)
		w.start(member.Options{Seat: "pod-1"})
		w.await("the successor to work", 2*time.Second, w.settled)
	})
}

// The old member is cut off, so it goes on working until its own, longer deadline.
// The newcomer has never seen it, and can know of it only from the History.
func TestDeletedLeasesAreWaitedOut(t *testing.T) {
	simulate(t, 1, func(w *world) {
		begin := time.Now()
		old := w.start(member.Options{Timings: member.Timings{LeaseDuration: 30 * time.Second, RenewDeadline: 29 * time.Second, RetryPeriod: time.Second}})
		w.await("the first member to work", time.Second, w.settled)
		old.cutOff.Store(true)
		w.deleteAllLeases()
		w.start(member.Options{})
		w.run(29 * time.Second)
		w.kill(old)
		w.await("the newcomer to work", 3*time.Second, w.settled)
		w.checkCap(begin, w.limit.QPS, w.limit.Burst)
	})
}

// The holder's handover times out and lands much later. By then the receiver has
// vanished and come back, and the holder has wanted to resume.
func TestLateHandoverCannotLandOnAResumedShard(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.shards = 2
		w.startSettled(1)
		holder := w.procs[0]
		var delayed atomic.Bool
		rig := func(name string, f *fate) {
			if strings.Contains(name, "-shard-") && !delayed.Swap(true) {
				f.there = time.Minute
			}
		}
		holder.rig.Store(&rig)
		receiver := w.start(member.Options{})
		w.await("the handover to be sent", 2*time.Second, delayed.Load)
		w.terminate(receiver)
		w.await("the holder to resume", 10*time.Second, w.settled)

		calls, writes := w.serveCalls(), w.store.writesOf("shard")
		w.run(2 * time.Minute)
		if w.serveCalls() != calls || w.store.writesOf("shard") != writes {
			t.Error("the late write took the shard from a holder that was working on it")
		}
	})
}

func TestResharding(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.idle = true
		w.startSettled(3)
		for _, n := range []int{32, 5, 64, 1, 12} {
			w.reshard(n)
			w.await("the new ranges to be served", 5*time.Second, w.settled)
			w.await("the old ranges to be removed", 15*time.Second, func() bool { return len(w.store.list("shard")) == n })
		}
	})
}

func TestBudgetIsUsedAndNotExceeded(t *testing.T) {
	for name, limit := range map[string]ratelimit.Limit{
		"ordinary":                {QPS: 50, Burst: 50},
		"a fractional rate":       {QPS: 0.5, Burst: 4},
		"more members than burst": {QPS: 3.3, Burst: 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 1, func(w *world) {
				w.limit, w.idle = limit, true
				begin := time.Now()
				w.startSettled(4)
				for _, p := range w.procs {
					p.flood(edits)
				}
				w.run(200 * time.Second)
				w.checkCap(begin, limit.QPS, max(limit.Burst, 4))
				sent := map[*process]float64{}
				for _, r := range w.requestsSince(begin) {
					sent[r.proc]++
				}
				for _, p := range w.procs {
					if share := limit.QPS * 200 / 4; sent[p] < 0.9*share {
						t.Errorf("a member sent %.0f requests of its %.0f", sent[p], share)
					}
				}
			})
		})
	}
}

func TestRestartsMintNoTokens(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.limit = ratelimit.Limit{QPS: 1, Burst: 50}
		begin := time.Now()
		for range 20 {
			p := w.start(member.Options{Seat: "pod"})
			w.run(2 * time.Second)
			w.kill(p)
		}
		if n := len(w.requestsSince(begin)); n == 0 || n > 40 {
			t.Errorf("%d requests in 40 s at 1 per second, from empty buckets", n)
		}
	})
}

func TestLimitLoweredOnOneMemberBindsAll(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.noWatches = true
		w.startSettled(3)
		w.procs[1].cutOff.Store(true)
		w.procs[0].ledger.SetLimits(map[string]ratelimit.Limit{server: {QPS: 2, Burst: 3}})
		binds := time.Now().Add(defaults.LeaseDuration)
		w.run(time.Minute)
		w.checkCap(binds, 2, 3)
	})
}

func TestUnusedLedgerIsRemoved(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.idle = true
		w.startSettled(2)
		for _, p := range w.procs {
			p.ledger.SetLimits(map[string]ratelimit.Limit{server: {}, "https://other.example": w.limit})
		}
		w.await("a second ledger", time.Second, func() bool { return len(w.store.list("budget")) == 2 })
		for _, p := range w.procs {
			p.ledger.SetLimits(map[string]ratelimit.Limit{server: {}})
		}
		w.await("it to be removed", 11*time.Minute, func() bool { return len(w.store.list("budget")) == 1 })
	})
}
