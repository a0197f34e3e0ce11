package result

import (
	"cmp"
	"slices"
	"time"
)

// SpreadOf summarizes the durations of what ended, and the time that was given to what never did.
func SpreadOf(ended, unended []time.Duration) Spread {
	var all []Quantile
	for _, d := range ended {
		all = append(all, Quantile{Seconds: d.Seconds()})
	}
	for _, d := range unended {
		all = append(all, Quantile{Seconds: d.Seconds(), AtLeast: true})
	}
	if len(all) == 0 {
		return Spread{}
	}
	slices.SortFunc(all, func(a, b Quantile) int { return cmp.Compare(a.Seconds, b.Seconds) })
	// Any that never ended may be longer than all that come after it.
	for i := 1; i < len(all); i++ {
		all[i].AtLeast = all[i].AtLeast || all[i-1].AtLeast
	}
	rank := func(percent int) Quantile { return all[(len(all)*percent+99)/100-1] }
	return Spread{Count: len(all), P50: rank(50), P90: rank(90), P99: rank(99), Max: rank(100)}
}

func (q Quantile) String() string {
	d := time.Duration(q.Seconds * float64(time.Second)).Round(time.Millisecond)
	if d >= time.Second {
		d = d.Round(10 * time.Millisecond)
	}
	if q.AtLeast {
		return "≥" + d.String()
	}
	return d.String()
}
