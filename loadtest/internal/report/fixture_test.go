package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

func spread(p50 float64) result.Spread {
	q := func(factor float64) result.Quantile { return result.Quantile{Seconds: factor * p50} }
	return result.Spread{Count: 6000, P50: q(1), P90: q(2), P99: q(4), Max: q(6)}
}

// madeUp is a trial whose load lasts for length seconds, and whose samples go on for five more.
func madeUp(name string, replicas, shards, length int, rate float64) result.Trial {
	t := result.Trial{
		Scenario: "scaling", Name: name, Run: 1, Server: "Gitea 1.25.5", ColdStart: 4.2,
		Population: scenario.Population{Backend: scenario.Gitea, Objects: 10000, Tenants: 50, Mix: scenario.Mix{"Repository": 6, "Team": 1}},
		Settings: scenario.Settings{
			Operator: scenario.Forgefleet, Replicas: replicas, Shards: shards, Workers: 8, QPS: 500, Burst: 50, EditsPerSecond: 200,
			Duration: scenario.Duration{Duration: time.Duration(length) * time.Second},
		},
		Edits:      result.Edits{Due: 6000, PerSecond: rate, Latency: spread(0.05), Write: spread(0.004)},
		Requests:   result.Requests{PerSecond: 2 * rate, Excess: 12, Allowed: 50},
		Bottleneck: result.Bottleneck{Name: "workers", Evidence: "The workers were busy 98% of the time.", Advice: "Add replicas."},
	}
	random := rand.New(rand.NewPCG(1, 2))
	about := func(v float64) float64 { return v * (0.9 + 0.2*random.Float64()) }
	for at := range length + 5 {
		s := result.Sample{At: float64(at + 1), Landed: about(rate), Requests: about(2 * rate), Waiting: at, Slowest: about(0.2), Backlog: map[string]int{}}
		for i := range shards {
			s.Backlog[fmt.Sprintf("%03d-%03d", i*256/shards, (i+1)*256/shards-1)] = random.IntN(1 + at)
		}
		for i := range replicas {
			s.Replicas = append(s.Replicas, result.Replica{Name: fmt.Sprint("replica-", i), Cores: about(0.3), RSS: about(120 * mib)})
		}
		t.Samples, t.Replicas = append(t.Samples, s), s.Replicas
	}
	return t
}

// killed has every optional part of a trial.
func killed() result.Trial {
	t := madeUp("kill", 3, 16, 60, 150)
	t.Scenario, t.Settings.Fault, t.Notes = "faults", scenario.Kill, []string{"The heap was not measured."}
	t.Failover = &result.Failover{At: 20, Outage: result.Quantile{Seconds: 15}, Others: spread(0.06)}
	t.Handovers, t.Idle = new(spread(0.3)), &result.Replica{Cores: 0.01, RSS: 40 * mib}
	t.Host = &result.Host{Cores: 8, Busy: 3.1, APIServer: 1.4, Harness: 0.5}
	t.Requests.Resync = map[string]float64{"Repository": 1.02, "Team": 3}
	t.Predictions = []result.Prediction{{Name: "edits/s", Predicted: 165, Measured: 150}}
	for i := 20; i < 35; i++ {
		delete(t.Samples[i].Backlog, "016-031")
		t.Samples[i].Replicas = t.Samples[i].Replicas[1:]
	}
	return t
}

func example() result.Results {
	again := madeUp("one", 1, 16, 60, 54)
	again.Run = 2
	stuck := madeUp("baseline", 1, 1, 60, 2)
	stuck.Scenario, stuck.Settings.Operator, stuck.Edits.Latency = "faults", scenario.FIFO, spread(20)
	stuck.Edits.Latency.P99.AtLeast = true
	return result.Results{
		StartedAt: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC), Command: "loadtest run scaling.yaml", Version: "v0.1.0", Machine: "8 cores, 16 GiB",
		Trials: []result.Trial{killed(), stuck, madeUp("one", 1, 16, 60, 50), madeUp("two", 2, 16, 60, 98), madeUp("four", 4, 256, 600, 180), again},
		Verdicts: []result.Verdict{
			{Comparison: scenario.Comparison{Name: "Scaling", Figure: "throughput", Of: "four", Against: "one", AtLeast: new(3.0)}, Unit: "×", Values: []float64{3.6, 3.2, 3.3}, Met: new(true)},
			{Comparison: scenario.Comparison{Name: "Latency", Figure: "p99", Of: "baseline", AtMost: new(500.0)}, Unit: "ms", Values: []float64{80000}, Bound: "≥", Met: new(false)},
		},
	}
}

func only(trials ...result.Trial) result.Results { return result.Results{Trials: trials} }

func render(t *testing.T, results result.Results) string {
	t.Helper()
	var page strings.Builder
	if err := Write(&page, results); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func wantAll(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}
