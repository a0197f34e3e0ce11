package shard

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard/member"
)

// neglectAfter is how long a shard is left for the member it is assigned to. That
// member may be dead and not yet evicted, or may see the fleet differently.
const neglectAfter = time.Second

// timers holds what a situation needs to know about earlier views.
type timers struct {
	inUse         []ring.Shard
	ghostsUntil   map[ring.Shard]time.Time
	unheldSince   map[ring.Shard]time.Time
	drainingSince time.Time
	awaitedSince  time.Time
	holdings      map[ring.Shard]holding
}

// A holding is a shard's last known holder and, if that is this member, how it came by it.
type holding struct {
	holder   string
	draining bool
	cause    string
}

func (t *timers) trackHoldings(s situation) {
	holdings := make(map[ring.Shard]holding, len(s.records))
	for shard, r := range s.records {
		was := t.holdings[shard]
		is := holding{holder: r.Holder, draining: s.members[r.Holder].State == member.Draining}
		switch {
		case r.Holder == "":
			is = was
		case r.Holder == was.holder:
			is.draining, is.cause = is.draining || was.draining, was.cause
		case was.holder == "":
			is.cause = "unheld"
		case was.draining || s.members[was.holder].State == member.Draining:
			is.cause = "shutdown"
		case s.members[was.holder].State == member.Active:
			is.cause = "rebalance"
		default:
			is.cause = "failure"
		}
		holdings[shard] = is
	}
	t.holdings = holdings
}

// takeCause returns the cause of a tenure that begins now.
func (t *timers) takeCause(shard ring.Shard) string {
	h := t.holdings[shard]
	cause := h.cause
	h.cause = "resumed"
	t.holdings[shard] = h
	return cause
}

// observe describes the situation in a view, and returns the time until it changes by itself.
func (t *timers) observe(view *member.View, wanted []ring.Shard, now time.Time) (s situation, next time.Duration) {
	s = situation{
		self: view.Self, members: view.Members, records: recordsOf(view), wanted: wanted,
		loaded: map[ring.Shard]bool{}, serving: map[ring.Shard]bool{}, neglected: map[ring.Shard]bool{}, expired: map[ring.Shard]bool{},
	}
	t.trackHoldings(s)
	next = view.LongestLease
	reached := func(at time.Time) bool {
		if left := at.Sub(now); left > 0 {
			next = min(next, left)
			return false
		}
		return true
	}

	ghostsUntil := map[ring.Shard]time.Time{}
	maps.Copy(ghostsUntil, t.ghostsUntil)
	for _, shard := range t.inUse {
		if _, exists := s.records[shard]; !exists {
			ghostsUntil[shard] = now.Add(view.LongestLease)
		}
	}
	maps.DeleteFunc(ghostsUntil, func(_ ring.Shard, until time.Time) bool { return reached(until) })
	t.ghostsUntil, s.ghosts = ghostsUntil, slices.Collect(maps.Keys(ghostsUntil))

	t.inUse = t.inUse[:0]
	for shard, r := range s.records {
		if mayBeInUse(r, s.members) {
			t.inUse = append(t.inUse, shard)
		}
	}

	unheldSince := map[ring.Shard]time.Time{}
	for _, shard := range slices.AppendSeq(slices.Clone(wanted), maps.Keys(s.records)) {
		if s.held(shard) {
			continue
		}
		since, ok := t.unheldSince[shard]
		if !ok {
			since = now
		}
		unheldSince[shard] = since
		s.neglected[shard] = reached(since.Add(neglectAfter))
		s.expired[shard] = reached(since.Add(view.LongestLease))
	}
	t.unheldSince = unheldSince

	if s.draining() {
		if t.drainingSince.IsZero() {
			t.drainingSince = now
		}
		s.impatient = reached(t.drainingSince.Add(s.members[s.self].LeaseDuration))
	}
	if s.targets = s.assign(func(member.Peer) bool { return true }); slices.ContainsFunc(wanted, s.awaitsReceiver) {
		t.awaitedSince = cmp.Or(t.awaitedSince, now)
		s.unhurried = !s.impatient && !reached(t.awaitedSince.Add(view.LongestLease))
	} else {
		t.awaitedSince = time.Time{}
	}
	return s, next
}
