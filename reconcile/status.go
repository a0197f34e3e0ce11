package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard"
	"github.com/forgefleet/forgefleet/shard/member"
)

// Status is the state of a whole fleet, as its Leases tell it.
type Status struct {
	// Members are the live ones, by name.
	Members []MemberStatus
	// Shards are those that have a Lease, in slot order. During resharding they overlap.
	Shards  []ShardStatus
	Budgets []ratelimit.Budget
}

// MemberStatus describes one replica.
type MemberStatus struct {
	Name     string
	Draining bool
	// RenewedAt is the time of its last heartbeat, by its own clock.
	RenewedAt time.Time
	// LeaseDuration is how long after that it is evicted.
	LeaseDuration time.Duration
}

// ShardStatus describes one shard.
type ShardStatus struct {
	Shard ring.Shard
	// Holder is empty if no live member holds it.
	Holder string
	// Load is as of the holder's last heartbeat, and nil if it was not serving the shard then.
	Load *Load
}

// Load counts a shard's objects, and those among them that wait for a worker.
type Load struct {
	Objects int `json:"objects,omitempty"`
	Edits   int `json:"edits,omitempty"`
	Retries int `json:"retries,omitempty"`
	Resyncs int `json:"resyncs,omitempty"`
}

// Status returns the fleet's state as of this replica's last heartbeat.
func (f *Fleet) Status() Status { return statusOf(f.member.View()) }

// Inspect reads the state of a fleet without joining it.
func Inspect(ctx context.Context, config *rest.Config, namespace, fleet string) (Status, error) {
	leases, err := leaseClient(config, namespace)
	if err != nil {
		return Status{}, err
	}
	view, err := member.Inspect(ctx, leases, fleet)
	if err != nil {
		return Status{}, err
	}
	return statusOf(view), nil
}

func statusOf(view *member.View) Status {
	status, reports := Status{Budgets: ratelimit.Budgets(view)}, map[string]map[string]*Load{}
	for _, name := range slices.Sorted(maps.Keys(view.Members)) {
		peer := view.Members[name]
		if !peer.State.Live() {
			continue
		}
		status.Members = append(status.Members, MemberStatus{
			Name: name, Draining: peer.State == member.Draining, RenewedAt: peer.RenewedAt, LeaseDuration: peer.LeaseDuration,
		})
		var report map[string]*Load
		if json.Unmarshal([]byte(peer.Report), &report) == nil {
			reports[name] = report
		}
	}
	for slots, holder := range shard.Holders(view) {
		status.Shards = append(status.Shards, ShardStatus{Shard: slots, Holder: holder, Load: reports[holder][slots.String()]})
	}
	slices.SortFunc(status.Shards, func(a, b ShardStatus) int {
		return cmp.Or(cmp.Compare(a.Shard.First, b.Shard.First), cmp.Compare(a.Shard.Last, b.Shard.Last))
	})
	return status
}

// report rides on the heartbeat, so that it costs no write of its own.
func (f *Fleet) report() string {
	report := map[string]*Load{}
	for slots, load := range f.loads() {
		report[slots.String()] = load
	}
	data, _ := json.Marshal(report) // Strings and integers always marshal.
	return string(data)
}

// loads returns the load of each shard that this replica serves.
func (f *Fleet) loads() map[ring.Shard]*Load {
	loads := map[ring.Shard]*Load{}
	for _, s := range f.loadedShards() {
		s.mu.Lock()
		if s.term != nil {
			loads[s.slots] = &Load{Objects: len(s.term.entries)}
		}
		s.mu.Unlock()
	}
	f.queue.Backlog(func(e *entry, class queue.Class) {
		switch load := loads[e.term.slots]; {
		case load == nil:
		case class == queue.Edit:
			load.Edits++
		case class == queue.Retry:
			load.Retries++
		default:
			load.Resyncs++
		}
	})
	return loads
}
