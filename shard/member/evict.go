package member

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// observations tracks how long each member's Lease, and each wait mark, has stayed unchanged.
type observations struct {
	members      map[string]observation
	waitMarks    map[string]time.Time // wait mark → when it was first seen
	longestLease time.Duration

	// lastViewAt and lastValidUntil are the time and the deadline of the previous view. The time
	// between two views counts towards evicting others only if this member's own heartbeats neither
	// failed nor expired in between, because the same fault may have kept the others from renewing.
	lastViewAt, lastValidUntil time.Time
}

type observation struct {
	resourceVersion string
	unchangedFor    time.Duration
	leaseDuration   time.Duration
}

// heartbeatFailed keeps the time since the previous view from counting towards any eviction.
func (s *observations) heartbeatFailed() { s.lastValidUntil = time.Time{} }

// observe fills in the parts of the view that depend on earlier views: silent members, the longest
// lease duration and running waits. It returns the time until a member becomes overdue or a wait ends.
func (s *observations) observe(view *View, now time.Time, retryPeriod time.Duration) (next time.Duration) {
	var elapsed time.Duration
	if now.Before(s.lastValidUntil) {
		elapsed = now.Sub(s.lastViewAt)
	}
	s.lastViewAt, s.lastValidUntil = now, view.ValidUntil
	next = s.longestLease

	members := make(map[string]observation, len(view.Members))
	for name, peer := range view.Members {
		seen := s.members[name]
		if seen.resourceVersion == peer.lease.ResourceVersion {
			seen.unchangedFor += elapsed
		} else {
			seen.resourceVersion, seen.unchangedFor = peer.lease.ResourceVersion, 0
		}
		// A member never changes its lease duration, so a shorter value is an edit by hand, and is ignored.
		seen.leaseDuration = max(seen.leaseDuration, peer.LeaseDuration)
		if seen.leaseDuration == 0 {
			seen.leaseDuration = s.longestLease
		}
		members[name] = seen
		peer.Silent = peer.State.Live() && name != view.Self && seen.unchangedFor >= max(seen.leaseDuration/3, 3*retryPeriod/2)
		view.Members[name] = peer
		s.longestLease = max(s.longestLease, seen.leaseDuration)
		if left := seen.leaseDuration - seen.unchangedFor; peer.State.Live() && left > 0 {
			next = min(next, left)
		}
	}
	s.members, view.LongestLease = members, s.longestLease

	marks := map[string]time.Time{}
	for i := range view.records {
		r := &view.records[i]
		mark := r.lease.Annotations[annotationWait]
		if mark == "" || r.Settling {
			continue
		}
		since, ok := s.waitMarks[mark]
		if !ok {
			since = now
		}
		marks[mark] = since
		if left := waitMarkDuration(mark) - now.Sub(since); left > 0 {
			r.Settling, next = true, min(next, left)
		} else {
			// The wait is over. Writing the record clears the mark, so members that join later need not wait.
			r.Unconfirmed = true
		}
	}
	s.waitMarks = marks
	return next
}

// evictOverdue evicts members that have stopped renewing, and deletes the Leases of members that
// are long gone. Both writes are compare-and-swaps, so a member that has just renewed stays.
func (m *Member) evictOverdue(ctx context.Context, view *View) {
	for name, peer := range view.Members {
		seen := m.observed.members[name]
		replaced := m.opts.Seat != "" && peer.lease.Annotations[annotationSeat] == m.opts.Seat
		var err error
		switch {
		case name == view.Self:
		case peer.State.Live() && (replaced || seen.unchangedFor >= seen.leaseDuration):
			lease := peer.lease.DeepCopy()
			markGone(lease, stateEvicted)
			_, err = m.put(ctx, lease)
			if err == nil {
				m.opts.Logger.Info("Evicted a member", "evicted", name, "silentFor", seen.unchangedFor.Round(time.Millisecond))
				m.Refresh(0)
			}
		case peer.State == Gone && seen.unchangedFor >= 2*view.LongestLease:
			// A gone member's Lease proves that its records are free, so it is kept until every member has seen it.
			err = m.deleteIfUnchanged(ctx, peer.lease)
		}
		if err != nil && !lostRace(err) && !errors.Is(err, context.Canceled) {
			m.opts.Logger.Error(err, "Could not evict or clean up a member", "evicted", name)
		}
	}
}

func markGone(lease *coordinationv1.Lease, state string) {
	annotate(lease, annotationState, state)
	lease.Spec.HolderIdentity = nil
}

func (m *Member) deleteIfUnchanged(ctx context.Context, lease *coordinationv1.Lease) error {
	return m.leases.Delete(ctx, lease.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion},
	})
}
