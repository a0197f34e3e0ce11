package report

import (
	"strings"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

// A verdict is a line of the table of verdicts.
type verdict struct {
	Value  figure
	Target string
	// Outcome is "met", "missed" or empty.
	Outcome string
}

func newVerdict(v result.Verdict) verdict {
	unit := v.Unit
	if unit != "×" && unit != "" {
		unit = " " + unit
	}
	var readings []reading
	for _, value := range v.Values {
		readings = append(readings, reading{value: value})
	}
	var limits []string
	if v.AtLeast != nil {
		limits = append(limits, "at least "+number(*v.AtLeast)+unit)
	}
	if v.AtMost != nil {
		limits = append(limits, "at most "+number(*v.AtMost)+unit)
	}
	line := verdict{
		Value:  fold(readings, func(x float64) string { return strings.TrimSpace(v.Bound + " " + number(x) + unit) }),
		Target: strings.Join(limits, " and "),
	}
	if v.Met != nil {
		line.Outcome = "missed"
		if *v.Met {
			line.Outcome = "met"
		}
	}
	return line
}
