package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard"
	"github.com/forgefleet/forgefleet/shard/member"
)

// A Fleet is one replica's part in a sharded operator.
type Fleet struct {
	opts             Options
	config           *rest.Config
	watchClient      *http.Client
	client           client.Client
	cachedClient     *cachedClient
	member           *member.Member
	coordinator      *shard.Coordinator
	ledger           *ratelimit.Ledger
	queue            *queue.Queue[job]
	rechecker        *rechecker
	metrics          *metrics
	registry         prometheus.Registerer // nil unless a manager serves the metrics
	usage            usage
	prober           prober
	endedTerms       endedTerms
	scanning         sync.Mutex    // held while a new term scans its caches; one scan at a time leaves CPU time for edits
	rescheduleWanted chan struct{} // holds a value while runRescheduler has work to do
	operations       sync.WaitGroup
	labellings       *utilcache.LRUExpireCache // by UID, how often it has been labelled of late
	resyncPaused     atomic.Bool
	multipliers      atomic.Pointer[map[string]int]
	partMultipliers  atomic.Pointer[map[lanePart]int]

	// These fields do not change once Run is called.
	kinds     []*kind
	watched   []*kind
	onTrouble []func(server string)

	mu     sync.RWMutex // guards shards
	shards map[ring.Shard]*loadedShard
}

// New returns a fleet with no kinds. Add them with [Register] or [For], then call [Fleet.Run].
func New(config *rest.Config, opts Options) (*Fleet, error) {
	opts = opts.withDefaults()
	if err := opts.validate(); err != nil {
		return nil, err
	}
	f := &Fleet{opts: opts, config: config, queue: queue.New[job](opts.Workers), rechecker: newRechecker(), shards: map[ring.Shard]*loadedShard{}}
	f.metrics, f.endedTerms.byShard = newMetrics(f), map[string]progress{}
	f.rescheduleWanted, f.prober.stirred = make(chan struct{}, 1), make(chan struct{}, 1)
	f.labellings = utilcache.NewLRUExpireCache(1024)
	f.multipliers.Store(&map[string]int{})
	f.partMultipliers.Store(&map[lanePart]int{})

	var err error
	f.watchClient, err = rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("making a Kubernetes client: %w", err)
	}
	bounded := rest.CopyConfig(config)
	bounded.Timeout = 30 * time.Second
	f.client, err = NewClient(bounded, opts.Scheme)
	if err != nil {
		return nil, fmt.Errorf("making a Kubernetes client: %w", err)
	}
	f.cachedClient = &cachedClient{Client: f.client, fleet: f}

	leases, err := leaseClient(config, opts.Namespace)
	if err != nil {
		return nil, err
	}
	opts.Member.Report, opts.Member.Logger = f.report, opts.Logger
	f.member, err = member.New(leases, opts.Member)
	if err != nil {
		return nil, err
	}
	f.ledger = ratelimit.NewLedger(f.member, func(server string) {
		for _, notify := range f.onTrouble {
			notify(server)
		}
	})
	f.coordinator, err = shard.New(f.member, opts.Shards, shardWorker{f})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// leaseClient returns a client with a rate limiter of its own, so that no backlog can starve the heartbeat.
func leaseClient(config *rest.Config, namespace string) (coordinationclient.LeaseInterface, error) {
	config = rest.CopyConfig(config)
	config.RateLimiter, config.QPS, config.Burst = nil, 200, 400
	c, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making a Lease client: %w", err)
	}
	return c.Leases(namespace), nil
}

// Client returns a client that reads from the API server, never from a cache. See [NewClient].
func (f *Fleet) Client() client.Client { return f.client }

// Member returns this replica's current name in the fleet, or "" before it has joined.
func (f *Fleet) Member() string { return f.member.View().Self }

// SetShards changes the number of shards. Every replica must be given the same number.
func (f *Fleet) SetShards(n int) error { return f.coordinator.SetShards(n) }

// SetLimits names the servers that [Fleet.Transport] may reach, with their fleet-wide limits.
func (f *Fleet) SetLimits(limits map[string]ratelimit.Limit) {
	f.ledger.SetLimits(limits)
	f.prober.track(maps.Keys(limits))
	for _, server := range f.usage.track(maps.Keys(limits)) {
		f.metrics.tokenWait.DeletePartialMatch(prometheus.Labels{"server": server})
	}
}

// OnTrouble registers a function that is called on every replica when any replica finds a
// server overloaded or failing. The function must be quick. Call OnTrouble before Run.
func (f *Fleet) OnTrouble(notify func(server string)) { f.onTrouble = append(f.onTrouble, notify) }

// SetTenantLimit caps the reconciles that one namespace may run at once on this replica; 0 is no cap.
func (f *Fleet) SetTenantLimit(n int) { f.queue.SetTenantLimit(n) }

// Ready returns nil while this replica is a live member that is not shutting down. Otherwise
// it returns the reason. One that stands aside is ready: a restart would only give it shards again.
func (f *Fleet) Ready() error {
	switch view := f.member.View(); {
	case view.Self == "":
		return errors.New("this replica has not joined the fleet yet")
	case !time.Now().Before(view.ValidUntil):
		return errors.New("this replica cannot renew its Lease")
	case view.Members[view.Self].State == member.Draining && !view.Members[view.Self].Aside:
		return errors.New("this replica is handing over its shards")
	default:
		return nil
	}
}

// Run works until ctx ends, then hands the shards over, lets long operations finish,
// and leaves the fleet.
func (f *Fleet) Run(ctx context.Context) error {
	log := f.opts.Logger
	detached := logr.NewContext(context.WithoutCancel(ctx), log)
	workCtx, stop := context.WithCancel(detached)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()

	// The fleet-wide caches load first. A replica that joined earlier would take shards that it cannot work on yet.
	began := time.Now()
	if !runInformers(workCtx, ctx.Done(), &wg, f.fleetWideInformers()) {
		return nil
	}
	// The longer that took, the further apart replicas join that started together, and the more a list of the wrong shards wastes.
	settle := min(time.Since(began)*3/2, 2*time.Second)
	for _, k := range f.kinds {
		for _, fd := range k.feeds {
			wg.Go(func() { fd.runLists(workCtx, settle) })
			wg.Go(func() { fd.runWatch(workCtx) })
		}
	}
	for _, run := range []func(context.Context){f.member.Run, f.coordinator.Run, f.ledger.Run, f.dispatch, f.runRechecker, f.runRescheduler, f.runProber} {
		wg.Go(func() { run(workCtx) })
	}
	<-ctx.Done()

	log.Info("Handing over the shards")
	f.member.Drain()
	if err := f.awaitDrained(); err != nil {
		log.Info("Stopping all work without a handover", "cause", err)
	} else {
		// Heartbeats continue during this wait, so the new holders leave the objects of long operations alone.
		log.Info("Handed over the shards")
		f.operations.Wait()
	}
	stop()
	wg.Wait()
	defer f.operations.Wait()
	return f.member.Leave(detached)
}

// awaitDrained waits for the handover of every shard. It gives up early if this replica's
// heartbeats fail, because it then cannot write the shards' Leases either.
func (f *Fleet) awaitDrained() error {
	timeout := time.After(f.opts.DrainTimeout)
	for {
		select {
		case <-f.coordinator.Drained():
			return nil
		case <-timeout:
			return fmt.Errorf("it did not finish within %s", f.opts.DrainTimeout)
		case <-time.After(time.Second):
			if !time.Now().Before(f.member.View().ValidUntil) {
				return errors.New("this replica cannot renew its Lease")
			}
		}
	}
}
