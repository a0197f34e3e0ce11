package member

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// A Round is one call of a follower's step, with its view. Its methods may run concurrently.
//
// Each write is a compare-and-swap against the view, and reports whether it is known
// to have succeeded. A write that reports false may still land. The follower need not
// retry it, only decide again from the next view.
type Round struct {
	*View
	member *Member

	wrote, failed atomic.Bool

	mu      sync.Mutex // guards everything below
	history map[string]time.Duration
	// refreshIn is how soon the round's writes should be followed by a new view.
	refreshIn time.Duration
}

// Write stores the record's Holder and Data. A record that is not from the view is created.
func (r *Round) Write(ctx context.Context, record Record) bool {
	mark := ""
	switch {
	case record.untrusted:
		mark = newWaitMark(r.LongestLease)
	case record.Settling && record.lease != nil:
		mark = record.lease.Annotations[annotationWait]
	}
	return r.write(ctx, record, mark)
}

// Replace is like Write, for when nothing proves that the record's former users have stopped,
// because the record or their member Lease is missing. The record stays Settling until their
// deadlines must have passed, unless the History shows that the topic is new.
func (r *Round) Replace(ctx context.Context, record Record, topic string) bool {
	longest, err := r.longestFor(ctx, topic)
	if err != nil {
		return r.recordResult(fmt.Errorf("reading the history of %s: %w", topic, err))
	}
	if longest == 0 && record.lease == nil {
		return r.write(ctx, record, "")
	}
	return r.write(ctx, record, newWaitMark(max(longest, r.LongestLease)))
}

// Delete removes a record of the view.
func (r *Round) Delete(ctx context.Context, record Record) bool {
	if record.unknownVersion() {
		return false
	}
	r.refreshWithin(0)
	return r.recordResult(r.member.deleteIfUnchanged(ctx, record.lease))
}

// Remember stores the topic in the History, unless this member already has. It must
// succeed before a follower starts any work that relies on the topic's records.
func (r *Round) Remember(ctx context.Context, topic string) bool {
	m := r.member
	m.mu.Lock()
	done := m.remembered[topic]
	m.mu.Unlock()
	if done || m.opts.History == nil {
		return true
	}
	if err := m.opts.History.Remember(ctx, topic, m.opts.Timings.LeaseDuration); err != nil {
		return r.recordResult(fmt.Errorf("recording the history of %s: %w", topic, err))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remembered[topic] = true
	return true
}

// longestFor returns the topic's longest lease duration from the History, and keeps the answer for the round.
func (r *Round) longestFor(ctx context.Context, topic string) (time.Duration, error) {
	history := r.member.opts.History
	if history == nil {
		return r.LongestLease, nil
	}
	r.mu.Lock()
	longest, ok := r.history[topic]
	r.mu.Unlock()
	if ok {
		return longest, nil
	}
	longest, err := history.Longest(ctx, topic)
	if err != nil {
		return 0, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.history == nil {
		r.history = map[string]time.Duration{}
	}
	r.history[topic] = longest
	return longest, nil
}

func (r *Round) write(ctx context.Context, record Record, mark string) bool {
	m := r.member
	name := recordName(m.opts.Fleet, record.Kind, record.Name)
	if record.unknownVersion() {
		return r.recordResult(fmt.Errorf("the Lease %s has format version %q, and this release knows only %q; upgrade this replica",
			name, record.lease.Annotations[annotationVersion], formatVersion))
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if record.lease != nil {
		lease = record.lease.DeepCopy()
		m.mu.Lock()
		m.unconfirmed[name] = lease.ResourceVersion
		m.mu.Unlock()
	}

	if record.Holder != ptr.Deref(lease.Spec.HolderIdentity, "") {
		lease.Spec.HolderIdentity = &record.Holder
		lease.Spec.AcquireTime = new(metav1.NowMicro())
		lease.Spec.LeaseTransitions = new(ptr.Deref(lease.Spec.LeaseTransitions, -1) + 1)
	}
	m.setFleetMetadata(lease, record.Kind)
	// The revision makes every write a change. The API server ignores an update that changes nothing,
	// which would keep the resourceVersion on which an earlier, delayed write can still land.
	annotate(lease, annotationRevision, strconv.FormatUint(r.highestRevision+1, 10))
	annotate(lease, annotationData, record.Data)
	annotate(lease, annotationWait, mark)
	annotate(lease, annotationSeal, seal(lease))

	if _, err := m.put(ctx, lease); err != nil {
		return r.recordResult(fmt.Errorf("writing Lease %s: %w", name, err))
	}
	r.refreshWithin(m.paceOf(record))
	return r.recordResult(nil)
}

func (r *Round) refreshWithin(d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refreshIn = min(r.refreshIn, d)
}

// recordResult notes the result of a call for Follow, logs the round's first error, and reports whether err is nil.
func (r *Round) recordResult(err error) bool {
	r.wrote.Store(true)
	if lostRace(err) {
		r.refreshWithin(0)
	} else if err != nil && !r.failed.Swap(true) && !errors.Is(err, context.Canceled) {
		r.member.opts.Logger.Error(err, "Could not update the fleet's Leases")
	}
	return err == nil
}

// markUnconfirmed marks the records that a write by this member may still change. Once a record has
// another resourceVersion, that write has either landed or never can. m.mu must be held.
func (m *Member) markUnconfirmed(view *View) {
	remaining := map[string]string{}
	for i := range view.records {
		if r := &view.records[i]; m.unconfirmed[r.lease.Name] == r.lease.ResourceVersion {
			r.Unconfirmed = true
			remaining[r.lease.Name] = r.lease.ResourceVersion
		}
	}
	m.unconfirmed = remaining
}
