package report

import (
	"cmp"
	"slices"
)

// A reading is a value from one run or, if atLeast is set, a lower bound for it.
type reading struct {
	value   float64
	atLeast bool
}

// A figure is one quantity over all the runs. Range is empty if they agree.
type figure struct {
	Median, Range string
	median        reading
}

func fold(readings []reading, format func(float64) string) figure {
	n := len(readings)
	if n == 0 {
		return figure{Median: absent}
	}
	sorted := slices.SortedFunc(slices.Values(readings), func(a, b reading) int { return cmp.Compare(a.value, b.value) })
	// The true value behind a bound may rank anywhere above it, so every higher rank is a bound too.
	for i := 1; i < n; i++ {
		sorted[i].atLeast = sorted[i].atLeast || sorted[i-1].atLeast
	}
	write := func(r reading) string { return atLeast(r.atLeast) + format(r.value) }
	median := reading{(sorted[(n-1)/2].value + sorted[n/2].value) / 2, sorted[n/2].atLeast}
	f := figure{Median: write(median), median: median}
	if low, high := write(sorted[0]), write(sorted[n-1]); low != high {
		f.Range = low + " – " + high
	}
	return f
}
