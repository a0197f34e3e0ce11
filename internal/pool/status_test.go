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
		s := statusOf(pool, reconcile.Status{Shards: tc.shards})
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
