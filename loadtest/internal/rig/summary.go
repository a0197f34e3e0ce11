package rig

import (
	"context"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// A reading is the counters of the replicas and the machine, at one end of a measurement.
// A replica that could not be read is missing.
type reading struct {
	metrics map[*replica]scrape
	usages  map[*replica]usage
	host    *hostUsage
}

func (w *world) readMetrics(ctx context.Context, into *reading) {
	into.metrics = map[*replica]scrape{}
	for _, r := range w.fleet.replicas() {
		if s, err := r.scrape(ctx); err == nil {
			into.metrics[r] = s
		}
	}
}

func (w *world) readUsage(ctx context.Context, into *reading) {
	if into.usages = (map[*replica]usage{}); w.cluster != nil {
		into.host = readHost()
	}
	for _, r := range w.fleet.replicas() {
		if u, err := r.usage(ctx); err == nil {
			into.usages[r] = u
		}
	}
}

// rateSince adds up a counter's rate over the replicas that both readings have.
func (r reading) rateSince(before reading, name string, labels ...string) (perSecond float64) {
	for replica, now := range r.metrics {
		if then, ok := before.metrics[replica]; ok {
			perSecond += now.rateSince(then, name, labels...)
		}
	}
	return perSecond
}

// A window is the time that was measured.
type window struct{ from, to time.Time }

func (w window) has(at time.Time) bool   { return !at.Before(w.from) && at.Before(w.to) }
func (w window) perSecond(n int) float64 { return float64(n) / w.to.Sub(w.from).Seconds() }

// latencies counts an edit that has not landed, refused or not, as waiting until end.
func latencies(edits []edit, end time.Time) result.Spread {
	var landed, waiting []time.Duration
	for _, e := range edits {
		if e.landed.IsZero() {
			waiting = append(waiting, end.Sub(e.due))
		} else {
			landed = append(landed, e.landed.Sub(e.due))
		}
	}
	return result.SpreadOf(landed, waiting)
}

func summarizeEdits(edits []edit, measured window, end time.Time) (sum result.Edits, refusal error) {
	landed := 0
	var due []edit
	var writes []time.Duration
	for _, e := range edits {
		if measured.has(e.landed) {
			landed++
		}
		if !measured.has(e.due) {
			continue
		}
		if due = append(due, e); e.landed.IsZero() {
			sum.Failed++
		}
		if e.refusal != nil {
			refusal = e.refusal
		} else if !e.written.IsZero() {
			writes = append(writes, e.written.Sub(e.due))
		}
	}
	sum.Due, sum.PerSecond, sum.Latency, sum.Write = len(due), measured.perSecond(landed), latencies(due, end), result.SpreadOf(writes, nil)
	return sum, refusal
}

func (w *world) summarizeRequests(t result.Trial, edits []edit, measured window, before, after reading) (sum result.Requests) {
	const requests, reconciles = "forgefleet_requests_total", "forgefleet_reconciles_total"
	if w.backend == nil {
		sum.PerSecond = after.rateSince(before, requests, "forgejo_instance", w.instance)
	} else {
		var arrived []testenv.Request
		for _, a := range w.backend.between(measured.from, measured.to) {
			if arrived = append(arrived, testenv.Request{At: a.at}); a.write {
				sum.Writes++
			}
		}
		sum.PerSecond = measured.perSecond(len(arrived))
		sum.Excess, sum.Allowed = testenv.Excess(arrived, t.Settings.QPS), float64(max(t.Settings.Burst, t.Settings.Replicas))
	}
	sum.ResyncPerSecond = after.rateSince(before, requests, "forgejo_instance", w.instance, "class", "resync")

	landed := map[string]int{}
	for _, o := range slices.Concat(w.scaffold, w.objects) {
		landed[resources[o.kind].kind] = 0
	}
	for _, e := range edits {
		if measured.has(e.landed) {
			landed[resources[e.object.kind].kind]++
		}
	}
	sum.Edit, sum.Resync = map[string]float64{}, map[string]float64{}
	for kind, n := range landed {
		if sent := after.rateSince(before, requests, "forgejo_instance", w.instance, "class", "edit", "kind", kind); sent > 0 && n > 0 && t.Settings.Fault == scenario.NoFault {
			sum.Edit[kind] = sent / measured.perSecond(n)
		}
		verified := max(0, after.rateSince(before, reconciles, "kind", kind)-measured.perSecond(n))
		sum.Verified += verified
		// The edits are taken off by count, which is too rough unless they are the lesser part.
		if sent := after.rateSince(before, requests, "forgejo_instance", w.instance, "class", "resync", "kind", kind); sent > 0 && verified > measured.perSecond(n) {
			sum.Resync[kind] = sent / verified
		}
	}
	return sum
}

// summarizeReplicas covers those that ran throughout.
func (w *world) summarizeReplicas(ctx context.Context, name string, samples []result.Sample, before, after reading) (all []result.Replica, _ error) {
	for _, r := range w.fleet.replicas() {
		then, ran := before.usages[r]
		now, runs := after.usages[r]
		if !ran || !runs {
			continue
		}
		sum := result.Replica{Name: r.name, Cores: now.coresSince(then), RSS: max(then.rss, now.rss), PeakRSS: now.peakRSS}
		for _, sample := range samples {
			for _, sampled := range sample.Replicas {
				if sampled.Name == r.name {
					sum.RSS = max(sum.RSS, sampled.RSS)
				}
			}
		}
		if r.pprof != "" {
			heap, profile, err := r.liveHeap(ctx)
			if sum.Heap = heap; err == nil && len(all) == 0 {
				err = w.saveProfile(name, "heap", profile)
			}
			if err != nil {
				return nil, err
			}
		}
		all = append(all, sum)
	}
	return all, nil
}
