package result

import (
	"math"

	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// MiB is in bytes.
const MiB = 1 << 20

// A figure is one number of a trial. Its value is NaN if the trial has none, and may be only a lower bound.
type figure struct {
	unit  string
	value func(Trial) (value float64, atLeast bool)
}

func exact(unit string, value func(Trial) float64) figure {
	return figure{unit, func(t Trial) (float64, bool) { return value(t), false }}
}

func milliseconds(quantile func(Trial) Quantile) figure {
	return figure{"ms", func(t Trial) (float64, bool) {
		q := quantile(t)
		return measured(q.Seconds) * 1000, q.AtLeast
	}}
}

func repair(part string) figure {
	return figure{"s", func(t Trial) (float64, bool) {
		return measured(t.Repairs[part].Max.Seconds), t.Repairs[part].Max.AtLeast
	}}
}

func rollout(unit string, value func(Rollout) float64) figure {
	return exact(unit, func(t Trial) float64 {
		if t.Rollout == nil {
			return math.NaN()
		}
		return value(*t.Rollout)
	})
}

// measured is for the figures that are 0 only if they are missing.
func measured(value float64) float64 {
	if value == 0 {
		return math.NaN()
	}
	return value
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

var figures = map[scenario.Figure]figure{
	"editsPerSecond": exact("/s", func(t Trial) float64 { return t.Edits.PerSecond }),
	"failedEdits":    exact("edits", func(t Trial) float64 { return float64(t.Edits.Failed) }),
	"p50":            milliseconds(func(t Trial) Quantile { return t.Edits.Latency.P50 }),
	"p99":            milliseconds(func(t Trial) Quantile { return t.Edits.Latency.P99 }),
	"coldStart":      exact("s", func(t Trial) float64 { return measured(t.ColdStart) }),
	"coldStartScans": exact("scans", func(t Trial) float64 { return measured(t.Scanned) / float64(t.Settings.Replicas*t.Population.Size()) }),
	"watchesPerKind": exact("watches", func(t Trial) float64 { return measured(t.Watches) / float64(t.Settings.Replicas) }),
	"handoverP99":    milliseconds(func(t Trial) Quantile { return orZero(t.Handovers).P99 }),
	"outage":         milliseconds(func(t Trial) Quantile { return orZero(t.Failover).Outage }),
	"othersMax":      milliseconds(func(t Trial) Quantile { return orZero(t.Failover).Others.Max }),

	"settingsRepair":    repair(resource.Settings),
	"accessRepair":      repair(resource.Access),
	"protectionsRepair": repair(resource.Protections),
	"attachedRepair":    repair(resource.Attached),

	"rolloutTime": {"s", func(t Trial) (float64, bool) {
		return measured(orZero(t.Rollout).Took.Seconds), orZero(t.Rollout).Took.AtLeast
	}},
	"outOfLine":  rollout("repositories", func(r Rollout) float64 { return float64(r.Repositories - r.InLine) }),
	"leastShare": rollout("%", func(r Rollout) float64 { return 100 * r.LeastShare }),
	"neutralEditCost": rollout("requests and writes", func(r Rollout) float64 {
		if r.NeutralEdit == nil {
			return math.NaN()
		}
		return r.NeutralEdit.Requests + float64(r.NeutralEdit.Writes)
	}),

	"cpuPerEdit": exact("ms", func(t Trial) float64 {
		return 1000 * measured(Mean(t.Replicas).Cores) * float64(len(t.Replicas)) / measured(t.Edits.PerSecond)
	}),
	"idleCPU":       exact("mCPU", func(t Trial) float64 { return 1000 * measured(orZero(t.Idle).Cores) * float64(t.Settings.Replicas) }),
	"cpuAboveIdle":  exact("mCPU", func(t Trial) float64 { return 1000 * (Mean(t.Replicas).Cores - measured(orZero(t.Idle).Cores)) }),
	"heapAboveIdle": exact("MiB", func(t Trial) float64 { return (Mean(t.Replicas).Heap - measured(orZero(t.Idle).Heap)) / MiB }),
	"heap":          exact("MiB", func(t Trial) float64 { return measured(Mean(t.Replicas).Heap) / MiB }),
	"rss":           exact("MiB", func(t Trial) float64 { return measured(Most(t.Replicas).RSS) / MiB }),
	"peakRSS":       exact("MiB", func(t Trial) float64 { return measured(Most(t.Replicas).PeakRSS) / MiB }),

	"budgetUse":         exact("%", func(t Trial) float64 { return 100 * t.Requests.PerSecond / t.Settings.QPS }),
	"requestsOverCap":   exact("requests", func(t Trial) float64 { return max(0, t.Requests.Excess-measured(t.Requests.Allowed)) }),
	"verifiedPerSecond": exact("/s", func(t Trial) float64 { return t.Requests.Verified }),
	"requestsPerRepository": exact("requests", func(t Trial) float64 {
		return t.Requests.PerSecond * t.Settings.ResyncPeriod.Seconds() / measured(float64(t.Population.Repositories()))
	}),
}

// Mean returns what the average replica used.
func Mean(replicas []Replica) (mean Replica) {
	for _, r := range replicas {
		n := float64(len(replicas))
		mean = Replica{"mean", mean.Cores + r.Cores/n, mean.RSS + r.RSS/n, mean.PeakRSS + r.PeakRSS/n, mean.Heap + r.Heap/n}
	}
	return mean
}

// Most returns the most that any replica used of each thing.
func Most(replicas []Replica) (most Replica) {
	for _, r := range replicas {
		most = Replica{"most", max(most.Cores, r.Cores), max(most.RSS, r.RSS), max(most.PeakRSS, r.PeakRSS), max(most.Heap, r.Heap)}
	}
	return most
}
