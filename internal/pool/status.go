package pool

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

// A deployment is what the pool knows of the one that runs its replicas.
type deployment struct {
	// replicas is 0 if it is not known.
	replicas  int32
	resizable bool
}

// statusOf returns the pool's status, brought up to date with the fleet's state.
func statusOf(pool *v1alpha1.ShardPool, fleet reconcile.Status, runs deployment) *v1alpha1.ShardPoolStatus {
	status := pool.Status.DeepCopy()
	status.ObservedGeneration, status.HeldShards, status.Members = pool.Generation, 0, nil
	wanted, _ := ring.Split(int(pool.Spec.Shards)) // The schema bounds it.

	var covered [ring.Slots]bool
	shardsOf, objects, counted, superseded := map[string][]string{}, int64(0), true, false
	for _, s := range fleet.Shards {
		if s.Holder == "" {
			continue
		}
		shardsOf[s.Holder] = append(shardsOf[s.Holder], s.Shard.String())
		for slot := s.Shard.First; slot <= s.Shard.Last; slot++ {
			covered[slot] = true
		}
		if slices.Contains(wanted, s.Shard) {
			status.HeldShards++
		} else {
			superseded = true
		}
		if counted = counted && s.Load != nil; counted {
			objects += int64(s.Load.Objects)
		}
	}
	status.UnheldShards = pool.Spec.Shards - status.HeldShards
	// A shard between holders has no count, and its objects are still there.
	if counted && status.UnheldShards == 0 && !superseded {
		status.Objects, status.Overloaded = objects, overloads(status.Overloaded, fleet)
	}
	status.ResyncMultiplier = 1
	for _, overload := range status.Overloaded {
		status.ResyncMultiplier = max(status.ResyncMultiplier, overload.ResyncMultiplier)
	}
	working := 0
	for _, m := range fleet.Members {
		status.Members = append(status.Members, v1alpha1.PoolMember{Name: m.Name, Draining: m.Draining, Shards: shardsOf[m.Name]})
		if !m.Draining {
			working++
		}
	}
	var needed int32
	// Until the objects have been counted once, any size would be a guess.
	if status.DesiredReplicas, status.FreeCapacity = 0, nil; pool.Spec.ObjectsPerReplica > 0 && status.Objects > 0 {
		needed, status.DesiredReplicas = size(pool.Spec, status.Objects)
		status.FreeCapacity = new(int64(working)*int64(pool.Spec.ObjectsPerReplica) - status.Objects)
	}
	expected := int(cmp.Or(runs.replicas, status.DesiredReplicas))
	status.ResyncPaused = tooDegraded(pool.Spec.MaxDegraded, expected, working)

	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: pool.Generation}
	switch {
	case slices.Contains(covered[:], false):
		ready.Reason = v1alpha1.ReasonShardsUnheld
		ready.Message = fmt.Sprintf("%d of %d shards have no holder; if this lasts, see the replicas' logs", status.UnheldShards, pool.Spec.Shards)
	case status.ResyncPaused:
		ready.Reason = v1alpha1.ReasonDegraded
		ready.Message = fmt.Sprintf("%d of %d replicas are working, and spec.maxDegraded lets %s be missing; resync is paused and edits go on; "+
			"see why the other pods are not ready", working, expected, pool.Spec.MaxDegraded)
	case superseded || status.UnheldShards > 0:
		ready.Reason = v1alpha1.ReasonResharding
		ready.Message = fmt.Sprintf("the fleet is changing to %d shards", pool.Spec.Shards)
	case needed > status.DesiredReplicas:
		ready.Reason = v1alpha1.ReasonReplicaCapReached
		ready.Message = fmt.Sprintf("the objects call for %d replicas, and spec.maxReplicas is %d; every shard is held; raise that or spec.objectsPerReplica", needed, pool.Spec.MaxReplicas)
	default:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, v1alpha1.ReasonReady, "every shard is held"
		if needed > 0 && !runs.resizable {
			ready.Message += "; spec.objectsPerReplica has no effect, because the replicas have no --deployment, or have --autoscaled"
		}
		if status.ResyncMultiplier > 1 {
			ready.Message += fmt.Sprintf("; the budget cannot cover the resync period, which is multiplied by up to %d: "+
				"raise the instance's rateLimit.qps, rateLimit.resyncPercent or resyncPeriod", status.ResyncMultiplier)
		}
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	abnormal := func(conditionType string, holds bool) {
		if condition := ready; holds {
			condition.Type, condition.Status = conditionType, metav1.ConditionTrue
			meta.SetStatusCondition(&status.Conditions, condition)
		} else {
			meta.RemoveStatusCondition(&status.Conditions, conditionType)
		}
	}
	capped := ready.Reason == v1alpha1.ReasonReplicaCapReached
	abnormal(v1alpha1.ConditionReconciling, ready.Status != metav1.ConditionTrue && !capped)
	abnormal(v1alpha1.ConditionStalled, capped)
	return status
}
