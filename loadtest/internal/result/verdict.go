package result

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// CheckComparisons names the figures and trials that comparisons refer to and that do not exist.
func CheckComparisons(scenarios []scenario.Scenario) error {
	trials := map[string]bool{}
	for _, s := range scenarios {
		for _, trial := range s.Trials {
			trials[trial.Name] = true
		}
	}
	var problems []error
	for _, s := range scenarios {
		for _, c := range s.Compare {
			if _, ok := figures[c.Figure]; !ok {
				problems = append(problems, fmt.Errorf("comparison %q: figure must be one of %v; not %q", c.Name, slices.Sorted(maps.Keys(figures)), c.Figure))
			}
			if !trials[c.Of] || c.Against != "" && !trials[c.Against] {
				problems = append(problems, fmt.Errorf("comparison %q: of (%q) and against (%q) must name trials of this run", c.Name, c.Of, c.Against))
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
