package ring_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/forgefleet/forgefleet/ring"
)

// Slots are stored in users' labels, so these values may never change.
func TestSlotIsPinned(t *testing.T) {
	for _, tc := range []struct {
		namespace, name string
		want            int
	}{
		{"team-a", "website", 151},
		{"team-a", "acme", 3},
		{"", "default", 115},
	} {
		if got := ring.Slot(tc.namespace, tc.name); got != tc.want {
			t.Errorf("Slot(%q, %q) = %d, want %d", tc.namespace, tc.name, got, tc.want)
		}
	}
}

func TestSlotSpreadsSimilarNames(t *testing.T) {
	const perSlot = 400
	var counts [ring.Slots]int
	for i := range perSlot * ring.Slots {
		counts[ring.Slot("team", fmt.Sprint("repo-", i))]++
	}
	if low, high := slices.Min(counts[:]), slices.Max(counts[:]); low < perSlot*3/4 || high > perSlot*5/4 {
		t.Errorf("slots hold from %d to %d keys, want about %d", low, high, perSlot)
	}
}

func TestSplitCoversEverySlotOnce(t *testing.T) {
	for n := 1; n <= ring.Slots; n++ {
		shards, err := ring.Split(n)
		if err != nil || len(shards) != n {
			t.Fatalf("Split(%d) = %d shards, %v", n, len(shards), err)
		}
		next := 0
		for _, s := range shards {
			if size := s.Last - s.First + 1; s.First != next || size < ring.Slots/n || size > ring.Slots/n+1 {
				t.Fatalf("Split(%d) has %v after slot %d", n, s, next-1)
			}
			if parsed, err := ring.ParseShard(s.String()); err != nil || parsed != s {
				t.Fatalf("ParseShard(%q) = %v, %v", s, parsed, err)
			}
			next = s.Last + 1
		}
		if next != ring.Slots {
			t.Fatalf("Split(%d) ends at slot %d", n, next-1)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	for _, n := range []int{-1, 0, ring.Slots + 1} {
		if _, err := ring.Split(n); err == nil {
			t.Errorf("Split(%d) succeeded", n)
		}
	}
	for _, name := range []string{"", "7", "0-7", "008-007", "000-256", "-01-007", "+00-007", "000-007-"} {
		if _, err := ring.ParseShard(name); err == nil {
			t.Errorf("ParseShard(%q) succeeded", name)
		}
	}
}

func TestOverlapsMeansASharedSlot(t *testing.T) {
	shard := rapid.Custom(func(t *rapid.T) ring.Shard {
		first := rapid.IntRange(0, 20).Draw(t, "first")
		return ring.Shard{First: first, Last: rapid.IntRange(first, 20).Draw(t, "last")}
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b, shared := shard.Draw(t, "a"), shard.Draw(t, "b"), false
		for slot := range ring.Slots {
			shared = shared || a.Contains(slot) && b.Contains(slot)
		}
		if a.Overlaps(b) != shared {
			t.Fatalf("%v.Overlaps(%v) = %t", a, b, !shared)
		}
	})
}

// fleet is any state: shards may be unheld, piled up or held by a former member.
type fleet struct {
	shards  []ring.Shard
	members []string
	holders map[ring.Shard]string
}

func drawFleet(t *rapid.T) fleet {
	shards, _ := ring.Split(rapid.IntRange(1, ring.Slots).Draw(t, "shards"))
	members := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z]{1,6}`), 1, 20, rapid.ID).Draw(t, "members")
	holder := rapid.SampledFrom(append([]string{"", "GONE"}, members...))
	f := fleet{shards, members, map[ring.Shard]string{}}
	for _, s := range shards {
		f.holders[s] = holder.Draw(t, "holder")
	}
	return f
}

func (f fleet) assign() map[ring.Shard]string { return ring.Assign(f.shards, f.members, f.holders) }

func (f fleet) shares(holders map[ring.Shard]string) []int {
	shares := make([]int, len(f.members))
	for _, holder := range holders {
		if i := slices.Index(f.members, holder); i >= 0 {
			shares[i]++
		}
	}
	return shares
}

func (f fleet) moves() []ring.Shard {
	assigned := f.assign()
	return slices.DeleteFunc(slices.Clone(f.shards), func(s ring.Shard) bool { return assigned[s] == f.holders[s] })
}

func TestAssignIsCompleteAndLevel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFleet(t)
		shares, total := f.shares(f.assign()), 0
		for _, n := range shares {
			total += n
		}
		if total != len(f.shards) || slices.Max(shares)-slices.Min(shares) > 1 {
			t.Fatalf("%d shards were split into %v", len(f.shards), shares)
		}
	})
}

func TestAssignMovesTheMinimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFleet(t)
		// The most that can stay: the largest holders get the larger shares.
		shares := f.shares(f.holders)
		slices.SortFunc(shares, func(a, b int) int { return b - a })
		want := len(f.shards)
		for i, held := range shares {
			share := len(f.shards) / len(shares)
			if i < len(f.shards)%len(shares) {
				share++
			}
			want -= min(held, share)
		}
		if got := len(f.moves()); got != want {
			t.Fatalf("%d shards move, the minimum is %d", got, want)
		}
	})
}

func TestAssignIsStableWhileMovesAreUnderWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFleet(t)
		plan := f.assign()
		for _, s := range f.moves() {
			if rapid.Bool().Draw(t, "done") {
				f.holders[s] = plan[s]
			}
		}
		if diff := cmp.Diff(plan, f.assign()); diff != "" {
			t.Fatalf("the plan changed under way:\n%s", diff)
		}
	})
}

func TestAssignIgnoresTheOrderOfMembers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFleet(t)
		want := f.assign()
		f.members = rapid.Permutation(append(f.members, f.members[0])).Draw(t, "order")
		if !maps.Equal(want, f.assign()) {
			t.Fatal("another order, with one member twice, gave another plan")
		}
	})
}

func TestAssignWithoutMembersIsEmpty(t *testing.T) {
	shards, _ := ring.Split(4)
	if got := ring.Assign(shards, nil, map[ring.Shard]string{shards[0]: "gone"}); len(got) != 0 {
		t.Errorf("Assign = %v", got)
	}
}

func ExampleAssign() {
	shards, _ := ring.Split(32)
	before := ring.Assign(shards, []string{"a", "b", "c"}, nil)
	after := ring.Assign(shards, []string{"a", "b", "c", "d"}, before)

	moved := map[string]int{}
	for _, s := range shards {
		if before[s] != after[s] {
			moved[after[s]]++
		}
	}
	fmt.Println(moved)
	// Output: map[d:8]
}
