package integration

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// TestClusterWideChanges has a fleet of its own, because each step affects everybody.
func TestClusterWideChanges(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "--shards", "4")
	replicas := []*testenv.Replica{f.start(t), f.start(t, "--shards", "9")}
	f.level(t, 4, replicas...)
	x := bareTenant(t, f).withOrganization()
	var repos []*v1alpha1.ForgejoRepository
	for i := range 8 {
		repos = append(repos, x.readyRepository(fmt.Sprint("repo", i), `{"deletionPolicy":"Delete"}`))
	}
	editAll := func() {
		x.Helper()
		for _, repo := range repos {
			x.edit(repo, fmt.Sprintf(`{"description":%q}`, unique("")))
		}
		for _, repo := range repos {
			x.ready(repo)
		}
	}
	pool := &v1alpha1.ShardPool{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.ShardPoolName}}
	poolIsReady := func(shards int32) {
		x.Helper()
		await(x.T, func() error {
			err, s := x.reload(pool), &pool.Status
			return errors.Join(err, expect(meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionReady) && s.ObservedGeneration == pool.Generation &&
				pool.Spec.Shards == shards && s.HeldShards == shards && s.UnheldShards == 0 && s.Objects == 11 && s.Namespace == testenv.Namespace &&
				len(s.Members) == 2 && len(s.Members[0].Shards)+len(s.Members[1].Shards) == int(shards) && len(s.History) == 2, "the pool is %+v", pool))
		})
	}
	step := func(name string, run func()) {
		if !t.Run(name, func(t *testing.T) { x.T = t; run() }) {
			t.FailNow()
		}
	}

	step("the first replica seeds the pool", func() { poolIsReady(4) })

	step("resharding is free", func() {
		began := time.Now()
		x.edit(pool, `{"shards":7}`)
		f.level(x.T, 7, replicas...)
		poolIsReady(7)
		if requests, writes := x.sent(began), f.writes(x.T, began); len(requests)+len(writes) > 0 {
			x.Errorf("it sent %q and wrote %v", requests, writes)
		}
		editAll()
	})

	step("maxReconcilesPerTenant", func() {
		x.edit(pool, `{"maxReconcilesPerTenant":1}`)
		poolIsReady(7)
		held := x.hold(func(r testenv.Request) bool { return strings.HasPrefix(r.Path, "/repositories/") })
		for _, repo := range repos {
			x.resync(repo)
		}
		await(x.T, func() error {
			running, waiting := held.count.Load(), sum(x.T, replicas, `backlog{class="edit"`)
			return expect(running <= 2 && int(running)+int(waiting) == len(repos), "%d run and %g wait", running, waiting)
		})
		held.release()
		x.edit(pool, `{"maxReconcilesPerTenant":0}`)
		editAll()
	})

	step("overload multiplies the period", func() {
		multiplied := func(want func(float64) bool) {
			await(x.T, func() error {
				err, published := x.reload(pool), float64(pool.Status.ResyncMultiplier)
				return errors.Join(err, expect(want(published) && sum(x.T, replicas, "resync_period_multiplier") == 2*published, "the pool is %+v", pool.Status))
			})
		}
		x.edit(x.instance, `{"resyncPeriod":"1s","rateLimit":{"qps":200,"resyncPercent":1}}`)
		multiplied(func(m float64) bool { return m > 1 })
		x.edit(x.instance, `{"resyncPeriod":null,"rateLimit":{"resyncPercent":50}}`)
		multiplied(func(m float64) bool { return m == 1 })
	})

	step("a deleted pool is made again at the running count", func() {
		x.remove(pool)
		poolIsReady(7)
	})

	step("another namespace refuses to run", func() {
		x.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "elsewhere"}})
		refused(x.T, []string{"run", "--kubeconfig", f.Kubeconfig, "--namespace", "elsewhere"}, "runs in namespace forgefleet")
	})

	step("deleted Leases are made again", func() {
		former := replicas[0].Member() + replicas[1].Member()
		check(x.T, f.Client.DeleteAllOf(x.Context(), &coordinationv1.Lease{}, client.InNamespace(testenv.Namespace)))
		await(x.T, func() error {
			return expect(!strings.Contains(former, replicas[0].Member()) && !strings.Contains(former, replicas[1].Member()), "they have not rejoined")
		})
		editAll()
		f.level(x.T, 7, replicas...)
	})

	step("a malformed object stops no other", func() {
		// A CRD of another release lets in what this one's types cannot hold.
		lax := regexp.MustCompile(`(?s)( hasProjects:\n.*? type: )boolean`).ReplaceAll(crds.YAML(), []byte("${1}string"))
		must(f.Kubectl(x.Context(), lax, "apply", "--server-side", "-f", "-"))(x.T)
		broken := repos[0]
		repos = repos[1:]
		await(x.T, func() error {
			_, err := f.Kubectl(x.Context(), nil, "-n", x.name, "patch", "fjrepo", broken.Name, "--type=merge", "-p", `{"spec":{"hasProjects":"maybe"}}`)
			return err
		})
		if message := x.event(broken, "Malformed"); !strings.Contains(message, "hasProjects") {
			x.Errorf("the Event says %q", message)
		}
		// With one shard they all share its cache, which is now loaded with the object in it.
		x.edit(pool, `{"shards":1}`)
		f.level(x.T, 1, replicas...)
		editAll()
		x.edit(broken, `{"hasProjects":null}`)
		x.ready(broken)
	})

	step("a paused server holds up no handover", func() {
		paused := bareTenant(x.T, f).onFake(0).withOrganization()
		paused.proxy.Inject(func(w http.ResponseWriter, r testenv.Request, _ forward) bool {
			if isCreate(r) {
				w.Header().Set("Retry-After", "900")
				w.WriteHeader(http.StatusTooManyRequests)
			}
			return isCreate(r)
		})
		// Its reconcile has written, and now waits for a token to look again.
		stuck := paused.createRepository("stuck", `{}`)
		await(x.T, func() error { return expect(paused.creates(time.Time{}) == 2, "the create has not been sent") })
		x.edit(pool, `{"shards":2}`)
		f.level(x.T, 2, replicas...)
		editAll()
		// Its next holder waits out the pause too, which would hold up the CRD's deletion below.
		paused.remove(stuck)
		paused.patch(stuck, `{"metadata":{"finalizers":null}}`)
		paused.gone(stuck)
	})

	step("deleting the CRD deletes nothing in Forgejo", func() {
		began := time.Now()
		must(f.Kubectl(x.Context(), nil, "delete", "crd", "forgejorepositories.forgefleet.io", "--timeout", patience.String()))(x.T)
		x.wrote(began)
		if n := len(x.repositories()); n != 8 {
			x.Errorf("%d of 8 repositories are left", n)
		}
	})
}
