package shard

import (
	"maps"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard/member"
)

const (
	// recordKind labels shard Leases, and is their topic in the History.
	recordKind = "shard"
	// noteLoaded lists the shards that a member could serve at once.
	noteLoaded = "loaded"
)

// service says what should become of this member's work on a shard.
type service int

const (
	abort  service = iota // the shard is not ours
	finish                // let running work end, and start none
	keep                  // carry on if serving, but do not begin
	serve
)

// change is a write to a shard's Lease.
type change int

const (
	none    change = iota
	write          // set the holder
	replace        // set the holder, and wait out one that may still be at work
	remove
)

// A step is what to do about one shard.
type step struct {
	load    bool
	service service
	change  change
	holder  string
}

// A situation is everything that the steps depend on.
type situation struct {
	self    string
	members map[string]member.Peer
	records map[ring.Shard]member.Record
	wanted  []ring.Shard
	targets map[ring.Shard]string

	loaded, serving map[ring.Shard]bool
	// neglected shards have been unheld for so long that anybody may take them.
	neglected map[ring.Shard]bool
	// expired shards have been unheld for so long that every member has noticed.
	expired map[ring.Shard]bool
	// ghosts are Leases that vanished while their holders may still be at work.
	ghosts []ring.Shard
	// unhurried means that receivers are still loading. Their lists slow the API server,
	// and a handover among them would pause its shard for longer.
	unhurried bool
	// impatient means that a draining member waits for receivers no longer.
	impatient bool
}

func recordsOf(view *member.View) map[ring.Shard]member.Record {
	records := map[ring.Shard]member.Record{}
	for name, r := range view.Records(recordKind) {
		if s, err := ring.ParseShard(name); err == nil {
			records[s] = r
		}
	}
	return records
}

// Holders returns the shards that have a Lease, each with its live holder or "".
func Holders(view *member.View) map[ring.Shard]string {
	holders := map[ring.Shard]string{}
	for s, r := range recordsOf(view) {
		holders[s] = ""
		if view.Members[r.Holder].State.Live() {
			holders[s] = r.Holder
		}
	}
	return holders
}

// plan returns a step for every shard that is wanted or has a Lease.
func (s situation) plan() map[ring.Shard]step {
	steps := make(map[ring.Shard]step, len(s.wanted))
	for _, shard := range s.wanted {
		if s.records[shard].Holder == s.self {
			steps[shard] = s.planOwn(shard, s.targets[shard])
		} else {
			steps[shard] = s.planOther(shard, s.targets[shard])
		}
	}
	s.planLoads(steps)

	var superseded []ring.Shard
	for shard := range s.records {
		if _, wanted := steps[shard]; !wanted {
			superseded = append(superseded, shard)
		}
	}
	switchOver := len(superseded) > 0 && s.timeToSwitch(superseded)
	for _, shard := range superseded {
		steps[shard] = s.planSuperseded(shard, switchOver)
	}
	return steps
}

// assign returns who should hold each shard, of the active members that count.
func (s situation) assign(counts func(member.Peer) bool) map[ring.Shard]string {
	var active []string
	for name, peer := range s.members {
		if peer.State == member.Active && counts(peer) {
			active = append(active, name)
		}
	}
	holders := make(map[ring.Shard]string, len(s.records))
	for shard, r := range s.records {
		holders[shard] = r.Holder
	}
	return ring.Assign(s.wanted, active, holders)
}

// planLoads puts off the shards that are on their way to others until this member has its own,
// or the first of several to start would load them all. And it loads what it will get if a
// silent member is evicted, so that the wait for that is not followed by another.
func (s situation) planLoads(steps map[ring.Shard]step) {
	busy := slices.ContainsFunc(s.wanted, func(shard ring.Shard) bool { return s.targets[shard] == s.self && !s.loaded[shard] })
	heirs := s.targets
	// If several are silent, the API server is the likelier cause, and more lists would not help it.
	if silent := slices.DeleteFunc(slices.Collect(maps.Values(s.members)), func(peer member.Peer) bool { return !peer.Silent }); len(silent) == 1 {
		heirs = s.assign(func(peer member.Peer) bool { return !peer.Silent })
	}
	for shard, st := range steps {
		if heirs[shard] == s.self {
			st.load = true
		} else if busy && s.targets[shard] != s.self && !s.loaded[shard] {
			st.load = false
		}
		steps[shard] = st
	}
}

