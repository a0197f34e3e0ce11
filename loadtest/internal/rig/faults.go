package rig

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
	"github.com/forgefleet/forgefleet/ring"
)

type logLine struct {
	Time               time.Time
	Msg, Shard, Member string
}

func (r *replica) logged(msg string) (lines []logLine) {
	for text := range strings.Lines(r.process.Log()) {
		var line logLine
		if json.Unmarshal([]byte(text), &line) == nil && line.Msg == msg {
			lines = append(lines, line)
		}
	}
	return lines
}

// rollOut replaces one replica after another, at least one, and returns the pauses of the shards that moved.
func (f *localFleet) rollOut(ctx context.Context, until time.Time) (*result.Spread, error) {
	began, all := time.Now(), f.replicas()
	for more := true; more; more = time.Now().Before(until) {
		if err := f.add(); err != nil {
			return nil, err
		}
		live := f.replicas()
		if all = append(all, live[len(live)-1]); f.await(ctx) == nil {
			f.end(syscall.SIGTERM, live[0])
		}
		if err := f.await(ctx); err != nil {
			return nil, err
		}
	}
	return new(result.SpreadOf(pauses(all, began), nil)), nil
}

// pauses each last from when a holder's last reconcile has ended until the next has queued the shard's edits.
func pauses(replicas []*replica, since time.Time) (all []time.Duration) {
	var stops, starts []logLine
	for _, r := range replicas {
		stops, starts = append(stops, r.logged("Stopped serving shard")...), append(starts, r.logged("Queued the shard's edits")...)
	}
	slices.SortFunc(starts, func(a, b logLine) int { return a.Time.Compare(b.Time) })
	for _, stop := range stops {
		if i := slices.IndexFunc(starts, func(start logLine) bool { return start.Shard == stop.Shard && start.Time.After(stop.Time) }); i >= 0 && stop.Time.After(since) {
			all = append(all, starts[i].Time.Sub(stop.Time))
		}
	}
	return all
}

// A killing says when a replica was killed, and whether it held each shard.
type killing struct {
	at   time.Time
	held map[ring.Shard]bool
	// probes are an edit in each shard that it held, so that none has to wait for the load to come by.
	probes []*edit
}

// kill ends a replica that is at work. A baseline's leader has the one shard there is.
func (f *localFleet) kill(ctx context.Context) (*killing, error) {
	status, err := f.inspect(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range f.replicas() {
		k := &killing{held: map[ring.Shard]bool{}}
		if f.shape.operator != scenario.Forgefleet {
			s, err := r.scrape(ctx)
			if err != nil {
				return nil, err
			}
			k.held[ring.Shard{Last: ring.Slots - 1}] = s.sum("leader_election_master_status") > 0
		}
		joined := r.logged("Joined the fleet")
		for _, s := range status.Shards {
			k.held[s.Shard] = slices.ContainsFunc(joined, func(line logLine) bool { return line.Member == s.Holder })
		}
		if held := slices.DeleteFunc(slices.Collect(maps.Keys(k.held)), func(s ring.Shard) bool { return !k.held[s] }); len(held) > 0 {
			k.at = time.Now()
			f.end(syscall.SIGKILL, r)
			k.probes, err = f.editIn(ctx, held)
			return k, err
		}
	}
	return nil, errors.New("found no replica at work to kill")
}

// failover judges the edits that fell due after the kill. Those that have not landed had until end.
func (k *killing) failover(edits []edit, end time.Time) *result.Failover {
	var others []edit
	var served, unserved []time.Duration
	for shard, held := range k.held {
		var first time.Time
		waited := false
		for _, e := range edits {
			switch {
			case e.due.Before(k.at) || !shard.Contains(e.object.slot()):
			case !held:
				others = append(others, e)
			case e.landed.IsZero():
				waited = true
			case first.IsZero() || e.landed.Before(first):
				first = e.landed
			}
		}
		if !first.IsZero() {
			served = append(served, first.Sub(k.at))
		} else if waited {
			unserved = append(unserved, end.Sub(k.at))
		}
	}
	return &result.Failover{Outage: result.SpreadOf(served, unserved).Max, Others: latencies(others, end)}
}
