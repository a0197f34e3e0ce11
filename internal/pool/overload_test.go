package pool

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile"
)

var defaultLimit = ratelimit.Limit{QPS: 50, PeriodicQPS: 25}

func TestMultiplier(t *testing.T) {
	for name, tc := range map[string]struct {
		current int
		demand  reconcile.Demand
		want    int
	}{
		"the budget covers it":       {1, reconcile.Demand{Resync: 23, Other: 20}, 1},
		"ten times the budget":       {1, reconcile.Demand{Resync: 500}, 25},
		"a flood of edits":           {1, reconcile.Demand{Resync: 20, Other: 50}, 5},
		"a little more is no reason": {25, reconcile.Demand{Resync: 560}, 25},
		"a little less is no reason": {25, reconcile.Demand{Resync: 420}, 25},
		"the overload is over":       {25, reconcile.Demand{Resync: 10}, 1},
		"there is nothing to resync": {25, reconcile.Demand{}, 1},
	} {
		if got := multiplier(tc.current, tc.demand, defaultLimit); got != tc.want {
			t.Errorf("%s: got %d, want %d", name, got, tc.want)
		}
	}
}

func TestMultiplierCoversTheDemandAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		demand := reconcile.Demand{Resync: rapid.Float64Range(0, 1e5).Draw(t, "demand")}
		m := multiplier(rapid.IntRange(1, 1e4).Draw(t, "current"), demand, defaultLimit)
		if demand.Resync/float64(m) > defaultLimit.PeriodicQPS || multiplier(m, demand, defaultLimit) != m {
			t.Fatalf("got %d", m)
		}
	})
}
