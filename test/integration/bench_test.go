//go:build bench

package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// The benchmarks report times and ratios, and assert none. They run real replicas with
// the default flags and a real API server, against a simulated Forgejo.
const (
	benchReplicas, benchShards = 4, 32
	benchLatency               = 10 * time.Millisecond
	benchRepos, benchProbes    = 10_000, 100
	defaultBudget              = `"rateLimit":{"qps":50,"burst":50}`
)

type bench struct {
	*tenant
	live    []*testenv.Replica
	holders testenv.Holders
	// prober is another namespace, whose edits are timed.
	prober *tenant
}

func newBench(t *testing.T) *bench {
	f := newFleet(t, "--log-level", "info")
	b := &bench{}
	for range benchReplicas {
		b.live = append(b.live, f.start(t))
	}
	b.holders = f.level(t, benchShards, b.live...)
	b.tenant = bareTenant(t, f).onFake(benchLatency)
	b.instance.Spec.RateLimit = v1alpha1.RateLimit{QPS: 2000, Burst: 200}
	b.withOrganization()
	return b
}

func (b *bench) configure(fields ...string) {
	b.edit(b.instance, "{"+strings.Join(fields, ",")+"}")
	b.ready(b.instance)
}

func period(d string) string { return fmt.Sprintf(`"resyncPeriod":%q`, d) }

// applyBulk creates repositories as fast as the API server takes them.
func (x *tenant) applyBulk(prefix string, n int) error {
	var group errgroup.Group
	group.SetLimit(4)
	for i := range n {
		group.Go(func() error { return x.fleet.Client.Create(x.Context(), x.repository(fmt.Sprint(prefix, i))) })
	}
	return group.Wait()
}

func (b *bench) awaitAllReady(objects int) {
	check(b.T, testenv.Await(b.Context(), 15*time.Minute, func() error {
		time.Sleep(time.Second)
		held, unready := sum(b.T, b.live, "shard_objects"), sum(b.T, b.live, "objects_not_ready")
		return expect(int(held) >= objects && unready == 0, "%g of %g objects are not ready", unready, held)
	}))
}

func (b *bench) multiplier() int32 {
	pool := &v1alpha1.ShardPool{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.ShardPoolName}}
	check(b.T, b.reload(pool))
	return pool.Status.ResyncMultiplier
}

