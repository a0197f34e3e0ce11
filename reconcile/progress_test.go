package reconcile

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard/member"
)

func TestNextHolderCarriesOnWithTheResyncs(t *testing.T) {
	const period = 10 * time.Minute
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
				f := fleetForPlanning(t, period)
				first := beginTerm(f, ring.Shard{Last: 255})
				time.Sleep(tc.backlog)
				f.announceProgress(first.slots, first.progress(time.Now()))
				time.Sleep(tc.gap)

				// The next holder's range is another, as after resharding.
				for id, e := range beginTerm(f, ring.Shard{First: 8, Last: 15}).entries {
					want := first.entries[id].checks[0].dueAt
					if !tc.carried {
						want = queue.NextResync(e.checks[0].Phase, period, time.Now())
					}
					if !e.checks[0].dueAt.Equal(want) {
						t.Fatalf("a resync is due at %s, want %s", e.checks[0].dueAt, want)
					}
				}
			})
		})
	}
}

func TestNewMultiplierPutsOffNoResync(t *testing.T) {
	f, now := fleetForPlanning(t, time.Minute), time.Now()
	for _, e := range beginTerm(f, ring.Shard{Last: 255}).entries {
		for _, m := range []int{50, 30, 40, 1} {
			planned := e.checks[0].dueAt
			f.multipliers.Store(&map[string]int{"": m})
			e.planChecks(&corev1.ConfigMap{}, now)
			if c := e.checks[0]; c.dueAt.After(planned) || c.stretched != time.Duration(m)*time.Minute {
				t.Fatalf("with the multiplier %d, a resync moved by %s and the period is %s", m, c.dueAt.Sub(planned), c.stretched)
			}
		}
	}
}

func fleetForPlanning(t *testing.T, period time.Duration) *Fleet {
	m, err := member.New(nil, member.Options{Fleet: "test"})
	if err != nil {
		t.Fatal(err)
	}
	f := &Fleet{member: m, opts: Options{ResyncPeriod: period}, queue: queue.New[job](1), endedTerms: endedTerms{byShard: map[string]progress{}}}
	f.multipliers.Store(&map[string]int{})
	f.partMultipliers.Store(&map[lanePart]int{})
	return f
}

var checklessKind = &kind{
	period: erase[client.Object, time.Duration](&kind{}, "", nil), phase: erase[client.Object, float64](&kind{}, "", nil),
	checks: erase[client.Object, []Check](&kind{}, "", nil), lane: erase[client.Object, string](&kind{}, "", nil),
}

// beginTerm plans the resyncs of a thousand objects.
func beginTerm(f *Fleet, slots ring.Shard) *term {
	t := &term{loadedShard: &loadedShard{fleet: f, slots: slots}, entries: map[objectID]*entry{}, resyncGroups: map[resyncGroup]int{}, resumeFrom: f.resumeFrom(slots, time.Now())}
	for i := range 1000 {
		e := &entry{objectID: objectID{checklessKind, types.NamespacedName{Name: fmt.Sprint(i)}}, term: t}
		t.entries[e.objectID] = e
		e.planChecks(nil, time.Now())
	}
	t.scanned = true
	return t
}
