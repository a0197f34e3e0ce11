package member

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sightings tracks for how long other members' Leases, and wait marks, have stood unchanged.
type sightings struct {
	members map[string]sighting
	marks   map[string]time.Time // wait mark → when it was first seen
	longest time.Duration

	// The last view's time and deadline. Time between views counts against others
	// only if no heartbeat of ours failed or lapsed in it: the fault may have been shared.
	lastAt, lastUntil time.Time
}

type sighting struct {
	resourceVersion string
	unchanged       time.Duration
	leaseDuration   time.Duration
}

func (s *sightings) interrupt() { s.lastUntil = time.Time{} }

// observe completes the view with what only its predecessors can tell. It returns
// the time until a member becomes overdue or a wait ends, if nothing else changes.
func (s *sightings) observe(view *View, now time.Time, retryPeriod time.Duration) (next time.Duration) {
	var elapsed time.Duration
	if now.Before(s.lastUntil) {
		elapsed = now.Sub(s.lastAt)
	}
	s.lastAt, s.lastUntil = now, view.ValidUntil
	next = s.longest

	members := make(map[string]sighting, len(view.Members))
	for name, peer := range view.Members {
		seen := s.members[name]
		if seen.resourceVersion == peer.lease.ResourceVersion {
			seen.unchanged += elapsed
		} else {
			seen.resourceVersion, seen.unchanged = peer.lease.ResourceVersion, 0
		}
		// A member never changes its duration, so a shorter one is somebody's edit.
		if seen.leaseDuration = max(seen.leaseDuration, peer.LeaseDuration); seen.leaseDuration == 0 {
			seen.leaseDuration = s.longest
		}
		members[name] = seen
		peer.Silent = peer.State.Live() && name != view.Self && seen.unchanged >= max(seen.leaseDuration/3, 3*retryPeriod/2)
		view.Members[name] = peer
		s.longest = max(s.longest, seen.leaseDuration)
		if left := seen.leaseDuration - seen.unchanged; peer.State.Live() && left > 0 {
			next = min(next, left)
		}
	}
	s.members, view.LongestLease = members, s.longest

	marks := map[string]time.Time{}
	for i := range view.records {
		r := &view.records[i]
		mark := r.lease.Annotations[annotationWait]
		if mark == "" || r.Settling {
			continue
		}
		since, ok := s.marks[mark]
		if !ok {
			since = now
		}
		marks[mark] = since
		if left := waitOf(mark) - now.Sub(since); left > 0 {
			r.Settling, next = true, min(next, left)
		} else {
			// Writing it clears the mark, which spares later members the wait.
			r.Unconfirmed = true
		}
	}
	s.marks = marks
	return next
}

// evictOverdue evicts members that have stopped renewing, and deletes the Leases of
// those long gone. Both are compare-and-swaps: a member that renewed meanwhile stays.
func (m *Member) evictOverdue(ctx context.Context, view *View) {
	for name, peer := range view.Members {
		seen := m.peers.members[name]
		replaced := m.opts.Seat != "" && peer.lease.Annotations[annotationSeat] == m.opts.Seat
		var err error
		switch {
		case name == view.Self:
		case peer.State.Live() && (replaced || seen.unchanged >= seen.leaseDuration):
			lease := peer.lease.DeepCopy()
			markGone(lease, stateEvicted)
			if _, err = m.put(ctx, lease); err == nil {
				m.opts.Logger.Info("Evicted a member", "evicted", name, "silentFor", seen.unchanged.Round(time.Millisecond))
				m.Refresh(0)
			}
		case peer.State == Gone && seen.unchanged >= 2*view.LongestLease:
			// The Lease is the proof that what the member held is free, so it stays a while.
			err = m.deleteExactly(ctx, peer.lease)
		}
		if err != nil && !lostRace(err) {
			m.opts.Logger.Error(err, "Could not evict or clean up a member", "evicted", name)
		}
	}
}

func markGone(lease *coordinationv1.Lease, state string) {
	annotate(lease, annotationState, state)
	lease.Spec.HolderIdentity = nil
}

func (m *Member) deleteExactly(ctx context.Context, lease *coordinationv1.Lease) error {
	return m.leases.Delete(ctx, lease.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion},
	})
}
