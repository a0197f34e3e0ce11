package reconcile

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard/member"
)

func TestNextHolderCarriesOnWithTheResyncs(t *testing.T) {
	const period, objects = 10 * time.Minute, 1000
	for name, tc := range map[string]struct {
		backlog, gap time.Duration
		carried      bool
	}{
		"a handover at rest":          {0, 0, true},
		"a handover with a backlog":   {4 * time.Minute, 0, true},
		"a takeover after a crash":    {time.Minute, 14 * time.Second, true},
		"a start after a long outage": {time.Minute, time.Hour, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, err := member.New(nil, member.Options{Fleet: "test"})
				if err != nil {
					t.Fatal(err)
				}
				f := &Fleet{member: m, opts: Options{ResyncPeriod: period}, handovers: handovers{ended: map[string]progress{}}}
				f.multipliers.Store(&map[string]int{})
				k := &kind{period: erase[client.Object, time.Duration](nil), phase: erase[client.Object, float64](nil)}
				begin := func(slots ring.Shard) *term {
					tm := &term{loadedShard: &loadedShard{fleet: f, slots: slots}, entries: map[objectID]*entry{}, resumeFrom: f.resumeFrom(slots, time.Now())}
					for i := range objects {
						e := &entry{objectID: objectID{k, types.NamespacedName{Name: fmt.Sprint(i)}}, term: tm}
						tm.entries[e.objectID] = e
						e.planResync(nil, time.Now())
					}
					tm.scanned = true
					return tm
				}

				first := begin(ring.Shard{Last: 255})
				time.Sleep(tc.backlog)
				f.leaveProgress(first.slots, first.progress(time.Now()))
				time.Sleep(tc.gap)

				// The next holder's range is another, as after resharding.
				for id, e := range begin(ring.Shard{First: 8, Last: 15}).entries {
					want := first.entries[id].resyncAt
					if !tc.carried {
						want = queue.NextResync(e.phase, period, time.Now())
					}
					if !e.resyncAt.Equal(want) {
						t.Fatalf("a resync is due at %s, want %s", e.resyncAt, want)
					}
				}
			})
		})
	}
}
