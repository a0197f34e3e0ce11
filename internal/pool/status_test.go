package pool

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

func TestStatus(t *testing.T) {
	low, high, whole := ring.Shard{Last: 127}, ring.Shard{First: 128, Last: 255}, ring.Shard{Last: 255}
	held := func(s ring.Shard) reconcile.ShardStatus {
		return reconcile.ShardStatus{Shard: s, Holder: "a", Load: &reconcile.Load{Objects: 5}}
	}
	for name, tc := range map[string]struct {
		shards []reconcile.ShardStatus
		want   string
	}{
		"all held":             {[]reconcile.ShardStatus{held(low), held(high), {Shard: whole}}, "Ready held=2 unheld=0 objects=10"},
		"one just handed over": {[]reconcile.ShardStatus{held(low), {Shard: high, Holder: "a"}}, "Ready held=2 unheld=0 objects=9"},
		"one unheld":           {[]reconcile.ShardStatus{held(low), {Shard: high}}, "ShardsUnheld held=1 unheld=1 objects=9"},
		"no Leases":            {nil, "ShardsUnheld held=0 unheld=2 objects=9"},
		"resharding begins":    {[]reconcile.ShardStatus{held(whole)}, "Resharding held=0 unheld=2 objects=9"},
		"resharding ends":      {[]reconcile.ShardStatus{held(low), held(whole), held(high)}, "Resharding held=2 unheld=0 objects=9"},
	} {
		pool := &v1alpha1.ShardPool{Spec: v1alpha1.ShardPoolSpec{Shards: 2}, Status: v1alpha1.ShardPoolStatus{Objects: 9}}
		s := statusOf(pool, reconcile.Status{Shards: tc.shards}, deployment{})
		reason := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionReady).Reason
		if got := fmt.Sprintf("%s held=%d unheld=%d objects=%d", reason, s.HeldShards, s.UnheldShards, s.Objects); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestHistoryKeepsTheLongestAndTheShards(t *testing.T) {
	history := []v1alpha1.LeaseHistory{{Topic: "shard", LeaseDurationSeconds: 30}}
	for i := range 2 * maxHistory {
		history = merge(history, []v1alpha1.LeaseHistory{{Topic: fmt.Sprint("budget-", i)}, {Topic: "shard", LeaseDurationSeconds: 10}})
	}
	if len(history) != maxHistory || history[0].LeaseDurationSeconds != 30 || indexOf(history, fmt.Sprint("budget-", 2*maxHistory-1)) < 0 {
		t.Errorf("the history has %d entries, from %v to %v", len(history), history[0], history[len(history)-1])
	}
}

func TestSizeAndRankedReasons(t *testing.T) {
	whole, half := ring.Shard{Last: 255}, ring.Shard{Last: 127}
	for name, tc := range map[string]struct {
		spec     string
		shard    ring.Shard
		replicas int32
		want     string
	}{
		"no sizing":                    {"shards: 1", whole, 9, "Ready desired=0 paused=false"},
		"a part counts as a replica":   {"shards: 1, objectsPerReplica: 100, warm: 2", whole, 2, "Ready desired=5 paused=false free=-1"},
		"the cap is just met":          {"shards: 1, objectsPerReplica: 201, warm: 1, maxReplicas: 2", whole, 2, "Ready desired=2 paused=false free=201"},
		"the cap binds":                {"shards: 1, objectsPerReplica: 1, maxReplicas: 2", whole, 2, "ReplicaCapReached desired=2 paused=false free=-199"},
		"resharding outranks the cap":  {"shards: 2, objectsPerReplica: 1, maxReplicas: 2", whole, 2, "Resharding desired=2 paused=false free=-199"},
		"as many missing as may be":    {"shards: 1, maxDegraded: 1", whole, 3, "Ready desired=0 paused=false"},
		"a percentage rounds down":     {"shards: 1, maxDegraded: 33%", whole, 3, "Degraded desired=0 paused=true"},
		"degraded outranks resharding": {"shards: 2, maxDegraded: 0", whole, 3, "Degraded desired=0 paused=true"},
		"unheld outranks everything":   {"shards: 2, maxDegraded: 0", half, 3, "ShardsUnheld desired=0 paused=true"},
		"nothing is expected":          {"shards: 1, maxDegraded: 0", whole, 0, "Ready desired=0 paused=false"},
	} {
		pool := &v1alpha1.ShardPool{Spec: *parse(t, tc.spec), Status: v1alpha1.ShardPoolStatus{Objects: 201}}
		status := statusOf(pool, reconcile.Status{
			Members: []reconcile.MemberStatus{{Name: "a"}, {Name: "b"}, {Name: "c", Draining: true}},
			Shards:  []reconcile.ShardStatus{{Shard: tc.shard, Holder: "a"}},
		}, deployment{tc.replicas, true})
		got := fmt.Sprint(meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady).Reason, " desired=", status.DesiredReplicas, " paused=", status.ResyncPaused)
		if status.FreeCapacity != nil {
			got += fmt.Sprint(" free=", *status.FreeCapacity)
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
