package ring

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Slots is the number of slots, and so the largest number of shards. Slots are
// stored in labels, which is why it can never change.
const Slots = 256

// Slot returns the slot of the object with this key, from 0 to Slots-1. The
// namespace of a cluster-scoped object is empty.
func Slot(namespace, name string) int {
	return int(xxhash.Sum64String(namespace+"/"+name) % Slots)
}

// A Shard is a contiguous range of slots, both ends included.
type Shard struct {
	First, Last int
}

// Split divides the slots into n shards, in order, whose sizes differ by at
// most one.
func Split(n int) ([]Shard, error) {
	if n < 1 || n > Slots {
		return nil, fmt.Errorf("the number of shards must be from 1 to %d, not %d", Slots, n)
	}
	shards := make([]Shard, n)
	for i := range shards {
		shards[i] = Shard{First: i * Slots / n, Last: (i+1)*Slots/n - 1}
	}
	return shards, nil
}

// Contains reports whether the slot lies in s.
func (s Shard) Contains(slot int) bool {
	return s.First <= slot && slot <= s.Last
}

// Overlaps reports whether s and other share a slot.
func (s Shard) Overlaps(other Shard) bool {
	return s.First <= other.Last && other.First <= s.Last
}

// String names the shard by its slots, such as "008-015". Names sort in slot order.
func (s Shard) String() string {
	return fmt.Sprintf("%03d-%03d", s.First, s.Last)
}

// ParseShard is the inverse of [Shard.String], and accepts no other spelling.
func ParseShard(name string) (Shard, error) {
	a, b, _ := strings.Cut(name, "-")
	first, errFirst := strconv.Atoi(a)
	last, errLast := strconv.Atoi(b)
	s := Shard{First: first, Last: last}
	if errFirst != nil || errLast != nil || first > last || last >= Slots || s.String() != name {
		return Shard{}, fmt.Errorf("%q is not a slot range such as 008-015", name)
	}
	return s, nil
}
