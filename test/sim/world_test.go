package sim

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard"
	"github.com/forgefleet/forgefleet/shard/member"
)

const (
	server = "https://forge.example"
	tick   = 100 * time.Millisecond
)

// A world is a fleet, its network, and the checker that watches both.
type world struct {
	t          *testing.T
	store      *store
	background sync.WaitGroup
	loads      atomic.Int64 // that were completed

	// Set before the first process starts.
	noWatches bool
	// idle processes send nothing until a test gives them work.
	idle bool
	// latency is the server's.
	latency time.Duration
	// loadTime is the least that a shard takes to load.
	loadTime time.Duration
	shards   int
	limit    ratelimit.Limit

	procs []*process // the live ones; only the test's goroutine uses this

	mu             sync.Mutex // guards everything below
	rng            *rand.Rand
	lossy          bool
	tenures        map[*shard.Tenure]holding
	served         int // calls of Serve
	requests       []request
	open, mostOpen int
	reply          func(*process) *http.Response // nil for 200
}

type holding struct {
	shard ring.Shard
	proc  *process
}

type request struct {
	at   time.Time
	proc *process
	work
}

func simulate(t *testing.T, seed uint64, scenario func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			t: t, shards: 12, limit: ratelimit.Limit{QPS: 20, Burst: 10},
			rng: rand.New(rand.NewPCG(seed, 0)), tenures: map[*shard.Tenure]holding{},
			store: &store{
				leases: map[string]*lease{}, writes: map[string]int{},
				watchers: map[chan watch.Event]bool{}, history: map[string]time.Duration{},
			},
		}
		defer func() {
			for len(w.procs) > 0 {
				w.kill(w.procs[0])
			}
			w.background.Wait()
		}()
		scenario(w)
	})
}

func (w *world) intN(n int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.rng.IntN(n)
}

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.intN(int(d)) + 1) }

func (w *world) setLossy(lossy bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lossy = lossy
}

func (w *world) fate(p *process, name string) fate {
	f := fate{there: w.upTo(3 * time.Millisecond), back: w.upTo(3 * time.Millisecond), loseRequest: p.cutOff.Load()}
	if rig := p.rig.Load(); rig != nil {
		(*rig)(name, &f)
	}
	w.mu.Lock()
	lossy := w.lossy
	w.mu.Unlock()
	if lossy {
		switch w.intN(40) {
		case 0:
			f.loseRequest = true
		case 1:
			f.loseReply = true
		case 2:
			f.there = w.upTo(25 * time.Second)
		case 3:
			f.back = w.upTo(5 * time.Second)
		case 4, 5, 6:
			f.there, f.back = w.upTo(time.Second), w.upTo(time.Second)
		}
	}
	return f
}

// A process is one replica. It is its coordinator's Worker and its ledger's transport.
type process struct {
	world       *world
	member      *member.Member
	coordinator *shard.Coordinator
	ledger      *ratelimit.Ledger
	ctx         context.Context
	running     sync.WaitGroup
	troubles    atomic.Int32
	stop        func()
	cutOff      atomic.Bool
	rig         atomic.Pointer[func(name string, f *fate)]
}

func (w *world) start(opts member.Options) *process {
	p := &process{world: w}
	l := &link{world: w, fate: func(name string) fate { return w.fate(p, name) }}
	opts.Fleet, opts.History = "sim", l
	var err error
	p.member, err = member.New(l, opts)
	if err != nil {
		w.t.Fatal(err)
	}
	p.coordinator, err = shard.New(p.member, w.shards, p)
	if err != nil {
		w.t.Fatal(err)
	}
	p.ledger = ratelimit.NewLedger(p.member, func(string) { p.troubles.Add(1) })
	p.ledger.SetLimits(map[string]ratelimit.Limit{server: w.limit})

	ctx, cancel := context.WithCancel(w.t.Context())
	p.ctx, p.stop = ctx, func() { cancel(); p.running.Wait() }
	for _, run := range []func(context.Context){p.member.Run, p.coordinator.Run, p.ledger.Run} {
		p.running.Go(func() { run(ctx) })
	}
	if !w.idle {
		p.running.Go(p.fitfully)
	}
	w.procs = append(w.procs, p)
	return p
}

// startSettled starts n processes and waits until they have shared everything out.
func (w *world) startSettled(n int) {
	for range n {
		w.start(member.Options{})
	}
	w.await("the fleet to settle", 8*time.Second, w.settled)
	w.run(time.Second)
}

