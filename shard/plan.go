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
	// noteLoaded is the key of the note in which a member lists the shards that it has loaded.
	noteLoaded = "loaded"
)

// A workAction says what happens to this member's work on a shard.
type workAction int

const (
	abortWork  workAction = iota // stop at once, because this member does not hold the shard
	finishWork                   // let running work end, and start none
	keepWork                     // carry on if already serving, but do not begin
	startWork                    // begin once the shard is loaded, or carry on
)

// A leaseAction is a write to a shard's Lease.
type leaseAction int

const (
	leaveLease   leaseAction = iota
	writeLease               // set the holder
	replaceLease             // set the holder, who must wait until the previous holder has surely stopped
	deleteLease
)

// A step is what this member should do about one shard.
type step struct {
	load   bool
	work   workAction
	lease  leaseAction
	holder string // the holder to write; empty frees the shard
}

// A snapshot is the input of plan: the fleet's Leases, this member's own state, and
// which waits have ended. It holds no times, so planning is a pure function.
type snapshot struct {
	self    string
	members map[string]member.Peer
	records map[ring.Shard]member.Record
	// wanted are the ranges for the configured number of shards.
	wanted []ring.Shard
	// targets names the member that should hold each wanted shard.
	targets map[ring.Shard]string

	// begun, loaded and serving describe this member only. A shard is begun from the start of its load.
	begun, loaded, serving map[ring.Shard]bool
	// unheldPastGrace shards have had no live holder for unheldGrace, so any member may take them.
	unheldPastGrace map[ring.Shard]bool
	// unheldPastLease shards have had no live holder for the longest lease duration, so every
	// member that can still work has seen that.
	unheldPastLease map[ring.Shard]bool
	// vanishedLeases are the ranges whose Leases disappeared while their holders may still be working.
	vanishedLeases []ring.Shard
	// receiversLoading means that some member has yet to load a shard that is moving to it.
	// Handovers wait meanwhile: loading slows the API server, so they would pause their shards for longer.
	receiversLoading bool
	// receiversTakeTurns means that they have been loading for less than half a lease duration.
	receiversTakeTurns bool
	// drainTimedOut means that this member has been draining for too long, and no longer waits for receivers.
	drainTimedOut bool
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
func (s snapshot) plan() map[ring.Shard]step {
	steps := make(map[ring.Shard]step, len(s.wanted))
	for _, shard := range s.wanted {
		if s.records[shard].Holder == s.self {
			steps[shard] = s.planOwn(shard, s.targets[shard])
		} else {
			steps[shard] = s.planOther(shard, s.targets[shard])
		}
	}
	s.planLoads(steps)

	var oldRanges []ring.Shard
	for shard := range s.records {
		if _, wanted := steps[shard]; !wanted {
			oldRanges = append(oldRanges, shard)
		}
	}
	switchOver := len(oldRanges) > 0 && s.timeToSwitch(oldRanges)
	for _, shard := range oldRanges {
		steps[shard] = s.planOldRange(shard, switchOver)
	}
	return steps
}

// assign returns the member that should hold each wanted shard, choosing among the eligible active members.
func (s snapshot) assign(eligible func(member.Peer) bool) map[ring.Shard]string {
	var active []string
	for name, peer := range s.members {
		if peer.State == member.Active && eligible(peer) {
			active = append(active, name)
		}
	}
	holders := make(map[ring.Shard]string, len(s.records))
	for shard, r := range s.records {
		holders[shard] = r.Holder
	}
	return ring.Assign(s.wanted, active, holders)
}

// planLoads adjusts which shards the steps load, in three ways.
//
// Shards that are assigned to other members are not loaded until this member has loaded
// its own share. Otherwise the first of several members to start would load every shard.
//
// If a member has gone silent, the shards that this member would get from it are loaded
// early, so that they can be served as soon as it is evicted.
//
// Shards that are being served meanwhile are loaded by one receiver at a time, since each list keeps a core of the API server busy.
func (s snapshot) planLoads(steps map[ring.Shard]step) {
	loadingOwn := slices.ContainsFunc(s.wanted, func(shard ring.Shard) bool { return s.targets[shard] == s.self && !s.loaded[shard] })
	nextHolders := s.targets
	// If several members are silent, the API server is the likelier cause, and loading more would add to its load.
	if silent := slices.DeleteFunc(slices.Collect(maps.Values(s.members)), func(peer member.Peer) bool { return !peer.Silent }); len(silent) == 1 {
		nextHolders = s.assign(func(peer member.Peer) bool { return !peer.Silent })
	}
	for shard, st := range steps {
		if nextHolders[shard] == s.self {
			st.load = true
		} else if loadingOwn && s.targets[shard] != s.self && !s.loaded[shard] {
			st.load = false
		}
		if s.waitsForTurn(shard) {
			st.load = false
		}
		steps[shard] = st
	}
}

// waitsForTurn reports whether this member is to receive the shard, and lets a member with an earlier name load first.
func (s snapshot) waitsForTurn(shard ring.Shard) bool {
	inNoHurry := func(shard ring.Shard) bool {
		holder := s.records[shard].Holder
		return s.awaitsReceiver(shard) && s.hasLoaded(holder, shard) && !s.members[holder].Silent && !s.members[holder].Aside
	}
	return s.receiversTakeTurns && s.targets[shard] == s.self && !s.begun[shard] && inNoHurry(shard) &&
		slices.ContainsFunc(s.wanted, func(other ring.Shard) bool { return s.targets[other] < s.self && inNoHurry(other) })
}

// planOwn plans a wanted shard whose Lease names this member.
func (s snapshot) planOwn(shard ring.Shard, target string) step {
	r := s.records[shard]
	switch {
	case target != s.self && s.hasLoaded(target, shard) && (!s.receiversLoading || !s.serving[shard]):
		return s.handOver(shard, target)
	case s.draining() && (target == "" || s.drainTimedOut):
		return s.handOver(shard, "")
	case r.Unconfirmed:
		return step{load: true, work: finishWork, lease: writeLease, holder: s.self}
	case r.Settling || s.overlapped(shard):
		return step{load: true, work: keepWork}
	case s.sharesSlots(shard) && !s.hasLoaded(s.self, shard):
		// Others must be able to see the work before it begins; see loadedWithoutLease.
		return step{load: true, work: keepWork}
	default:
		return step{load: true, work: startWork}
	}
}

// handOver winds down the work on a shard, and writes the new holder only once that work has stopped.
func (s snapshot) handOver(shard ring.Shard, to string) step {
	if s.serving[shard] {
		return step{load: true, work: finishWork}
	}
	return step{load: true, work: finishWork, lease: writeLease, holder: to}
}

// planOther plans a wanted shard whose Lease is missing, is free, or names another member.
func (s snapshot) planOther(shard ring.Shard, target string) step {
	if s.held(shard) || s.draining() || target != s.self && !s.unheldPastGrace[shard] {
		return step{load: target == s.self}
	}
	return step{load: target == s.self, lease: s.takeoverAction(shard), holder: s.self}
}

// takeoverAction returns the write that gives an unheld shard a new holder. If the shard's
// Lease or its holder's Lease is missing, nothing proves that the previous holder has stopped.
func (s snapshot) takeoverAction(shard ring.Shard) leaseAction {
	r, exists := s.records[shard]
	if !exists && (!s.covered(shard) || s.loadedWithoutLease(shard) && !s.overlappedByLease(shard)) || r.Holder != "" && s.members[r.Holder].State == member.Unknown {
		return replaceLease
	}
	return writeLease
}

// planOldRange winds down a range whose Lease remains from an earlier number of shards.
func (s snapshot) planOldRange(shard ring.Shard, switchOver bool) step {
	r := s.records[shard]
	switch {
	case r.Holder == s.self && s.serving[shard] && !switchOver:
		return step{load: true, work: keepWork}
	case r.Holder == s.self:
		return s.handOver(shard, "")
	case s.held(shard):
		return step{}
	case r.Holder != "" || r.Unconfirmed:
		return step{lease: s.takeoverAction(shard)}
	case !r.Settling && s.unheldPastLease[shard] && s.allWantedExist():
		return step{lease: deleteLease}
	default:
		return step{}
	}
}

// timeToSwitch reports whether work on the old ranges should stop. They stop together, once
// the holders of all new ranges have loaded them. They stop sooner if this member is draining,
// or if an old range is unheld, because its slots go unserved until the switch.
func (s snapshot) timeToSwitch(oldRanges []ring.Shard) bool {
	if s.draining() || slices.ContainsFunc(oldRanges, func(shard ring.Shard) bool { return !s.held(shard) }) {
		return true
	}
	return !slices.ContainsFunc(s.wanted, func(shard ring.Shard) bool { return !s.hasLoaded(s.records[shard].Holder, shard) })
}

// overlapped reports whether anyone may be working on the shard's slots under another Lease.
func (s snapshot) overlapped(shard ring.Shard) bool {
	return s.overlappedByLease(shard) || slices.ContainsFunc(s.vanishedLeases, shard.Overlaps) || s.loadedWithoutLease(shard)
}

func (s snapshot) overlappedByLease(shard ring.Shard) bool {
	for other, r := range s.records {
		if other != shard && other.Overlaps(shard) && mayBeInUse(r, s.members) {
			return true
		}
	}
	return false
}

// loadedWithoutLease reports whether another member has loaded a range with some of the shard's slots, and that has no Lease.
// While old ranges still cover those slots, this is all that tells a member who has just joined of a deletion by hand.
func (s snapshot) loadedWithoutLease(shard ring.Shard) bool {
	if !s.sharesSlots(shard) {
		return false
	}
	for name, peer := range s.members {
		for text := range strings.SplitSeq(peer.Notes[noteLoaded], ",") {
			loaded, err := ring.ParseShard(text)
			if _, exists := s.records[loaded]; err == nil && !exists && loaded.Overlaps(shard) && name != s.self && peer.State.Live() {
				return true
			}
		}
	}
	return false
}

// sharesSlots reports whether the Lease of another range has some of the shard's slots.
func (s snapshot) sharesSlots(shard ring.Shard) bool {
	for other := range s.records {
		if other != shard && other.Overlaps(shard) {
			return true
		}
	}
	return false
}

// mayBeInUse reports whether some member may still be working under the Lease.
func mayBeInUse(r member.Record, members map[string]member.Peer) bool {
	return r.Settling || r.Holder != "" && members[r.Holder].State != member.Gone
}

// covered reports whether every slot of the shard is in the range of some Lease. New ranges are
// created before old ones are deleted, so a gap means a first install or a deletion by hand.
func (s snapshot) covered(shard ring.Shard) bool {
	var covered [ring.Slots]bool
	for other := range s.records {
		for slot := other.First; slot <= other.Last; slot++ {
			covered[slot] = true
		}
	}
	return !slices.Contains(covered[shard.First:shard.Last+1], false)
}

// awaitsReceiver reports whether a shard is to move to a member that has yet to load it.
func (s snapshot) awaitsReceiver(shard ring.Shard) bool {
	target := s.targets[shard]
	return s.held(shard) && target != "" && target != s.records[shard].Holder && !s.hasLoaded(target, shard)
}

func (s snapshot) allWantedExist() bool {
	return !slices.ContainsFunc(s.wanted, func(shard ring.Shard) bool {
		_, exists := s.records[shard]
		return !exists
	})
}

// held reports whether the shard's Lease names a live member.
func (s snapshot) held(shard ring.Shard) bool {
	return s.members[s.records[shard].Holder].State.Live()
}

func (s snapshot) draining() bool { return s.members[s.self].State == member.Draining }

// hasLoaded reports whether the named member is live and has announced that it loaded the shard.
func (s snapshot) hasLoaded(name string, shard ring.Shard) bool {
	peer := s.members[name]
	return peer.State.Live() && strings.Contains(peer.Notes[noteLoaded], shard.String())
}
