package ring_test

import (
	"fmt"

	"github.com/forgefleet/forgefleet/ring"
)

// An object keeps its slot whatever the number of shards.
func Example() {
	slot := ring.Slot("team-a", "website")
	for _, n := range []int{4, 32} {
		shards, _ := ring.Split(n)
		for _, shard := range shards {
			if shard.Contains(slot) {
				fmt.Printf("with %d shards, slot %d is in %s\n", n, slot, shard)
			}
		}
	}
	// Output:
	// with 4 shards, slot 151 is in 128-191
	// with 32 shards, slot 151 is in 144-151
}
