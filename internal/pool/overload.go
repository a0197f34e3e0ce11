package pool

import (
	"cmp"
	"math"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile"
)

// overloads returns the servers whose resync period must be multiplied, given those whose period is.
func overloads(current []v1alpha1.Overload, fleet reconcile.Status) (next []v1alpha1.Overload) {
	was := multipliers(current)
	for _, budget := range fleet.Budgets {
		m := max(1, was[budget.Server])
		if demand, known := fleet.Demands[budget.Server]; known {
			m = multiplier(m, demand, budget.Limit)
		}
		if m > 1 {
			next = append(next, v1alpha1.Overload{Server: budget.Server, ResyncMultiplier: int32(min(m, math.MaxInt32))}) //nolint:gosec // It is bounded.
		}
	}
	return next
}

func multipliers(overloads []v1alpha1.Overload) map[string]int {
	all := make(map[string]int, len(overloads))
	for _, overload := range overloads {
		all[overload.Server] = int(overload.ResyncMultiplier)
	}
	return all
}

// multiplier returns the factor at which resyncs fill about four fifths of what they may
// use; the rest lets them catch up after a clump. Each change shifts every object's
// phase, so the current factor stays until it is clearly too small or too large.
func multiplier(current int, demand reconcile.Demand, limit ratelimit.Limit) int {
	// Resyncs get what edits and retries leave, but no more than their part, and no less than a tenth.
	available := min(cmp.Or(limit.PeriodicQPS, limit.QPS), max(limit.QPS-demand.Other, limit.QPS/10))
	if available <= 0 {
		return current
	}
	load := demand.Resync / available
	if load <= 0.95*float64(current) && (current == 1 || load > 0.65*float64(current-1)) {
		return current
	}
	return int(max(1, min(math.Ceil(load/0.8), 1e6)))
}
