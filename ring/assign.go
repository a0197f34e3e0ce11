package ring

import (
	"cmp"
	"slices"

	"github.com/buraksezer/consistent"
	"github.com/cespare/xxhash/v2"
)

// Assign returns the member that should hold each shard, given who holds it
// now. A holder that is not among members counts as none. With no members the
// result is empty.
//
// Shares differ by at most one, and no other balanced assignment moves fewer
// shards. Carrying out some of the moves does not change the rest, so members
// may act on it at different moments without overshooting.
func Assign(shards []Shard, members []string, holders map[Shard]string) map[Shard]string {
	members = slices.Compact(slices.Sorted(slices.Values(members)))
	assigned := make(map[Shard]string, len(shards))
	if len(members) == 0 || len(shards) == 0 {
		return assigned
	}

	held := make(map[string]int, len(members))
	for _, s := range shards {
		if _, ok := slices.BinarySearch(members, holders[s]); ok {
			assigned[s] = holders[s]
			held[holders[s]]++
		}
	}
	room := roomLeft(len(shards), members, held)
	if !slices.ContainsFunc(members, func(m string) bool { return room[m] > 0 }) {
		return assigned
	}

	for _, c := range candidates(shards, members) {
		holder, isHeld := assigned[c.shard]
		if room[c.member] <= 0 || isHeld && room[holder] >= 0 {
			continue
		}
		if isHeld {
			room[holder]++
		}
		room[c.member]--
		assigned[c.shard] = c.member
	}
	return assigned
}

// roomLeft returns how many shards each member lacks; a surplus is negative.
// The shards that do not divide evenly stay with members that already have one.
func roomLeft(shards int, members []string, held map[string]int) map[string]int {
	share, extra := shards/len(members), shards%len(members)
	room := make(map[string]int, len(members))
	for _, hasExtra := range []bool{true, false} {
		for _, m := range members {
			if (held[m] > share) != hasExtra {
				continue
			}
			room[m] = share - held[m]
			if extra > 0 {
				room[m]++
				extra--
			}
		}
	}
	return room
}

type candidate struct {
	shard  Shard
	member string
	rank   uint64
}

// candidates lists every pairing, the ring's proposals first. The order does not
// depend on the current holders: that is what keeps a half-done plan stable.
func candidates(shards []Shard, members []string) []candidate {
	nodes := make([]consistent.Member, len(members))
	for i, m := range members {
		nodes[i] = node(m)
	}
	proposal := consistent.New(nodes, consistent.Config{Hasher: hasher{}, PartitionCount: len(shards), Load: 1})

	all := make([]candidate, 0, len(shards)*len(members))
	for i, s := range shards {
		proposed, name := proposal.GetPartitionOwner(i).String(), s.String()
		for _, m := range members {
			c := candidate{shard: s, member: m}
			if m != proposed {
				c.rank = xxhash.Sum64String(name+m) | 1
			}
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	return all
}

type node string

func (n node) String() string { return string(n) }

type hasher struct{}

func (hasher) Sum64(b []byte) uint64 { return xxhash.Sum64(b) }
