// Package planner predicts what a fleet will do under a load, and sizes one for it.
//
// Requests are counted from what the kinds send. The constants for time and memory were
// fitted to runs of scenarios/targets.yaml, and scenarios/planner.yaml checks the whole on other runs.
package planner

import (
	"math"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/pool"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

const (
	// workSeconds is what an edit holds a worker for besides its server's answers, mostly for the status write.
	workSeconds = 0.011
	// deliverySeconds is for the API server to take an edit, and for two watches to show it and its outcome.
	deliverySeconds = 0.008
	// decodeSeconds is for a list page.
	decodeSeconds = 0.005
	// These make a replica's RSS, the collector's slack included.
	baseMiB, shardMiB, objectMiB, pageMiB = 58, 0.1, 0.0056, 0.12
	// mostPages is how many a replica's bound on their memory lets it keep.
	mostPages = 500
)

// A Forecast is a fleet's steady state.
type Forecast struct {
	EditsPerSecond float64
	// EditQPS and ResyncQPS are the requests that are sent each second.
	EditQPS, ResyncQPS float64
	// PartQPS is what each part of the resync would take if no period were multiplied.
	PartQPS map[string]float64
	// Latency is the median edit's in seconds, or 0 if edits come too fast for there to be one.
	Latency float64
	// MemoryMiB is the RSS of the replica with the most shards.
	MemoryMiB float64
}

// Predict takes the server to hold only these objects, and the API server to keep up.
// The page is how long the server takes for 50 repositories.
func Predict(p Load, s scenario.Settings, page time.Duration) (f Forecast) {
	replicas := min(s.Replicas, s.Shards)
	mean, median := editCost(p.Population)
	paged := s
	paged.ResyncPeriods.Settings.Duration = max(s.Period(resource.Settings), time.Duration(float64(pageTime(p, page))/pagesAtOnce(replicas, s.Workers)))
	f.PartQPS = p.partDemands(paged)
	resync := p.resyncDemand(paged)

	if f.MemoryMiB = memory(p.Population, s, replicas); mean > 0 {
		workers := float64(replicas*usableWorkers(s.Workers, p.Tenants)) / (mean*s.Latency.Seconds() + workSeconds)
		capacity := min(workers, (s.QPS-min(resync, s.QPS/10))/mean, float64(replicas)*s.KubeQPS)
		if f.EditsPerSecond = min(s.EditsPerSecond, capacity); s.EditsPerSecond > 0 && s.EditsPerSecond < busiest*capacity {
			f.Latency = median*s.Latency.Seconds() + workSeconds + deliverySeconds
		}
	}
	f.EditQPS = f.EditsPerSecond * mean

	available := min(s.QPS*float64(s.ResyncPercent)/100, max(s.QPS-f.EditQPS, s.QPS/10))
	parts := resource.Parts()
	f.ResyncQPS = instanceDemand(s)
	for i, multiplier := range pool.Stretch(slices.Repeat([]int32{1}, len(parts)), f.PartQPS, available) {
		f.ResyncQPS += f.PartQPS[parts[i]] / float64(multiplier)
	}
	return f
}

// usableWorkers leaves out the eighth that is kept for namespaces with few edits, unless there are enough of those.
func usableWorkers(workers, tenants int) int {
	if workers < 4 {
		return workers
	}
	spare := max(1, workers/8)
	return max(workers-spare, min(workers, tenants*spare))
}

func memory(p scenario.Population, s scenario.Settings, replicas int) float64 {
	share, objects := math.Ceil(float64(s.Shards)/float64(replicas))/float64(s.Shards), 0.0
	for kind, n := range p.Resources() {
		if kind == scenario.Organization || kind == scenario.User || kind == scenario.Team {
			objects += float64(n) // Every replica caches them.
		} else {
			objects += float64(n) * share
		}
	}
	period := s.Period(resource.Settings)
	pages := float64(p.Repositories()) / forgejo.PageSize * listcache.Lifetime(period).Seconds() / period.Seconds()
	return baseMiB + shardMiB*share*float64(s.Shards) + objectMiB*objects + pageMiB*min(pages, mostPages)
}

// Compare sets a trial against its forecast, if it is of a steady fleet whose settings are all known. So is only a
// simulated server's latency.
func Compare(t result.Trial) (all []result.Prediction) {
	if t.Settings.Operator != scenario.Forgefleet || t.Settings.Fault != scenario.NoFault || t.Settings.Standard != "" || t.Host == nil || !t.Simulated {
		return nil
	}
	f := Predict(Load{Population: t.Population}, t.Settings, listcache.PageCost*t.Settings.Latency.Duration)
	for _, p := range []result.Prediction{
		{Name: "edits/s", Predicted: f.EditsPerSecond, Measured: t.Edits.PerSecond},
		{Name: "requests/s", Predicted: f.EditQPS + f.ResyncQPS, Measured: t.Requests.PerSecond},
		{Name: "p50 in ms", Predicted: 1000 * f.Latency, Measured: 1000 * t.Edits.Latency.P50.Seconds},
		{Name: "RSS in MiB", Predicted: f.MemoryMiB, Measured: result.Most(t.Replicas).RSS / result.MiB},
	} {
		if p.Predicted > 0 && p.Measured > 0 {
			all = append(all, p)
		}
	}
	return all
}
