package integration

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// The chart's Deployment and values are real here, but no pod starts: one replica runs in their place.
func TestPoolFollowsTheChart(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "--pool-values", "forgefleet-pool", "--deployment", "forgefleet")
	install := func(values string, templates ...string) {
		flags := []string{"--set", "replicaCount=3," + values}
		for _, template := range append(templates, "pool-values") {
			flags = append(flags, "-s", "templates/"+template+".yaml")
		}
		must(f.Kubectl(t.Context(), []byte(must(testenv.Render(t.Context(), flags...))(t)), "apply", "-f", "-"))(t)
	}
	install("shards=2", "deployment")
	replica := f.start(t)
	x := bareTenant(t, f).withOrganization()
	repo := x.readyRepository("site", "description: ours")
	pool := &v1alpha1.ShardPool{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.ShardPoolName}}
	poolShows := func(reason string, shards, warm int32) {
		t.Helper()
		await(t, func() error {
			err, ready := x.reload(pool), meta.FindStatusCondition(pool.Status.Conditions, v1alpha1.ConditionReady)
			return errors.Join(err, expect(ready != nil && ready.Reason == reason && ready.ObservedGeneration == pool.Generation &&
				pool.Spec.Shards == shards && pool.Spec.Warm == warm && pool.Status.AppliedValues != nil, "the pool is %+v", pool))
		})
	}
	poolShows(v1alpha1.ReasonReady, 2, 1)

	// A change made with kubectl outlives an upgrade of something else, a restart, and the pool itself.
	x.edit(pool, "shards: 3")
	install("shards=2,pool.warm=2")
	poolShows(v1alpha1.ReasonReady, 3, 2)
	x.remove(pool)
	poolShows(v1alpha1.ReasonReady, 3, 2)
	replica.Stop()
	replica = f.start(t)
	install("shards=2,pool.warm=3")
	poolShows(v1alpha1.ReasonReady, 3, 3)

	// Two of three replicas are missing. Resync pauses, but neither edits nor the instance's checks do.
	install("shards=4,pool.warm=3,pool.maxDegraded=1")
	poolShows(v1alpha1.ReasonDegraded, 4, 3)
	await(t, func() error {
		return expect(sum(t, []*testenv.Replica{replica}, "resync_paused") == 1, "resync is not paused")
	})
	f.level(t, 4, replica)
	x.byHand(http.MethodPatch, "/repos/~/site", "description: theirs")
	began := time.Now()
	x.change(x.instance, "resyncPeriod: 1s")
	x.readyRepository("second", `{}`)
	await(t, func() error {
		checks := x.proxy.Requests(func(r testenv.Request) bool { return r.At.After(began) && r.Path == "/version" })
		return expect(len(checks) > 4, "the instance has been checked %d times", len(checks))
	})
	if sent := fmt.Sprint(x.sent(began)); strings.Contains(sent, "/repositories/") {
		t.Errorf("while resync was paused, it sent %s", sent)
	}
	x.edit(pool, "maxDegraded: 67%")
	x.event(repo, "DriftCorrected")

	x.edit(pool, "objectsPerReplica: 1, maxReplicas: 4, maxDegraded: null")
	poolShows(v1alpha1.ReasonReplicaCapReached, 4, 3)
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.Namespace, Name: "forgefleet"}}
	await(t, func() error {
		return errors.Join(x.reload(deployment), expect(*deployment.Spec.Replicas == 4, "it has %d replicas", *deployment.Spec.Replicas))
	})
}
