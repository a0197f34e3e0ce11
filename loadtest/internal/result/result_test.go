package result

import (
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

func TestEditsThatNeverLandCountInTheQuantiles(t *testing.T) {
	var landed []time.Duration
	for i := range 98 {
		landed = append(landed, time.Duration(i+1)*time.Millisecond)
	}
	got := SpreadOf(landed, []time.Duration{time.Minute, time.Hour})
	if want := (Spread{100, Quantile{0.05, false}, Quantile{0.09, false}, Quantile{60, true}, Quantile{3600, true}}); got != want {
		t.Errorf("got %+v", got)
	}
	// The one that was given up early may be the slowest of all.
	if got := SpreadOf([]time.Duration{time.Hour}, []time.Duration{time.Second}); !got.Max.AtLeast {
		t.Errorf("got %+v", got)
	}
}

func TestVerdictHoldsOnlyIfEveryRunProvesIt(t *testing.T) {
	took := func(name string, run int, seconds float64, atLeast bool) Trial {
		return Trial{Name: name, Run: run, Edits: Edits{Latency: Spread{P99: Quantile{seconds, atLeast}}}}
	}
	two := 2.0
	atLeast, atMost := scenario.Comparison{Figure: "p99", Of: "a", Against: "b", AtLeast: &two}, scenario.Comparison{Figure: "p99", Of: "a", Against: "b", AtMost: &two}
	for name, tc := range map[string]struct {
		scenario.Comparison
		trials []Trial
		met    bool
	}{
		"met":                     {atLeast, []Trial{took("a", 1, 3, false), took("b", 1, 1, false)}, true},
		"missed once":             {atLeast, []Trial{took("a", 1, 3, false), took("b", 1, 1, false), took("a", 2, 3, false), took("b", 2, 2, false)}, false},
		"unmeasured once":         {atLeast, []Trial{took("a", 1, 3, false), took("b", 1, 1, false), took("a", 2, 0, false), took("b", 2, 1, false)}, false},
		"a bound that proves it":  {atLeast, []Trial{took("a", 1, 3, true), took("b", 1, 1, false)}, true},
		"a bound that does not":   {atMost, []Trial{took("a", 1, 1, true), took("b", 1, 1, false)}, false},
		"a divisor that is bound": {atLeast, []Trial{took("a", 1, 3, false), took("b", 1, 1, true)}, false},
	} {
		if v := Judge(tc.Comparison, tc.trials); v.Met == nil || *v.Met != tc.met {
			t.Errorf("%s: got %+v", name, v)
		}
	}
	if v := Judge(atLeast, nil); v.Met != nil {
		t.Errorf("without trials: %+v", v)
	}
}

func TestBottleneck(t *testing.T) {
	for i, tc := range []struct {
		want   string
		change func(*Trial)
	}{
		{"none", func(*Trial) {}},
		{"workers", func(t *Trial) { t.Edits.PerSecond = 5 }},
		{"budget", func(t *Trial) { t.Edits.PerSecond, t.Requests.PerSecond = 5, 49 }},
		{"budget", func(t *Trial) {
			t.Population.Objects, t.Requests = 1e6, Requests{PerSecond: 44, ResyncPerSecond: 24, Verified: 300}
		}},
		{"API server", func(t *Trial) { t.Edits.PerSecond, t.Host = 5, &Host{Cores: 2, Busy: 1.9, APIServer: 1.4} }},
		{"API server", func(t *Trial) { t.Edits.PerSecond, t.Settings.KubeQPS = 4, 2 }},
		{"API server", func(t *Trial) { t.Edits.Write.P50.Seconds = 1 }},
		{"this machine", func(t *Trial) { t.Edits.PerSecond, t.Host = 5, &Host{Cores: 2, Busy: 1.9, APIServer: 0.3} }},
	} {
		s := scenario.Default()
		trial := Trial{Population: s.Population, Settings: s.Settings, Edits: Edits{PerSecond: 10}, Requests: Requests{PerSecond: 20}, Replicas: make([]Replica, 2)}
		if tc.change(&trial); Diagnose(trial).Name != tc.want {
			t.Errorf("case %d: got %+v, want %s", i, Diagnose(trial), tc.want)
		}
	}
}

func TestComparisonsThatCannotWorkAreRefused(t *testing.T) {
	for want, c := range map[string]scenario.Comparison{
		"figure must be":    {Figure: "speed", Of: "a"},
		"must name trials":  {Figure: "p99", Of: "a", Against: "b"},
		"fault: kill":       {Figure: "outage", Of: "a"},
		"measureIdle: true": {Figure: "heapAboveIdle", Of: "a"},
		"swap them":         {Figure: "p99", Of: "a", AtLeast: new(2.0), AtMost: new(1.0)},
	} {
		err := CheckComparisons([]scenario.Scenario{{Trials: []scenario.Trial{{Name: "a"}}, Compare: []scenario.Comparison{c}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
