package planner

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
	"github.com/forgefleet/forgefleet/ring"
)

const (
	// busiest is the part of any capacity that a plan uses. The rest is for clumps and for catching up.
	busiest = 0.8
	// objectsPerReplica and objectsPerShard bound what a crash leaves to load, and what a handover has to scan.
	objectsPerReplica, objectsPerShard = 25_000, 4000
	// editsPerReplica is half of what the chart lets one send the API server.
	editsPerReplica = 100
	// A fleet has at least two replicas, so that one can fail, and four shards for each, so that their shares are even.
	leastReplicas, shardsPerReplica = 2, 4
)

// A Plan is a fleet that carries the load even with one replica gone.
type Plan struct {
	// Settings have the memory limit, and MemoryRequestMiB is what a replica needs while all are there.
	scenario.Settings
	MemoryRequestMiB int
	Forecast         Forecast
}

// Recommend sizes a fleet for the edits, latency and resync period in load, whose QPS is the server's quota.
func Recommend(p Load, load scenario.Settings, page time.Duration) (Plan, error) {
	s, quota := load, load.QPS
	perEdit, _ := editCost(p.Population)
	edits := s.EditsPerSecond * perEdit
	s.Replicas = min(ring.Slots/shardsPerReplica, max(leastReplicas, ceil(float64(p.Size())/objectsPerReplica), 1+ceil(s.EditsPerSecond/editsPerReplica)))
	var slowPages, smallQuota error
	if least := pageTime(p, page).Seconds() / busiest; s.Period(resource.Settings).Seconds() < least {
		slowPages = fmt.Errorf("a replica reads one list page at a time, and at %s each they do not fit into %s; it takes a resync period of %s for settings",
			page, s.Period(resource.Settings), time.Duration(ceil(least/60))*time.Minute)
	}
	resync := p.resyncDemand(s)
	if edits+resync > busiest*quota {
		smallQuota = shortfall(quota, edits, resync, s)
	}
	if err := errors.Join(slowPages, smallQuota); err != nil {
		return Plan{}, err
	}
	for s.Shards < ring.Slots && (s.Shards < shardsPerReplica*s.Replicas || p.Size() > objectsPerShard*s.Shards) {
		s.Shards *= 2
	}
	s.QPS = min(quota, max(10, math.Ceil(2*(edits+resync))))
	s.Burst, s.ResyncPercent = ceil(s.QPS), min(100, max(s.ResyncPercent, ceil(100*resync/busiest/s.QPS)))

	// By Little's law, and twice that so that few wait.
	survivors := float64(s.Replicas - 1)
	s.Workers = max(s.Workers, ceil(2*((edits+resync)*s.Latency.Seconds()+s.EditsPerSecond*workSeconds)/survivors))
	s.KubeQPS = max(s.KubeQPS, math.Ceil(2*s.EditsPerSecond/survivors))
	s.MemoryMiB = 64 * ceil(memory(p.Population, s, s.Replicas-1)/busiest/64)
	f := Predict(p, s, page)
	return Plan{Settings: s, MemoryRequestMiB: 16 * ceil(f.MemoryMiB/16), Forecast: f}, nil
}

func ceil(value float64) int { return int(math.Ceil(value)) }

func shortfall(quota, edits, resync float64, s scenario.Settings) error {
	wayOut := "fewer edits"
	if resync > busiest*quota {
		wayOut = "both fewer edits and longer periods"
	}
	if left := busiest*quota - edits; left > 0.1 {
		// The instance's checks do not thin out with the period.
		wayOut = fmt.Sprint("a resync period of ", time.Duration(ceil(s.ResyncPeriod.Minutes()*resync/(left-0.1)))*time.Minute)
		if s.ResyncPeriods != (scenario.Periods{}) {
			wayOut = fmt.Sprintf("periods that are %.1f times as long", math.Ceil(10*resync/(left-0.1))/10)
		}
	}
	return fmt.Errorf("a quota of %g requests a second cannot carry this load: edits take %.1f and resyncs %.1f, and a fifth must stay free; "+
		"it takes a quota of %d, or %s", quota, edits, resync, ceil((edits+resync)/busiest), wayOut)
}
