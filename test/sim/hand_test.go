package sim

import (
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/shard/member"
)

// byHand edits the Leases whose names contain the text. The world's own checker objects to two owners.
func (w *world) byHand(text string, edit func(*lease)) {
	for _, l := range w.store.list("") {
		if strings.Contains(l.Name, text) {
			edit(&l)
			if _, err := w.store.put(&l, false); err != nil {
				w.t.Fatal(err)
			}
		}
	}
}

func TestMemberLeaseEditedByHandMovesNoEviction(t *testing.T) {
	for name, edit := range map[string]func(*lease){
		"an hour":         func(l *lease) { l.Spec.LeaseDurationSeconds = new(int32(3600)) },
		"a second":        func(l *lease) { l.Spec.LeaseDurationSeconds = new(int32(1)) },
		"said to be gone": func(l *lease) { l.Annotations["forgefleet.io/state"] = "evicted" },
		"no holder":       func(l *lease) { l.Spec.HolderIdentity = nil },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 1, func(w *world) {
				w.startSettled(1)
				old := w.procs[0]
				old.cutOff.Store(true)
				w.byHand(old.member.View().Self, edit)
				w.start(member.Options{})
				w.run(defaults.RenewDeadline)
				w.await("a takeover", defaults.LeaseDuration+defaults.RetryPeriod+2*time.Second-defaults.RenewDeadline, w.allServed)
			})
		})
	}
}

func TestLeasesPutBackFromACopyAreWaitedOut(t *testing.T) {
	simulate(t, 1, func(w *world) {
		begin := time.Now()
		w.startSettled(1)
		backup := map[string]lease{}
		for _, l := range w.store.list("") {
			backup[l.Name] = l
		}
		second := w.start(member.Options{})
		w.await("the second member to get its share", 10*time.Second, w.settled)
		second.cutOff.Store(true)
		for _, kind := range []string{"-shard-", "-budget-"} {
			w.byHand(kind, func(l *lease) { l.Annotations, l.Spec = backup[l.Name].Annotations, backup[l.Name].Spec })
		}
		w.run(defaults.LeaseDuration)
		w.kill(second)
		w.await("the first to work again", 5*time.Second, w.settled)
		w.checkCap(begin, w.limit.QPS, w.limit.Burst)
	})
}

func TestMemberThatCannotListGivesUpItsShards(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.startSettled(2)
		blind := w.procs[0]
		rig := func(written string, f *fate) { f.loseReply = written == "" }
		blind.rig.Store(&rig)
		w.run(defaults.RenewDeadline + time.Second)
		w.await("a takeover", defaults.LeaseDuration+defaults.RetryPeriod+2*time.Second, w.allServed)
		blind.rig.Store(nil)
		w.await("it to rejoin", 20*time.Second, w.settled)
	})
}

// The old ranges' Leases still cover the slots, so the missing Lease looks like one that is yet to be made.
func TestLeaseDeletedJustAfterReshardingIsWaitedOut(t *testing.T) {
	simulate(t, 1, func(w *world) {
		w.startSettled(1)
		w.reshard(1)
		w.await("the new range to be served", 5*time.Second, w.allServed)
		w.procs[0].cutOff.Store(true)
		if _, err := w.store.remove("sim-shard-000-255", nil); err != nil {
			w.t.Fatal(err)
		}
		w.start(member.Options{})
		w.run(defaults.LeaseDuration)
		w.await("a takeover", defaults.LeaseDuration, w.allServed)
	})
}
