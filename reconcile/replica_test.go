package reconcile

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
)

const (
	testFinalizer = "example.com/cleanup"
	testPeriod    = 2 * time.Minute
	// firstResync is when every object's first resync falls due, counted from the start of the test.
	firstResync = testPeriod / 2
	// ignoreLabel takes an object out of the kind's Selector.
	ignoreLabel = "ignore"
	// bulkName is that of the object whose retries are bulk.
	bulkName = "bulk"
)

// A replica is a real Fleet of one member and two shards, which reconciles ConfigMaps. The
// test plays the reconciler, and decides when the caches see changes.
type replica struct {
	t      *testing.T
	fleet  *Fleet
	kind   *kind
	api    *fakeAPI
	server *fakeServer

	calls          chan *call
	events         *record.FakeRecorder
	failureLogs    chan string
	troubleReports chan string
}

// withReplica runs the test on a virtual clock. The objects exist before the replica
// starts, as if a previous holder had left them.
func withReplica(t *testing.T, objects []*corev1.ConfigMap, test func(*testing.T, *replica)) {
	withChecks(t, objects, nil, test)
}

// withChecks is withReplica for a kind whose objects have these checks.
func withChecks(t *testing.T, objects []*corev1.ConfigMap, checks []Check, test func(*testing.T, *replica)) {
	synctest.Test(t, func(t *testing.T) {
		r := newReplica(t, checks)
		for _, obj := range objects {
			r.must(r.api.Create(t.Context(), obj.DeepCopy()))
		}
		r.syncCaches()

		// This is Fleet.Run without the watches, whose work syncCaches does.
		var wg sync.WaitGroup
		t.Cleanup(wg.Wait)
		listShards := func(ctx context.Context) { r.kind.feeds[0].runLists(ctx, 0) }
		for _, run := range []func(context.Context){r.fleet.member.Run, r.fleet.coordinator.Run, r.fleet.ledger.Run, r.fleet.dispatch, r.fleet.runRechecker, r.fleet.runRescheduler, listShards} {
			wg.Go(func() { run(t.Context()) })
		}
		advance(gatherFor)
		test(t, r)
	})
}

func newReplica(t *testing.T, checks []Check) *replica {
	r := &replica{
		t: t, api: newFakeAPI(), server: &fakeServer{}, calls: make(chan *call, 100),
		events: record.NewFakeRecorder(100), failureLogs: make(chan string, 100), troubleReports: make(chan string, 100),
	}
	config := &rest.Config{Host: "http://api.invalid", Transport: r.api, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
	var err error
	r.fleet, err = New(config, Options{
		Scheme: scheme.Scheme, Namespace: leaseNamespace, Shards: 2, ResyncPeriod: testPeriod, Recorder: r.events, Parts: []string{"first", "last"},
		Member: testMember,
		Logger: funcr.New(func(_, line string) {
			if strings.Contains(line, "Reconcile failed") {
				r.failureLogs <- line
			}
		}, funcr.Options{}),
	})
	r.must(err)
	r.fleet.client = r.api.fleetClient()
	r.fleet.SetLimits(map[string]ratelimit.Limit{testServer: {QPS: 1000, Burst: 10}})
	r.fleet.OnTrouble(func(server string) { r.troubleReports <- server })

	selector, err := labels.Parse("!" + ignoreLabel)
	r.must(err)
	cache, err := Register(r.fleet, &corev1.ConfigMap{}, Kind[*corev1.ConfigMap]{
		Reconciler: r, Finalizer: testFinalizer, Selector: selector, Due: dueOf,
		Bulk:   func(obj *corev1.ConfigMap) bool { return obj.Name == bulkName },
		Phase:  func(*corev1.ConfigMap) float64 { return float64(gatherFor+firstResync) / float64(testPeriod) },
		Lane:   func(obj *corev1.ConfigMap) string { return obj.Data["lane"] },
		Checks: func(*corev1.ConfigMap) []Check { return checks },
	})
	r.must(err)
	r.kind = cache.kind
	return r
}

func (r *replica) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// labelledObject returns an object that has its slot and its finalizer, and calls for this class of work.
func labelledObject(name string, due queue.Class) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "tenant", Name: name, Finalizers: []string{testFinalizer},
			Labels: map[string]string{SlotLabel: strconv.Itoa(ring.Slot("tenant", name))},
		},
		Data: map[string]string{"due": due.String(), "lane": testServer},
	}
}

