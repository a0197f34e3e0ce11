package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/ring"
)

// These bounds keep a slip of the finger from taking the machine down.
const (
	maxObjects  = 500_000
	maxReplicas = 64
	maxEdits    = 2_000_000
	maxDuration = 24 * time.Hour
)

type problems []error

func (p *problems) need(holds bool, format string, args ...any) {
	if !holds {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

func (p *problems) within(field string, value, least, most float64) {
	p.need(value >= least && value <= most, "%s must be from %.10g to %.10g, not %.10g", field, least, most, value)
}

func (p *problems) lasts(field string, d Duration, least, most time.Duration) {
	p.need(d.Duration >= least && d.Duration <= most, "%s must be from %s to %s, not %s", field, least, most, d)
}

func oneOf[T ~string](p *problems, field string, value T, choices ...T) {
	p.need(slices.Contains(choices, value), "%s must be one of %s; not %q", field, join(choices), value)
}

func join[T ~string](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return strings.Join(words, ", ")
}

// Check names everything about the scenarios that cannot work.
func Check(scenarios []Scenario) error {
	var all problems
	names := map[string]bool{}
	for _, s := range scenarios {
		if err := s.Population.Check(); err != nil {
			all = append(all, fmt.Errorf("scenario %q: %w", s.Name, err))
			continue
		}
		all.need(s.Size() <= maxObjects, "scenario %q: a trial takes %d resources at the most; ask loadtest plan about more", s.Name, maxObjects)
		for _, trial := range s.Trials {
			all.need(trial.Name != "", "scenario %q: a trial has no name; give each one", s.Name)
			all.need(trial.Name == "" || !names[trial.Name], "two trials are called %q; give each its own name", trial.Name)
			names[trial.Name] = true
			needed := trial.Drifts * len(resource.Parts())
			all.need(needed <= s.Counts()[FurnishedRepository], "trial %q: %d drifts in each part take %d of %s; add them to mix, or lower drifts", trial.Name, trial.Drifts, needed, FurnishedRepository)
			if err := trial.Check(); err != nil {
				all = append(all, fmt.Errorf("trial %q: %w", trial.Name, err))
			}
		}
	}
	return errors.Join(all...)
}

// Check names everything about the population that cannot work.
func (p Population) Check() error {
	var all problems
	oneOf(&all, "backend", p.Backend, Simulated, Gitea)
	all.within("objects", float64(p.Objects), 1, 100_000_000)
	all.within("tenants", float64(p.Tenants), 1, 1000)
	for _, kind := range slices.Sorted(maps.Keys(p.Mix)) {
		oneOf(&all, "each kind in mix", kind, Kinds()...)
		all.within("the weight of "+string(kind), p.Mix[kind], 0, 1e9)
	}
	if len(all) > 0 {
		return errors.Join(all...)
	}
	counts := p.Counts()
	all.need(len(counts) > 0, "mix has no kind with a weight above 0")
	for _, kind := range Kinds() {
		parents := kind.Parents()
		all.need(counts[kind] == 0 || parents == nil || slices.ContainsFunc(parents, func(parent Kind) bool { return counts[parent] > 0 }),
			"each %s hangs on another object; add to mix one of: %s", kind, join(parents))
	}
	return errors.Join(all...)
}

// Check names everything about the settings that cannot work.
func (s Settings) Check() error {
	var all problems
	oneOf(&all, "operator", s.Operator, Forgefleet, FIFO, LimitedFIFO, Priority)
	oneOf(&all, "fault", s.Fault, NoFault, Rollout, Kill)
	all.within("replicas", float64(s.Replicas), 1, maxReplicas)
	all.within("shards", float64(s.Shards), 1, ring.Slots)
	all.within("workers", float64(s.Workers), 1, 10_000)
	all.within("memoryMiB", float64(s.MemoryMiB), 32, 1<<20)
	all.within("kubeQPS", s.KubeQPS, 1, 100_000)
	all.within("qps", s.QPS, 0.01, 1e6)
	all.within("burst", float64(s.Burst), 1, 1e6)
	all.within("resyncPercent", float64(s.ResyncPercent), 1, 100)
	all.within("editsPerSecond", s.EditsPerSecond, 0, 5000)
	all.lasts("resyncPeriod", s.ResyncPeriod, time.Second, 100_000*time.Hour)
	for _, part := range resource.Parts() {
		if period := *s.ResyncPeriods.Of(part); period.Duration != 0 {
			all.lasts("resyncPeriods."+part, period, time.Second, 100_000*time.Hour)
		}
	}
	all.within("drifts", float64(s.Drifts), 0, 1000)
	all.lasts("latency", s.Latency, 0, 20*time.Second)
	all.lasts("warmup", s.Warmup, 0, maxDuration)
	all.lasts("duration", s.Duration, time.Second, maxDuration)
	all.lasts("timeout", s.Timeout, 0, maxDuration)
	all.need(!(s.EditsPerSecond*(s.Warmup.Seconds()+s.Duration.Seconds()) > maxEdits), "that is over %d edits; lower editsPerSecond or duration", maxEdits)
	all.need(s.Fault != Kill || s.Replicas >= 2 && s.EditsPerSecond > 0, "fault kill needs 2 replicas or more, and edits to time")
	if s.Standard != "" {
		oneOf(&all, "standard", s.Standard, AtRest, RollingOut)
		all.need(s.Operator == Forgefleet, "a standard is measured only on forgefleet")
	}
	all.within("undeclared", float64(s.Undeclared), 0, maxObjects)
	all.need(s.Undeclared == 0 || s.Standard == RollingOut, "undeclared goes with standard: rollingOut")
	all.need(s.Fault != Rollout || s.Operator == Forgefleet, "fault rollout times handovers, which only forgefleet has")
	return errors.Join(all...)
}