func (w *world) forget(p *process) {
	w.procs = slices.DeleteFunc(w.procs, func(other *process) bool { return other == p })
}

func (w *world) kill(p *process) {
	w.forget(p)
	p.stop()
}

// terminate plays SIGTERM, with a grace period.
func (w *world) terminate(p *process) {
	w.forget(p)
	w.background.Go(func() {
		p.member.Drain()
		select {
		case <-p.coordinator.Drained():
		case <-time.After(25 * time.Second):
		}
		p.stop()
		_ = p.member.Leave(context.Background()) // A process that cannot say so is evicted.
	})
}

func (w *world) reshard(n int) {
	w.shards = n
	for _, p := range w.procs {
		lag := w.upTo(time.Second)
		w.run(lag / 4)
		if err := p.coordinator.SetShards(n); err != nil {
			w.t.Fatal(err)
		}
	}
}

func (p *process) Load(ctx context.Context, _ ring.Shard, ready func()) {
	select {
	case <-time.After(p.world.loadTime + p.world.upTo(500*time.Millisecond)):
		p.world.loads.Add(1)
		ready()
	case <-ctx.Done():
	}
}

func (p *process) Serve(ctx context.Context, s ring.Shard, tenure *shard.Tenure) {
	w := p.world
	w.mu.Lock()
	w.tenures[tenure] = holding{s, p}
	w.served++
	w.mu.Unlock()
	w.holders()

	select {
	case <-tenure.Ending():
		select { // Running work finishes.
		case <-time.After(w.upTo(200 * time.Millisecond)):
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.tenures, tenure)
}

// holders returns who may work on each shard right now, and checks that no slot has two holders.
func (w *world) holders() map[ring.Shard]*process {
	w.mu.Lock()
	defer w.mu.Unlock()
	holders := map[ring.Shard]*process{}
	for tenure, h := range w.tenures {
		if !tenure.Valid() {
			continue
		}
		for other, p := range holders {
			if other.Overlaps(h.shard) && !w.t.Failed() {
				w.t.Errorf("two holders: %s may work on %v while %s may work on %v, after\n%s",
					h.proc.member.View().Self, h.shard, p.member.View().Self, other, w.store.latestChanges())
			}
		}
		holders[h.shard] = h.proc
	}
	return holders
}

func (w *world) serveCalls() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.served
}

// run lets time pass under the checker's eye.
func (w *world) run(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		time.Sleep(min(tick, time.Until(end)))
		w.holders()
	}
}

// await runs until the condition holds. The time is virtual, so the bound is exact.
func (w *world) await(what string, within time.Duration, condition func() bool) {
	w.t.Helper()
	for end := time.Now().Add(within); !condition(); w.run(tick) {
		if time.Now().After(end) {
			for _, l := range w.store.list("") {
				w.t.Logf("%s holder=%v %v", l.Name, l.Spec.HolderIdentity, l.Annotations)
			}
			w.t.Fatalf("waited %s for %s", within, what)
		}
	}
}

func (w *world) allServed() bool {
	wanted, _ := ring.Split(w.shards)
	holders := w.holders()
	return !slices.ContainsFunc(wanted, func(s ring.Shard) bool { return !slices.Contains(w.procs, holders[s]) })
}

// settled reports whether the live processes serve every shard in level shares, and hold the whole budget.
func (w *world) settled() bool {
	shares := map[*process]int{}
	for _, p := range w.procs {
		shares[p] = 0
	}
	for _, p := range w.holders() {
		shares[p]++
	}
	counts := slices.Collect(maps.Values(shares))
	if !w.allServed() || slices.Max(counts)-slices.Min(counts) > 1 {
		return false
	}
	view, _ := member.Inspect(w.t.Context(), direct{store: w.store}, "sim") // A direct list cannot fail.
	budgets := ratelimit.Budgets(view)
	if len(budgets) != 1 || len(budgets[0].Grants) != len(w.procs) {
		return false
	}
	granted := 0.0
	for _, grant := range budgets[0].Grants {
		granted += grant.QPS
		if grant.Burst < 1 || grant.QPS == 0 {
			return false
		}
	}
	return granted > 0.999*w.limit.QPS
}

func moved(before, after map[ring.Shard]*process) (n int) {
	for s, p := range after {
		if before[s] != p {
			n++
		}
	}
	return n
}
