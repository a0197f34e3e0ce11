package shard

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard/member"
)

// unheldGrace is how long an unheld shard is reserved for the member that it is assigned to. After
// that any member takes it: the assigned member may have crashed, or may see the fleet differently.
const unheldGrace = time.Second

// A tracker remembers what earlier views showed and when, to turn each new view into a snapshot.
type tracker struct {
	// inUse are the ranges in which some member may have been working at the last view.
	inUse                 []ring.Shard
	vanishedUntil         map[ring.Shard]time.Time
	unheldSince           map[ring.Shard]time.Time
	drainingSince         time.Time
	receiversLoadingSince time.Time
	lastHolders           map[ring.Shard]lastHolder
}

// A lastHolder is the last member that a shard's Lease was seen to name.
type lastHolder struct {
	name     string
	draining bool
	aside    bool
	cause    string // how that member got the shard; see [Tenure.Cause]
}

// trackHolders notes each change of holder, and works out its cause from the previous holder's state.
func (t *tracker) trackHolders(s snapshot) {
	lastHolders := make(map[ring.Shard]lastHolder, len(s.records))
	for shard, r := range s.records {
		was := t.lastHolders[shard]
		is := lastHolder{name: r.Holder, draining: s.members[r.Holder].State == member.Draining, aside: s.members[r.Holder].Aside}
		switch {
		case r.Holder == "":
			is = was
		case r.Holder == was.name:
			is.cause = was.cause
		case was.name == "":
			is.cause = "unheld"
		case was.aside || s.members[was.name].Aside:
			is.cause = "cut-off"
		case was.draining || s.members[was.name].State == member.Draining:
			is.cause = "shutdown"
		case s.members[was.name].State == member.Active:
			is.cause = "rebalance"
		default:
			is.cause = "failure"
		}
		lastHolders[shard] = is
	}
	t.lastHolders = lastHolders
}

// takeCause returns the cause of a tenure that begins now. Later tenures count as resumed until the holder changes.
func (t *tracker) takeCause(shard ring.Shard) string {
	h := t.lastHolders[shard]
	cause := h.cause
	h.cause = "resumed"
	t.lastHolders[shard] = h
	return cause
}

// observe returns the snapshot for a view, and the time until the next of the snapshot's waits ends.
func (t *tracker) observe(view *member.View, wanted []ring.Shard, now time.Time) (s snapshot, next time.Duration) {
	s = snapshot{
		self: view.Self, members: view.Members, records: recordsOf(view), wanted: wanted,
		begun: map[ring.Shard]bool{}, loaded: map[ring.Shard]bool{}, serving: map[ring.Shard]bool{}, unheldPastGrace: map[ring.Shard]bool{}, unheldPastLease: map[ring.Shard]bool{},
	}
	t.trackHolders(s)
	next = view.LongestLease
	// reached reports whether the time has come. If it has not, next is shortened to end then.
	reached := func(at time.Time) bool {
		if left := at.Sub(now); left > 0 {
			next = min(next, left)
			return false
		}
		return true
	}

	vanishedUntil := map[ring.Shard]time.Time{}
	maps.Copy(vanishedUntil, t.vanishedUntil)
	for _, shard := range t.inUse {
		if _, exists := s.records[shard]; !exists {
			vanishedUntil[shard] = now.Add(view.LongestLease)
		}
	}
	maps.DeleteFunc(vanishedUntil, func(_ ring.Shard, until time.Time) bool { return reached(until) })
	t.vanishedUntil, s.vanishedLeases = vanishedUntil, slices.Collect(maps.Keys(vanishedUntil))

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
		s.unheldPastGrace[shard] = reached(since.Add(unheldGrace))
		s.unheldPastLease[shard] = reached(since.Add(view.LongestLease))
	}
	t.unheldSince = unheldSince

	if s.draining() {
		if t.drainingSince.IsZero() {
			t.drainingSince = now
		}
		patience := s.members[s.self].LeaseDuration
		if !s.members[s.self].Aside {
			patience += patience / 2 // The receivers take turns for that long.
		}
		s.drainTimedOut = reached(t.drainingSince.Add(patience))
	} else {
		t.drainingSince = time.Time{}
	}
	s.targets = s.assign(func(member.Peer) bool { return true })
	if slices.ContainsFunc(wanted, s.awaitsReceiver) {
		t.receiversLoadingSince = cmp.Or(t.receiversLoadingSince, now)
		s.receiversLoading = !s.drainTimedOut && !reached(t.receiversLoadingSince.Add(view.LongestLease))
		s.receiversTakeTurns = !reached(t.receiversLoadingSince.Add(view.LongestLease / 2))
	} else {
		t.receiversLoadingSince = time.Time{}
	}
	return s, next
}
