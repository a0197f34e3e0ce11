package result

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// CheckComparisons names the comparisons that could have no value, or could never be met.
func CheckComparisons(scenarios []scenario.Scenario) error {
	// lacking has, by trial and figure, the setting without which there is none.
	lacking := map[string]map[scenario.Figure]string{}
	for _, s := range scenarios {
		for _, trial := range s.Trials {
			lacks := map[scenario.Figure]string{}
			if lacking[trial.Name] = lacks; trial.Fault != scenario.Kill {
				lacks["outage"], lacks["othersMax"] = "fault: kill", "fault: kill"
			}
			if trial.Fault != scenario.Rollout {
				lacks["handoverP99"] = "fault: rollout"
			}
			if !s.MeasureIdle {
				lacks["cpuAboveIdle"], lacks["heapAboveIdle"] = "measureIdle: true", "measureIdle: true"
			}
		}
	}
	var problems []error
	for _, s := range scenarios {
		for _, c := range s.Compare {
			refuse := func(format string, args ...any) {
				problems = append(problems, fmt.Errorf("comparison %q: %s", c.Name, fmt.Sprintf(format, args...)))
			}
			if _, ok := figures[c.Figure]; !ok {
				refuse("figure must be one of %v; not %q", slices.Sorted(maps.Keys(figures)), c.Figure)
			}
			if lacking[c.Of] == nil || c.Against != "" && lacking[c.Against] == nil {
				refuse("of (%q) and against (%q) must name trials of this run", c.Of, c.Against)
			}
			if setting := cmp.Or(lacking[c.Of][c.Figure], lacking[c.Against][c.Figure]); setting != "" {
				refuse("%s needs trials with %s", c.Figure, setting)
			}
			if c.AtLeast != nil && c.AtMost != nil && *c.AtLeast > *c.AtMost {
				refuse("atLeast is above atMost; swap them")
			}
		}
	}
	return errors.Join(problems...)
}

// Judge returns the comparison's value in each run that has one.
func Judge(c scenario.Comparison, trials []Trial) Verdict {
	f := figures[c.Figure]
	v, met := Verdict{Comparison: c, Unit: f.unit, Values: []float64{}}, true
	for _, trial := range trials {
		if trial.Name != c.Of {
			continue
		}
		value, mayBeMore := f.value(trial)
		mayBeLess := false
		if v.Simulated = v.Simulated || trial.Simulated; c.Against != "" {
			i := slices.IndexFunc(trials, func(other Trial) bool { return other.Name == c.Against && other.Run == trial.Run })
			if v.Unit = "×"; i < 0 {
				continue
			}
			var divisor float64
			divisor, mayBeLess = f.value(trials[i])
			value, v.Simulated = value/divisor, v.Simulated || trials[i].Simulated
		}
		if math.IsNaN(value) || math.IsInf(value, 0) || mayBeMore && mayBeLess {
			met = false
			continue
		}
		if v.Values = append(v.Values, value); mayBeMore {
			v.Bound = "≥"
		} else if mayBeLess {
			v.Bound = "≤"
		}
		met = met && (c.AtLeast == nil || value >= *c.AtLeast && !mayBeLess) && (c.AtMost == nil || value <= *c.AtMost && !mayBeMore)
	}
	if len(v.Values) > 0 && (c.AtLeast != nil || c.AtMost != nil) {
		v.Met = &met
	}
	return v
}