func (s situation) planOwn(shard ring.Shard, target string) step {
	r := s.records[shard]
	switch {
	case target != s.self && s.hasLoaded(target, shard) && (!s.unhurried || !s.serving[shard]):
		return s.handOver(shard, target)
	case s.draining() && (target == "" || s.impatient):
		return s.handOver(shard, "")
	case r.Unconfirmed:
		return step{load: true, service: finish, change: write, holder: s.self}
	case r.Settling || s.overlapped(shard):
		return step{load: true, service: keep}
	default:
		return step{load: true, service: serve}
	}
}

func (s situation) handOver(shard ring.Shard, to string) step {
	if s.serving[shard] {
		return step{load: true, service: finish}
	}
	return step{load: true, service: finish, change: write, holder: to}
}

func (s situation) planOther(shard ring.Shard, target string) step {
	if s.held(shard) || s.draining() || target != s.self && !s.neglected[shard] {
		return step{load: target == s.self}
	}
	return step{load: target == s.self, change: s.takeOver(shard), holder: s.self}
}

// takeOver returns the change by which an unheld shard may get a new holder.
func (s situation) takeOver(shard ring.Shard) change {
	r, exists := s.records[shard]
	if !exists && !s.covered(shard) || r.Holder != "" && s.members[r.Holder].State == member.Unknown {
		return replace
	}
	return write
}

// planSuperseded winds down a range that is left from another number of shards.
func (s situation) planSuperseded(shard ring.Shard, switchOver bool) step {
	r := s.records[shard]
	switch {
	case r.Holder == s.self && s.serving[shard] && !switchOver:
		return step{load: true, service: keep}
	case r.Holder == s.self:
		return s.handOver(shard, "")
	case s.held(shard):
		return step{}
	case r.Holder != "" || r.Unconfirmed:
		return step{change: s.takeOver(shard)}
	case !r.Settling && s.expired[shard] && s.allExist():
		return step{change: remove}
	default:
		return step{}
	}
}

// timeToSwitch reports whether the superseded ranges should stop: all at once, when
// their successors are loaded, or when waiting would leave some slots unserved.
func (s situation) timeToSwitch(superseded []ring.Shard) bool {
	if s.draining() || slices.ContainsFunc(superseded, func(shard ring.Shard) bool { return !s.held(shard) }) {
		return true
	}
	return !slices.ContainsFunc(s.wanted, func(shard ring.Shard) bool { return !s.hasLoaded(s.records[shard].Holder, shard) })
}

// overlapped reports whether anyone may be working on the shard's slots under another Lease.
func (s situation) overlapped(shard ring.Shard) bool {
	for other, r := range s.records {
		if other != shard && other.Overlaps(shard) && mayBeInUse(r, s.members) {
			return true
		}
	}
	return slices.ContainsFunc(s.ghosts, shard.Overlaps)
}

func mayBeInUse(r member.Record, members map[string]member.Peer) bool {
	return r.Settling || r.Holder != "" && members[r.Holder].State != member.Gone
}

// covered reports whether each of the shard's slots lies under some Lease. New ranges
// are made before old ones are removed, so a gap means a first install or a deletion.
func (s situation) covered(shard ring.Shard) bool {
	var covered [ring.Slots]bool
	for other := range s.records {
		for slot := other.First; slot <= other.Last; slot++ {
			covered[slot] = true
		}
	}
	return !slices.Contains(covered[shard.First:shard.Last+1], false)
}

// awaitsReceiver reports whether a shard is to move to a member that has yet to load it.
func (s situation) awaitsReceiver(shard ring.Shard) bool {
	target := s.targets[shard]
	return s.held(shard) && target != "" && target != s.records[shard].Holder && !s.hasLoaded(target, shard)
}

func (s situation) allExist() bool {
	return !slices.ContainsFunc(s.wanted, func(shard ring.Shard) bool {
		_, exists := s.records[shard]
		return !exists
	})
}

func (s situation) held(shard ring.Shard) bool {
	return s.members[s.records[shard].Holder].State.Live()
}

func (s situation) draining() bool { return s.members[s.self].State == member.Draining }

func (s situation) hasLoaded(name string, shard ring.Shard) bool {
	peer := s.members[name]
	return peer.State.Live() && strings.Contains(peer.Notes[noteLoaded], shard.String())
}