// oneObject is the starting state of most tests: the labelled object "a".
func oneObject(due queue.Class) []*corev1.ConfigMap {
	return []*corev1.ConfigMap{labelledObject("a", due)}
}

func dueOf(obj *corev1.ConfigMap) queue.Class {
	for _, class := range []queue.Class{queue.Edit, queue.Retry} {
		if obj.Data["due"] == class.String() {
			return class
		}
	}
	return queue.None
}

func (r *replica) stored(name string) *corev1.ConfigMap {
	r.t.Helper()
	obj := &corev1.ConfigMap{}
	r.must(r.api.Get(r.t.Context(), client.ObjectKey{Namespace: "tenant", Name: name}, obj))
	return obj
}

// update changes the stored object. The caches do not see that until syncCaches.
func (r *replica) update(name string, change func(*corev1.ConfigMap)) {
	r.t.Helper()
	obj := r.stored(name)
	change(obj)
	r.must(r.api.Update(r.t.Context(), obj))
}

func setDue(class queue.Class) func(*corev1.ConfigMap) {
	return func(obj *corev1.ConfigMap) { obj.Data["due"] = class.String() }
}

// edit plays a user's edit that the caches see at once.
func (r *replica) edit(name string) {
	r.t.Helper()
	r.update(name, setDue(queue.Edit))
	r.syncCaches()
}

// syncCaches brings every cache up to date, and lets the replica react.
func (r *replica) syncCaches() {
	r.t.Helper()
	fill := func(cache *store, selector string, asCached func(*corev1.ConfigMap) client.Object) {
		list, err := r.api.configMaps(r.t.Context(), selector)
		r.must(err)
		var items []any // as cache.Store takes them
		for i := range list.Items {
			items = append(items, asCached(&list.Items[i]))
		}
		r.must(section{store: cache}.Replace(items, list.ResourceVersion))
		synctest.Wait()
	}
	for _, s := range r.fleet.loadedShards() {
		fill(s.caches[r.kind], r.kind.inSlots("in", s.slots), func(obj *corev1.ConfigMap) client.Object { return obj })
	}
	fill(r.kind.fleetWide.store, r.kind.inSlots("notin", ring.Shard{Last: ring.Slots - 1}), func(obj *corev1.ConfigMap) client.Object {
		return &metav1.PartialObjectMetadata{ObjectMeta: obj.ObjectMeta}
	})
}

// showInCache gives the cache of the object's shard this version, whatever is stored.
func (r *replica) showInCache(obj *corev1.ConfigMap) {
	r.t.Helper()
	r.fleet.eachShardOf(r.kind, client.ObjectKeyFromObject(obj), func(s *loadedShard) { r.must(s.caches[r.kind].Update(obj)) })
	synctest.Wait()
}

// wantAPICalls checks the reads and patches that attempts have made since the last check.
func (r *replica) wantAPICalls(want ...string) {
	r.t.Helper()
	if got := r.api.takeVerbs(); !slices.Equal(got, want) {
		r.t.Errorf("the calls to the API server were %q, want %q", got, want)
	}
}

// beginHandover makes the replica hand over its shards, as it does at shutdown.
func (r *replica) beginHandover() {
	r.fleet.member.Drain()
	synctest.Wait()
}

func (r *replica) handedOver() bool {
	synctest.Wait()
	select {
	case <-r.fleet.coordinator.Drained():
		return true
	default:
		return false
	}
}

// deleteLeases deletes the Leases of one kind, "shard" or "member", and lets the replica notice.
// It then serves nothing until a lease duration has passed.
func (r *replica) deleteLeases(kind string) {
	r.t.Helper()
	r.must(r.api.DeleteAllOf(r.t.Context(), &coordinationv1.Lease{}, client.InNamespace(leaseNamespace), client.MatchingLabels{"forgefleet.io/lease": kind}))
	r.fleet.member.Refresh(0)
	synctest.Wait()
}

// advance moves the virtual clock, and lets the replica react.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
