package fault

import (
	"fmt"
	"slices"
	"testing"
)

func first(n int, seed uint64, only ...string) (names, steps []string) {
	for s := range schedule(seed, only) {
		if names, steps = append(names, s.name), append(steps, fmt.Sprint(s.name, s.after, s.seed)); len(steps) == n {
			break
		}
	}
	return names, steps
}

func TestSeedFixesTheSchedule(t *testing.T) {
	_, once := first(100, 7)
	_, again := first(100, 7)
	if _, other := first(100, 8); !slices.Equal(once, again) || slices.Equal(once, other) {
		t.Errorf("got\n%v\n%v\n%v", once, again, other)
	}
}

func TestFourSeedsDealEveryFault(t *testing.T) {
	var dealt []string
	for seed := range uint64(4) {
		names, _ := first(len(Names()), seed)
		dealt = append(dealt, names...)
	}
	slices.Sort(dealt)
	if want := slices.Sorted(slices.Values(Names())); !slices.Equal(slices.Compact(dealt), want) {
		t.Errorf("got %v, want %v", dealt, want)
	}
	if names, _ := first(2, 1, "api-outage"); !slices.Equal(names, []string{"api-outage", "api-outage"}) {
		t.Errorf("asked for one fault, got %v", names)
	}
}