// timeEdits makes edits at a fixed rate, and times each from when it was due until a watcher sees it Ready.
func (b *bench) timeEdits(n int, interval time.Duration) {
	x := b.prober
	kube := must(client.NewWithWatch(b.fleet.Config, client.Options{Scheme: b.fleet.Client.Scheme()}))(b.T)
	watch := must(kube.Watch(b.Context(), &v1alpha1.ForgejoRepositoryList{}, client.InNamespace(x.name)))(b.T)
	defer watch.Stop()

	var patches sync.WaitGroup
	defer patches.Wait()
	start, due := time.Now().Add(time.Second), map[string]time.Time{}
	for i := range n {
		text, at := unique("edit"), start.Add(time.Duration(i)*interval)
		due[text] = at
		patches.Go(func() {
			time.Sleep(time.Until(at))
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"description":%q}}`, text))
			if err := kube.Patch(b.Context(), x.repository(fmt.Sprint("probe", i%benchProbes)), patch); err != nil {
				b.Error(err)
			}
		})
	}
	var took []time.Duration
	for giveUp := time.After(time.Duration(n)*interval + time.Minute); len(due) > 0; {
		select {
		case event := <-watch.ResultChan():
			if repo := event.Object.(*v1alpha1.ForgejoRepository); repo.Spec.Description != nil && shows(repo, v1alpha1.ReasonReady) == nil {
				if at, ok := due[*repo.Spec.Description]; ok {
					took = append(took, time.Since(at))
					delete(due, *repo.Spec.Description)
				}
			}
		case <-giveUp:
			b.Fatalf("%d edits never landed", len(due))
		}
	}
	slices.Sort(took)
	p99 := took[(len(took)*99+99)/100-1]
	b.Logf("%d edits: p50 %s, p99 %s, max %s", n, took[len(took)/2].Round(time.Millisecond), p99.Round(time.Millisecond), took[len(took)-1].Round(time.Millisecond))
}

// during returns every request that arrives while run does, and how long that took.
func (b *bench) during(run func()) ([]testenv.Request, float64) {
	began := time.Now()
	run()
	return b.proxy.Requests(func(r testenv.Request) bool { return r.At.After(began) }), time.Since(began).Seconds()
}

func TestBenchBacklog(t *testing.T) {
	b := newBench(t)
	b.prober = b.neighbour()
	b.prober.ready(b.prober.createOrganization(b.prober.name, `{}`))
	began := time.Now()
	check(t, errors.Join(b.prober.applyBulk("probe", benchProbes), b.applyBulk("repo", benchRepos-benchProbes)))
	b.awaitAllReady(benchRepos)
	t.Logf("creating %d repositories took %s", benchRepos, time.Since(began).Round(time.Second))

	for _, part := range []struct {
		name string
		run  func()
	}{
		{"lending", b.lending},
		{"overload while shards move", b.overloadWithMoves},
		{"a bulk apply", b.bulkApply},
	} {
		t.Run(part.name, func(t *testing.T) { b.T, b.prober.T = t, t; part.run() })
	}
}

func (b *bench) lending() {
	b.configure(period("100000h"), defaultBudget)
	// The replicas take up to 20 s to notice that their resyncs have stopped.
	time.Sleep(25 * time.Second)
	member, edited := b.live[0].Member(), 0
	requests, _ := b.during(func() {
		for i := 0; edited < 300; i++ {
			if repo := b.repository(fmt.Sprint("repo", i)); b.holders.Of(b.name, repo.Name) == member {
				b.edit(repo, `{"description":"lent"}`)
				edited++
			}
		}
		b.awaitAllReady(benchRepos)
	})
	first := requests[slices.IndexFunc(requests, func(r testenv.Request) bool { return strings.HasPrefix(r.Path, "/repositories/") })].At
	var perSecond [8]int
	for _, r := range requests {
		if second := r.At.Sub(first) / time.Second; second >= 0 && int(second) < len(perSecond) {
			perSecond[second]++
		}
	}
	b.Logf("with all demand on one replica and qps 50, the requests in each second were %v", perSecond)
}

// A period takes 200 pages, so the shortest that is allowed asks for four times the whole budget.
const overloaded = "1s"

// overloadWithMoves replaces one replica after another, and then kills one. The gaps come
// from the replicas' logs of each verification, so they span the moves.
func (b *bench) overloadWithMoves() {
	b.configure(period(overloaded), defaultBudget)
	replace := func(stop func(*testenv.Replica)) {
		old := b.live[0]
		b.live = append(b.live[1:], b.fleet.start(b.T, "--log-level", "debug"))
		stop(old)
		b.holders = b.fleet.level(b.T, benchShards, b.live...)
	}
	for range benchReplicas {
		replace((*testenv.Replica).Stop)
	}
	// A new multiplier shifts every phase, so the gaps are measured under one that has settled.
	for last := int32(0); last != b.multiplier(); time.Sleep(45 * time.Second) {
		last = b.multiplier()
	}
	began, multipliers := time.Now(), []int32{b.multiplier()}
	for _, stop := range []func(*testenv.Replica){(*testenv.Replica).Stop, (*testenv.Replica).Stop, (*testenv.Replica).Kill, (*testenv.Replica).Stop} {
		time.Sleep(15 * time.Second)
		replace(stop)
		multipliers = append(multipliers, b.multiplier())
	}
	time.Sleep(15 * time.Second)

	verified, ended := map[string][]time.Time{}, time.Now()
	for _, r := range b.fleet.replicas {
		for line := range strings.Lines(r.Log()) {
			var entry struct {
				Time            time.Time
				Msg, Kind, Name string
			}
			if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "Reconciled" && entry.Kind == "ForgejoRepository" && entry.Time.After(began) {
				verified[entry.Name] = append(verified[entry.Name], entry.Time)
			}
		}
	}
	var longest []time.Duration
	for _, times := range verified {
		times = append(times, began, ended)
		slices.SortFunc(times, time.Time.Compare)
		gap := time.Duration(0)
		for i := range times[1:] {
			gap = max(gap, times[i+1].Sub(times[i]))
		}
		longest = append(longest, gap.Round(100*time.Millisecond))
	}
	slices.Sort(longest)
	b.Logf("in %s, %d of %d repositories were verified; their longest gaps: p50 %s, p99 %s, max %s; the period was %s times %v",
		ended.Sub(began).Round(time.Second), len(longest), benchRepos, longest[len(longest)/2], longest[len(longest)*99/100], longest[len(longest)-1], overloaded, multipliers)
}

func (b *bench) bulkApply() {
	b.configure(period("100000h"), defaultBudget)
	time.Sleep(10 * time.Second)
	applied := make(chan error, 1)
	go func() { applied <- b.applyBulk("bulk", 5000) }()
	b.timeEdits(200, 200*time.Millisecond)
	check(b.T, <-applied)

	b.configure(period(overloaded))
	time.Sleep(5 * time.Second)
	class := func() float64 { return sum(b.T, b.live, `requests_total{class="resync"`) }
	before := class()
	requests, seconds := b.during(func() { time.Sleep(40 * time.Second) })
	b.Logf("with %.0f edits still waiting, %.1f requests a second, %.1f of them for resyncs; the worst window had qps·T + %.1f",
		sum(b.T, b.live, `backlog{class="edit"`), float64(len(requests))/seconds, (class()-before)/seconds, testenv.Excess(requests, 50))
}

func TestBenchFurnishing(t *testing.T) {
	const repositories = 100
	b := newBench(t)
	b.credential("values", map[string]string{"secret": "signing-secret", "value": "actions-value"})
	for _, team := range []string{"devs", "ops"} {
		b.applyReady("Team", team, "organizationRef: {name: ~}, permission: write")
	}
	b.configure(period("5m"), defaultBudget)
	requests, seconds := b.during(func() {
		var all []client.Object
		for i := range repositories {
			name := fmt.Sprint("site", i)
			in := "repositoryRef: {name: " + name + "}"
			all = append(all, b.apply("DeployKey", name, in), b.apply("Repository", name, `organizationRef: {name: ~}, private: true, teams: [{name: devs}, {name: ops}],
				branchProtections: [{ruleName: main, requiredApprovals: 1}, {ruleName: "release/*", requiredApprovals: 2}]`))
			for _, hook := range []string{"ci", "chat"} {
				all = append(all, b.apply("Webhook", name+"-"+hook, in+", url: 'https://"+hook+".example.com', secretRef: {name: values}"))
			}
			for _, secret := range []string{"one", "two", "three"} {
				all = append(all, b.apply("ActionsSecret", name+"-"+secret, in+", name: "+secret+", valueSecretRef: {name: values}"))
			}
		}
		b.awaitAllReady(len(all))
		for _, obj := range all {
			b.ready(obj)
		}
	})
	byRoute, numbered := map[string]int{}, regexp.MustCompile(`\d+|`+b.name)
	for _, r := range requests {
		byRoute[r.Method+" "+numbered.ReplaceAllString(r.Path, "")]++
	}
	t.Logf("creating %d furnished repositories took %.0f s, and %.1f requests for each, resyncs meanwhile included: %v", repositories, seconds, float64(len(requests))/repositories, byRoute)
}

// Every create is answered with 500, which costs the most requests of any failure.
func TestBenchFailingObjects(t *testing.T) {
	b := newBench(t)
	b.configure(period("5m"), defaultBudget)
	b.answer(isCreate, http.StatusInternalServerError, `{"message":"broken"}`)
	check(t, b.applyBulk("broken", 100))
	// The back-off reaches five minutes after 511 s at the most.
	time.Sleep(520 * time.Second)
	requests, seconds := b.during(func() { time.Sleep(5 * time.Minute) })
	t.Logf("100 failing repositories and the instance's checks take %.2f requests a second, %.1f%% of the default budget",
		float64(len(requests))/seconds, float64(len(requests))/seconds/50*100)
}
