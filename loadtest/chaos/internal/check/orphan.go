package check

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/ring"
)

// prompt is how slow a call, or how late a heartbeat, may be on a healthy replica.
const prompt = 500 * time.Millisecond

// An observer is one process, with the fleet as its lists of Leases have shown it.
type observer struct {
	member       string
	healthySince time.Time
	listedAt     time.Time
	// held is when each slot was last taken, or its holder last showed that it could work.
	held [ring.Slots]time.Time
}

// A renewal is a member's latest. Its Lease can also change after it has died, by a renewal that was held up or by
// somebody's hand, and nobody can safely tell that from a sign of life. This is the promise's one exception:
// the time then counts from the last list that lacked the change.
type renewal struct {
	version                   string
	sent, heldUntil, listedAt time.Time
}

func (r renewal) listed(lease history.Lease, at time.Time) renewal {
	order, err := resourceversion.CompareResourceVersion(lease.Version, r.version)
	if err == nil && order < 0 {
		return r
	}
	if lease.Version != r.version && lease.Holder != "" && r.listedAt.After(lease.Renewed) {
		r.heldUntil = r.listedAt
	}
	r.version, r.sent, r.listedAt = lease.Version, latestOf(r.sent, lease.Renewed), at
	return r
}

// noOrphan looks at every list of Leases that a healthy replica got, for a slot that has had no working holder for too long.
func (c *checker) noOrphan() {
	var (
		observers = make([]observer, len(c.Lives))
		lifeOf    = map[string]int{}
		renewals  = map[string]renewal{}
	)
	for _, call := range c.Calls {
		o, timings := &observers[call.Life], c.Lives[call.Life].Timings
		if call.Resource() != "leases" && call.Resource() != "shardpools" {
			continue
		}
		if lease := call.Written; lease != nil && lease.Member && lease.Holder != "" {
			if lease.Name != o.member || lease.Draining {
				o.healthySince = call.To
			}
			o.member, lifeOf[lease.Name] = lease.Name, call.Life
		}
		if !call.Answered || call.Status >= 500 || call.To.Sub(call.From) > prompt || call.From.Sub(o.listedAt) > timings.RetryPeriod+prompt {
			o.healthySince = latestOf(o.healthySince, call.To)
		}
		if call.Listed == nil || !call.Answered {
			continue
		}
		o.listedAt = call.From

		working := map[string]time.Time{}
		for _, lease := range call.Listed {
			// A member that renews its Lease but gets no list can work only until its deadline.
			if life, known := lifeOf[lease.Name]; known {
				last := renewals[lease.Name].listed(lease, call.From)
				deadline := observers[life].listedAt.Add(c.Lives[life].Timings.RenewDeadline)
				renewals[lease.Name], working[lease.Name] = last, latestOf(slices.MinFunc([]time.Time{last.sent, deadline}, time.Time.Compare), last.heldUntil)
			}
		}
		for _, lease := range call.Listed {
			shard, ok := shardOf(lease)
			for slot := shard.First; ok && slot <= shard.Last; slot++ {
				o.held[slot] = latestOf(o.held[slot], lease.Acquired, working[lease.Holder])
			}
		}
		c.judgeSlots(o, call, c.longestLease(call.From)+timings.RetryPeriod+2*time.Second)
	}
	for _, why := range c.Unserved {
		c.report(NoOrphan, time.Time{}, "%s", why)
	}
}

func (c *checker) judgeSlots(o *observer, list history.Call, allowed time.Duration) {
	for slot, held := range o.held {
		orphaned := list.From.Sub(latestOf(held, o.healthySince))
		if c.Orphaned = max(c.Orphaned, orphaned.Seconds()/allowed.Seconds()); orphaned > allowed {
			c.report(NoOrphan, list.From, "slot %d has had no working holder for %s in which %s was healthy; %s is allowed",
				slot, orphaned.Round(time.Millisecond), o.member, allowed)
			o.healthySince = list.From
		}
	}
}

// longestLease is that of any process that had started by then.
func (c *checker) longestLease(at time.Time) (longest time.Duration) {
	for _, life := range c.Lives {
		if life.From.Before(at) {
			longest = max(longest, life.Timings.LeaseDuration)
		}
	}
	return longest
}
