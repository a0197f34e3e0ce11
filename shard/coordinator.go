package shard

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard/member"
)

// writesPerRound limits the Lease writes in one round. The deadline is extended only
// between rounds, so a round that moved many shards at once could let it expire.
const writesPerRound = 16

// A Coordinator holds one member's share of the shards.
type Coordinator struct {
	member   *member.Member
	worker   Worker
	deadline atomic.Pointer[time.Time]
	drained  chan struct{}
	running  sync.WaitGroup

	// Only Run's goroutine uses these fields.
	tracker     tracker
	markDrained func()

	mu     sync.Mutex // guards wanted and locals
	wanted []ring.Shard
	locals map[ring.Shard]*localShard
}

// localShard is the state of the Worker's calls for one shard.
type localShard struct {
	unload    context.CancelFunc
	loaded    bool
	unloading bool
	tenure    *Tenure // nil unless Serve is running
}

// New returns a coordinator for this number of shards.
func New(m *member.Member, shards int, worker Worker) (*Coordinator, error) {
	c := &Coordinator{member: m, worker: worker, drained: make(chan struct{}), locals: map[ring.Shard]*localShard{}}
	c.markDrained = sync.OnceFunc(func() { close(c.drained) })
	c.deadline.Store(&time.Time{})
	return c, c.SetShards(shards)
}

// SetShards changes the number of shards. Members may learn of it at different
// times; the new ranges are served once they all have.
func (c *Coordinator) SetShards(n int) error {
	wanted, err := ring.Split(n)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.wanted) != n {
		c.wanted = wanted
		c.member.Refresh(0)
	}
	return nil
}

// Drained is closed once the member, after [member.Member.Drain], has handed over
// every shard. It waits for receivers for up to one and a half lease durations.
func (c *Coordinator) Drained() <-chan struct{} { return c.drained }

// Run coordinates until ctx ends, and returns once every call to the Worker has
// returned. It logs to the context's logger.
func (c *Coordinator) Run(ctx context.Context) {
	expiry := time.AfterFunc(0, c.abortIfExpired)
	defer expiry.Stop()
	defer c.running.Wait()

	c.member.Follow(ctx, func(roundCtx context.Context, round *member.Round) {
		c.mu.Lock()
		s, next := c.tracker.observe(round.View, c.wanted, time.Now())
		for shard, l := range c.locals {
			s.begun[shard], s.loaded[shard], s.serving[shard] = true, l.loaded, l.tenure != nil
		}
		c.mu.Unlock()
		c.member.Refresh(next)

		// No work starts until every slot has a Lease and the History records that. Otherwise
		// another member could mistake deleted Leases for a first install, and not wait.
		mayStart := s.covered(ring.Shard{Last: ring.Slots - 1}) && round.Remember(roundCtx, recordKind)
		steps := s.plan()
		c.apply(ctx, steps, mayStart, round.ValidUntil)
		expiry.Reset(time.Until(round.ValidUntil))
		writeLeases(roundCtx, round, s.records, steps)

		if s.draining() && !s.members[s.self].Aside && s.idle() {
			c.markDrained()
		}
	})
}

// idle reports whether this member neither holds nor serves anything.
func (s snapshot) idle() bool {
	for _, r := range s.records {
		if r.Holder == s.self {
			return false
		}
	}
	return !slices.Contains(slices.Collect(maps.Values(s.serving)), true)
}

// abortIfExpired ends every tenure if no heartbeat has extended the deadline in time.
func (c *Coordinator) abortIfExpired() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(*c.deadline.Load()) {
		return
	}
	for _, l := range c.locals {
		if l.tenure != nil {
			l.tenure.abort()
		}
	}
}

// apply carries out the steps on this member. It stops work on lost shards before it extends
// the deadline, so that their tenures never become valid again, and starts new work last.
func (c *Coordinator) apply(ctx context.Context, steps map[ring.Shard]step, mayStart bool, deadline time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for shard, l := range c.locals {
		switch st := steps[shard]; {
		case l.tenure != nil && st.work == abortWork:
			l.tenure.abort()
		case l.tenure != nil && st.work == finishWork:
			l.tenure.end()
		case l.tenure == nil && !st.load:
			l.loaded, l.unloading = false, true
			l.unload()
		}
	}
	c.deadline.Store(&deadline)

	var loaded []string
	for shard, st := range steps {
		switch l := c.locals[shard]; {
		case l == nil && st.load:
			c.load(ctx, shard)
		case l != nil && l.loaded:
			loaded = append(loaded, shard.String())
			if st.work == startWork && l.tenure == nil && mayStart && time.Now().Before(deadline) {
				c.serve(ctx, shard, l)
			}
		}
	}
	slices.Sort(loaded)
	c.member.Announce(noteLoaded, strings.Join(loaded, ","))
}

func (c *Coordinator) load(ctx context.Context, shard ring.Shard) {
	ctx, unload := context.WithCancel(ctx)
	l := &localShard{unload: unload}
	c.locals[shard] = l
	c.running.Go(func() {
		defer unload()
		c.worker.Load(ctx, shard, func() { c.update(func() { l.loaded = !l.unloading }) })
		<-ctx.Done()
		c.update(func() { delete(c.locals, shard) })
	})
}

func (c *Coordinator) serve(ctx context.Context, shard ring.Shard, l *localShard) {
	ctx, tenure := newTenure(ctx, &c.deadline, c.tracker.takeCause(shard))
	l.tenure = tenure
	c.running.Go(func() {
		log := logr.FromContextOrDiscard(ctx).WithValues("shard", shard.String())
		log.Info("Serving shard", "cause", tenure.cause)
		c.worker.Serve(ctx, shard, tenure)
		log.Info("Stopped serving shard", "graceful", ctx.Err() == nil)
		tenure.abort()
		c.update(func() { l.tenure = nil })
	})
}

// update changes local state, and asks for a round to act on it.
func (c *Coordinator) update(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	c.member.Refresh(0)
}

func writeLeases(ctx context.Context, round *member.Round, records map[ring.Shard]member.Record, steps map[ring.Shard]step) {
	var wg sync.WaitGroup
	defer wg.Wait()
	writes := 0
	for shard, st := range steps {
		if st.lease == leaveLease {
			continue
		}
		writes++
		if writes > writesPerRound {
			return
		}
		r := records[shard]
		r.Kind, r.Name, r.Holder = recordKind, shard.String(), st.holder
		wg.Go(func() {
			switch st.lease {
			case replaceLease:
				round.Replace(ctx, r, recordKind)
			case deleteLease:
				round.Delete(ctx, r)
			default:
				round.Write(ctx, r)
			}
		})
	}
}
