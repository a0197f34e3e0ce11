package pool

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// shrinkAfter keeps a count of objects that hovers at a boundary from moving shards back and forth.
const shrinkAfter = 30 * time.Second

// size returns how many replicas the objects call for, and that within the cap. Both are 0 if the pool does not size.
func size(spec v1alpha1.ShardPoolSpec, objects int64) (needed, capped int32) {
	if spec.ObjectsPerReplica <= 0 {
		return 0, 0
	}
	per := int64(spec.ObjectsPerReplica)
	needed = int32(min(max((objects+per-1)/per, 1)+int64(spec.Warm), math.MaxInt32)) //nolint:gosec // It is bounded here.
	if spec.MaxReplicas > 0 {
		return needed, min(needed, spec.MaxReplicas)
	}
	return needed, needed
}

// tooDegraded reports whether more of the expected replicas are missing than may be. A percentage rounds down.
func tooDegraded(allowed *intstr.IntOrString, expected, working int) bool {
	if allowed == nil {
		return false
	}
	limit, _ := intstr.GetScaledValueFromIntOrPercent(allowed, expected, false) // The schema admits only what parses.
	return expected-working > limit
}

// replicas returns how many the Deployment asks for, or 0 if there is none to ask.
func (c *Controller) replicas() int32 {
	if deployment, ok := c.deployment.get(); ok && deployment.Spec.Replicas != nil {
		return *deployment.Spec.Replicas
	}
	return 0
}

// resize returns the size that the Deployment should be given now, or 0.
func (c *Controller) resize(pool *v1alpha1.ShardPool) int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	wanted, has := pool.Status.DesiredReplicas, c.replicas()
	// A Deployment that was scaled to zero stays so, and a status of an older spec says nothing.
	if c.pool.opts.Autoscaled || wanted == 0 || has == 0 || pool.Status.ObservedGeneration != pool.Generation {
		wanted = has
	}
	switch {
	case wanted > has:
		c.tooManySince = time.Time{}
		return wanted
	case wanted == has:
		c.tooManySince = time.Time{}
	case c.tooManySince.IsZero():
		c.tooManySince = time.Now()
	case time.Since(c.tooManySince) >= shrinkAfter:
		return wanted
	}
	return 0
}

func (c *Controller) scale(ctx context.Context, pool *v1alpha1.ShardPool, replicas int32) error {
	if c.pool.opts.Values != "" {
		// An upgrade that turns sizing off sets the replicas before its values have reached the pool.
		if values, err := c.pool.readValues(ctx); err != nil || !equality.Semantic.DeepEqual(values, pool.Status.AppliedValues) {
			return err
		}
	}
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: c.pool.opts.Namespace, Name: c.pool.opts.Deployment}}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
	if err := c.pool.kube.SubResource("scale").Patch(ctx, deployment, patch, client.WithSubResourceBody(&autoscalingv1.Scale{})); err != nil {
		return fmt.Errorf("scaling Deployment %s to %d: %w", deployment.Name, replicas, err)
	}
	logr.FromContextOrDiscard(ctx).Info("Resized the Deployment", "replicas", replicas)
	return nil
}
