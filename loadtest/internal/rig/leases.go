package rig

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

func (w *world) inspect(ctx context.Context) (reconcile.Status, error) {
	return reconcile.Inspect(ctx, w.config, w.leases, operator.FleetName)
}

// level returns nil if this many members serve all slots, in shares that differ by one at the most.
func (w *world) level(ctx context.Context, members int) error {
	status, err := w.inspect(ctx)
	if err != nil {
		return err
	}
	shares, slots := map[string]int{}, 0
	for _, member := range status.Members {
		shares[member.Name] = 0
	}
	for _, s := range status.Shards {
		if s.Load != nil {
			shares[s.Holder]++
			slots += s.Shard.Last - s.Shard.First + 1
		}
	}
	if len(shares) != members || slots != ring.Slots {
		return fmt.Errorf("%d of %d replicas serve %d of %d slots", len(shares), members, slots, ring.Slots)
	}
	if counts := slices.Collect(maps.Values(shares)); slices.Max(counts)-slices.Min(counts) > 1 {
		return errors.New("the replicas' shares are uneven")
	}
	return nil
}

// backlog is as of each holder's last heartbeat.
func (w *world) backlog(ctx context.Context) map[string]int {
	backlog := map[string]int{}
	status, _ := w.inspect(ctx) // The sample then has no shards.
	for _, s := range status.Shards {
		if s.Load != nil {
			backlog[s.Shard.String()] = s.Load.Edits + s.Load.Retries + s.Load.Resyncs
		}
	}
	return backlog
}
